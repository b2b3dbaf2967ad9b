"""The table of the `costs` command: a line for each demand row and site."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from facilityclust.cost.checked import Cost
from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Floats
from facilityclust.runtime.arrow import from_numpy, texts
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.progress import doing
from facilityclust.write.csv import write_csv
from facilityclust.write.folder import Output, check_folder, replace_files, with_header

MOST_PAIRS = 100_000_000
"""About 3 GB."""
_HEADERS = [b'"demand","site","cost"%b\n' % end for end in (b"", b',"period"', b',"product"', b',"period","product"')]


def check_pairs(path: Path, demand: Places, sites: Places, inputs: Collection[Path]) -> None:
    """Raise InputError if this table is too large, or cannot be written here."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"--out {path}: the costs are written as CSV. Give a file's name that ends in .csv.")
    if (pairs := len(demand) * len(sites)) > MOST_PAIRS:
        raise InputError(
            f"{len(demand):,} rows and {len(sites):,} sites make {pairs:,} pairs, and `costs` writes at most "
            f"{MOST_PAIRS:,}. Give fewer sites, or split the demand."
        )
    check_folder(path.parent, inputs, [path.name], _output(path))


def write_pairs(
    path: Path, cost: Cost, demand: Places, sites: Places, inputs: Collection[Path], periods: Sequence[str] = ()
) -> int:
    """Write the pairs in the demand's order, and return how many are unreachable. Those are left blank."""
    width, total, site_ids = len(sites), len(demand) * len(sites), texts(sites.ids)
    blanks: list[int] = []
    kinds = {"period": (demand.period, texts(periods)), "product": (demand.product, texts(demand.products))}

    def block(rows: slice, columns: slice) -> Floats:
        points, some = demand.take(rows), sites.take(columns)
        known = ~np.isnan(points.x) | (not cost.model.uses_positions)
        costs = np.full((len(points), len(some)), np.inf)
        if known.any() and len(some):
            costs[known] = cost.matrix(some, points.take(known)).T
        return costs.ravel()

    def stretch(lines: slice) -> pa.Table:
        doing(f"Writing pair {lines.start + 1:,} of {total:,}")
        point, site = np.divmod(np.arange(lines.start, lines.stop), width)
        first, last = point[0], point[-1]
        # A stretch may begin and end in the middle of a row's sites.
        parts = [block(slice(first, first + 1), slice(site[0], site[0] + len(site)))]
        if last > first:
            parts += [block(slice(first + 1, last), slice(None)), block(slice(last, last + 1), slice(site[-1] + 1))]
        costs, ids = np.concatenate(parts), texts(demand.take(slice(first, last + 1)).ids)
        blanks.append(int(np.isinf(costs).sum()))
        columns = ids.take(from_numpy(point - first)), site_ids.take(from_numpy(site))
        table = pa.Table.from_arrays([*columns, from_numpy(costs, np.isinf(costs))], names=["demand", "site", "cost"])
        for column, (kind, names) in kinds.items():
            if kind is not None:
                table = table.append_column(column, names.take(from_numpy(kind[point])))
        return table

    replace_files(path.parent, {path.name: lambda file: write_csv(file, total, stretch)}, inputs, _output(path))
    return sum(blanks)


def _output(path: Path) -> Output:
    return Output("table of costs", with_header(path.name, *_HEADERS), "Choose another name with --out", path.name)
