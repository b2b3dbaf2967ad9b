"""`sites = "below"`: a hub stands on an open facility, so open[h] ≤ open[j] for the same site."""

from collections.abc import Iterable

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.levels import LevelModel
from facilityclust.model.violation import Violation
from facilityclust.network.solution import LevelSolution


class Hosted(Constraint):
    steers_assignment = False
    on_sites_alone = True

    def violations(self, solution: LevelSolution) -> Iterable[Violation]:
        """None can arise: in a plan, such a level's sites are the open facilities below."""
        return ()

    def add_to(self, model: LevelModel) -> None:
        host = model.data.host
        assert host is not None
        below = model.below_level
        for stage in model.stages:
            model.program.at_most(model.open_in[stage], below.open_in[stage, host], ~below.is_direct[host] * 1.0)
