"""What it costs to serve a point from a site."""
