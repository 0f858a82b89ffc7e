"""Simulated annotators, and experiments that replay votes."""
