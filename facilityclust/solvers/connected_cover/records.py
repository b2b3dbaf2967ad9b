"""Arrays of records. A kernel is passed one pointer for all their fields, which keeps calls and compiling cheap."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = Any
"""An array of records, or one of them. Kernels read the fields as attributes."""
Indices = NDArray[np.uint32]
"""Unsigned, so that a kernel does not test them for counting from the end."""


def records(count: int, integers: str, floats: str = "") -> Records:
    """Zeroed, with the fields that the two strings name."""
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in floats.split()]
    return np.zeros(count, np.dtype(fields, align=True)).view(np.recarray)


def indices(values: NDArray[np.signedinteger]) -> Indices:
    return values.view(np.uint32) if values.dtype == np.int32 else values.astype(np.uint32)
