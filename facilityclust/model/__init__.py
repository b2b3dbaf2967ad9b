"""Frozen data that the other layers pass around. No I/O."""
