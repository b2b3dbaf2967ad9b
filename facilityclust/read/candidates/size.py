"""How many sites may be made."""

MOST_SITES = 500_000
"""Making so many along roads takes about 20 seconds."""
