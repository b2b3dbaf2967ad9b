"""The tuning numbers of the search for a supply chain."""

from typing import NamedTuple


class DualParams(NamedTuple):
    spread_share: float = 0.02
    unit_share: float = 0.002
    """Choices are smoothed over the larger of two amounts: a share of what a row saves at its own facility against a
    neighbouring one, and a share of the whole cost of a unit. Sharper ones take more steps, and rank designs alike."""
    neighbours: int = 3
    """That neighbouring facility is the one of this rank."""
    ceiling: float = 50.0
    """No price goes above this many times the whole cost of a unit. A design that needs more is taken as infeasible."""
    tolerance: float = 2e-6
    """An ascent stops once a step promises less than this share of the value."""
    steps: int = 60
    work_per_pair: float = 5.0
    """For each row and open site, in each step."""


class AnnealParams(NamedTuple):
    rows: int = 1200
    """Each period's demand is aggregated to about so many rows, or so many for each facility and product."""
    rows_each: int = 15
    moves_per_choice: float = 30.0
    """The moves of one run, for each size of each candidate."""
    first_heat: float = 0.03
    last_heat: float = 0.001
    """As shares of the mean cost of a facility with its rows."""
    near_rank: float = 4.0
    """The mean rank, by nearness, of the site that takes a facility's place."""
    far_chance: float = 0.1
    """How often it is any site instead."""
    second_chance: float = 0.4
    """How often a move has a second change near its first, such as a larger size beside a closure."""
    most_changes: int = 4
    """Further changes are added, up to this many, while the design breaks a rule."""
    work_per_change: float = 6e4
    kept: int = 3
    """So many of the best designs are routed on all the rows."""
    close_gap: float = 0.002
    """But not those that seem dearer than a plan in hand by this share."""
    start_work: float = 4e8
    """For the integer program of each starting design."""
    routing_share: float = 0.15
    """Of a time limit, left for routing."""


class RoutingParams(NamedTuple):
    sharpening: tuple[float, ...] = (1.0, 0.25)
    """The prices are found at these multiples of the search's smoothing, in turn."""
    doubt: float = 6.0
    """A row may take any facility that is dearer than its best by up to this many times the last smoothing."""
    close_rows: int = 400
    choices: int = 3
    """So many rows with the least to lose may take any of their best few too."""
    wide_pairs: float = 1e5
    wide_choices: int = 6
    """If those pairs hold no plan, all are offered; or, past this many, each row's best few."""
    work: float = 2e9
    """For each program."""
    most_pairs: int = 50_000_000
    """A documented limit: rows × facilities, which take about 30 bytes each."""


class BoundParams(NamedTuple):
    steps: int = 600
    patience: int = 15
    shrink: float = 0.66
    """After so many steps with no gain, the stride shrinks by this factor."""
    memory: float = 0.85
    """The weight of the earlier subgradients in the direction (the volume algorithm; Barahona and Anbil 2000)."""
    work_per_pair: float = 4.0


DUAL = DualParams()
ANNEAL = AnnealParams()
ROUTING = RoutingParams()
BOUND = BoundParams()
