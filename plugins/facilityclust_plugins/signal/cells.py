"""The cells of a coverage map, as a plugin's own `matrix` gets them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from facilityclust import Places


@dataclass(frozen=True, eq=False)
class NearestRows:
    demand: Places

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.demand.space)

    def to(self, places: Places) -> Places:
        return self.demand.take(self._tree.query(places.space)[1])


@dataclass(frozen=True, eq=False)
class MapCells(Places):
    """Bare positions, which answer for a column with the value of the nearest row of the demand."""

    rows_near: NearestRows | None = None

    @classmethod
    def of(cls, cells: Places, rows_near: NearestRows) -> "MapCells":
        return cls(cells.x, cells.y, cells.earth, cells.weight, rows_near=rows_near)

    def __getitem__(self, name: str) -> NDArray[Any]:
        assert self.rows_near is not None
        return self.rows_near.to(self)[name]
