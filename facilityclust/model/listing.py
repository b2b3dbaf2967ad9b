"""Naming several places in a message."""

from collections.abc import Sequence

from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Ints

NAMED = 3


def some_of(places: Places, which: Ints) -> str:
    """The first few, and how many more there are."""
    return first_of([places.describe(each) for each in which[:NAMED]], len(which))


def first_of(names: Sequence[str], count: int) -> str:
    more = f" and {count - NAMED:,} more" if count > NAMED else ""
    return ", ".join(names[:NAMED]) + more
