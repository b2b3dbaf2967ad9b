"""The tuning numbers of the search on the formulation."""

from typing import NamedTuple

from facilityclust.runtime.budget import Budget
from facilityclust.solvers.iterated import Patience


class ProgramSizes(NamedTuple):
    """How much of a problem is stated."""

    table_pairs: float = 2e6
    """The most entries in a level's table of costs, which each step looks through in part."""
    chain_table_pairs: float = 2e7
    """The same in a chain, whose own search works on aggregated rows."""
    rugged_table_pairs: float = 1e5
    """The same under a rugged model, whose pairs cost about a hundred times a formula's."""
    candidates: int = 1400
    """The most given sites of a level, so that the table between two levels is no larger than `table_pairs`."""
    free_candidates: int = 400
    """Places among the demand that are offered to facilities anywhere. Smaller demand offers every row."""
    free_hub_candidates: int = 40
    """The same for hubs, which are few and are then moved to their best positions."""
    relaxed_pairs: float = 5e5
    """The most pairs in the linear relaxation, which takes about 500 bytes for each."""
    guiding_pairs: float = 1e5
    """The same on aggregated demand. A larger one is not solved within its share of the default effort."""
    kernel_pairs: float = 8000
    """The most pairs in one program that is to be searched well: HiGHS's root takes about a second at this size."""
    least_kernel_pairs: float = 1500
    work_per_kernel_pair: float = 2.5e5
    """The root cannot be cut short, so a small budget gets a smaller program; but never under the least."""
    last_word_pairs: float = 1e5
    """The most pairs in the program that is asked whether any plan exists."""

    def affordable(self, budget: Budget, most: float) -> float:
        """The pairs of the largest program whose root fits in the budget, up to `most`."""
        return min(max(budget.work_left / self.work_per_kernel_pair, self.least_kernel_pairs), most)


class NeighbourhoodParams(NamedTuple):
    """What one step frees."""

    facilities: int = 3
    """Of the first level, at first. With fewer, rows could only go back and forth between two."""
    most_facilities: int = 12
    """The number grows while programs are solved within their budget, up to this."""
    rows: int = 1500
    """The most rows that may change facility: those with the least to lose by it."""
    entering_each: float = 1.5
    """Closed sites that are offered, for each facility that may close."""
    spread: float = 3.0
    """The mean rank of a site that is drawn from a ranking. More finds sites that the estimates underrate."""
    choices: int = 5
    """Each freed row is offered its cheapest so many among all the sites on offer."""
    open_choices: int = 3
    """And so many among those now open, which it can fall back on."""
    relay_hops: int = 600
    """With up to this many hops between a level's sites, each step may use any of them as a relay."""
    relay_draws: int = 2
    """Otherwise it is offered so many paths from each site that may open or close: the cheapest, then random ones."""
    doubt: float = 0.1
    """The odds of drawing a site on which the incumbent and the relaxation agree, against one on which they do not."""
    hub_chance: float = 0.5
    """How often a level of hubs may change too. Links always may."""
    second_region_chance: float = 0.4
    """How often two regions are freed together, which lets a facility go from one to the other."""


class GeneralSearchParams(NamedTuple):
    proved_gap: float = 1e-7
    """A bound within this share of the value proves it, as HiGHS's tolerances allow no closer."""
    small_gap: float = 5e-4
    """Without a clock, a plan this near its bound is not searched further."""
    step_gap: float = 1e-4
    """A step need not prove its neighbourhood more closely."""
    mending_gap: float = 0.01
    """Nor one that mends a broken rule more closely than this, since later steps improve on it at less cost."""
    step_work: float = 3e8
    """For one step. Many short ones gain more than a few long ones."""
    mending_share: float = 0.15
    """For steps that heed both the rules and the objective, from a plan that is good but for a rule."""
    relaxation_share: float = 0.25
    kernel_share: float = 0.3
    """Of what is left. The rest is for the neighbourhoods."""
    earlier_share: float = 0.6
    """For each objective but the last, which only breaks its ties."""
    radius_share: float = 0.25
    """For each radius that is tried."""
    tie_share: float = 0.15
    """Of what is left, for a total that only breaks ties."""
    work_per_entry: float = 2000
    """What stating a program, presolving it and reading its solution cost, for each entry of its matrix."""
    work_per_relaxed_entry: float = 200
    """The same for the relaxation, which is not presolved."""
    work_per_program: float = 5e6
    """And for each program."""
    split_rows: int = 150
    """With more rows free, sites are chosen with single sourcing relaxed, and the rows are then made whole."""
    whole_rows: int = 400
    """Up to this many, single sourcing is also kept in every other step, since packing may still decide the sites."""
    lumpy_share: float = 0.1
    lumpy_rows: int = 30
    """Under sizes, rows with over this share of the smallest capacity stay whole; but only the heaviest so many."""
    rounding_work: float = 1e11
    """The most for the linear program that is rounded, where there is no plan without it. It mostly needs far less."""
    rounding_pairs: tuple[int, ...] = (150, 600)
    """Where many rows are made whole: the pairs that are offered beside the linear program's, at each try."""
    arc_pairs: tuple[int, ...] = (4, 20)
    """In a chain, also so many for each kind of load from each facility to each other."""


SIZES = ProgramSizes()
NEIGHBOURHOOD = NeighbourhoodParams()
SEARCH = GeneralSearchParams()
PATIENCE = Patience(rounds=16, gain=1e-4)
MENDING_PATIENCE = Patience(rounds=3, gain=1e-3)
REPAIR_PATIENCE = Patience(rounds=10, gain=1e-3)
