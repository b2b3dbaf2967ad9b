"""A set of open facilities, or of the sites that are offered to a search."""

from dataclasses import dataclass

import numpy as np

from facilityclust.model.backhaul import Relays
from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Facilities:
    """Open facilities. Where the level lets them stand anywhere, `places` are bare positions, all of them."""

    places: Places
    site: Ints
    """Which of the level's sites each is, or -1 for a position of the search's choosing, which may move."""
    open_in: Bools | None = None
    """Under a horizon, facilities × periods: when each is open. None if all are throughout."""
    relays: Relays | None = None
    """Under `[backhaul]`: those that were chosen with just these facilities. None leaves them to a quick heuristic."""

    @classmethod
    def free(cls, places: Places) -> "Facilities":
        return cls(places, np.full(len(places), -1))

    def __len__(self) -> int:
        return len(self.site)

    def take(self, which: Ints) -> "Facilities":
        open_in = None if self.open_in is None else self.open_in[which]
        return Facilities(self.places.take(which), self.site[which], open_in)

    def beside(self, *others: "Facilities") -> "Facilities":
        """All of them together, as bare positions."""
        every = (self, *others)
        x, y = (np.concatenate([getattr(each.places, axis) for each in every]) for axis in "xy")
        places = Places.at(x, y, earth=self.places.earth, level=self.places.level)
        return Facilities(places, np.concatenate([each.site for each in every]), None if others else self.open_in)
