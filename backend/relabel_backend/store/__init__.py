"""What Relabel remembers. Times are Unix seconds."""
