"""What was read from each input table, and which column played which part."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reading:
    """One table of a scenario."""

    section: str
    """The scenario's key for it: demand, facilities.sites, hubs[0].existing, flows and so on."""
    source: str
    """The file's name."""
    form: str
    """How text or a sheet is laid out, in words. It is empty for formats that state their own layout."""
    rows: int
    """The table's rows, before any are summed."""
    used: Mapping[str, str]
    """The column for each role that has one.

    Places have id, x and y or geometry. A layer's own shapes are the geometry "geometry". The demand adds weight, load,
    period and current; sites add name, capacity and fixed_cost. Flows have origin, destination and volume.
    A list of weights or loads has a role for each column, such as weight[0].
    Where the demand's rows are the sites, it has their roles too, with the level in front for hubs: hubs[0].capacity.
    """
    unused: tuple[str, ...]
    """The other columns, in the table's order."""
    name_column: str | None = None
    """Of the demand: the column that names each row."""
    id_like: tuple[str, ...] = ()
    """Of demand whose rows go by their numbers: the unused columns that look like ids, the likeliest first."""

    def as_json(self) -> dict[str, Any]:
        """An entry of `inputs`, in summary.json and in what `check` prints."""
        return {
            "section": self.section,
            "source": self.source,
            "form": self.form,
            "rows": self.rows,
            "used": dict(self.used),
            "unused": list(self.unused),
        }
