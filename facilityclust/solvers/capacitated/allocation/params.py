"""The tuning numbers of allocation to fixed facilities."""

from typing import NamedTuple


class AllocationParams(NamedTuple):
    coarse_from: int = 200
    """The duals are first found on aggregated rows past this many, plus one of the next two for each facility."""
    coarse_rows_unguessed: int = 15
    """With no guess at the duals, when nearly every row would have to be moved."""
    coarse_rows_guessed: int = 150
    """With a guess, which is worth refining only among many rows."""
    coarse_by: int = 4
    """Each aggregation has so many times fewer rows. Its duals then leave few paths to find."""
    band_rows_per_facility: int = 100
    """Given duals, only about so many rows near a facility's borders may move at first."""
    band_growth: float = 1.6
    """By which that number grows each round, until the duals settle."""
    rounds: int = 60
    """The most rounds of pricing. A handful is usual."""
    pricing_row_work: int = 200
    """What a round costs the budget for each row, beside 2 for each pair."""
    nearest_row_work: int = 100
    """The same, for giving each row its cheapest facility."""


class PackingParams(NamedTuple):
    close_enough: float = 1e-5
    """An allocation within this share of the split optimum is not worth annealing."""
    wide_gap: float = 3e-4
    """One that is further off than this gets `ample` work, if the budget has it, and not just `brief`."""
    brief: tuple[float, float] = (1e4, 2e8)
    ample: tuple[float, float] = (1.5e6, 1.2e9)
    """The work for each row, and the most in all."""
    fitting_work: tuple[float, float] = (1e6, 2e9)
    """The same for making the rows fit at all, which is done whatever is left of the budget."""
    cooling: float = 0.2
    """The last temperature of a run, as a share of the first. Below it few moves are accepted."""
    first_sweeps: int = 150
    """Of the first run that tries to make the rows fit, which is mostly enough."""
    first_markup: float = 2
    """On its duals. A higher one makes rows fit sooner, and leaves more capacity unused where it is dear."""
    cool_markup: float = 0.3
    """For the last run that only seeks a lower cost. With none, many full facilities are seldom all within bounds."""
    growth: int = 3
    heating: float = 2
    """By which each further run grows in length and markup; and in temperature, which widens its core."""
    fewest_sweeps: int = 20
    """A shorter run has no time to return to allocations that fit."""
    strict_sweeps: int = 8
    """For shedding what does not fit: enough for each row of an overloaded facility to try most of its options."""


class PricingParams(NamedTuple):
    choices: int = 5
    """How many facilities each row is offered at a time. More make fewer rounds, each of them slower."""
    small_pairs: int = 6000
    """A small problem is offered this many pairs at once, which spares it the rounds."""
    step_quantile: float = 0.7
    """The duals' first step is at most what would move this share of the rows."""
    least_step: float = 1e-3
    """And at least this share of the mean cost of a unit of load, where many rows are tied."""
    step_growth: float = 3
    """By which the step grows each round, so that far duals are soon reached."""
    widest_band: float = 3
    """Once the band is this many times the rows, a violation is real and no lack of pairs."""
    kept_pairs: int = 30_000_000
    """Up to this many pairs, their costs are computed once and kept."""
    pruned_pairs: int = 4_000_000
    """From this many pairs, a formula of distance is asked only about the facilities near each patch of rows."""
    pruned_choices: int = 4
    """If there are this many times more facilities than a row is offered. Otherwise few can be ruled out."""
    patch_rows: tuple[int, int] = (400, 4000)
    """The fewest and the most. Small patches rule out more facilities, and take more calls."""
    likely_choices: int = 3
    """A patch first tries this many times the facilities that a row is offered, to find which others could count."""
    block_rows: int = 256
    """The fewest rows for which a cost model is called at once."""


ALLOCATION = AllocationParams()
PACKING = PackingParams()
PRICING = PricingParams()
