"""Columns that are converted only when they are asked for."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from facilityclust.runtime.arrays import Ints

if TYPE_CHECKING:
    import pyarrow as pa


class CachedColumns(Mapping[str, NDArray[Any]]):
    """Makes each column once, and hands it out read-only. A subclass gives `__iter__`, `__contains__` and `_column`."""

    def __init__(self) -> None:
        self._made: dict[str, NDArray[Any]] = {}

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._made:
            if name not in self:
                raise KeyError(name)
            values = self._column(name)
            values.flags.writeable = False
            self._made[name] = values
        return self._made[name]

    @abstractmethod
    def __contains__(self, name: object) -> bool: ...

    @abstractmethod
    def _column(self, name: str) -> NDArray[Any]: ...


class LazyColumns(CachedColumns):
    @abstractmethod
    def texts(self, name: str) -> "pa.Array":
        """A column as it was written, with a null for an empty cell."""

    @abstractmethod
    def texts_at(self, name: str, rows: Ints) -> list[str | None]:
        """Some cells of a column as they were written, without converting the rest."""
