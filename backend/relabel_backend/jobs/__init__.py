"""The work that happens outside requests: reconcile and its steps, the refit, and what runs them."""
