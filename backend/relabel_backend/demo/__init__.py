"""A real Label Studio on this machine, with simulated annotators. The tests and the live benchmark use it too."""
