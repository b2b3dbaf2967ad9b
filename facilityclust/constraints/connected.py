"""`[backhaul]`: open[j] ≤ linked[j] ≤ open[j] + relay[j] ≤ 1, with the paths of `formulation/connectivity.py`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facilityclust.constraints.constraint import Constraint
from facilityclust.formulation.connectivity import require_paths
from facilityclust.formulation.levels import LevelModel
from facilityclust.formulation.mip import Term
from facilityclust.model.backhaul import BACKHAUL, NO_PATH
from facilityclust.model.violation import Violation
from facilityclust.network.solution import LevelSolution
from facilityclust.network.subproblem import Subproblem


@dataclass(frozen=True, eq=False)
class Connected(Constraint):
    subproblem: Subproblem
    steers_assignment = False
    on_sites_alone = True

    def violations(self, solution: LevelSolution) -> Iterator[Violation]:
        rule = self.subproblem.level.backhaul
        assert rule is not None
        hops = solution.hop_graph.depths()
        lost = np.flatnonzero(hops > rule.max_hops)
        if len(lost):
            most = hops[lost].max()
            yield Violation(
                "mesh" if rule.fibre is None else BACKHAUL,
                solution.index,
                len(lost),
                solution.built.take(lost),
                solution.rows_at(lost),
                asked=rule.max_hops,
                found=np.inf if most == NO_PATH else most,
            )

    def add_to(self, model: LevelModel) -> None:
        relay_sites = model.data.relay_sites
        if relay_sites is None:
            return
        program = model.program
        sites = np.union1d(model.sizes.site, relay_sites)
        each = np.arange(len(sites))
        is_open = Term(np.searchsorted(sites, model.sizes.site), model.open_as)
        relay = Term(np.searchsorted(sites, relay_sites), model.relay)
        linked = program.variables(len(sites))
        minus_linked = Term(each, linked, -1)
        program.require(len(sites), is_open, relay, upper=1)
        program.require(len(sites), is_open, relay, minus_linked, lower=0)
        program.require(len(sites), is_open, relay, minus_linked, upper=0, soft=True)

        offered = self.subproblem.relay_sites
        rule = offered.rule
        flows = not model.data.only_bounds
        require_paths(program, linked, offered.graph.among(sites), rule.max_hops, mesh=rule.fibre is None, flows=flows)
