"""How many sites may be made."""

MOST_SITES = 500_000
"""Making so many takes about half a minute, and no search tells more of them apart."""
