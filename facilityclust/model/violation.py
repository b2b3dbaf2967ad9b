"""A broken rule, and the change to the scenario that would allow it, as data."""

from dataclasses import dataclass
from typing import NamedTuple

from facilityclust.model.backhaul import BACKHAUL
from facilityclust.model.places import Places
from facilityclust.model.problem import section_at
from facilityclust.model.promise import Promise
from facilityclust.model.rule import Rule
from facilityclust.runtime.arrays import Ints


@dataclass(frozen=True, eq=False)
class Violation:
    rule: str
    """The scenario's key, such as "capacity"; or "served", "link" and "mesh", which have none."""
    level: int
    """0 for the facilities, 1 for the first level of hubs."""
    amount: float
    """How far it is broken, counted in typical rows: by their mean load or weight, or else one for each place."""
    places: Places
    """The rows or the facilities at fault."""
    rows: Ints
    """The level's points that have a part in it, which a search should try to serve otherwise."""
    asked: float = 0.0
    """The key's value."""
    found: float = 0.0
    """What the plan has in its place."""
    period: str | None = None
    among: int = 0
    """For a limit: how many points the level has."""
    source: Rule | Promise | None = None
    """Where it is a rule on sites or pairs, or a promise."""
    lacking: tuple[str, ...] = ()
    """The names of that rule's counts in which too few sites are open."""
    product: str | None = None
    supply: bool = False
    """Whether the level is that of the plants."""

    @property
    def section(self) -> str:
        return section_at(self.level, self.supply)

    @property
    def key(self) -> str:
        """The rule with its level, as in "hubs[0].limit"."""
        if self.rule in (BACKHAUL, "mesh") and not self.source:
            return BACKHAUL
        return self.source.key if self.source else f"{self.section}.{self.rule}"


class Easing(NamedTuple):
    """Another value for one of a level's keys."""

    level: int
    key: str
    """Within the level; or whole, as in service[0].limit."""
    value: float
    raised: bool
    """Whether it is above what the scenario has, and so must be rounded up."""
    in_column: bool = False
    """Whether the sites have figures of their own, which the key would not overrule."""
    supply: bool = False
