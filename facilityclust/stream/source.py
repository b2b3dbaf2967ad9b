"""The demand's file, and passes over it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count, repeat
from typing import TypeVar

import numpy as np
import pyarrow as pa

from facilityclust.arrow import from_numpy
from facilityclust.model.problem import Demand
from facilityclust.parallel import in_turn
from facilityclust.progress import doing
from facilityclust.read.demand import DemandRead, read_demand
from facilityclust.read.geometry.positions import read_positions
from facilityclust.read.parts import Part, Stream
from facilityclust.read.parts.runs import Hashes, Runs
from facilityclust.read.table import Table
from facilityclust.scenario.schema import DemandSection
from facilityclust.stream.bundle import Bundle
from facilityclust.stream.pings import shared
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
    pings: Runs | None = None
    """Where pings share a weight: how many each part's ids have in the whole input."""

    def over(self, step: str, work: Callable[[Bundle, Table, Demand], Found]) -> Iterator[Found | None]:
        """What the work finds in each part, in order, or None for an empty one. In the first pass rows count from 0."""

        bare = replace(self, lengths=(), pings=None)

        def on(item: tuple[Part, int | None, Hashes | None]) -> Found | None:
            (cells, table), first, counts = item[0].read(), *item[1:]
            if not table.length:
                return None
            demand = bare._read(table, None if first is None else first + np.arange(table.length)).demand
            demand = demand if counts is None else shared(demand, counts)
            return work(Bundle.of(cells, demand, first or 0), table, demand)

        firsts = accumulate(self.lengths, initial=0) if self.lengths else repeat(None)
        counts = map(self.pings.run, count()) if self.pings else repeat(None)
        items, rows = zip(self.stream.parts(self.sizes.part), firsts, counts, strict=False), max(self.stream.rows, 1)
        for done, found in enumerate(in_turn(on, items, self.sizes.at_once)):
            doing(f"{step}: {min(done * self.sizes.part / rows, 0.99):.0%} of about {rows:,} rows")
            yield found

    def read(self, bundle: Bundle) -> DemandRead:
        """A bundle as demand."""
        numbers = bundle["number"]
        table = self.stream.table(bundle.cells, lambda row: f"row {numbers[row] + 1}")
        table, positions, demand = self._read(table, numbers)
        load = None if demand.places.load is None else bundle["load"]
        places = demand.places.weighted(bundle["weight"], load)
        return DemandRead(table, positions, replace(demand.at(places), count=bundle["count"].astype(np.int64)))

    def _read(self, table: Table, numbers: np.ndarray | None) -> DemandRead:
        keys = self.keys.model_copy(update={"id": self.id_column})
        positions = read_positions(table, keys)
        demand = read_demand(table, keys, positions, self.id_column)
        if self.id_column is None and numbers is not None and (records := demand.places.records):
            records = replace(records, ids=from_numpy(numbers + 1).cast(pa.string()))
            demand = replace(demand, places=replace(demand.places, records=records))
        return DemandRead(table, positions, demand)
