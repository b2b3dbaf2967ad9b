"""`sizes`: a site stands in the level once for each size, and Σ open[j] ≤ 1 over those."""

from collections.abc import Iterator

import numpy as np

from facilityclust.model.places import Places
from facilityclust.model.rule import Count, Rule
from facilityclust.rules.exclusive import one_of_each


class OneSize(Rule):
    name = "sizes"

    def counts(self, sites: Places) -> Iterator[Count]:
        return one_of_each(sites.ids, np.ones(len(sites), bool))
