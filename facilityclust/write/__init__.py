"""Tables and GeoJSON out."""
