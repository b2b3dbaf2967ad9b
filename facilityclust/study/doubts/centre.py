"""Rows that a geocoder could not find, and put on the centre of their country."""

import numpy as np

from facilityclust.model.places import Places
from facilityclust.runtime.arrays import Ints

_SAMPLE_ROWS = 2000
_LEAST_SHARE = 0.05
_FEWEST_ROWS = 4
_TIMES_THE_USUAL = 3
"""Under periods or products every position has many rows, so one stands out only with so many times the median."""


def on_a_centre(rows: Places) -> dict[str, Ints]:
    """The rows on the commonest position, by the reason, if they are many and that is a country's middle."""
    if not rows.earth:
        return {}
    step = max(len(rows) // _SAMPLE_ROWS, 1)
    sample = rows.x[::step] + 1j * rows.y[::step]
    spots, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
    if len(spots) < 2:
        return {}
    top = int(counts.argmax())
    usual = float(np.median(np.delete(counts, top)))
    if counts[top] < max(_FEWEST_ROWS, _LEAST_SHARE * len(sample), _TIMES_THE_USUAL * usual):
        return {}
    from facilityclust.atlas.centres import country_centred_at

    lon = spots[top].real
    lat = spots[top].imag
    if (country := country_centred_at(lon, lat)) is None:
        return {}
    reason = f"all on one spot near the centre of {country}, where a geocoder puts the addresses that it cannot find"
    return {reason: np.flatnonzero((rows.x == lon) & (rows.y == lat))}
