"""What people and Label Studio hand to Relabel, and what they get back."""
