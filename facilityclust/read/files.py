"""The files that a scenario names, opened by its reading keys."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from facilityclust.model.land import Land
from facilityclust.read.demand import expected_names
from facilityclust.read.formats.opening import files_behind, open_table
from facilityclust.read.geometry.crs import Crs
from facilityclust.read.geometry.land import read_land
from facilityclust.read.table import Table
from facilityclust.scenario.load import ScenarioFile
from facilityclust.scenario.schema import Layer, Source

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
        return self.prepared(open_table(self.origin(keys.file), keys, section, columns or expected_names(keys)), keys)

    def prepared(self, table: Table, keys: Source) -> Table:
        return table

    def land(self, within: str | Layer, crs: Crs, section: str) -> Land:
        layer = Layer(file=within) if isinstance(within, str) else within
        path = self.file.folder / layer.file
        self.paths.append(path)
        return read_land(self.frames.get(layer.file, path), layer, crs, section)
