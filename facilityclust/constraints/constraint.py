"""What every rule provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from facilityclust.formulation.levels import LevelModel
from facilityclust.model.places import Places
from facilityclust.model.violation import Easing, Violation
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Bools, Floats, Ints


class Constraint(ABC):
    """One rule of one level. It must state the same thing twice: as a check of a plan, and as rows of the program."""

    steers_assignment = True
    """Whether keeping it may send a point past its cheapest open facility."""
    on_sites_alone = False
    """Whether it only says which sites are open."""

    @abstractmethod
    def violations(self, solution: LevelSolution) -> Iterable[Violation]:
        """What the evaluator reports. Their amounts add up to the slack of the soft rows that `add_to` makes."""

    @abstractmethod
    def add_to(self, model: LevelModel) -> None:
        """Add its rows. Those that a starting plan may break are soft."""

    def allows(self, costs: Floats, weight: Floats) -> Bools:
        """Which of these sites × points a plan may use at all. Barring a pair is quicker than ruling it out."""
        return np.ones(costs.shape, bool)

    def on(self, candidates: Places, costs: Floats) -> "Constraint":
        """The same rule, with what it needs to know of these candidates. The general solver calls it first."""
        return self

    def row_keys(self, candidate: Ints, pairs: Bools) -> Ints | None:
        """A number for each row, where it tells rows apart that have the same `pairs` with these candidates."""
        return None

    def wanted(self, opened: Ints, count: int, rng: np.random.Generator) -> Ints:
        """Up to so many closed candidates that would help these to keep it. No cost need lead a search to them."""
        return opened[:0]

    def waived(self, subproblem: Subproblem) -> Subproblem | None:
        """The level without this rule, set to come near it; None if no refusal should offer to ease it."""
        return None

    def relaxations(self, solution: LevelSolution) -> Iterable[Easing]:
        """Changes of the scenario, any one of which lets this plan keep the rule."""
        return ()
