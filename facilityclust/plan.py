"""The result of a run, as the user meets it."""

import json
import time
from collections.abc import Mapping
from copy import copy
from functools import cached_property
from operator import methodcaller
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from facilityclust.arrays import Floats
from facilityclust.cost.model import CostModel
from facilityclust.errors import InputError, suggest
from facilityclust.model.solution import Solution
from facilityclust.progress import doing
from facilityclust.write.areas import STYLES, service_areas
from facilityclust.write.by_model import ByModel
from facilityclust.write.csv import write_csv
from facilityclust.write.folder import (
    AREAS,
    ASSIGNMENTS,
    DENDROGRAM,
    FACILITIES,
    MARKS,
    MODEL_FILES,
    SUMMARY,
    Writer,
    digest,
    replace_files,
)
from facilityclust.write.geojson import write_geojson
from facilityclust.write.globe import Shapes
from facilityclust.write.lines import carriers
from facilityclust.write.links import link_writers, links_of
from facilityclust.write.summary import summarise
from facilityclust.write.tables import assignment_rows, facility_table, merge_rows

if TYPE_CHECKING:
    import pandas as pd


class Plan:
    """Where the facilities stand, whom each serves, and what that costs. Tables are built on first use."""

    def __init__(
        self, solution: Solution, scenario: Mapping[str, Any], started: float, model: CostModel | None = None
    ) -> None:
        """`scenario` is as resolved, and `started` is `time.perf_counter()` at the run's start."""
        self.solution = solution
        self._scenario = scenario
        # A copy, because the caller may prepare the same model for other demand before the plan is written.
        self._by_model = None if model is None else ByModel(copy(model), solution)
        self._solve_seconds = time.perf_counter() - started
        # Pinned now, because the working folder may change before the plan is written.
        self._inputs = [path.absolute() for path in solution.problem.inputs]

    def __repr__(self) -> str:
        return f"Plan(k={self.k}, value={self.value:.7g}, unit={self.unit!r})"

    @property
    def value(self) -> float:
        """The objective's value."""
        return self.solution.value

    @property
    def bound(self) -> float | None:
        """A value that no plan can beat, if one was proved."""
        return self.solution.bound

    @property
    def gap(self) -> float | None:
        """The most by which the value can miss the best possible, as a share, if that was proved."""
        return self.summary["gap"]

    @property
    def k(self) -> int:
        """The number of facilities, not counting hubs."""
        return len(self.solution.tiers[0].facilities)

    @property
    def unit(self) -> str:
        """The unit of the cost."""
        return self.solution.tiers[0].unit

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The contents of summary.json. After `write`, `files` and `seconds` take that in."""
        return summarise(self.solution, self._scenario, self._solve_seconds, [])

    @cached_property
    def facilities(self) -> "pd.DataFrame":
        """The table of facilities.csv."""
        return facility_table(self.solution).to_pandas()

    @cached_property
    def assignments(self) -> "pd.DataFrame":
        """The table of assignments.csv."""
        return assignment_rows(self.solution)(slice(0, len(self.solution.tiers[0].facility))).to_pandas()

    @cached_property
    def links(self) -> "pd.DataFrame | None":
        """The table of links.csv, if the plan has hubs."""
        links = links_of(self.solution)
        return None if links is None else links.table.to_pandas()

    @property
    def dendrogram(self) -> Floats | None:
        """The method's merges as scipy's linkage matrix, if it has any. `assignments` has each row's leaf."""
        return self.solution.tiers[0].linkage

    def write(self, folder: str | PathLike[str], areas: str = "cells") -> list[Path]:
        """Write the plan folder, in place of any earlier plan there, and return its files."""
        if areas not in STYLES:
            raise InputError(f"There are no service areas of the style '{areas}'. {suggest(areas, STYLES)}")
        doing("Writing the plan")
        started = time.perf_counter() - self._solve_seconds
        solution, summary = self.solution, {}
        tier, points = solution.tiers[0], solution.problem.demand.places
        table = facility_table(solution)
        writers: dict[str, Writer] = {
            FACILITIES: lambda file: write_csv(file, len(table), lambda rows: table[rows]),
            ASSIGNMENTS: lambda file: write_csv(file, len(tier.facility), assignment_rows(solution)),
        }
        if (linkage := self.dendrogram) is not None:
            writers[DENDROGRAM] = lambda file: write_csv(file, len(linkage), merge_rows(linkage))
        if (links := links_of(solution)) is not None:
            writers |= link_writers(links, points.earth)
        x, y = np.hstack([(each.facilities.x, each.facilities.y) for each in solution.tiers])
        if points.earth and (placed := ~np.isnan(x)).any():
            marks = shapely.points(x, y)
            marks[~placed] = None
            writers[MARKS] = lambda file: write_geojson(file, marks, table)
        if points.earth and not np.isnan(points.x).all():
            writers[AREAS] = lambda file: write_geojson(file, self._areas(areas), table[: self.k])
        added = self._by_model.files() if self._by_model else {}
        writers |= {name: methodcaller("write", content) for name, content in added.items()}

        def summary_text() -> str:
            summary.update(summarise(solution, self._scenario, time.perf_counter() - started, list(writers)))
            summary[MODEL_FILES] = {name: digest(content) for name, content in added.items()}
            return json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False) + "\n"

        # A path that is not valid Unicode keeps its odd bytes as JSON escapes.
        writers[SUMMARY] = lambda file: file.write(summary_text().encode(errors="backslashreplace"))
        written = replace_files(Path(folder), writers, self._inputs)
        self.summary = summary
        return written

    def _areas(self, style: str) -> Shapes:
        solution = self.solution
        if style == "cells" and self._by_model and (drawn := self._by_model.areas()) is not None:
            return drawn
        return service_areas(solution.problem.demand.places, solution.tiers[0], style, carriers(solution))


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the search. `plan` is the best that it had found, whole and ready to write."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.plan = plan
