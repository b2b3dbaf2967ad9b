"""`match`: serve[j, i] = 0 unless the site and the point have the same values in some columns."""

import numpy as np

from facilityclust.model.places import Places
from facilityclust.model.rule import Rule
from facilityclust.rules.values import codes_of
from facilityclust.runtime.arrays import Bools


class Match(Rule):
    name = "match"

    columns: list[str]

    def allows(self, sites: Places, points: Places) -> Bools:
        same = [codes_of(sites, column)[:, None] == codes_of(points, column) for column in self.columns]
        return np.logical_and.reduce(same)
