"""A plan as a still map, drawn by matplotlib."""
