"""What `check` says of how the files were read, and of positions that look wrong."""

from typing import Any

import numpy as np

from facilityclust.arrays import Floats
from facilityclust.model.places import Places
from facilityclust.model.problem import Problem
from facilityclust.read.columns import Columns
from facilityclust.read.geometry.axes import position_columns
from facilityclust.read.geometry.crs import crs_named
from facilityclust.read.geometry.misplaced import SLIPS, misplaced
from facilityclust.read.ids import id_column
from facilityclust.scenario.schema import Source
from facilityclust.write.maps.outlines import outlines
from facilityclust.write.words import counted

MOST_SHOWN = 5
MOST_LISTED = 1_000
_COAST_DEGREES = 0.2


def input_facts(problem: Problem, keys: Source) -> dict[str, Any]:
    """The demand's columns and their roles, and the rows and sites that look misplaced."""
    demand = problem.demand.places
    assert demand.records is not None
    facts: dict[str, Any] = {"columns": list(demand.records.columns), "form": "", "id_column": None}
    facts["position_columns"] = []
    if isinstance(demand.records.columns, Columns):
        table = demand.records.columns.table
        facts |= {"form": table.form, "id_column": None if demand.records.ids is None else id_column(table, keys.id)}
        if keys.x or not table.geometry:
            told = crs_named(keys.crs, "demand.crs") if keys.crs else None
            facts["position_columns"] = list(position_columns(table, keys, told, optional=True))
    groups = {"row": demand} | {
        f"hubs[{index - 1}] site" if index else "site": level.sites
        for index, level in enumerate(problem.levels)
        if level.sites is not None and level.sites.records is not demand.records
    }
    facts["misplaced"] = [
        {"kind": kind, "reason": reason, "count": len(rows), "first": _listed(places.take(rows[:MOST_LISTED]))}
        for kind, places in groups.items()
        for reason, rows in misplaced(places, demand).items()
    ]
    facts["at_sea"] = _slip_of_all(demand)
    return facts


def reading_lines(facts: dict[str, Any]) -> list[str]:
    columns = [f"'{name}'" for name in facts["position_columns"]]
    parts = [facts["form"], f"ids from '{facts['id_column']}'" if facts["id_column"] else "rows numbered from 1"]
    if len(columns) == 2:
        parts.append(f"x from {columns[0]}, y from {columns[1]}")
    elif facts["located"]:
        parts.append(f"positions from {columns[0] if columns else 'the geometry'}")
    return [f"Columns:    {', '.join(facts['columns']) or 'none'}", f"Read with:  {'; '.join(filter(None, parts))}"]


def misplaced_lines(facts: dict[str, Any]) -> list[str]:
    lines = []
    if facts["at_sea"]:
        lines.append(
            f"Misplaced?  The rows lie at sea, and {facts['at_sea']}: undoing that puts them on land. "
            "Check demand.x and demand.y, and the file."
        )
    for found in facts["misplaced"]:
        shown = "; ".join(f"'{each['id']}' at {each['x']:.7g}, {each['y']:.7g}" for each in found["first"][:MOST_SHOWN])
        more = f" and {found['count'] - MOST_SHOWN:,} more" if found["count"] > MOST_SHOWN else ""
        lines.append(f"Misplaced?  {counted(found['count'], found['kind'])}, {found['reason']}: {shown}{more}")
    return lines


def _listed(places: Places) -> list[dict[str, Any]]:
    rows = zip(places.ids, places.x.tolist(), places.y.tolist(), strict=True)
    return [{"id": name, "x": x, "y": y} for name, x, y in rows]


def _slip_of_all(demand: Places) -> str | None:
    """The slip that would have put nearly all the rows at sea, if undoing it puts nearly all on land."""
    known = np.flatnonzero(~np.isnan(demand.x))
    if not demand.earth or not len(known):
        return None
    rows = known[:: len(known) // 200 + 1]
    x, y = demand.x[rows], demand.y[rows]
    if _share_on_land(x, y) > 0.2:
        return None
    return next((slip for slip, undo in SLIPS.items() if _share_on_land(*undo(x, y)) > 0.9), None)


def _share_on_land(lon: Floats, lat: Floats) -> float:
    import shapely

    box = np.add([lon.min(), lat.min(), lon.max(), lat.max()], np.repeat([-_COAST_DEGREES, _COAST_DEGREES], 2))
    land = shapely.STRtree([shapely.Polygon(ring) for ring in outlines(*box) if len(ring) > 3])
    return len(set(land.query(shapely.points(lon, lat), "dwithin", _COAST_DEGREES)[0])) / len(lon)
