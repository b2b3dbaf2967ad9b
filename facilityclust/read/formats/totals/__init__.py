"""Rows of totals and subtotals, which must not count as places.

A row is a suspect by its label or its shape (`labels`, `suspects`), and a total if the sums say so (`sums`).
"""

from facilityclust.read.formats.totals.search import NOTES, checked_profile, find_totals, without_totals
from facilityclust.read.formats.totals.suspects import ColumnProfile

__all__ = ["NOTES", "ColumnProfile", "checked_profile", "find_totals", "without_totals"]
