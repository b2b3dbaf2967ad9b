"""A plan's hops, as a table and as lines on the globe, and the figures of its backhaul."""

from typing import Any

import numpy as np
import pyarrow as pa

from facilityclust.geometry.norms import Norm
from facilityclust.model.backhaul import NO_PATH, Backhauled
from facilityclust.model.places import Places
from facilityclust.model.solution import Solution
from facilityclust.write.links import Links
from facilityclust.write.tables import as_table


def hop_ends(solution: Solution) -> tuple[Places, Places]:
    """The start and the end of each hop, as bare positions."""
    backhaul, every = _every_place(solution)
    x, y = (np.concatenate([getattr(each, axis) for each in every]) for axis in "xy")
    places = Places.at(x, y, earth=every[0].earth)
    return places.take(backhaul.start), places.take(backhaul.end)


def hop_table(solution: Solution) -> pa.Table:
    """The table of backhaul.csv. On a plane, `km` is in the input's unit."""
    backhaul, every = _every_place(solution)
    ids = np.concatenate([each.ids for each in every])
    start, end = hop_ends(solution)
    km = np.full(len(start), np.nan)
    placed = np.flatnonzero(~np.isnan(start.x + end.x))
    km[placed] = Norm().on(start.earth).paired(start.space, placed[:, None], end.space[placed])[:, 0]
    columns = {"from": ids[backhaul.start], "to": ids[backhaul.end], "cost": backhaul.cost, "km": km}
    return as_table(columns | {name: values for name, values in backhaul.figures.items() if name not in columns})


def hops_of(solution: Solution) -> Links | None:
    if solution.backhaul is None:
        return None
    start, end = (np.column_stack([each.x, each.y]) for each in hop_ends(solution))
    return Links(hop_table(solution), start, end)


def backhaul_figures(solution: Solution) -> dict[str, Any] | None:
    """The `backhaul` of summary.json."""
    backhaul = solution.backhaul
    if backhaul is None:
        return None
    linked = backhaul.hops[backhaul.hops < NO_PATH]
    return {
        "relays": len(backhaul.relays),
        "hops": len(backhaul.start),
        "most_hops": int(linked.max()) if backhaul.fibre and len(linked) else None,
        "unlinked": len(backhaul.hops) - len(linked),
        "highest_cost": float(backhaul.cost.max()) if len(backhaul.cost) else None,
        "limit": backhaul.limit if backhaul.limit < np.inf else None,
        "unit": backhaul.unit,
        "cost_description": backhaul.description,
    }


def _every_place(solution: Solution) -> tuple[Backhauled, list[Places]]:
    backhaul = solution.backhaul
    assert backhaul is not None
    return backhaul, [solution.tiers[0].facilities, backhaul.relays.places, *filter(None, [backhaul.fibre])]
