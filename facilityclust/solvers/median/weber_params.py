"""The tuning numbers of the search for facilities anywhere."""

from typing import NamedTuple

from facilityclust.solvers.iterated import Patience
from facilityclust.solvers.median.params import PerFacility


class WeberParams(NamedTuple):
    """A tolerance is the share of the total that a round of locate-allocate must save for another to follow."""

    fine_rows: PerFacility = PerFacility(60, at_least=25_000)
    """Aggregated rows for the locate-allocate around the search. It runs only twice, and so affords many."""
    refinement: int = 4
    """How many times as many rows the last descent has: cells of half the width."""
    coarse_rows: PerFacility = PerFacility(50, at_least=5000)
    """For a full search with the compiled descent: enough to tell rival plans apart, and few enough for many rounds."""
    most_coarse_rows: PerFacility = PerFacility(8, at_least=100_000)
    """With thousands of facilities the budget would not last a round on more."""
    true_rows: PerFacility = PerFacility(600)
    """With no more rows than this, and than `fine_rows`, such a search takes them all. Aggregation would mislead it
    by more than free positions gain over the rows' own."""
    rough_rows: PerFacility = PerFacility(12, at_least=1500)
    """For any other search, whose rows cost far more to relocate."""
    demand_sites: PerFacility = PerFacility(6, at_least=1500)
    """A site need only be in the right basin, as locate-allocate does the rest."""

    final_tolerance: float = 1e-12
    """On the true rows, where the positions are the answer."""
    search_tolerance: float = 1e-7
    """For a rival to the incumbent: below `gain`, so that the comparison means something."""
    fine_tolerance: float = 1e-5
    """Before the search, and on the finest aggregation."""
    rough_tolerance: float = 3e-5
    """Where the result only supplies candidates, or the aggregation's error is larger anyway."""
    gain: float = 1e-6
    """The share of the total that a round must save to count. Less is the same plan, converged a little further."""
    aggregated_gain: float = 0.005
    """Aggregation misstates the total by a share of the order of k / rows. A round that saves less than this much of
    that may only be fitting the error."""
    aggregated_idle_rounds: int = 3
    """Rounds with no gain that then end the search. More would only rank plans that the error cannot tell apart."""
    least_idle_rounds: int = 4
    """Likewise on the true rows, for the fewest facilities."""
    facilities_per_idle_round: int = 3
    """So many facilities earn a round more, as each adds local optima."""
    most_idle_rounds: int = 10
    """Copies move a share of the facilities, so by then each has been moved about ten times, however many there are."""
    work_per_facility_pair: float = 4e6
    """Caps a discrete search. It is quadratic, as any facility may move to any other's region, and binds for few."""
    overhead_facilities: int = 3
    """Added to k in that cap, to pay for the lists and the first bound, which any search needs."""

    interchange_rounds: int = 3
    """Of the discrete descent between relocations, which soon make its sites stale."""
    warm_up_descents: int = 3
    """Before the full search, which finishes the job more cheaply."""
    most_descents: int = 20
    """Where no search follows. It only guards against endless small gains."""
    first_share: float = 0.3
    """Of the budget, for the search on the demand's sites, which settles how many facilities each region gets."""
    listed_pair_work: int = 30
    """The budget that allows that search one listed pair, which leaves most of it for the ascent."""
    round_share: float = 0.1
    """For the search on a pool, which has few sites."""
    copies: int = 8
    """Perturbed in each round. It is fixed, so that the number of threads changes no plan."""
    moved_one_in: int = 4
    """A copy moves up to one facility in so many, and two more. Regions are recombined, so it can try many at once."""
    least_odds: float = 1e-3
    """The share of the mean weight that is added to each site's, so that one with none can be drawn."""

    compiled_row_work: int = 600
    """What a row adds to the work of the compiled locate-allocate, over all its rounds."""
    compiled_call_work: float = 2e5
    """Python's overhead around it."""
    general_row_work: int = 15_000
    """Likewise where positions are found by asking the cost model at many trial points."""
    general_call_work: float = 3e7
    """Python's overhead in those many calls."""
    rugged_factor: int = 15
    """A rugged model's pairs cost far more than a formula's."""

    def patience(self, k: int) -> Patience:
        rounds = min(self.least_idle_rounds + k / self.facilities_per_idle_round, self.most_idle_rounds)
        return Patience(rounds, self.gain)

    def aggregated_patience(self, k: int, rows: int) -> Patience:
        return Patience(self.aggregated_idle_rounds, max(self.gain, self.aggregated_gain * k / rows))

    def useful_work(self, k: int) -> float:
        return self.work_per_facility_pair * (self.overhead_facilities + k) ** 2

    def search_rows(self, k: int, rows: int) -> int:
        if rows <= min(self.true_rows.of(k), self.fine_rows.of(k)):
            return rows
        return min(self.coarse_rows.of(k), self.most_coarse_rows.of(k))


WEBER = WeberParams()
