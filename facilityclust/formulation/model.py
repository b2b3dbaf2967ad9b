"""The one formulation: multi-level facility location on finitely many sites.

With demand points i, sites j of the first level, and sites h of a level above it:

    open[j]      1 if the site is a facility
    open_as[s]   1 if it opens in one of its sizes s         Σ_s open_as[s] = open[j]
    relay[s]     1 if a site only relays, under a backhaul
    serve[j, i]  the share of a point that a site serves     Σ_j serve[j, i] + left[i] = 1,  serve[j, i] ≤ open[j]
    serve[h, j]  the share of a facility that a hub serves   Σ_h serve[h, j] = open[j],      serve[h, j] ≤ open[h]
    flow[h, j]   the mean load on that link                  Σ_h flow[h, j] = j's load,      flow[h, j] ≤ M serve[h, j]

Under a horizon each period has its own `open_in[t, j]`, which only rises for a new site and only falls for one that
stands today. In a chain the levels above the first have the flows of `lanes.py` in place of links.

That is all that stands here. Each constraint adds its own rows, and each objective gives its own sum:

    model = Formulation(Points(weight), [DiscreteLevel(sites, pairs)])
    first = model.levels[0]
    Cardinality(k, k).add_to(first)
    matrix = model.program.minimising([*first.serving_cost(), Term(0, first.open, fixed_cost)])
    values, bound = solve_mip(matrix, budget)
    opened = values[first.open] > 0.5

Variables are made when they are first asked for. So a covering, which asks only for `open` and `within`, has none for
its pairs.
"""

from collections.abc import Sequence

from facilityclust.formulation.data import DiscreteLevel, Points
from facilityclust.formulation.lanes import LaneLevel
from facilityclust.formulation.levels import FirstLevel, LevelModel
from facilityclust.formulation.links import HubLevel
from facilityclust.formulation.mip import Program


class Formulation:
    """The levels from the lowest up, in one program."""

    def __init__(self, points: Points, levels: Sequence[DiscreteLevel], *, elastic: bool = False) -> None:
        self.program = Program(elastic=elastic)
        self.first = FirstLevel(self.program, levels[0], points)
        self.hubs: list[HubLevel | LaneLevel] = []
        for data in levels[1:]:
            above = LaneLevel if data.in_chain else HubLevel
            self.hubs.append(above(self.program, data, self.levels[-1], self.first))

    @property
    def levels(self) -> list[LevelModel]:
        return [self.first, *self.hubs]
