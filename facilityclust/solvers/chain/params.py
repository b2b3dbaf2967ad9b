"""The tuning numbers of the search for a supply chain."""

from typing import NamedTuple


class DualParams(NamedTuple):
    spread_share: float = 0.02
    unit_share: float = 0.002
    """Choices are smoothed over the larger of two amounts: a share of what a row saves at its own facility against a
    neighbouring one, and a share of what a unit costs beyond its cheapest way up. Sharper ones take more steps."""
    neighbours: int = 3
    """That neighbouring facility is the one of this rank."""
    ceiling: float = 50.0
    """No price goes above this many times the whole cost of a unit. A design that needs more is taken as infeasible."""
    tolerance: float = 2e-6
    """An ascent stops once a step promises less than this share of the value."""
    steps: int = 150
    work_per_pair: float = 5.0
    """For each row and open site, in each step."""


class AnnealParams(NamedTuple):
    rows: int = 1200
    """Each period's demand is aggregated to about so many rows, or so many for each facility and product."""
    rows_each: int = 15
    moves_per_choice: float = 100.0
    timed_moves_per_choice: float = 3000.0
    """The moves of one run, for each size of each candidate: at an effort of 1, and at most under a time limit."""
    first_heats: tuple[float, float] = (0.3, 0.15)
    last_heat: float = 0.012
    """Of the two runs, as shares of what a facility costs with its rows, beyond what those would in any design."""
    cool_heat: float = 0.06
    cool_share: float = 0.2
    """Each then goes on from the best design so far, from this heat and for this share of the search."""
    penalties: tuple[float, float] = (0.2, 50.0)
    penalty_step: float = 1.005
    """What falling wholly short costs, in totals of one period. It rises by this factor at each move from a design that
    does, and falls at any other, so that the search keeps to the edge of the feasible ones."""
    strict_penalty: float = 1e7
    """In its place until a design is feasible, and where a k comes before the total."""
    near_rank: float = 4.0
    """The mean rank, by nearness, of the site that takes a facility's place."""
    far_chance: float = 0.1
    """How often it is any site instead."""
    second_chance: float = 0.4
    """How often a move has a second change near its first, such as a larger size beside a closure."""
    other_size_chance: float = 0.2
    """How often a facility that moves draws its size afresh."""
    at_once_chance: float = 0.5
    """How often an opening or a closure is in the first period, where most pay best."""
    moves_in_a_draw: int = 3
    """A move to another site is drawn this many times as often as each other kind of change."""
    most_changes: int = 4
    """Further changes are added, up to this many, while the design breaks a rule."""
    work_per_change: float = 6e4
    passes_per_move: float = 2.0
    """Over the rows, as a rule."""
    kept: int = 3
    """So many of the best designs are routed on all the rows."""
    close_gap: float = 0.002
    """But not those that seem dearer than a plan in hand by this share."""
    start_share: float = 0.2
    start_gap: float = 2e-4
    """For the integer programs of each starting design, which mostly end far sooner."""
    swaps_each: int = 16
    swaps_work: float = 1e9
    """For the runners-up: the nearest sites that are tried for each facility, and the work for them all."""
    routing_share: float = 0.15
    """Of a time limit, left for routing."""


class DoubtParams(NamedTuple):
    sharpening: tuple[float, ...] = (1.0, 0.25)
    """The prices are found at these multiples of the search's smoothing, in turn."""
    doubt: float = 6.0
    """A row may take any facility that is dearer than its best by up to this many times the last smoothing."""
    close_rows: int = 400
    choices: int = 3
    """So many rows with the least to lose may take any of their best few too."""
    doubtful_rows: int = 6000
    """At the first try, no more rows of a period than this have a choice."""
    wide_pairs: float = 1e5
    wide_choices: int = 6
    """If those pairs hold no plan, all are offered; or, past this many, each row's best few."""
    wide_rows: int = 12_000
    """But not with more rows than this: the prices are then seldom wrong, and the program takes minutes."""
    exact_pairs: int = 1000
    """With up to so many, the weight that is left out is made least on its own, before the total."""
    work: float = 6e8
    """For each program."""


class VolumeParams(NamedTuple):
    steps: int = 800
    gap: float = 1e-7
    """Of the total. No closer bound is sought."""
    first_stride: float = 0.1
    last_stride: float = 1e-4
    """As shares of the step that would reach the plan's total if the bound kept rising (Polyak 1969)."""
    growth: float = 1.1
    """Of the stride, after a gain that did not overshoot."""
    least_load: float = 0.05
    """A row's multiplier moves as if it had at least this share of the mean load."""
    sites_at_once: int = 24
    threaded_pairs: float = 1e5
    """The sites whose buckets fit in the cache together, and the pairs that are worth a thread."""
    work_per_step: float = 1e6
    patience: int = 10
    shrink: float = 0.66
    """After so many steps with no gain, the stride shrinks by this factor."""
    memory: float = 0.85
    """The weight of the earlier subgradients in the direction."""
    work_per_pair: float = 6.0


DUAL = DualParams()
EXACT_DUAL = DualParams(tolerance=1e-9, steps=400)
"""For routing, where a price that is a little off leaves too few rows in doubt to keep the rules."""
CLOSE_DUAL = DualParams(tolerance=5e-8, steps=300)
"""For a design that seems a gain. One that barely breaks a rule has prices that rise too slowly for the usual."""
ANNEAL = AnnealParams()
ROUTING = DoubtParams()
VOLUME = VolumeParams()
