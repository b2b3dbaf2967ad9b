"""The places of a plan's backhaul that a map marks, beside the facilities."""

import numpy as np

from facilityclust.model.places import Places
from facilityclust.model.solution import Solution


def fibre_in_use(solution: Solution) -> Places | None:
    """The places of the fibre at which a hop ends. A map keeps these in view, but not the others."""
    backhaul = solution.backhaul
    if backhaul is None or backhaul.fibre is None:
        return None
    first = len(solution.tiers[0].facilities) + len(backhaul.relays)
    return backhaul.fibre.take(np.unique(backhaul.end[backhaul.end >= first]) - first)
