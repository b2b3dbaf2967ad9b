"""Files to start from: a scenario for some data, a shipped example, or a package for a cost model."""
