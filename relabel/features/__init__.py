"""What the tasks themselves say about their labels. Most modules here load scikit-learn."""
