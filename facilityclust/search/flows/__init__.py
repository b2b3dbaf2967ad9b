"""Hub-and-spoke on bare arrays: which sites become hubs, and by which of them each flow goes."""
