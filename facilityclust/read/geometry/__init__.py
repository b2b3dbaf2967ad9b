"""Positions and polygons, from the columns or the geometry of a table."""
