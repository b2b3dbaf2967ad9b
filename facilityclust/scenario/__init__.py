"""The scenario file: its schema and its overrides."""
