"""A promise of service, and how a plan keeps it."""

from dataclasses import dataclass
from typing import NamedTuple

from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Bools


@dataclass(frozen=True, eq=False)
class Promise:
    """In every period, `target` of the weight has `times` open facilities within `limit`, its own among them."""

    key: str
    """Such as service[0]."""
    name: str
    limit: float
    target: float = 1.0
    times: int = 1
    own_cost: bool = False
    """Whether the limit is in another cost than the level's."""
    rows: Bools | None = None
    """Which rows of the demand's file it is made to; None for all."""
    places: Places | None = None
    """Others that it is made to, in place of the demand. They are assigned to nobody."""

    @property
    def label(self) -> str:
        return f"{self.key} ('{self.name}')"

    @property
    def to_every_row(self) -> bool:
        """Whether keeping it also keeps the same `limit` and `target` of its level."""
        return self.rows is None and self.places is None and not self.own_cost


class Alternative(NamedTuple):
    """The best plan found without one promise."""

    k: int
    value: float


class PromiseKept(NamedTuple):
    promise: Promise
    unit: str
    share: float
    """In the worst period."""
    without: Alternative | None = None
