"""The tables and shapes of one plan, each built once for every file that shows it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from facilityclust.model.solution import Solution, Stretch, Stretches
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.arrow import from_numpy
from facilityclust.runtime.parallel import chunks
from facilityclust.runtime.progress import tell
from facilityclust.write.assignments import assignment_rows
from facilityclust.write.backhaul import hops_of
from facilityclust.write.breakdown import breakdown_table
from facilityclust.write.by_model import ByModel
from facilityclust.write.cost_to_serve import cost_to_serve_table
from facilityclust.write.folder import has_breakdown, has_cost_to_serve
from facilityclust.write.levels import lines_of_first_tier
from facilityclust.write.lines import carriers
from facilityclust.write.links import Links, links_of, routes_of
from facilityclust.write.runners_up import side_tables
from facilityclust.write.shapes.areas import Areas, service_areas
from facilityclust.write.shapes.globe import Shapes
from facilityclust.write.tables import facility_table, free_name
from facilityclust.write.words import counted

ROWS_OUTSIDE = "rows_outside"
_CHUNK_LINES = 65_536


@dataclass(frozen=True, eq=False)
class Contents:
    """What the files of a plan are made from."""

    solution: Solution
    by_model: ByModel | None = None
    style: str = "cells"
    """How service areas are drawn."""
    distance_unit: str = "km"

    @cached_property
    def facilities(self) -> pa.Table:
        """The table of facilities.csv."""
        return facility_table(self.solution)

    @cached_property
    def first_tier(self) -> pa.Table:
        """The lines of `facilities` for those that may serve rows, in the order of the first tier."""
        return self.facilities.take(from_numpy(lines_of_first_tier(self.solution)))

    @cached_property
    def positions(self) -> tuple[Floats, Floats]:
        """x and y of each line of `facilities`, as `Places` have them."""
        solution = self.solution
        places = [tier.facilities.take(slice(tier.k)) for tier in solution.tiers]
        places += [solution.backhaul.relays.places] if solution.backhaul else []
        x, y = np.hstack([(each.x, each.y) for each in places])
        return x, y

    @cached_property
    def hops(self) -> Links | None:
        return hops_of(self.solution)

    @cached_property
    def links(self) -> Links | None:
        return links_of(self.solution)

    @cached_property
    def routes(self) -> Links | None:
        """The links as a map draws them: one for each pair of facilities, with its mean load."""
        return routes_of(self.solution) if self.solution.problem.levels[0].in_chain else self.links

    @cached_property
    def tables(self) -> dict[str, pa.Table]:
        """The tables that only some plans have, by name."""
        tables = side_tables(self.solution)
        if has_breakdown(self.solution.problem):
            tables["breakdown"] = breakdown_table(self.solution)
        if has_cost_to_serve(self.solution.problem):
            tables["cost_to_serve"] = cost_to_serve_table(self.solution)
        return tables

    @cached_property
    def areas(self) -> Shapes | None:
        """A shape for each facility of the first tier. None without positions, or for streamed rows on a plane."""
        return None if self._areas is None else self._areas.shapes

    @cached_property
    def area_table(self) -> pa.Table:
        """The properties of `areas`, which must not be None."""
        assert self._areas is not None
        table = self.first_tier
        names = [free_name(name, [ROWS_OUTSIDE], table.column_names) for name in table.column_names]
        return table.rename_columns(names).append_column(ROWS_OUTSIDE, from_numpy(self._areas.rows_outside))

    @cached_property
    def _areas(self) -> Areas | None:
        solution, points = self.solution, self.solution.problem.demand.places
        if np.isnan(points.x).all() or (solution.stretches is not None and not points.earth):
            return None
        tier, carried, style = solution.tiers[0], carriers(solution), self.style
        if solution.stretches is not None:
            # Only the corners of the hulls are sure to be among the rows at hand, so no shape may follow single rows.
            style = style if tier.nearest and solution.objective != "coverage" else "hull"
        if style == "cells" and points.earth and self.by_model and (drawn := self.by_model.areas()) is not None:
            return Areas.complete(drawn)
        areas = service_areas(points, tier, style, carried)
        if outside := int(areas.rows_outside.sum()):
            tell(
                f"The service areas leave out {counted(outside, 'row')} of their own, as the facilities' rows are too "
                "mingled to draw borders between. Each area's rows_outside counts them. assignments.csv is exact, and "
                "--areas hull draws areas that hold every row."
            )
        return areas

    @cached_property
    def stretches(self) -> Stretches:
        """The table of assignments.csv, in pieces."""
        if self.solution.stretches is not None:
            return self.solution.stretches
        tier, points = self.solution.tiers[0], self.solution.problem.demand.places
        table = assignment_rows(self.solution, self.by_model.cost if self.by_model else None)

        def stretch(lines: slice) -> Stretch:
            rows = lines if tier.row is None else tier.row[lines]
            return table(lines), points.x[rows], points.y[rows]

        return [partial(stretch, lines) for lines in chunks(len(tier.facility), _CHUNK_LINES)]

    def assignments(self) -> Iterator[Stretch]:
        return (stretch() for stretch in self.stretches)
