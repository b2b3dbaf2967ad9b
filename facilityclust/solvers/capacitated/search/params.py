"""The tuning numbers of the search among finitely many sites."""

from typing import NamedTuple

from facilityclust.solvers.iterated import Patience

NOISE = 1e-9
"""The share by which two totals or loads may differ through rounding alone."""


class CapacitatedSearchParams(NamedTuple):
    patience: Patience = Patience(rounds=4, gain=1e-6)
    """Rounds are long, so a few with no gain end a search."""
    rescue_rounds: int = 2
    """So many run even with no work left, while nothing fits."""
    quick_share: float = 0.3
    """Of the budget, for the search and then for the bound, where the plan is to stay near its start."""
    proved_gap: float = 1e-7
    """A plan within this share of the bound is optimal, as far as the solvers' tolerances can tell."""
    rounding_core: float = 12
    """Sites for each facility, among which a rounded plan's facilities may move."""
    rounding_moves: int = 6
    """The most rounds of such moves."""
    many_facilities: int = 300
    """From so many, multipliers that are still far off point to plans that are poor and slow to price."""
    trusted_bound: float = 0.8
    """The share of the total from which the bound shows that they are no longer far off."""
    core_pair_work: int = 8
    """What listing a core's pair by row costs the budget."""


class BoundParams(NamedTuple):
    stages: int = 30
    """The most stages of the Lagrangian ascent. Its smoothing is at its least before then."""
    single_source_share: float = 0.15
    """Of the budget. The bound lets rows split, so here it mostly serves to choose the core."""
    split_share: float = 0.35
    """More where rows do split, since the ascent's fractional plans then round to good ones."""
    rounding_every: int = 6
    """Stages between two such roundings."""
    stall_after: int = 12
    """The stages before which slow progress is put down to the smoothing."""
    stall_stages: int = 3
    stall_gain: float = 0.02
    """The ascent ends when `stall_stages` have closed less than this share of the gap."""


class MipProofParams(NamedTuple):
    share: float = 0.5
    """Of what is left, for HiGHS."""
    tiny_pairs: int = 500
    """With fewer pairs, HiGHS is quicker than waiting for the search to stall."""
    retry_gap: float = 0.5
    """It is tried again once the gap is this share of what it was, and so rules out many more pairs."""
    pairs: tuple[int, int] = (1500, 60_000)
    """The fewest and the most pairs that a budget stands for, beside `sure_pairs`."""
    pair_work: float = 4e5
    """The work that each further pair takes."""
    single_source_pairs: float = 0.15
    split_pairs: float = 0.5
    """The share of those pairs that HiGHS is given. Whole pairs are far harder for it."""
    sure_pairs: int = 500
    """So many it is given with any budget."""


class AnnealingParams(NamedTuple):
    core: float = 25
    """Sites for each facility. Moves to others are seldom accepted, and would lengthen every list."""
    warm: float = 0.25
    """The first temperature of the run from the best plan, in mean costs of a row: it keeps the plan's outline."""
    hot: float = 0.55
    """That of the run from a rounding of the relaxation, which may leave it."""
    hot_for_many: float = 0.3
    many_facilities: int = 100
    """With more facilities a hot run has too few sweeps to settle, and starts at `hot_for_many`."""
    cold: float = 0.025
    """The last temperature, at which hardly a move is accepted."""
    fixed_cost_share: float = 0.1
    """Where serving costs little, a row's mean cost counts as this share of its part in the fixed costs."""
    exchange: float = 0.5
    """The share of a left-out row's penalty that every other round is as hot as, to trade one such row for another."""
    row_work: float = 3e6
    """Of a round, for each row."""
    full_work_rows: int = 100
    """Fewer rows settle sooner, and get less for each."""
    longer_every: int = 6
    longest: int = 4
    """Rounds grow by their first length every `longer_every`, up to this multiple, as short ones stop gaining."""
    last_round: float = 1.5
    """A round takes all that is left, if that is under so many rounds: the rest would be too short to cool."""
    rescue_row_work: float = 4e5
    rescue_work: float = 4e9
    """While nothing fits, a round has at least `rescue_row_work` for each row, up to this."""
    rescue_growth: int = 3
    """And each further round so many times that more."""


class ScheduleParams(NamedTuple):
    steps: int = 60
    """Of the temperature. Between them the budget is looked at."""
    step_work: tuple[int, int] = (50_000, 20_000_000)
    """The least, for Python's part to be small, and the most, for an interrupt to be noticed."""
    work_factor: float = 1.5
    """A unit of the kernel's count, in the budget's."""
    pair_work: int = 40
    """What setting up a pair costs the budget."""
    table_cells: int = 3_500_000
    """About the most rows × sites of the longest list, since the table of costs gives every row the room for that."""
    shortest_list: int = 40
    """No list is cut shorter, or a row could have no open site on it."""
    first_penalty: float = 5
    """For overloading by one mean row, in temperatures: rare, but not forbidden."""
    first_multiplier: float = 1.5
    """For one facility more, in temperatures for each of its rows."""
    adaptation_row_work: float = 3e5
    """With less work for each row, the penalty and the multiplier adapt faster, as they do so once a sweep."""
    fastest_adaptation: float = 20
    """Faster than this they would overshoot."""
    closing_from: float = 0.85
    """The share of a run after which it keeps to k facilities, and adapts faster, to end on allowed plans."""
    closing_adaptation: float = 3
    quench_from: float = 0.96
    quench: float = 0.1
    """After the share `quench_from`, the temperature falls to this share of the schedule's, for a last descent."""
    overloaded: tuple[float, float] = (0.4, 0.7)
    """The mean number of facilities out of bounds that the penalty aims at, at the end and before."""
    overloaded_share: float = 0.02
    overloaded_share_from: int = 50
    """With more facilities than this, `overloaded_share` of them may be too, or the penalty would freeze them all."""
    tighten: tuple[float, float] = (0.95, 5)
    """That number falls at the second rate, towards none at the first share of the run."""
    extra_from: int = 8
    """From so many facilities one more or fewer is a small change, through which a facility can cross the map."""
    facilities_per_extra: int = 150
    most_extra: int = 5
    """One more is allowed for each `facilities_per_extra`, up to this, so that such crossings can overlap."""


class AddDropSwapParams(NamedTuple):
    cores: tuple[int, ...] = (4, 8, 16)
    """Sites for each facility, round by round. A small core is quick, and a large one misses less."""
    share: float = 0.5
    """Of what is left, for one descent."""
    last_descent_below: float = 0.2
    """With less of the budget left, a descent takes all of it."""
    batch: int = 8
    """Moves priced side by side. The number is fixed, so that the plan does not depend on the threads."""
    draws: int = 10
    """For each move of a batch, before the neighbourhood counts as used up."""
    patience: tuple[int, int] = (6, 2)
    """Batches with no gain that end a descent: the first, plus the second for each facility. Twice from the best."""
    promising: float = 0.25
    """A move that loses less than this share of one facility's cost is followed by locate-allocate."""
    relocations: int = 3
    """The most rounds of that."""
    relocation_pair_work: int = 3
    move_work: float = 2e5
    batch_work: float = 1e6
    """What the budget is charged for a pair in such a round, and for Python's part in a move and in a batch."""
    drop_chance: float = 0.1
    add_chance: float = 0.1
    """That a move only closes a site, and that it only opens one, where k may change."""
    far_chance: float = 0.45
    """With those, that the site closed is one with spare capacity anywhere, and not one beside the new site."""
    outsider_odds: float = 0.1
    """For opening the best site that the relaxation leaves shut, beside one that it opens in full."""
    least_log_odds: float = -30
    """Keeps every site's odds above zero."""


class OpenSetParams(NamedTuple):
    cores: tuple[float, ...] = (2, 2, 4)
    """Sites for each facility, run by run. A small core wastes fewer moves, and a large one misses less."""
    core_extra: int = 10
    """And so many more, for few facilities."""
    open_choices: int = 10
    """A row keeps so many pairs that about this many of its sites are open. Further ones only slow the pricing."""
    temperatures: tuple[float, float] = (0.06, 0.012)
    """The first and the last, in mean costs of a facility. Warm enough to fill the pool with varied sets."""
    coolings: int = 4
    """In one run. Each knows the cuts of those before, and may end in another valley."""
    pricings: tuple[int, int] = (1200, 20)
    """A run has the work of about so many transportation problems: the first, plus the second for each facility.

    A small core has few sets to try, and gets the square of its size.
    """
    cuts: int = 200
    """Older cuts are from sets far away, and refuse little."""
    split_share: float = 0.4
    """Of what is left, for a round with split rows."""
    step_work: float = 3e4
    pricing_work: float = 1e5
    pair_work: int = 10
    """What the budget is charged for Python's part in a step and in a pricing, and for each pair of a new cut."""


class RegionParams(NamedTuple):
    runs: int = 2
    """Searches side by side. The number is fixed, so that the plan does not depend on the threads."""
    pool_share: float = 0.2
    share: float = 0.6
    """Of what is left: for each of two runs that fill the pool, and then for the searches, which may stall sooner."""
    last_round_below: float = 0.15
    """With less of the budget left, the searches take all of it."""
    pool: int = 1000
    """The sets that are kept. Dearer ones seldom have a region worth taking."""
    elite: int = 8
    """The last results, whose sets rank with the best of the pool: they are known to pack well."""
    starts: int = 12
    """Sets of the pool that a search tries whole. The cheapest with split rows often has too little spare capacity."""
    starts_until: float = 0.7
    """No more are tried once less than this share of the search's work is left."""
    size: tuple[int, int] = (6, 15)
    """The facilities of a region. A small one is annealed nearly to its optimum, and a large one can change more."""
    lists: int = 4
    """The most rows from whose lists a region's sites are taken."""
    blur: tuple[float, float] = (0.5, 1.6)
    """The range of a random factor on each site's rank, so that regions vary in shape."""
    exchange_chance: float = 0.6
    """That a region takes its sites from the pool. Most of those steps are ruled out cheaply."""
    expected_gap: float = 0.35
    """A region is annealed only if its split total leaves room for this share of the usual cost of whole rows."""
    sweeps: tuple[int, ...] = (400, 400, 1000)
    """Of a region's annealing, round by round. Many short runs gain sooner, and long ones go on gaining."""
    log_temperature: tuple[float, float] = (-1.0, 0.7)
    """Its first temperature is the rows' marginal regret × 2 to a power in this range: no one value suits all."""
    cooling: float = 0.25
    """Its last temperature, as a share of the first."""
    markup: float = 2
    """On the duals, for a start with more facilities than any region, which would else seldom all fit at once."""
    patience_per_facility: int = 40
    """Steps with no gain that end a search. Few facilities have fewer regions, and get twice their number."""
    step_work: float = 1.5e5
    row_work: int = 15
    """What the budget is charged for Python's part in a step, and for each row of the whole problem."""


SEARCH = CapacitatedSearchParams()
BOUND = BoundParams()
PROOF = MipProofParams()
ANNEALING = AnnealingParams()
SCHEDULE = ScheduleParams()
INTERCHANGE = AddDropSwapParams()
OPEN_SETS = OpenSetParams()
REGIONS = RegionParams()
