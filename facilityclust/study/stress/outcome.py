"""The figures and the notes of one case, from its solution."""

import numpy as np

from facilityclust.model.listing import some_of
from facilityclust.model.promise import Promise
from facilityclust.model.solution import Solution
from facilityclust.model.stress_case import CaseFigures
from facilityclust.model.violation import Violation
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.scoring.wording import described
from facilityclust.write.figures import covered_share, weight_to_cover
from facilityclust.write.words import figure

_DIGITS = 7


def outcome_of(solution: Solution) -> CaseFigures:
    first = solution.tiers[0]
    unserved = solution.traffic.unrouted if solution.traffic else float(_unserved_by_line(solution).sum())
    return CaseFigures(
        value=solution.value,
        objective=solution.objective,
        unit=first.unit,
        k=first.k,
        unserved_weight=unserved,
        unserved_share=unserved and unserved / _whole_weight(solution),
        covered_share=covered_share(solution),
        promise_shares={kept.promise.name: kept.share for kept in solution.promises},
    )


def nothing_served(whole: Solution) -> CaseFigures:
    """What becomes of this plan once no load can pass."""
    before = outcome_of(whole)
    return before._replace(
        value=0.0 if before.objective == "coverage" else None,
        k=0,
        unserved_weight=_whole_weight(whole),
        unserved_share=1.0,
        covered_share=None if before.covered_share is None else 0.0,
        promise_shares=dict.fromkeys(before.promise_shares, 0.0),
    )


def notes_on(solution: Solution) -> list[str]:
    """What is unserved, the rules that are broken, and the solution's own remarks."""
    broken = [_broken(violation) for violation in solution.violations if violation.rule != "served"]
    return [*_unserved_notes(solution), *broken, *solution.remarks]


def _broken(violation: Violation) -> str:
    """A promise is told briefly, since its share has a column."""
    if isinstance(violation.source, Promise):
        return f"It breaks the promise '{violation.source.name}' of {100 * violation.asked:.6g}%."
    return described(violation, "It")


def _whole_weight(solution: Solution) -> float:
    return solution.traffic.volume if solution.traffic else float(weight_to_cover(solution).sum())


def _unserved_by_line(solution: Solution) -> Floats:
    return np.where(solution.tiers[0].facility < 0, weight_to_cover(solution), 0.0)


def _unserved_notes(solution: Solution) -> list[str]:
    """Under flows, the solution's remarks say what has no route."""
    unserved = _unserved_by_line(solution)
    if solution.traffic or not unserved.any():
        return []
    # Streamed rows were summed up, and have no ids of their own.
    which = "" if solution.stretches else f": {_named(solution, np.flatnonzero(unserved))}"
    notes = [f"A weight of {figure(unserved.sum(), _DIGITS)} does not fit or is not reached{which}."]
    if solution.objective != "coverage":
        notes.append("The value leaves that out, so it does not compare.")
    return notes


def _named(solution: Solution, lines: Ints) -> str:
    """Each id once, whatever its products and periods."""
    row = solution.tiers[0].row
    places = solution.problem.demand.places.take(lines if row is None else row[lines])
    once_each = np.unique(places.ids, return_index=True)[1]
    return some_of(places, np.sort(once_each))
