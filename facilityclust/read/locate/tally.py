"""What the user is told of the rows that `locate` has placed, and of the others."""

from collections import Counter

import numpy as np

from facilityclust.model.places import LOCATED_BY
from facilityclust.model.problem import Demand
from facilityclust.read.geometry.positions import Positions
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Floats, Ints, sums_by
from facilityclust.runtime.errors import excerpt
from facilityclust.runtime.progress import tell

_ADDRESSES_NAMED = 10
_ROWS_SEARCHED = 10_000
"""The heaviest addresses are looked for among so many of the heaviest rows."""


def tell_located(table: Table, positions: Positions, demand: Demand | None = None) -> None:
    """How many rows, and how much of any `demand`, were placed in each way; and the heaviest addresses of the rest."""
    if positions.located_by is None:
        return
    way = positions.located_by.astype(np.int64)
    weight = demand.places.weight if demand else np.ones(len(way))
    counts = np.bincount(way, demand.count if demand else None, len(LOCATED_BY)).astype(int).tolist()
    weights = sums_by(way, weight, len(LOCATED_BY))
    parts = []
    for name, count, own in zip(LOCATED_BY, counts, weights, strict=True):
        how = f"located by {name}" if name else "not found"
        share = f" ({100 * own / weights.sum():.3g}% of the weight)" if demand and weights.any() else ""
        parts.append(f"{count:,} row{'s' * (count > 1)} {how}{share}" if count else "")
    not_found, *found = parts
    tell(f"{table.source}: {', '.join(filter(None, [*found, not_found]))}.")
    for reason, lacking in positions.unplaced.items():
        if named := _heaviest_addresses(table, positions, lacking, weight):
            tell(f"{table.source}: {reason.partition(': ')[2] or reason}, for {named}.")


def address_of(table: Table, positions: Positions, row: int) -> str:
    """As the file has it, or empty."""
    cells = (table.texts(column)[row].as_py() or "" for column in positions.address.values())
    # A frame's blank number is written nan.
    return ", ".join(cell.strip() for cell in cells if cell.strip() not in ("", "nan"))


def _heaviest_addresses(table: Table, positions: Positions, rows: Ints, weight: Floats) -> str:
    rows = rows[np.argsort(-weight[rows], kind="stable")[:_ROWS_SEARCHED]]
    own = table.take(rows)
    weights = Counter[str]()
    for index, row in enumerate(rows):
        weights[address_of(own, positions, index)] += weight[row]
    del weights[""]
    named = "; ".join(f"'{excerpt(address)}'" for address, _ in weights.most_common(_ADDRESSES_NAMED))
    return f"{named} and more, as assignments.csv lists" if len(weights) > _ADDRESSES_NAMED else named
