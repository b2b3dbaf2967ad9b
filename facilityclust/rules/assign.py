"""`demand.assign`: a row that names a site is served by no other, and that site is open."""

import numpy as np

from facilityclust.model.places import Places
from facilityclust.rules.locks import Open
from facilityclust.runtime.arrays import Bools


class Assign(Open):
    name = "assign"

    chosen: np.ndarray
    """For each row of the demand: an index into `ids`, or -1 where it is free."""

    def allows(self, sites: Places, points: Places) -> Bools:
        chosen = self.chosen[points.row_numbers]
        index = {name: at for at, name in enumerate(self.ids)}
        offered = np.array([index.get(name, -1) for name in sites.ids])
        return (chosen < 0) | (offered[:, None] == chosen)
