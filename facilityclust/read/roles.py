"""The part that each of a table's columns plays, as a `Reading`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from facilityclust.model.places import LOCATED_BY
from facilityclust.model.reading import Reading
from facilityclust.read.geometry.positions import Positions
from facilityclust.read.labels import demand_name_column, id_like_columns
from facilityclust.read.table import Table

Roles = Mapping[str, str | None]
"""The column for each role; None where the table has none."""


def position_roles(positions: Positions) -> Roles:
    return {**_coordinate_roles(positions), **positions.address}


def _coordinate_roles(positions: Positions) -> Roles:
    stated = ~np.isnan(positions.x)
    if positions.located_by is not None:
        stated = positions.located_by == LOCATED_BY.index("position")
    if not stated.any():
        return {}
    match positions.columns:
        case (x, y):
            return {"x": x, "y": y}
        case (both,):
            return {"geometry": both}
    return {"geometry": "geometry"}


def name_column(table: Table) -> str | None:
    """The column that labels a facility in the output."""
    return next((name for name in table.names if name.casefold() == "name"), None)


def reading_of(table: Table, rows: int, roles: Roles) -> Reading:
    used = {role: column for role, column in roles.items() if column is not None}
    taken = {*used.values(), *table.chosen_by}
    unused = tuple(name for name in table.names if name not in taken)
    reading = Reading(table.section, table.source, table.form, rows, used, unused)
    if table.section != "demand":
        return reading
    id_like = () if "id" in used else tuple(id_like_columns(table, unused))
    return replace(reading, name_column=demand_name_column(table), id_like=id_like)
