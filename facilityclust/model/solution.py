"""What the solver decided. Every reported figure is computed from this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from facilityclust.model.backhaul import Backhauled
from facilityclust.model.flows import Traffic
from facilityclust.model.places import Places
from facilityclust.model.problem import Problem
from facilityclust.model.promise import PromiseKept
from facilityclust.model.violation import Violation
from facilityclust.runtime.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    import pyarrow as pa

NO_ROOM = "it did not fit in any facility"
"""Why a line has no facility, where `Tier.unserved` gives no other reason."""

Stretch = tuple["pa.Table", Floats, Floats]
"""Some lines of assignments.csv, with their x and y as `Places` have them."""
Stretches = Sequence[Callable[[], Stretch]]
"""All the lines, in pieces that are made when they are wanted."""


class Lanes(NamedTuple):
    """What each line of a level of hubs or plants carries. Periods and products are 0 where the demand has none."""

    period: Ints
    product: Ints
    load: Floats
    """It is 0 only on the one line of a facility that carries nothing, which has no line if it reaches no plant."""


@dataclass(frozen=True, eq=False)
class Tier:
    """The open facilities of one level, and which of them serves each row below. One entry a line.

    A line is a row, unless rows are split: see `row`.
    """

    facilities: Places
    """On given sites they keep the sites' records; anywhere, they are numbered from 1."""
    site: Ints
    """Which of the level's sites each facility stands on, or -1 for a position of the search's choosing."""
    facility: Ints
    """An index into `facilities`, or -1 for an unserved row."""
    cost: Floats
    """For one unit of weight; NaN for an unserved row."""
    cluster: Ints
    """The method's own label; -1 for an outlier, and for a row that the method never saw."""
    unit: str
    method: str
    nearest: bool
    """Whether each row goes to the facility nearest in a straight line."""
    unserved: Mapping[str, Ints] = field(default_factory=dict)
    """The rows with no facility, by the reason."""
    covered: Bools | None = None
    """With a limit: whether each row's cost is within it."""
    row: Ints | None = None
    """Where rows are split: the row of each line, ascending. `cluster`, `leaf` and `unserved` still go by row."""
    share: Floats | None = None
    """With `row`: each line's part of its row. A part with no facility did not fit."""
    linkage: Floats | None = None
    """The method's dendrogram, in scipy's form."""
    leaf: Ints | None = None
    """With a dendrogram: each row's leaf, or -1 for a row that the method never saw."""
    description: str | None = None
    """The cost model's sentence on what a cost counts."""
    open_in: Bools | None = None
    """Under a horizon, facilities × periods: when each is open."""
    plant: Ints | None = None
    """Under direct lanes, the first tier ends in the plants, which are not among its k. These are their places in the
    top tier."""
    lanes: Lanes | None = None
    """Above the first level of a chain. `share` is then of all that the facility below carries, in all periods."""

    @property
    def k(self) -> int:
        """How many facilities are ever open."""
        return len(self.facilities) - (0 if self.plant is None else len(self.plant))


@dataclass(frozen=True)
class Baseline:
    """What the existing facilities are worth, to set beside a plan."""

    value: float
    comparable: bool
    """Whether it serves the same demand as the plan, so that the difference of their values is a saving."""
    notes: tuple[str, ...] = ()
    """Sentences on the rows that it leaves unserved, the rules that it breaks, and what was assumed."""
    solution: "Solution | None" = None
    """The existing facilities as a plan, unless they have no value or the rows were streamed."""


@dataclass(frozen=True, eq=False)
class RunnersUp:
    """The best replacements for the facilities of one level. One entry for each pair, by facility and then by rank."""

    index: int
    """The level's, 0 for the lowest."""
    facility: Ints
    site: Ints
    """Among the level's sites, of which `sites` are the places."""
    sites: Places
    extra: Floats
    """By how much the plan's value would be worse."""
    notes: Sequence[str]
    """The rules that the swap would break, or empty text."""
    exact: bool
    """Whether every site was tried, with every row at its best facility."""


@dataclass(frozen=True, eq=False)
class Solution:
    """A tier for each level of the problem, and what they are worth."""

    problem: Problem
    tiers: tuple[Tier, ...]
    objective: str
    value: float
    k_reason: str
    curve: tuple[tuple[int, float], ...]
    """Each k that was tried, with its value."""
    unrefined: Callable[[], float] = lambda: float("nan")
    """Computes the value of the method's own clusters, each with its best facility."""
    bound: float | None = None
    bound_holds_for: str | None = None
    """The plans that the bound is about, where something was settled before the value."""
    violations: tuple[Violation, ...] = ()
    """The rules that given facilities break."""
    remarks: tuple[str, ...] = ()
    """Sentences that a reader of the figures should know, such as that a method ran on a summary."""
    interrupted: bool = False
    """Whether Ctrl-C, or the caller, cut the search short."""
    shares: Mapping[int, float] = field(default_factory=dict)
    """Where a limit decides k: the covered share of the worst period, for each k of the curve."""
    promises: tuple[PromiseKept, ...] = ()
    traffic: Traffic | None = None
    """How the problem's flows are carried, if it has any."""
    backhaul: Backhauled | None = None
    baselines: Callable[[], Mapping[str, Baseline]] = dict
    """Computes, once, "reassigned" if there are existing facilities, and "today" if the demand names its own."""
    runners_up: Callable[[], Sequence[RunnersUp]] = tuple
    """Computes, once, those of each level that has any."""
    stretches: Stretches | None = None
    """Where the file was streamed: the line of each of its rows."""
