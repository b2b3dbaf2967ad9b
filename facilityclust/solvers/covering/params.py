"""The tuning of the searches on one set of rows and sites. A `share` is of what is left of the budget."""

from typing import NamedTuple


class CoverSearchParams(NamedTuple):
    rounds: int = 9
    """Without a time limit the search gives up after so many, since a small covering never uses up its work."""
    first_steps: int = 1000
    first_steps_each: int = 30
    """The tabu steps of a set cover's first round, and more for each facility. Easy covers end before any proof."""
    step_growth: int = 3
    """Each round is this much longer, so that the proofs between rounds take a falling part of the time."""
    ascent_steps: int = 300
    ascent_doublings: int = 3
    """The relaxation's steps in the first round, and how often they double: later steps add little to the bound."""
    ascent_share: float = 0.25
    """For the relaxation, which also chooses the sites that the other moves try."""
    refuting_ascent_share: float = 0.2
    refuting_mip_share: float = 0.3
    """For proving that a set cover has no plan. They leave the most to the tabu search, which may yet find one."""
    rounded_each: int = 3
    """The sites that rounding opens for each facility, so that greedy dropping has a choice."""
    rounding_noise: float = 0.7
    """Rounding scales each site's opening by a random factor from this to 1, so that rounds differ."""
    restarts: int = 6
    restart_doublings: int = 6
    restart_steps: int = 200
    """A partial cover's short tabu searches in the first round, how often they double, and their steps. Short ones keep
    near the true weights, which suits a plan that leaves much uncovered; a long one suits a nearly complete cover."""
    restart_share: float = 0.12
    perturbation_share: float = 0.3
    mip_share: float = 0.6
    """HiGHS gets the most, as a proof ends the search."""
    core_each: int = 8
    core_base: int = 50
    core_sizes: int = 3
    """The smallest core's sites for each facility, and besides; and how many sizes, each twice the last, take turns.
    A small core is searched faster, and a large one holds more plans."""
    perturbations_each: int = 20
    """So many failures for each facility end the iterated local search."""
    descent_pair_work: float = 10
    """What setting up a descent costs for each pair."""


class RadiusParams(NamedTuple):
    first_stride: float = 0.08
    stride_divisor: float = 2.5
    least_stride: float = 1e-3
    """The share by which the radius is cut at first, what a failure divides that by, and where strides give way to
    the next lower cost. Each radius costs a new covering, and a failure costs all its steps."""
    stride_steps: int = 500
    stride_steps_each: int = 10
    """The tabu steps for one stride, and more for each facility."""
    descent_steps: int = 20
    """The same for a descent, which should stay near its start."""
    strides_share: float = 0.6
    stride_share: float = 0.15
    """For all strides, and for one of them. The rest is for the last radii, which are the hardest."""
    bound_share: float = 0.15
    bisection_share: float = 0.3
    bisections: int = 9
    ascent_steps: int = 400
    """The bound's share; and the share, number and steps of its trials. It only reports the gap, and so gets little."""
    first_drop: float = 0.1
    """The first trial is this share of the gap below the radius, since the relaxation tends to be tight."""
    provable_pairs: int = 20_000
    provable_radii: int = 30
    """A proof is tried only with fewer pairs than this, or no more distinct costs in the gap: each needs its own."""
    pruning_mean: float = 0.8
    pruning_sample: int = 1000
    """Pairs beyond the radius are dropped once a sample's mean cost is this share of it. In a disc it is 2/3."""
    covering_pair_work: float = 15
    covering_work: float = 3e5
    """What making the covering for a radius costs for each pair, and in all."""


SEARCH = CoverSearchParams()
RADIUS = RadiusParams()
