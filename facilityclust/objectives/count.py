"""An open k that no cost decides: as near as the rules allow to a preferred one. A preferred 0 asks for the fewest."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from facilityclust.formulation.mip import Expression, Term
from facilityclust.formulation.model import Formulation
from facilityclust.network.solution import Levels
from facilityclust.objectives.objective import LinearObjective


@dataclass(frozen=True)
class FacilityCount(LinearObjective):
    """Σ |k − preferred k| over some levels."""

    preferred: Mapping[int, int]
    """By the index of the level."""
    whole = True

    def value(self, levels: Levels) -> int:
        return sum(abs(levels[index].k - k) for index, k in self.preferred.items())

    def expression(self, model: Formulation) -> Expression:
        terms = []
        for index, k in self.preferred.items():
            is_open = model.levels[index].open[~model.levels[index].is_direct]
            over_and_under = model.program.variables(2, len(is_open) + k, integer=True)
            difference = Term(0, over_and_under, np.array([-1, 1]))
            model.program.require(1, Term(0, is_open), difference, lower=k, upper=k)
            terms.append(Term(0, over_and_under))
        return terms
