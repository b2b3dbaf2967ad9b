"""Each row's id: text, never blank, and repeated only across periods and products, or where the scenario allows it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from facilityclust.read.periods import Periods
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Bools, Ints
from facilityclust.runtime.arrow import from_numpy, joined, to_numpy
from facilityclust.runtime.compiled import kernel
from facilityclust.runtime.parallel import chunks, spread
from facilityclust.runtime.spelling import plain_spelling

REPEATS_CURE = 'Set demand.repeats to "sum" for order lines that add up, or to "share" for pings that share a weight.'


def id_column(table: Table, named: str | None) -> str | None:
    """The column that the scenario names, else one named id."""
    return table.find(named or "id", "id") if named or table.matches("id") else None


def read_ids(
    table: Table,
    column: str,
    required: bool,
    periods: Periods | None = None,
    products: Ints | None = None,
    *,
    may_repeat: bool = False,
) -> pa.Array | None:
    """The ids in a column. Unless it is `required`, one that holds a single value throughout gives None."""
    ids = joined(table.texts(column))
    if not required and (table.missing(column).all() or _all_alike(ids)):
        return None
    require_ids(table, column)
    if may_repeat:
        return ids
    if periods or products is not None:
        _once_a_visit(table, column, ids, periods, products)
    elif (again := _repeats(ids)).any():
        first = int(to_numpy(pc.equal(ids, ids[int(again.argmax())])).argmax())
        cure = _cure(table)
        if table.section == "demand":
            cure = f"{REPEATS_CURE} If they are different places, give each an id of its own, or change demand.id."
        raise table.fault(again, column, f"which repeats the id on {table.locate(first)}. {cure}")
    return ids


def read_products(table: Table, named: str | None) -> tuple[Ints | None, tuple[str, ...]]:
    """A number for each row, the same for the same product however it is spelt; and the products' names."""
    if named is None:
        return None, ()
    column = table.find(named, "product")
    if (empty := table.missing(column)).any():
        raise table.fault(empty, column, "but every row needs a product. Fill it in, or remove the row.")
    written, codes = table.codes(column)
    _, first, product = np.unique([plain_spelling(name) for name in written], return_index=True, return_inverse=True)
    return product[codes], tuple(written[at].strip() for at in first)


def require_ids(table: Table, column: str) -> None:
    if (empty := table.missing(column)).any():
        raise table.fault(empty, column, f"but every row needs an id. {_cure(table)}")


def _cure(table: Table) -> str:
    return f"Give each row an id of its own, or set {table.section}.id to a column that has them."


def id_codes(ids: pa.Array) -> Ints:
    """A number for each row, the same for the same id."""
    return to_numpy(ids.dictionary_encode().indices).astype(np.int64)


def visits(ids: pa.Array, period: Ints | None, product: Ints | None) -> Ints:
    """A number for each row, from 0 in order of first use, the same for the same id, period and product."""
    return grouped(id_codes(ids), *(kind for kind in (period, product) if kind is not None))


def grouped(codes: Ints, *kinds: Ints) -> Ints:
    """Finer codes, from 0 in order of first use: rows share one only if they are of the same `kinds` too."""
    for kind in kinds:
        codes = id_codes(from_numpy(codes * (kind.max(initial=0) + 1) + kind))
    return codes


def _once_a_visit(table: Table, column: str, ids: pa.Array, periods: Periods | None, products: Ints | None) -> None:
    visit = visits(ids, periods.of_row if periods else None, products)
    if visit.max(initial=-1) + 1 == len(visit):
        return
    first = np.unique(visit, return_index=True)[1][visit]
    again = first != np.arange(len(visit))
    row = int(again.argmax())
    problem = f"which repeats the id on {table.locate(int(first[row]))}"
    if periods:
        problem += f" in the period '{periods.names[periods.of_row[row]]}'"
    if products is not None:
        problem += " for the same product"
    raise table.fault(again, column, f"{problem}. {REPEATS_CURE}")


def _all_alike(ids: pa.Array) -> bool:
    return len(ids) > 1 and ids[0] == ids[-1] and len(pc.unique(ids)) == 1


def hashes_of(ids: pa.Array) -> NDArray[np.uint64]:
    """The same for the same text, in any process."""
    if not len(ids):
        return np.empty(0, np.uint64)
    _, offsets, data = ids.buffers()
    ends = np.frombuffer(offsets, np.int32, ids.offset + len(ids) + 1)[ids.offset :]
    letters, hashes = np.frombuffer(data, np.uint8), np.empty(len(ids), np.uint64)
    ends.flags.writeable = letters.flags.writeable = False
    spread(lambda rows: _hash(letters, ends[rows.start :], hashes[rows]), chunks(len(ids), 250_000))
    return hashes


def _repeats(ids: pa.Array) -> Bools:
    """Which ids stand on an earlier row too. Sorting hashes is several times quicker than a hash table."""
    hashes = hashes_of(ids)
    ordered = np.sort(hashes)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    again = np.zeros(len(ids), dtype=bool)
    if len(shared):
        # Different ids may share a hash, so the text decides.
        rows = np.flatnonzero(np.isin(hashes, shared))
        codes = to_numpy(ids.take(from_numpy(rows)).dictionary_encode().indices)
        again[np.delete(rows, np.unique(codes, return_index=True)[1])] = True
    return again


@kernel
def _hash(letters: NDArray[np.uint8], ends: NDArray[np.int32], hashes: NDArray[np.uint64]) -> None:
    """64-bit FNV-1a of `letters[ends[i]:ends[i + 1]]`."""
    for i in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(ends[i], ends[i + 1]):
            value = (value ^ np.uint64(letters[np.uint64(at)])) * np.uint64(0x100000001B3)
        hashes[i] = value
