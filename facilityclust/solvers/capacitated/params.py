"""The tuning numbers of capacitated location, outside the search and the allocation, which have their own."""

from typing import NamedTuple

from facilityclust.siting.alternate import Convergence


class BalanceParams(NamedTuple):
    fewest_facilities: int = 30
    """With fewer, the search moves them to the load itself, soon enough."""
    crowded_share: float = 0.2
    """The share of the load that must lack room in its own region before the start is made anew."""
    neighbours: int = 6
    """The facilities of a region: about how many border on one, and so can relieve it."""
    fill: float = 0.97
    """The share of a capacity that is counted on, since whole rows never fill it."""
    rows_per_facility: int = 30
    """Of the aggregated demand that is dealt out: enough for parts of about equal load."""
    fewest_rows: int = 10_000
    """Fewer rows than this are quick to deal out as they are."""
    pieces: int = 8
    """A row that needs a whole facility is cut into so many, so that the parts can come out even."""


class LocationParams(NamedTuple):
    single_source_rows_per_facility: int = 60
    """Up to this, how whole rows pack decides the sites. With more, the split allocation prices sites well."""
    single_source_rows: tuple[int, int] = (400, 6000)
    """That search always takes the first number of rows. Past the second it is too slow to gain by it."""
    packed_rows_per_facility: int = 12
    """With so few, rounding a split allocation fails, and rows are kept whole however many they are."""
    aggregated_rows_per_facility: tuple[int, int] = (8, 40)
    """The fewest and the most: more rows price a set of sites more truly, and more slowly."""
    aggregated_rows: tuple[int, int] = (2000, 5000)
    """The fewest and, unless the facilities need more, the most."""
    bounded_rows: int = 10_000
    """On given sites, so many rows are searched as they are, which gives a bound."""
    allocation_row_work: float = 2e4
    """Under a time limit, about so much is kept back from the search, for allocating each row in the end."""
    finer_from: int = 12
    """Where an aggregated row stands for more rows than this, facilities are last moved on a finer aggregation."""
    finer_by: int = 6
    """Its size, as a multiple of the first."""
    finer_facilities: int = 200
    """With more facilities that step is too slow."""
    finer_work: float = 3e8
    """Its work: a few rounds."""
    free_candidates: tuple[int, int] = (600, 8)
    """Positions tried where facilities may stand anywhere: at least the first, or the second for each facility."""
    given_candidates: tuple[int, int] = (2000, 10)
    """Likewise, the given sites that are kept where there are too many pairs."""
    free_rounds: int = 3
    """Of search and relocation anywhere, with no time limit. Each adds the last positions to the candidates."""
    first_descent_share: float = 0.15
    """Of the budget, for locate-allocate from the start. It only gives the search good duals."""
    quick_descent_share: float = 0.5
    """The same, where the plan is to stay near its start and that descent is most of the work."""
    free_search_share: float = 0.55
    """Of what is left, for one round's search anywhere. The first round gains most."""
    last_round_below: float = 0.15
    """With less of the budget left, a round takes all of it."""
    free_descent_share: float = 0.3
    """Of what is left, for moving the facilities off the candidates after each round."""
    thinned_search_share: float = 0.85
    """For a search on some of the given sites. The rest moves facilities among all of them."""


class ListReachParams(NamedTuple):
    complete_pairs: int = 200_000
    """Up to this many pairs, the lists hold them all."""
    priced_complete_pairs: int = 2_500_000
    """The same for small facilities with fixed costs, whose multipliers hold those and lie far above any start's."""
    margin: float = 1.5
    """Otherwise a row lists sites up to its second cheapest facility, plus so many usual steps from first to second."""
    dual_margin: float = 1.3
    """A full facility sends rows further, so they list sites further by this × the price of their load."""
    widest: float = 8
    """The cap on that, in median reaches, since a plan that does not fit has huge duals."""
    few_rows_per_facility: int = 30
    """With fewer, a row may go far to fill a gap."""
    packing_margin: float = 0.5
    """Its reach then grows by this share of its span from the cheapest site."""
    pair_work: int = 10
    """What listing a pair costs the budget."""


class RelocationParams(NamedTuple):
    convergence: Convergence = Convergence(rounds=60, tolerance=3e-5)
    """Each round solves a transportation problem, so small gains are left to the search."""
    least_gain: float = 1e-9
    """Facilities that save a smaller share of the total have not moved."""
    precision: float = 1e-4
    """Of a facility's position, as a share of its rows' spread."""
    plain_row_work: int = 300
    """What moving facilities costs the budget for each row, under a formula of distance and anywhere."""
    row_work: int = 10_000
    """The same where many positions or sites must be priced."""
    round_work: float = 5e5
    """And for each round, in Python."""


class ObjectiveParams(NamedTuple):
    first_share: float = 0.25
    """Of the budget, for a first plan that keeps the rules, where a series of totals follows."""
    penalty_rounds: int = 9
    """The most penalties tried for a target. Bisection has then narrowed them enough."""
    unpenalised_share: float = 0.3
    """For the first of them, which often meets the target already."""
    penalty_growth: float = 4
    """By which a penalty grows until the target is met."""
    penalty_precision: float = 1.1
    """The ratio of bounds on the penalty at which plans no longer differ."""
    radius_rounds: int = 24
    """The most limits tried for `worst`."""
    bisections: int = 9
    """So many of them halve the range. The rest ask for any gain at all, which ends at the first failure."""
    sure_radius_rounds: int = 6
    """So many are tried even with no work left, as the first plan's worst case may be far off."""
    radius_precision: float = 0.98
    """The ratio of bounds on the worst case at which halving ends."""
    radius_share: float = 0.15
    """Of what is left, for each limit. Only feasibility is asked."""
    free_radius_gain: float = 1e-3
    """The least gain asked for anywhere, where the worst case could shrink by ever smaller steps."""
    given_radius_gain: float = 1e-12
    """On given sites any lower cost will do."""


class CountParams(NamedTuple):
    limit_share: float = 0.6
    """Of the budget, for finding the fewest facilities under a limit, where their number is the aim."""
    packing_share: float = 0.1
    """The same with no limit, where the first number tried nearly always fits."""
    trial_share: float = 0.3
    """Of what is left of that, for one number of facilities."""
    smaller_counts: int = 12
    """How many smaller numbers are tried, evenly spaced, where a least load may ask for fewer facilities."""
    rescue_work: float = 2e9
    """For adding facilities, where the search under fixed costs has spent its budget and nothing fits."""
    growth_candidates: tuple[int, int] = (500, 4)
    """Positions from which added facilities are chosen: the first, plus the second for each facility."""


class PeriodParams(NamedTuple):
    pooled_share: float = 0.4
    """Of the budget, for all periods pooled, which also gives the bound."""
    busiest_share: float = 0.6
    """Of the rest, for the busiest period alone."""
    aggregated_rows: tuple[int, int] = (2000, 40)
    """The rows on which starts are compared: at least the first, or the second for each facility."""


BALANCE = BalanceParams()
LOCATION = LocationParams()
LISTS = ListReachParams()
RELOCATION = RelocationParams()
OBJECTIVE = ObjectiveParams()
COUNT = CountParams()
PERIODS = PeriodParams()
