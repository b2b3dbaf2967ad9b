"""The result of a run, as the user meets it."""

import time
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from facilityclust.cost.model import CostModel
from facilityclust.model.solution import Solution
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.errors import InputError, suggest
from facilityclust.runtime.progress import doing, keeping
from facilityclust.write.backhaul import hop_table
from facilityclust.write.breakdown import breakdown_table
from facilityclust.write.by_model import ByModel
from facilityclust.write.contents import Contents
from facilityclust.write.cost_to_serve import cost_to_serve_table
from facilityclust.write.exports import check_exports
from facilityclust.write.files import plan_writers
from facilityclust.write.folder import has_breakdown, replace_files
from facilityclust.write.links import links_of
from facilityclust.write.shapes.areas import STYLES
from facilityclust.write.summary import summarise
from facilityclust.write.tables import facility_table
from facilityclust.write.units import Units

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Plan:
    """Where the facilities stand, whom each serves, and what that costs. Tables are built on first use."""

    def __init__(
        self,
        solution: Solution,
        scenario: Mapping[str, Any],
        started: float,
        model: CostModel | None = None,
        notices: Sequence[str] = (),
    ) -> None:
        """`scenario` is as resolved, and `started` is `time.perf_counter()` at the run's start."""
        self.solution = solution
        self._scenario = scenario
        self._notices = tuple(notices)
        # A copy, because the caller may prepare the same model for other demand before the plan is written.
        self._by_model = None if model is None else ByModel(copy(model), solution)
        self._solve_seconds = time.perf_counter() - started
        # Pinned now, because the working folder may change before the plan is written.
        self._inputs = [path.absolute() for path in solution.problem.inputs]

    def __repr__(self) -> str:
        return f"Plan(k={self.k}, value={self.value:.7g}, unit={self.unit!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Much of a plan is computed on first use, by closures that only cloudpickle can store."""
        from facilityclust.workers.pickling import self_contained

        return self_contained(type(self), vars(self))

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
        return self.solution.tiers[0].k

    @property
    def unit(self) -> str:
        """The unit of the cost."""
        return self.solution.tiers[0].unit

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The contents of summary.json. After `write`, `files`, `notices` and `seconds` take that in."""
        return summarise(self.solution, self._scenario, self._solve_seconds, self._notices)

    @cached_property
    def facilities(self) -> "pd.DataFrame":
        """The table of facilities.csv."""
        return facility_table(self.solution).to_pandas()

    @cached_property
    def assignments(self) -> "pd.DataFrame":
        """The table of assignments.csv."""
        return pa.concat_tables(table for table, _, _ in self.contents().assignments()).to_pandas()

    @cached_property
    def links(self) -> "pd.DataFrame | None":
        """The table of links.csv, if the plan has hubs or plants."""
        links = links_of(self.solution)
        return None if links is None else links.table.to_pandas()

    @cached_property
    def backhaul(self) -> "pd.DataFrame | None":
        """The table of backhaul.csv, if the scenario has [backhaul]."""
        return None if self.solution.backhaul is None else hop_table(self.solution).to_pandas()

    @cached_property
    def breakdown(self) -> "pd.DataFrame | None":
        """The table of breakdown.csv, if the plan has one."""
        return breakdown_table(self.solution).to_pandas() if has_breakdown(self.solution.problem) else None

    @cached_property
    def cost_to_serve(self) -> "pd.DataFrame | None":
        """The table of cost_to_serve.csv, however many its rows, if the plan has a breakdown."""
        return cost_to_serve_table(self.solution).to_pandas() if has_breakdown(self.solution.problem) else None

    @property
    def dendrogram(self) -> Floats | None:
        """The method's merges as scipy's linkage matrix, if it has any. `assignments` has each row's leaf."""
        return self.solution.tiers[0].linkage

    def contents(self, areas: str = "cells") -> Contents:
        """What the plan's files and pictures are made from, with service areas of this style."""
        if areas not in STYLES:
            raise InputError(f"There are no service areas of the style '{areas}'. {suggest(areas, STYLES)}")
        return Contents(self.solution, self._by_model, areas, Units.of(self.summary).distance)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the plan's map with matplotlib, on these axes or on new ones."""
        from facilityclust.write.picture.draw import draw

        return draw(self.contents(), ax)

    def write(self, folder: str | PathLike[str], areas: str = "cells", export: str | Sequence[str] = ()) -> list[Path]:
        """Write the plan folder, in place of any earlier plan there, and return its files.

        `export` adds any of xlsx, gpkg, parquet, png and assignments.
        """
        contents = self.contents(areas)
        formats = export.replace(",", " ").split() if isinstance(export, str) else export
        check_exports(formats, self.solution.problem)
        doing("Writing the plan")
        started, summary = time.perf_counter() - self._solve_seconds, dict(self.summary)
        with keeping(self._notices) as notices:
            # The list grows while the files are made, and the report and the summary come last.
            summary["notices"] = notices
            writers = plan_writers(contents, formats, summary, lambda: time.perf_counter() - started)
            written = replace_files(Path(folder), writers, self._inputs)
        self.summary = summary
        return written


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the search. `plan` is the best that it had found, whole and ready to write."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.plan = plan
