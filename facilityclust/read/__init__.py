"""Tables, layers and coordinates in."""
