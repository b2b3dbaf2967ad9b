"""Names for the kinds of array that pass between modules."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

signed = cast(Callable[[Any], int], np.int64)
"""In a kernel: a plain int64. numba would compile a callee again for a constant or an unsigned argument."""


def sums_by(labels: Ints, values: Floats, size: int = 0) -> Floats:
    """The sum of the values under each label from 0, for at least `size` labels."""
    return np.bincount(labels, values, size).astype(float, copy=False)


def entries_of(start: Ints, lists: Ints) -> tuple[Ints, Ints]:
    """Of lists that lie end to end, list j from `start[j]`: where each of these would start, and their entries."""
    lengths = start[lists + 1] - start[lists]
    own_start = np.append(0, np.cumsum(lengths))
    return own_start, np.arange(own_start[-1]) + np.repeat(start[lists] - own_start[:-1], lengths)


def hashed_columns(flags: Bools) -> Ints:
    """A number for each column, the same for equal columns. Two others have one chance in 2⁶⁴ to share it."""
    words = np.random.default_rng(0).integers(np.iinfo(np.int64).max, size=len(flags))
    return np.broadcast_to(words[:, None], flags.shape).sum(axis=0, where=flags)
