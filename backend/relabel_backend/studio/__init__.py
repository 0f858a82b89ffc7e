"""Label Studio: how to reach it, and what is read from it and written to it."""
