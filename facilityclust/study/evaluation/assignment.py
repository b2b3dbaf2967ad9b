"""Who serves whom among given facilities: as the stored plan has it, as its user has edited it, or afresh."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from facilityclust.cost.checked import Cost
from facilityclust.model.assignment import Assignment
from facilityclust.model.listing import some_of
from facilityclust.model.problem import Problem
from facilityclust.model.solution import Solution
from facilityclust.model.stamp import RULES, steering_keys
from facilityclust.read.stored.edits import counts_disagree, parents_disagree
from facilityclust.read.stored.lines import among, names_in, read_lines
from facilityclust.read.stored.parts import ASSIGNMENTS, FACILITIES, LINKS
from facilityclust.read.stored.plan import Stored
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Floats, Ints
from facilityclust.runtime.arrow import texts
from facilityclust.runtime.errors import InfeasibleError, InputError
from facilityclust.solve.given import solve_given
from facilityclust.study.job import Job
from facilityclust.write.record import was_edited
from facilityclust.write.tables import facility_columns, relay_columns

KEPT = "The demand and the facilities are those of the stored plan, so its assignments were kept."
AFRESH = "The rows were assigned afresh to the given facilities."

_SAME_VALUE = 1e-7
_SAME_FIGURE = 1e-6
"""Relative tolerances, which allow for a position that has been through another CRS and back."""
_NOTHING = 1e-9
_SAMPLE_LINES = 100
"""So many changed costs are enough to tell an edit from a change of the cost model."""


@dataclass(frozen=True, eq=False)
class Assigner:
    """`facilities` are as for `solve_given`, and `unchanged` says that they are those of the stored plan."""

    job: Job
    problem: Problem
    facilities: Sequence[Ints | None]
    stored: Stored
    unchanged: bool

    def solve(self) -> tuple[Solution, list[str]]:
        """The solution, and sentences on where its assignments are from.

        Raises InputError for edited assignments that cannot be followed.
        """
        unused = [f"{path} has changed since it was written, but was not used." for path in self._changed_files()]
        solution, remarks = self._as_stored() or (self._afresh, [AFRESH, *unused])
        if self._was_edited(FACILITIES) is not False and self._disagrees(LINKS, parents_disagree):
            remarks.append("The facilities' column 'parent' is not read. To choose a facility's hub, edit the links.")
        for path in self.stored.exports:
            if was_edited(path):
                remarks.append(f"{path} has changed since it was written, but was not used. Name it to evaluate it.")
        return solution, remarks

    def _as_stored(self) -> tuple[Solution, list[str]] | None:
        if self.job.survey is not None:
            self._refuse_streamed_edits()
            return None
        if edited := self._edited_tables():
            return self._as_edited(edited)
        if not self.unchanged:
            return None
        try:
            served, written_costs = self._lines
        except InputError:
            return None
        solution = solve_given(self.problem, self.job.stages, self.facilities, served)
        if self._rows_were_swapped(solution, served[0], written_costs):
            return self._as_edited([ASSIGNMENTS])
        return (solution, [KEPT]) if self._still_holds(solution) else None

    def _changed_files(self) -> list[Path]:
        """Of assignments or links. Not an export that also holds the facilities, which may be all that was edited."""
        paths = self.stored.paths
        changed = [paths[name] for name in (ASSIGNMENTS, LINKS) if self._was_edited(name)]
        return [path for path in changed if path != paths.get(FACILITIES)]

    def _refuse_streamed_edits(self) -> None:
        if changed := self._changed_files():
            raise InputError(
                f"{changed[0]} has been edited, but the demand is streamed, and its rows are then always assigned "
                "afresh. Give a --memory that holds every row, or move that file out of the plan's folder."
            )

    @cached_property
    def _afresh(self) -> Solution:
        return solve_given(self.problem, self.job.stages, self.facilities)

    @cached_property
    def _edited_files(self) -> dict[Path, bool | None]:
        return {path: was_edited(path) for path in set(self.stored.paths.values())}

    def _was_edited(self, name: str) -> bool | None:
        """By the record of the file that holds this table; None if there is no such record."""
        path = self.stored.paths.get(name)
        return None if path is None else self._edited_files[path]

    def _disagrees(self, name: str, test: Callable[[Table, Table], bool]) -> bool:
        # A table that cannot be read shows nothing.
        with suppress(InputError):
            facilities = self.stored.part(FACILITIES)
            table = self.stored.part(name)
            return facilities is not None and table is not None and test(facilities, table)
        return False

    def _edited_tables(self) -> list[str]:
        tests: dict[str, Callable[[Table, Table], bool]] = {
            ASSIGNMENTS: partial(counts_disagree, as_written=self._was_edited(FACILITIES) is False),
            LINKS: parents_disagree,
        }
        return [
            name for name, test in tests.items() if self._was_edited(name) is not False and self._disagrees(name, test)
        ]

    def _as_edited(self, names: Sequence[str]) -> tuple[Solution, list[str]]:
        sources = " and ".join(table.source for table in map(self.stored.part, names) if table)
        try:
            if self.problem.flows and not self.problem.flows.single:
                raise InputError('Under flows.allocation = "multiple", each flow takes its own best hubs.')
            served, _ = self._lines
            if self.problem.levels[0].in_chain and LINKS not in names and self._was_edited(LINKS) is False:
                served = served[:1]
            solution = solve_given(self.problem, self.job.stages, self.facilities, served)
            self._require_reached(solution, served)
        except InputError as error:
            raise InputError(
                f"The edits to {sources} cannot be followed. {error} "
                "Correct that, or delete the edited table to have the rows assigned afresh."
            ) from None
        return solution, [f"The assignments were taken as they stand, with the edits to {sources}."]

    def _require_reached(self, solution: Solution, served: Sequence[Assignment]) -> None:
        below = self.problem.demand.places
        for tier, lines in zip(solution.tiers, served, strict=False):
            if tier.lanes is not None:
                # Its links go by product, and one that cannot be made is among the violations.
                break
            rows = np.arange(len(below)) if tier.row is None else tier.row
            wanted = np.bincount(lines.row, lines.share * (lines.facility >= 0), len(below))
            reached = np.bincount(rows, (tier.facility >= 0) * (1 if tier.share is None else tier.share), len(below))
            if len(lost := np.flatnonzero(reached < wanted - _SAME_FIGURE)):
                raise InputError(f"The facility that is named cannot reach {some_of(below, lost)}.")
            below = tier.facilities

    @cached_property
    def _lines(self) -> tuple[list[Assignment], Floats]:
        """The stored lines of each level, and the cost that is written on each of the first level's.

        Raises InputError if they do not fit these rows and facilities.
        """
        places = []
        for number, (level, sites) in enumerate(zip(self.problem.levels, self.facilities, strict=True), 1):
            if level.sites is None or sites is None:
                raise InputError(f"The plan has no facilities at level {number}.")
            places.append(level.sites.take(sites))
        lines, costs = read_lines(self.stored, self.problem.demand, places, self.problem.levels[0].in_chain)
        return [Assignment.uncosted(*each) for each in lines], costs

    def _rows_were_swapped(self, solution: Solution, served: Assignment, written_costs: Floats) -> bool:
        """Whether the lines whose costs are out of date all bear that of another facility. A swap keeps the counts."""
        tier = solution.tiers[0]
        edited = self._was_edited(ASSIGNMENTS)
        if edited is False or len(written_costs) != len(tier.cost):
            return False
        same = np.isclose(tier.cost, written_costs, _SAME_FIGURE, _NOTHING)
        if self.problem.flows and not self.problem.flows.single:
            # The solution has not followed the lines, but has each row at its own best hub.
            return bool((same & (tier.facility != served.facility)).any())
        lines = np.flatnonzero(~same & (tier.facility >= 0) & ~np.isnan(written_costs))[:_SAMPLE_LINES]
        if not len(lines) or (edited is None and _give_stored_means(written_costs, solution, self.stored)):
            return False
        points = self.problem.demand.places.take(lines if tier.row is None else tier.row[lines])
        costs = Cost(self.job.stages[0].model, points.earth).matrix(tier.facilities, points)
        return bool(np.isclose(costs, written_costs[lines], _SAME_FIGURE, _NOTHING).any(axis=0).all())

    def _still_holds(self, solution: Solution) -> bool:
        """Whether the stored assignments were made under today's rules, and give the same figures."""
        summary = self.stored.summary
        if not _same_figures(solution, self.stored):
            return False
        if not summary:
            return not solution.violations and self._is_unbeaten(solution)
        same_value = np.isclose(solution.value, summary.get("value") or 0, _SAME_VALUE, _NOTHING)
        stored_rules = summary.get("broken_rules")
        broken_before = all(isinstance(stored_rules, list) and each.key in stored_rules for each in solution.violations)
        if not (same_value and self._same_rules() and broken_before):
            return False
        # No figure shows that a facility which served nobody has been moved to where it could.
        idle = any(len(np.setdiff1d(np.arange(len(tier.facilities)), tier.facility)) for tier in solution.tiers)
        return not idle or self._was_edited(FACILITIES) is False or self._is_unbeaten(solution)

    def _same_rules(self) -> bool:
        scenario = self.job.resolved()
        for index, keys in enumerate([scenario["facilities"], *scenario["hubs"]]):
            if any(keys.get(rule) != self.stored.settings(index).get(rule) for rule in RULES):
                return False
        if steering_keys(scenario) != steering_keys(self.stored.summary["scenario"]):
            return False
        flows_before = self.stored.summary["scenario"].get("flows") or {}
        return (scenario["flows"] or {}).get("allocation") == flows_before.get("allocation")

    def _is_unbeaten(self, solution: Solution) -> bool:
        """Whether assigning afresh does no better, or is not what the scenario asks for."""
        if not all(level.refine for level in self.problem.levels):
            return True
        try:
            other = self._afresh
        except InfeasibleError:
            return True
        if _unserved(other) < _unserved(solution) - _SAME_FIGURE and solution.objective != "coverage":
            return False
        gain = other.value - solution.value if solution.objective == "coverage" else solution.value - other.value
        return bool(other.violations) or gain <= _SAME_VALUE * abs(solution.value)


def _unserved(solution: Solution) -> float:
    tier = solution.tiers[0]
    left_out = tier.facility < 0
    return float(left_out.sum() if tier.share is None else tier.share[left_out].sum())


def _give_stored_means(written_costs: Floats, solution: Solution, stored: Stored) -> bool:
    """Whether these costs of the lines give each facility its `mean_cost`. If so, no line has changed its facility."""
    table = stored.part(FACILITIES)
    if table is None or not {"id", "mean_cost"} <= set(table.names):
        return False
    tier = replace(solution.tiers[0], cost=written_costs)
    columns = facility_columns(replace(solution, tiers=(tier, *solution.tiers[1:])))
    # The first level comes first in the table, so a hub of the same id is passed over.
    stated = table.numbers("mean_cost")[among(texts(columns["id"]), names_in(table, "id"))]
    return np.allclose(stated, columns["mean_cost"], _SAME_FIGURE, _NOTHING, equal_nan=True)


def _same_figures(solution: Solution, stored: Stored) -> bool:
    """Whether the facilities carry and may carry what they did. The value alone would miss a change of loads."""
    table = stored.part(FACILITIES)
    assert table is not None
    levels = [facility_columns(solution, index) for index in range(len(solution.tiers))]
    relays = relay_columns(solution)
    for name in ("weight", "load", "mean_cost", "capacity"):
        if name not in levels[0]:
            continue
        now = np.concatenate([columns[name] for columns in levels])
        if relays:
            now = np.append(now, relays.get(name, np.full(len(relays["id"]), np.nan)))
        was = table.numbers(name) if name in table.names else np.full(len(now), np.nan)
        if len(was) != len(now) or not np.allclose(np.sort(was), np.sort(now), _SAME_FIGURE, _NOTHING, equal_nan=True):
            return False
    return True
