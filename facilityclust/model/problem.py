"""What is to be solved, with every file read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from facilityclust.arrays import Floats, Ints
from facilityclust.model.places import Places


@dataclass(frozen=True, eq=False)
class Demand:
    """Every row of the demand file, in order."""

    places: Places
    load: Floats
    """What each row adds to its facility's load."""
    crs: str
    """The CRS of the file, and so of x and y in the output: "planar", or text that pyproj reads."""
    unplaced: Mapping[str, Ints] = field(default_factory=dict)
    """The rows with no position, by the reason."""


@dataclass(frozen=True, eq=False)
class Level:
    """The facilities of one level: how many, and where they may stand."""

    k_min: int
    k_max: int | None
    """Equal to `k_min` if k is given. None leaves it open, with no range."""
    sites: Places | None = None
    """None lets them stand anywhere."""
    refine: bool = True
    choose: str = "auto"
    """The rule that reads k from the data."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Demand, and the levels that serve it from the lowest up."""

    demand: Demand
    levels: tuple[Level, ...]
    seed: int = 0
    inputs: tuple[Path, ...] = ()
    """The files that were read, which no output may overwrite."""
