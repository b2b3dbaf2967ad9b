"""What the solver decided. Every reported figure is computed from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from facilityclust.arrays import Bools, Floats, Ints
from facilityclust.model.flows import Traffic
from facilityclust.model.places import Places
from facilityclust.model.problem import Problem

NO_ROOM = "it did not fit in any facility"
"""Why a line has no facility, where `Tier.unserved` gives no other reason."""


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
    remarks: tuple[str, ...] = ()
    """Sentences that a reader of the figures should know, such as that a method ran on a summary."""
    interrupted: bool = False
    """Whether Ctrl-C cut the search short."""
    shares: Mapping[int, float] = field(default_factory=dict)
    """Where a limit decides k: the covered share of the worst period, for each k of the curve."""
    traffic: Traffic | None = None
    """How the problem's flows are carried, if it has any."""
