"""A plan that was written earlier, read back to be evaluated."""
