"""The files that a scenario names, opened by its reading keys."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from facilityclust.model.land import Land
from facilityclust.read.formats.expected import USUAL_NAMES, expected_names
from facilityclust.read.formats.kinds import GEOMETRIES, ShapeKeys
from facilityclust.read.formats.opening import files_behind, open_table
from facilityclust.read.geometry.crs import Crs
from facilityclust.read.geometry.land import read_land
from facilityclust.read.parts import Stream, open_stream
from facilityclust.read.parts.memo import Memo
from facilityclust.read.prepared import open_joins, prepared
from facilityclust.read.table import Table
from facilityclust.runtime.arrays import Ints
from facilityclust.scenario.load import ScenarioFile
from facilityclust.scenario.schema import Layer, Source, Within

if TYPE_CHECKING:
    import pandas as pd

Frames = Mapping[str, "pd.DataFrame"]
"""Tables that stand in for files, by the name that the scenario has for each."""


@dataclass
class Files:
    """Opens a scenario's files, and keeps their paths."""

    file: ScenarioFile
    frames: Frames
    paths: list[Path]

    def origin(self, name: str) -> "Path | pd.DataFrame":
        """The file that the scenario names so, which now counts among the inputs, or the frame that stands for it."""
        origin = self.frames.get(name, self.file.folder / name)
        if isinstance(origin, Path):
            self.paths += files_behind(origin)
        return origin

    def table(self, keys: Source, section: str, *columns: str) -> Table:
        """The rows that `where` keeps, with the columns that `join` adds."""
        table = open_table(self.origin(keys.file), keys, section, columns or expected_names(keys))
        self._count_gazetteers(keys)
        return self.prepared(replace(table, folder=self.file.folder), keys)

    def prepared(self, table: Table, keys: Layer) -> Table:
        return prepared(table, keys, open_joins(keys, table.section, self._joined_origins(keys)))[0]

    def stream(self, keys: Source) -> Stream | None:
        """The demand as parts, on each of which `where` and `join` act. None for a format that is read whole."""
        origin = self.origin(keys.file)
        stream = open_stream(origin, keys, "demand", expected_names(keys)) if isinstance(origin, Path) else None
        if stream is None:
            return None
        self._count_gazetteers(keys)
        prepare = partial(_prepared_part, self._joined_origins(keys), stream.memo) if keys.where or keys.join else None
        return replace(stream, folder=self.file.folder.absolute(), prepare=prepare)

    def land(self, within: str | Within, crs: Crs, section: str) -> Land:
        if isinstance(within, str):
            within = Within(file=within)
        reading = within.model_dump(exclude={"buffer_m"})
        keys = ShapeKeys(**reading, geometries=GEOMETRIES) if within.buffer_m else Source(**reading)
        table = self.prepared(open_table(self.origin(keys.file), keys, section, USUAL_NAMES, areas=True), keys)
        if not within.buffer_m:
            return read_land(table, keys, crs, section)
        from facilityclust.read.geometry.vicinity import read_vicinity

        return read_vicinity(table, keys, crs, within.buffer_m)

    def _count_gazetteers(self, keys: Source) -> None:
        if keys.locate:
            self.paths += (self.file.folder / name for name in keys.locate.gazetteer or ())

    def _joined_origins(self, keys: Layer) -> "list[Path | pd.DataFrame]":
        return [self.origin(join.file) for join in keys.join or ()]


def _prepared_part(origins: "list[Path | pd.DataFrame]", memo: Memo, table: Table, keys: Source) -> tuple[Table, Ints]:
    """Each process reads the joined tables once."""
    return prepared(table, keys, memo.once("joins", partial(open_joins, keys, table.section, origins)))
