"""The tuning numbers that several modules of the discrete search read. Any others stand beside their code."""

from dataclasses import dataclass
from typing import NamedTuple

TINY = 1e-300
"""Keeps a divisor or a probability above zero, and changes no other number."""
ROUNDING = 1e-9
"""The share of a total by which two ways of summing it may differ."""


@dataclass(frozen=True)
class PerFacility:
    """A size that grows with the number of facilities."""

    each: int
    plus: int = 0
    at_least: int = 0

    def of(self, k: int) -> int:
        return max(self.each * k + self.plus, self.at_least)


class WorkParams(NamedTuple):
    """What steps outside the kernels pay the `Budget`. A unit is one pair visited in order."""

    list_pair: int = 4
    """Computing and listing a pair."""
    descent_pair: int = 8
    """That, and the pair's part in scoring a descent on true costs."""
    descent_row: int = 200
    """Ranking the open sites for a row, before and after a descent."""
    sort_pair: int = 15
    """Listing a pair by its row, in order of cost, which scatters writes over memory."""
    price_pair: int = 2
    """A pair's part in pricing every swap."""
    penalise_pair: int = 5
    """Adding penalties to a pair, and scoring on it."""
    dual_row: int = 15
    """A row's part in one evaluation of the dual function and its step of L-BFGS."""
    dual_site: int = 20
    """A site's part in that: the cardinality multiplier takes several passes."""
    bound_pair: float = 1.2
    """A pair's part in the exact bound."""
    capacity_passes: int = 4
    """The passes over a site's list that its capacity dual takes."""
    step: float = 1e6
    """Python's overhead in a descent or a crossover, which is most of the work on small inputs."""
    stage: float = 2e5
    """Likewise in a stage of the dual ascent."""
    run: int = 50_000
    """Likewise in starting one parallel run."""


class ListParams(NamedTuple):
    """How sparse costs are built."""

    margin: float = 0.4
    """Steps beyond a row's second cheapest open site. Longer lists price farther plans, and slow every pass."""
    complete_pairs: int = 20_000
    """Up to this many pairs the lists hold them all, since leaving some out would save next to nothing."""
    miss_charge: int = 5
    """A row beyond a hard limit is charged the mean cost of so many facilities, which a move seldom saves."""
    plugin_blocks: int = 4
    """A part is this many of the cost model's blocks, which bounds the memory of its dense matrix."""
    distance_blocks: int = 30
    """More under a distance, where only the rows near the part's sites are computed."""
    distance_sites: tuple[int, int] = (8, 96)
    """The sites of such a part: enough to share the search for their rows, and few enough to be neighbours."""
    parts_at_once: int = 16
    """Keeps threads busy, while few parts wait in memory to be joined."""
    sampled_sites: int = 30
    """Their lists estimate the room for all."""
    room_factor: float = 1.5
    """Too little room costs a copy, while pages that are never written cost nothing."""
    room_extra: int = 1000
    """In case the sampled lists are empty."""


class LagrangianParams(NamedTuple):
    """Lengths are in each row's scale, or in the scale of a site, which is that of all rows over k."""

    steps: int = 40
    """Of L-BFGS in a stage. More would fit the multipliers to a core that is about to change."""
    least_scale: float = 1e-3
    """The share of the usual scale that a row has at least, so that the multiplier of one at no cost can move."""
    capacity_scale: float = 0.2
    """The share of what capacity duals add to a row's cost that joins its scale: its multiplier has further to go."""
    first_multiplier: float = 0.3
    """How far from a row's cheapest open site toward its second it starts. Good multipliers lie between the two."""
    first_core: PerFacility = PerFacility(10, 100)
    """Sites taken evenly along their order, since nothing is known of them yet."""
    smoothing_decay: float = 0.8
    """From stage to stage. A smooth function is quick to climb, and a sharp one peaks nearer the true bound."""
    least_smoothing: float = 0.01
    """L-BFGS needs some curvature to go by."""
    row_width: float = 0.5
    """Of a row's corners, at full smoothing."""
    site_width: float = 0.1
    """Of a site's corner, at full smoothing."""
    least_site_smoothing: float = 0.1
    """The proximal term leaves no bias, so sites need not be made as sharp as rows."""
    trust_radius: float = 0.3
    """How far a multiplier may rise in a stage, beyond twice the smoothing. Dearer pairs are left out of the stage."""
    cutoff: float = 0.5
    """A closed site whose reduced cost is this far above that of any open one is spared an exact capacity dual."""
    core_kept: PerFacility = PerFacility(14, 200)
    """The best sites of a core, which stay: one that left would soon look attractive and have to come back."""
    core_best: PerFacility = PerFacility(2, 10)
    """The sites of lowest reduced cost of all, which join it. They are few, as they tend to be neighbours."""
    core_spread: PerFacility = PerFacility(4, 50)
    """Other attractive sites that join it, taken from all over."""
    core_extra: int = 30
    """Sites added to a core for local search, so that few facilities still have a choice."""
    core_noise: float = 0.01
    """Breaks near ties at random, so that such cores differ."""
    fixing_ratio: int = 3
    """Reduced-cost fixing must leave one site in so many, or copying their lists costs more than it saves."""


class SearchParams(NamedTuple):
    """A gap is the incumbent's total less the bound."""

    optimal_gap: float = 1e-7
    """The relative gap that counts as a proof. HiGHS's own tolerances are of this size."""
    stages: int = 45
    """The most stages of dual ascent: about twice what the smoothing takes to reach its least."""
    ascent_share: float = 0.6
    """Of the budget. The ascent gives both the bound and the plans that local search starts from."""
    rounding_interval: int = 4
    """Stages between roundings, each of which costs a descent."""
    rounding_core: int = 4
    """Sites for each facility in that descent. A rounded plan needs only small repairs."""
    stall_after: int = 16
    """The stage until which a flat bound may be due to the smoothing."""
    stall_stages: int = 4
    """The stages over which the bound's rise is measured, as single ones are uneven."""
    stall_gain: float = 0.03
    """The share of the gap that they must close for the ascent to go on."""
    tight_gap: float = 2e-4
    """At this relative gap the ascent leaves the rest to local search and HiGHS, unless it is timed."""
    tight_after: int = 11
    """It runs this many stages even so, since the reduced costs choose the cores."""
    cores: tuple[int, ...] = (3, 6, 12, 4, 8, 24)
    """Sites for each facility, round by round. A small core is quick, and a large one holds moves that it misses."""
    restart_noise: float = 0.7
    """How far a rounding's order is shuffled for a restart: enough to land in another basin."""
    round_share: float = 0.12
    """Of the whole budget, so that there is room for a round on each core."""
    trials: int = 15
    """Failed perturbations for each facility that end a round."""
    idle_rounds: int = 6
    """Rounds with no gain that end the search: one on each core."""
    gain: float = 0.02
    """The share of the gap that a round must close to count as a gain."""
    close_gap: float = 1e-3
    """Within this relative gap little can be gained, so idle work ends the search as well as idle rounds."""
    close_work: float = 3e8
    """That work, at an effort of 1: a tenth of the usual budget."""
    proof_after: int = 2
    """Idle rounds before HiGHS is tried: one from the incumbent, and one restart."""
    proof_retry: float = 0.5
    """It is tried again once the gap is this share of what it was, since only then is the program much smaller."""
    proof_share: float = 0.5
    """Of the budget, so that a proof that fails leaves some for local search."""
    proof_least_pairs: int = 1500
    """A program so small is always tried."""
    proof_pair_work: float = 4e5
    """The budget that allows one pair more."""
    proof_site_pairs: int = 4
    """A site that is left counts as at least so many pairs. With too many sites the pairs are not even listed."""
    proof_most_pairs: int = 60_000
    """Beyond this HiGHS spends too long at the root, where counted work cannot stop it."""


WORK = WorkParams()
LISTS = ListParams()
LAGRANGIAN = LagrangianParams()
SEARCH = SearchParams()
