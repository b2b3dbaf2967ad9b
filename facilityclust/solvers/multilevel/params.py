"""The tuning numbers of the search over several levels."""

from typing import NamedTuple

from facilityclust.siting.alternate import Convergence
from facilityclust.solvers.iterated import Patience


class RoutingParams(NamedTuple):
    price_samples: int = 2000
    """So many sites show how dear the onward legs can be."""
    barrier: float = 20
    """A pair beyond the limit is priced at this many times the dearest within it, to cover sites not sampled."""
    work_per_pair: float = 5
    work_per_level: float = 3e5
    dual_rounds: int = 8
    """Rounds that average the hubs' capacity duals, where the facilities are fixed."""


class DescentParams(NamedTuple):
    sweeps: int = 30
    gain: float = 2e-4
    """The share of the value that a sweep must save for another to follow."""
    sweep_share: float = 0.25
    level_share: float = 0.5
    """Of what is left of a sweep's budget, for each level."""
    work_per_level: float = 1e7
    """What setting a level's search up costs."""
    many_pairs: float = 1e6
    """Past so many rows × facilities that may stand anywhere, they move to their medians before any swap is tried."""
    median_work: float = 10
    swap_work: float = 1000
    """For each of those pairs: what the medians cost, and what must be left for swaps to be worth starting."""
    median_steps: int = 60
    """Of Weiszfeld's iteration."""


class HubPerturbationParams(NamedTuple):
    descent_share: float = 0.6
    """For the first descent."""
    round_share: float = 0.02
    """Of the whole budget, for each round."""
    hopeful: float = 0.01
    """A perturbed plan within this share of the incumbent after one sweep gets a full descent."""
    twice: float = 0.35
    """How often a second hub moves too."""
    only_close: float = 0.2
    only_open: float = 0.3
    """Where k is open: how often a hub closes with none in its place, and how often one is added."""
    any_site: float = 0.6
    """How often a hub that stands on facilities may go to any site, which then opens a facility under it."""
    positions: int = 200
    """Where hubs stand anywhere, they are thrown to so many places among the demand."""
    rows: int = 50_000
    """More rows are aggregated."""
    rows_anywhere: int = 3000
    rows_each_anywhere: int = 40
    """Facilities anywhere under a plain total need fewer: so many, or so many for each."""


class EnumerationParams(NamedTuple):
    most_sets: int = 150
    """Up to this many sets of hubs, every one is tried, which also bounds the value."""
    glance_work: float = 3e6
    """For a first bound on each."""
    search_share: float = 0.2
    """For each set that its first bound does not rule out."""
    tolerance: float = 1e-7


ROUTING = RoutingParams()
DESCENT = DescentParams()
PERTURBATION = HubPerturbationParams()
ENUMERATION = EnumerationParams()
PATIENCE = Patience(rounds=40)
MEDIANS = Convergence(rounds=12, tolerance=1e-4)
