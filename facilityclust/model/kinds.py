"""A kind of load is one product in one period. They are numbered period by period."""

import numpy as np

from facilityclust.runtime.arrays import Floats, Ints


def kind_of(count: int, period: Ints | None, product: Ints | None, products: int) -> Ints:
    """Of so many points, which may have neither."""
    kind = np.zeros(count, np.int64)
    if period is not None:
        kind += period * products
    if product is not None:
        kind += product
    return kind


def period_worth(discount: Floats | None, periods: int) -> Floats:
    """What the money of each period counts for: its discount under a horizon, and else its part in the mean."""
    return np.full(periods, 1 / periods) if discount is None else discount
