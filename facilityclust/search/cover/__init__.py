"""Covering rows with sites, on bare arrays: the least missed mass, and the least radius."""
