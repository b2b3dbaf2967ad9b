"""`exclusive`: Σ open[j] ≤ 1, over the sites that share a value of one column. A blank is shared with none."""

from collections.abc import Iterator

import numpy as np

from facilityclust.cost.checked import members
from facilityclust.model.places import Places
from facilityclust.model.rule import Count, Rule
from facilityclust.rules.values import BLANK, codes_of
from facilityclust.runtime.arrays import Bools


class Exclusive(Rule):
    name = "exclusive"

    column: str

    def counts(self, sites: Places) -> Iterator[Count]:
        codes = codes_of(sites, self.column)
        return one_of_each(codes, codes != BLANK)


def one_of_each(values: np.ndarray, counted: Bools) -> Iterator[Count]:
    distinct, group = np.unique(values, return_inverse=True)
    for sharing in members(np.where(counted, group, -1), len(distinct)):
        if len(sharing) > 1:
            yield Count(sharing, most=1)
