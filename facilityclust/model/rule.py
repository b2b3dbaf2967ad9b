"""The contract that every rule on sites or pairs fills, the core's and a planner's own."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facilityclust.model.options import Plugin
from facilityclust.model.places import Places, blamed


class Count(NamedTuple):
    """least ≤ Σ factor × open ≤ most, over some sites."""

    sites: ArrayLike
    """Indices or a mask, into the sites that the rule was given."""
    most: float = np.inf
    least: float = 0.0
    factor: ArrayLike = 1.0
    """What each of these sites counts for: zero or more."""
    name: str = ""
    """What is counted, for messages, such as "the plot 'A7'"."""


class Rule(Plugin):
    """Which sites of a level may open together, or which of them may serve a point. It defines either or both."""

    settles_sites: ClassVar[bool] = False
    """Declare that each count only forces a site open, or keeps some shut. That is then done before the search."""

    def prepare(self, demand: Places, sites: Places | None) -> None:
        """Called once, before the others. `sites` is None if facilities may go anywhere and none exists."""

    def counts(self, sites: Places) -> Iterable[Count]:
        """Bounds on how many of these sites open. They are any few of the level's, and the rest count as closed."""
        return ()

    def allows(self, sites: Places, points: Places) -> ArrayLike:
        """Sites × points: whether the site may serve the point. Called in blocks, from several threads at once."""
        return True

    @property
    def counts_sites(self) -> bool:
        return type(self).counts is not Rule.counts

    @property
    def bars_pairs(self) -> bool:
        return type(self).allows is not Rule.allows

    @property
    def key(self) -> str:
        """Where the scenario states it: facilities.open, or rules[0]."""
        return self.options_section

    @property
    def label(self) -> str:
        """For messages."""
        return self.key if self.key.endswith(f".{self.name}") else f"{self.key} ('{self.name}')"

    def blamed(self) -> AbstractContextManager[None]:
        return blamed(f"The rule '{self.name}' failed")
