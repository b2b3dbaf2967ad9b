"""Where no plan reaches every row, the most weight is served, and then the most rows."""

from facilityclust.formulation.mip import Expression, Term
from facilityclust.formulation.model import Formulation
from facilityclust.model.score import sum_of_weights
from facilityclust.network.solution import Levels
from facilityclust.objectives.objective import LinearObjective


class UnservedWeight(LinearObjective):
    def value(self, levels: Levels) -> float:
        return sum_of_weights(levels[0].weight[levels[0].unreached])

    def expression(self, model: Formulation) -> Expression:
        return [Term(0, model.first.left, model.first.points.weight)]


class LeftOutWeight(UnservedWeight):
    """With the rows that find no room too. It is for a plan under stress, which may leave them out."""

    def value(self, levels: Levels) -> float:
        return sum_of_weights(levels[0].weight[levels[0].assignment.facility < 0])


class UnservedRows(LinearObjective):
    whole = True

    def value(self, levels: Levels) -> int:
        return int(levels[0].unreached.sum())

    def expression(self, model: Formulation) -> Expression:
        return [Term(0, model.first.left)]
