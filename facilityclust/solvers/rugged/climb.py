"""A better position near one site, by successive halving: many trials run on a few rows, and the best on more."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facilityclust.model.places import Places
from facilityclust.network.subproblem import Subproblem
from facilityclust.runtime.arrays import Floats
from facilityclust.siting.trials import shifted
from facilityclust.solvers.rugged.params import PENALTY, ClimbParams
from facilityclust.solvers.rugged.penalty import Penalty
from facilityclust.solvers.rugged.sample import Sample, sample


class Climber(NamedTuple):
    """A site, in a plan whose other facilities stay."""

    place: Places
    costs: Floats
    """From it to each row."""
    others: Floats
    """What each row would pay without it."""
    rng: np.random.Generator


@dataclass(frozen=True, eq=False)
class Climb:
    subproblem: Subproblem
    penalty: Penalty
    offered: Places
    params: ClimbParams
    pairs: float
    """The costs that each climber may ask for."""

    def __call__(self, climber: Climber) -> Places:
        """Where it ends."""
        points = self.subproblem.points
        params = self.params
        rng = climber.rng
        without = self.penalty(climber.others)
        hoped = self.penalty(climber.costs - PENALTY.hope * self.penalty.spread)
        odds = points.weight * np.maximum(without - hoped, 0)
        here = climber.place
        if not odds.any():
            return here
        radius = float(np.average(here.distances(points)[0], weights=odds))
        # One sample judges every race's last heat, so that the site's own score is known, and only falls.
        final = sample(points, odds, params.heats[-1][1], rng)
        lowest = self._scores(climber.costs[final.rows], without, final)
        spent = 0
        for _ in range(params.most_races):
            if spent >= self.pairs:
                break
            trials = self._trials(here, radius, rng)
            for (_, rows), (next_count, _) in zip(params.heats, params.heats[1:], strict=False):
                if 2 * rows >= len(final.rows):
                    break
                judges = sample(points, odds, rows, rng)
                spent += len(trials) * len(judges.rows) + params.call_pairs
                trials = trials.take(np.argsort(self._raced(trials, without, judges), kind="stable")[:next_count])
            scores = self._raced(trials, without, final)
            spent += len(trials) * len(final.rows) + params.call_pairs
            if scores.min() < lowest:
                lowest = scores.min()
                here = trials.take(np.array([scores.argmin()]))
        return here

    def _trials(self, here: Places, radius: float, rng: np.random.Generator) -> Places:
        params = self.params
        count = params.heats[0][0] - params.offered_trials
        steps = radius * np.exp(rng.uniform(np.log(params.shortest_step), np.log(params.longest_step), count))
        x, y = shifted(here, steps[None] * np.exp(2j * np.pi * rng.random(count)))
        if land := self.subproblem.level.land:
            x, y = land.snapped(x, y)
        nearby = np.argsort(here.distances(self.offered)[0], kind="stable")[: params.offered_nearby]
        drawn = self.offered.take(rng.permutation(nearby)[: params.offered_trials])
        return Places.at(np.append(x, drawn.x), np.append(y, drawn.y), earth=here.earth, level=here.level)

    def _raced(self, trials: Places, without: Floats, judges: Sample) -> Floats:
        costs = self.subproblem.cost.matrix(trials, self.subproblem.points.take(judges.rows))
        return self._scores(costs, without, judges)

    def _scores(self, costs: Floats, without: Floats, judges: Sample) -> Floats:
        return (np.minimum(self.penalty(costs), without[judges.rows]) * judges.weight).sum(axis=-1)
