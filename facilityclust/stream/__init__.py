"""Demand with more rows than memory: the search runs on a summary, and passes over the file do the rest."""
