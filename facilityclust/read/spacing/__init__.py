"""`spacing_m`: polygons and lines as points."""
