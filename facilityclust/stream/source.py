"""The demand's file, and passes over it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, repeat
from typing import TypeVar

import numpy as np
import pyarrow as pa

from facilityclust.arrow import from_numpy
from facilityclust.model.problem import Demand
from facilityclust.parallel import in_turn
from facilityclust.progress import doing, hushed
from facilityclust.read.demand import DemandRead, read_demand
from facilityclust.read.parts import Part, Stream
from facilityclust.read.positions import read_positions
from facilityclust.read.table import Table
from facilityclust.scenario.schema import DemandSection
from facilityclust.stream.bundle import Bundle
from facilityclust.stream.sizes import Sizes

Found = TypeVar("Found")


@dataclass(frozen=True, eq=False)
class Source:
    """All that a worker needs in order to read its own parts."""

    stream: Stream
    keys: DemandSection
    id_column: str | None
    sizes: Sizes
    lengths: Sequence[int] = ()
    """The rows in each part, once the first pass has counted them."""

    def over(self, step: str, work: Callable[[Bundle, Table, Demand], Found]) -> Iterator[Found | None]:
        """What the work finds in each part, in order, or None for an empty one. In the first pass rows count from 0."""

        def on(item: tuple[Part, int]) -> Found | None:
            with hushed():
                cells, table = item[0].read()
                if not table.length:
                    return None
                demand = self._read(table, item[1] + np.arange(table.length) if self.lengths else None).demand
                return work(Bundle.of(cells, demand, item[1]), table, demand)

        firsts = accumulate(self.lengths, initial=0) if self.lengths else repeat(0)
        items, rows = zip(self.stream.parts(self.sizes.part), firsts, strict=False), max(self.stream.rows, 1)
        for done, found in enumerate(in_turn(on, items, self.sizes.at_once)):
            doing(f"{step}: {min(done * self.sizes.part / rows, 0.99):.0%} of about {rows:,} rows")
            yield found

    def read(self, bundle: Bundle) -> DemandRead:
        """A bundle as demand."""
        numbers = bundle["number"]
        table = replace(self.stream.table(bundle.cells), locate=lambda row: f"row {numbers[row] + 1}")
        table, positions, demand = self._read(table, numbers)
        load = None if demand.places.load is None else bundle["load"]
        places = demand.places.weighted(bundle["weight"], load)
        count = bundle["count"].astype(np.int64)
        return DemandRead(table, positions, replace(demand, places=places, load=places.loads, count=count))

    def _read(self, table: Table, numbers: np.ndarray | None) -> DemandRead:
        keys = self.keys.model_copy(update={"id": self.id_column})
        positions = read_positions(table, keys)
        demand = read_demand(table, keys, positions, self.id_column)
        if self.id_column is None and numbers is not None and (records := demand.places.records):
            records = replace(records, ids=from_numpy(numbers + 1).cast(pa.string()))
            demand = replace(demand, places=replace(demand.places, records=records))
        return DemandRead(table, positions, demand)
