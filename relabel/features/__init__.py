"""What the tasks themselves say about their labels. Importing a module from here loads scikit-learn."""
