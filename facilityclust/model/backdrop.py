"""What a cost model knows of the ground, for the report's map."""

from collections.abc import Callable
from dataclasses import dataclass

from facilityclust.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Backdrop:
    """Roads, terrain or both. Positions are as `Places` have them. The report crops and thins them."""

    credit: str
    """Shown under the map."""
    roads: tuple[Floats, Floats] | None = None
    """x and y of straight pieces, each of shape (n, 2) for the two ends."""
    speeds: Floats | None = None
    """Of each piece, in any unit. The slowest are drawn thinnest, and left out first."""
    heights: Callable[[Floats, Floats], Floats] | None = None
    """From x and y to the height of the ground, NaN where it is unknown."""
    buildings: Callable[[Floats, Floats], Floats] | None = None
    """From x and y to the height of the building that stands there, 0 for none."""
