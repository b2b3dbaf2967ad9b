"""Positions, with the rows of the file that they came from."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facilityclust.geometry.earth import from_space, to_space
from facilityclust.geometry.norms import Norm
from facilityclust.geometry.tree import Tree, build_tree
from facilityclust.runtime.arrays import Bools, Floats, Ints
from facilityclust.runtime.errors import InputError, excerpt, suggest
from facilityclust.runtime.parallel import Shared

if TYPE_CHECKING:
    import pyarrow as pa


LOCATED_BY = ("", "position", "postcode", "town")
"""Blank is for a row that was not found."""

Amounts = Callable[[str | None, str], Floats]
"""Gives `Places.amounts` for all the records."""


class MissingColumnError(KeyError):
    """Places were asked for a column that they lack."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column

    def __str__(self) -> str:
        return str(self.args[0])


@contextmanager
def blamed(failure: str) -> Iterator[None]:
    """Report whatever a plugin's code raises in the block as its fault, in a message that starts so."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        said = error if isinstance(error, MissingColumnError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{failure}: {said}") from error


@dataclass(frozen=True, eq=False)
class Records(Shared):
    """The rows of one input, whole and in their order."""

    source: str
    """The file's name, for messages."""
    ids: "pa.Array | None" = None
    """Text, exactly as written. None stands for the row number from 1."""
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Every column by its header: numbers where it holds only numbers, else text. May convert lazily."""
    extras: tuple[str, ...] = ()
    """The columns that are neither the id nor the position."""
    native: tuple[Floats, Floats] | None = None
    """x and y as written, if that was in the demand's CRS and this is not longitude and latitude; else NaN."""
    located_by: NDArray[np.int8] | None = None
    """Under `locate`: what gave each row its position, as an index into LOCATED_BY."""
    weight: Floats | None = None
    """Of demand: each row's own, once it is scaled, summed or shared."""
    amounts: Amounts | None = None
    """Of demand, whose rows may be sums or parts of the file's lines."""

    @cached_property
    def known_amounts(self) -> dict[str | None, Floats]:
        return {}

    @cached_property
    def id_texts(self) -> NDArray[np.object_]:
        assert self.ids is not None
        return np.array(self.ids.to_pylist(), dtype=object)


@dataclass(frozen=True, eq=False)
class Places(Shared):
    """Demand points or sites. On Earth `x` and `y` are longitude and latitude, whatever the file's CRS.

    A row with no position holds NaN. `level` is 0 for demand, and 1 for the sites that serve it.
    Positions of the core's own choosing have no `records`.
    """

    x: Floats
    y: Floats
    earth: bool
    weight: Floats
    level: int = 0
    records: Records | None = None
    rows: Ints | None = None
    """Which of the records these are; None for all of them, in order."""
    load: Floats | None = None
    """What each adds to its facility's load, where that is not its weight."""
    period: Ints | None = None
    """Where rows are seen at different times: which of the demand's periods each is in, from 0."""
    product: Ints | None = None
    """Where rows are of different products: which of `products` each is."""
    products: tuple[str, ...] = ()
    """Their names, each as the demand first spells it."""

    @classmethod
    def at(
        cls, x: ArrayLike, y: ArrayLike, *, earth: bool = False, weight: ArrayLike = 1.0, level: int = 0
    ) -> "Places":
        """Bare positions, with no file behind them."""
        arrays = np.broadcast_arrays(np.atleast_1d(x), y, weight)
        xs, ys, weights = (np.array(each, dtype=float) for each in arrays)
        return cls(xs, ys, earth, weights, level)

    @classmethod
    def in_space(cls, space: Floats, earth: bool, *, weight: ArrayLike = 1.0, level: int = 0) -> "Places":
        """Bare positions, from an array like `space`."""
        return cls.at(*from_space(space, earth), earth=earth, weight=weight, level=level)

    def __len__(self) -> int:
        return len(self.x)

    def worth_sharing(self) -> bool:
        return len(self) > 20_000

    def __getitem__(self, name: str) -> NDArray[Any]:
        """One of the file's columns."""
        if self.records is None:
            raise MissingColumnError(
                f"positions that the search chose have no column '{name}'. Set facilities.sites to a file that has it.",
                name,
            )
        columns = self.records.columns
        if name not in columns:
            raise MissingColumnError(f"{self.records.source} has no column '{name}'. {suggest(name, columns)}", name)
        return columns[name] if self.rows is None else columns[name][self.rows]

    def column_at(self, name: str, which: Ints) -> NDArray[Any]:
        """A column for some of these places, with a blank for each index of -1."""
        values = self[name]
        if which.min(initial=0) >= 0:
            return values[which]
        return np.append(values, np.array([""], object) if values.dtype == object else np.nan)[which]

    @property
    def loads(self) -> Floats:
        return self.weight if self.load is None else self.load

    @property
    def own_weight(self) -> Floats:
        """Each demand row's weight as it was read. The search changes `weight` for periods, and as it merges rows."""
        if self.level > 0 or self.records is None or self.records.weight is None:
            return self.weight
        return self.records.weight[self.row_numbers]

    def amounts(self, name: str | None, key: str) -> Floats:
        """A column of figures from 0, summed and shared as the weights were. With no `name`, each line counts 1.

        `key` is the option that names the column, such as cost.shipments, for messages.
        """
        records = self.records
        if records is None or records.amounts is None:
            return np.ones(len(self)) if name is None else self[name].astype(float)
        if name not in records.known_amounts:
            records.known_amounts[name] = records.amounts(name, key)
        return records.known_amounts[name][self.row_numbers]

    @property
    def row_numbers(self) -> Ints:
        """Where each place stands among its records, from 0."""
        return np.arange(len(self)) if self.rows is None else self.rows

    @cached_property
    def ids(self) -> NDArray[np.object_]:
        """Each place's id as text. Where the file gives none, it is the row number from 1."""
        if self.records is None or self.records.ids is None:
            return (self.row_numbers + 1).astype(str).astype(object)
        return self.records.id_texts[self.row_numbers]

    @cached_property
    def space(self) -> Floats:
        """Shape (n, 3): Earth-centred km, or x, y and zero. Chords in it order trips as distance does."""
        return to_space(self.x, self.y, self.earth)

    @cached_property
    def tree(self) -> Tree:
        """The tree of boxes over `space`, built once for all who search these places."""
        return build_tree(self.space)

    @cached_property
    def located(self) -> bool:
        """Whether every place has a position. Under a table of costs they need none."""
        return not np.isnan(self.x).any()

    @property
    def order(self) -> Ints:
        """An order of the places in which neighbours stand together."""
        return self.tree.order if self.located else np.arange(len(self))

    def distances(self, other: "Places") -> Floats:
        """Straight-line distances, these × the others: km on Earth, else the input's unit."""
        return Norm().on(self.earth).matrix(self.space, other.space)

    def take(self, which: Ints | Bools | slice) -> "Places":
        """Some of these places, with their ids and columns."""
        if isinstance(which, slice):
            index = np.arange(*which.indices(len(self)))
        else:
            index = np.flatnonzero(which) if which.dtype == bool else np.asarray(which, np.int64)
        rows = index if self.rows is None else self.rows[index]
        load = None if self.load is None else self.load[index]
        period = None if self.period is None else self.period[index]
        product = None if self.product is None else self.product[index]
        taken = replace(
            self,
            x=self.x[index],
            y=self.y[index],
            weight=self.weight[index],
            rows=rows,
            load=load,
            period=period,
            product=product,
        )
        if "space" in vars(self):
            vars(taken)["space"] = self.space.take(index, axis=0)
        return taken

    def weighted(self, weight: Floats, load: Floats | None = None) -> "Places":
        """The same places with other weights, which are their loads too unless those are given."""
        other = replace(self, weight=weight, load=load)
        vars(other).update({key: vars(self)[key] for key in ("space", "tree") if key in vars(self)})
        return other

    def describe(self, index: int) -> str:
        """One place, for a message."""
        if self.records is None:
            return f"the position ({self.x[index]:.7g}, {self.y[index]:.7g})"
        return f"'{excerpt(self.take(np.array([index])).ids[0])}'"
