"""Facilities anywhere under a rugged cost, whose pairs are dear and jump with position.

The problem is solved on a growing pool of sites, each costed once against all rows. Between solves, new positions are
found by racing trials on samples of the rows, so that most of them are dropped after a few dozen pairs.
"""
