"""Service areas and links, as shapely geometries."""
