"""The tuning numbers of the search under a rugged cost."""

from typing import NamedTuple


class PoolSearchParams(NamedTuple):
    most_rows: int = 20_000
    most_facilities: int = 200
    """With more of either, the pool's costs would not fit in memory, and the solvers aggregate the demand instead."""
    pair_work: float = 1850
    """What a pair pays the budget, times its model's `dearness`: a path over open terrain, with the search round it."""
    charged_rows: int = 2000
    """A site's costs are charged for no more rows than this, so that more demand does not mean fewer sites tried."""
    offered_sites: int = 2000
    row_sites: int = 300
    """The most of the cost model's own positions that are offered, and the least of the demand's. Those make up any
    that the model lacks."""
    judges: int = 80
    """The rows against which all those are first costed."""
    first_pairs: int = 200_000
    first_sites_each: int = 4
    """The first pool has as many sites as give these pairs, and at least so many for each facility."""
    nearly_all: float = 0.95
    hard_rows: int = 150
    hard_pairs: int = 300_000
    """From such a target on, the offer is also costed against the rows that the fewest sites cover, and as many more
    join the first pool as give these pairs."""
    round_pairs: int = 190_000
    """For the climbs of one round."""
    usual_facilities: int = 20
    """With more, the pairs grow with the root of their number: each has fewer rows, but needs trials of its own."""
    newcomer_pairs: int = 16_000
    """In each round, as many offered sites join the pool as give these pairs, or one for two facilities. That is done
    twice: by the first judges, and by new ones."""
    new_judges: int = 16
    """Rows that pay much. None of the first judges may stand for a small pocket of them."""
    first_row_sites: int = 12
    """Where rows are out of the pool's reach, so many of their own positions join it, and then twice as many."""
    rivals: int = 6
    """The closed sites that climb in each round, beside the open ones."""
    rebuilt_parts: int = 2
    """A plan is split at random into so many parts, and successors to each part climb too. Else sites that have
    climbed would always beat a better arrangement of sites that have not."""
    idle_rounds: int = 4
    """So many rounds in a row with the same plan end the search."""
    rounds_for_each_tie_break: int = 3
    """Where the fewest are wanted, one round in so many is for the plan in hand, in case none smaller is found."""
    solve_share: float = 0.015
    final_share: float = 0.1
    """Of the budget and on top of it, for each solve on the pool and for the last."""
    polish_share: float = 0.25
    """Of the budget, for the last rounds, in which only the plan's own sites climb, by short steps."""

    def growth(self, k: int) -> float:
        return max(k / self.usual_facilities, 1) ** 0.5


class ClimbParams(NamedTuple):
    """The race of trials round one site."""

    heats: tuple[tuple[int, int], ...] = ((24, 24), (6, 96), (2, 500))
    """How many trials run in each heat, and on how many rows. All heats cost about the same."""
    offered_trials: int = 4
    offered_nearby: int = 40
    """So many of the trials are drawn from the so many nearest offered sites: the next roof, or the next summit."""
    shortest_step: float = 1 / 300
    longest_step: float = 1 / 3
    """As shares of the mean distance to the site's rows. Steps are spread evenly in their logarithm."""
    most_races: int = 24
    """Of one climb. This binds only for a site with few rows, whose best position has by then been found."""
    call_pairs: int = 150
    """A call of the cost model takes as long as so many pairs."""


class RowPenaltyParams(NamedTuple):
    """Costs are counted in spreads: standard deviations of what the rows pay."""

    softness: float = 0.03
    """The width of the step at the limit. A row just beyond it then counts as nearly covered, which gives a slope."""
    tie_weight: float = 0.01
    """What a spread of cost counts for, against a covered row, where cover comes first."""
    limit_weight: float = 3
    """The spreads that a row beyond the limit adds, where the total comes first."""
    unreached: float = 10
    """A row that is not reached pays this much more than the dearest that is."""
    hope: float = 0.4
    """A row is sampled by what it would gain if the site's cost fell by this much."""


POOL_SEARCH = PoolSearchParams()
CLIMB = ClimbParams()
POLISH = ClimbParams(heats=((10, 160), (3, 1500)), offered_trials=0, shortest_step=1 / 5000, longest_step=1 / 50)
"""For the last rounds. Short steps change few rows, so it takes many to tell them apart."""
PENALTY = RowPenaltyParams()
