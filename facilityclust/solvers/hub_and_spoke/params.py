"""The tuning numbers of the search for hubs, and of its bounds."""

from typing import NamedTuple

ROUNDING = 1e-12
"""The share by which two values may differ through rounding alone."""
PYTHON_STEP_WORK = 4e4
"""What one step in Python is charged to the budget, beside its kernel's own work."""


class HubSearchParams(NamedTuple):
    runs: int = 2
    """Independent searches. The number is fixed, so that the plan does not depend on the threads."""
    patience: int = 400
    """Perturbations without a gain that end a run, at an effort of 1."""
    widen_after: int = 25
    """Perturbations without a gain after which every site is tried for every hub, which is too slow to do often."""
    threshold: float = 0.003
    """A run goes on from a plan up to this share dearer than its best, to cross between local optima."""
    neighbours: int = 10
    """How many of the sites around a hub are tried in its place. Far ones seldom gain."""
    batch: int = 40
    """Sites tried in one call of a kernel. More save calls, and fewer notice a gain or the budget's end sooner."""
    woken: int = 4
    """How many of the hubs around a change are looked at again. The rest are seldom affected."""
    greedy_sample: int = 50
    """Random sites from which each starting hub is chosen, so that the runs start apart."""
    failed_openings: int = 3
    """Where k is open, so many new hubs in a row that do not pay end the start's growth. One may be bad luck."""
    most_moves: int = 3
    """In one perturbation: enough that the descent does not just undo it, and few enough to repair quickly."""
    close_chance: float = 0.25
    """That a move closes a hub, where k is open."""
    open_chance: float = 0.25
    """That a move opens one. It equals the chance of closing, so that k does not drift."""
    near_chance: float = 0.5
    """That a moved hub stays nearby, which refines a region. A jump anywhere shifts hubs between regions."""
    near_sites: int = 20
    """What counts as nearby: more than `neighbours`, so that the descent cannot always step back."""
    access_noise: tuple[float, ...] = (0, 0.3, 1)
    """Under single allocation, a perturbed plan's prices are blurred by one of these log-normal spreads.

    Places that trade with each other can then change hub together, which no move of one place finds.
    """


class HubBoundParams(NamedTuple):
    enumeration_share: float = 0.3
    """Of the budget, for trying every set of hubs. Under single allocation the search still needs the rest."""
    relaxation_share: float = 0.2
    """Of the budget, for the relaxation, which gives no plan."""
    subgradient_steps: int = 150
    """The most. The split of the prices loses more of the bound than further steps would win."""
    step_growth: float = 1.1
    """Scales the step after one that raises the bound."""
    step_decay: float = 0.9
    """Scales the step after one that does not."""
    longest_step: float = 2.0
    """As a multiple of Polyak's step, which converges only up to twice its length."""


HUB_SEARCH = HubSearchParams()
HUB_BOUND = HubBoundParams()
