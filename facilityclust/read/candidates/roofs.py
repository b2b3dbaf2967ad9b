"""Candidate sites on the roofs that a cost model knows."""

from functools import cache

import numpy as np
import pyarrow as pa

from facilityclust.cost.checked import Cost
from facilityclust.cost.model import CostModel
from facilityclust.read.candidates.size import MOST_SITES
from facilityclust.read.geometry.crs import PLANAR, WGS84, Crs
from facilityclust.read.table import Geometry, Table, folded
from facilityclust.runtime.arrow import from_numpy, texts
from facilityclust.runtime.errors import InputError


def sites_on_roofs(model: CostModel | None, section: str, demand_crs: Crs) -> Table:
    """With the model's own ids and columns, if it gives any. Else the ids are roof1, roof2 and so on."""
    roofs = None
    if model:
        with Cost(model, demand_crs != PLANAR).blamed():
            roofs = model.roofs()
    if model is None or roofs is None or not len(roofs):
        cost = model.options_section if model else "cost"
        raise InputError(
            f'{section} = "roofs" needs the footprints of buildings, and {cost} has none. Set {cost}.model = "signal" '
            f"and {cost}.buildings to a layer of them, or set {section} to a file of sites."
        )
    if len(roofs) > MOST_SITES:
        raise InputError(
            f'{section} = "roofs" would make {len(roofs):,} sites, and the most is {MOST_SITES:,}. '
            f"Keep fewer buildings, or set {section} to a file of sites."
        )
    records = roofs.records
    ids = roofs.ids if records and records.ids is not None else [f"roof{number}" for number in roofs.ids]
    names = ["id", *(name for name in (records.extras if records else ()) if folded(name) != "id")]

    @cache
    def fetch(index: int) -> pa.ChunkedArray:
        cells = roofs[names[index]] if index else np.array(ids, object)
        return pa.chunked_array([texts(cells) if cells.dtype == object else from_numpy(cells)])

    crs = WGS84 if roofs.earth else PLANAR
    return Table(
        source="the list of roofs",
        headers=names,
        length=len(roofs),
        fetch=fetch,
        locate=lambda row: f"'{ids[row]}'",
        geometry=lambda: Geometry(roofs.x.copy(), roofs.y.copy(), crs.name),
        section=section,
    )
