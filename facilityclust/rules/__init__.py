"""The core's own rules on sites and pairs. Each is a `Rule`, as a plugin's is."""
