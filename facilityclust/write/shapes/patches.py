"""The ground that is nearer to each facility's rows than to any other's, whatever assigned them."""

import numpy as np
import shapely

from facilityclust.arrays import Floats, Ints
from facilityclust.parallel import spread, thread_count
from facilityclust.write.shapes.globe import Shapes, mended, polygonal

FIRST_ROWS = 12_000
MOST_ROWS = 100_000

# GEOS can turn an unbounded cell inside out. These seeds bound every row's cell, well beyond the map's edge.
_FENCE = 600.0 * np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])


def row_patches(lon: Floats, lat: Floats, facility: Ints, facilities: Ints) -> Shapes:
    """For each of `facilities`, the union of the Voronoi cells of its rows.

    The cells are drawn on a plain chart of longitude and latitude, true to shape at the middle latitude.
    There they tile the map, and each holds its row, at a pole or the antimeridian as anywhere else.
    """
    served = np.flatnonzero(facility >= 0)
    lon, lat, facility = lon[served], lat[served], facility[served]
    squeeze = np.array([max(np.cos(np.radians(lat.mean())), 0.01), 1.0])
    # Positions that differ by less than a centimetre would upset the triangulation.
    chart = np.column_stack([lon, lat]).round(7) * squeeze
    kept = _telling_rows(chart, facility)
    spots, spot = np.unique(chart[kept].view(complex).ravel(), return_inverse=True)
    seeds = shapely.multipoints(np.vstack([np.column_stack([spots.real, spots.imag]), _FENCE]))
    cells = shapely.get_parts(shapely.voronoi_polygons(seeds, ordered=True))
    # Where rows of several facilities share a position, its cell belongs to them all.
    owner, cell = np.divmod(np.unique(facility[kept] * len(spots) + spot), len(spots))
    groups = np.split(cells[cell], np.searchsorted(owner, facilities[1:]))
    patches = np.array(spread(_joined, groups))
    return polygonal(mended(shapely.transform(patches, lambda corners: corners / squeeze)))


def _joined(cells: Shapes) -> shapely.Geometry:
    try:
        joined = shapely.coverage_union_all(cells)
        if joined.is_valid:
            return joined
    except shapely.errors.GEOSException:
        pass
    # Rounding can fold the corner where four cells meet, which only the slow union copes with.
    return shapely.union_all(mended(cells))


def _telling_rows(chart: Floats, facility: Ints) -> Ints:
    """Few rows, such that the nearest of them to any row has that row's facility (Hart's condensing).

    If the facilities' rows are so mingled that this takes more than MOST_ROWS, it stops short.
    """
    if len(chart) <= FIRST_ROWS:
        return np.arange(len(chart))
    rng = np.random.default_rng(0)
    chosen = np.zeros(len(chart), bool)
    one_each = np.zeros(facility.max() + 1, np.int64)
    one_each[facility] = np.arange(len(chart))
    chosen[one_each] = chosen[rng.choice(len(chart), FIRST_ROWS // 2, replace=False)] = True
    nearest, distance = np.zeros(len(chart), np.int64), np.zeros(len(chart))
    doubtful = np.arange(len(chart))
    while True:
        kept = np.flatnonzero(chosen)
        distance[doubtful], found = _nearest(chart[kept], chart[doubtful])
        nearest[doubtful] = kept[found]
        wrong = np.flatnonzero((facility[nearest] != facility) & ~chosen)
        # One stray for each kept row and facility is often enough to bring the others home.
        wrong = rng.permutation(wrong)
        pairs = nearest[wrong] * len(one_each) + facility[wrong]
        added = wrong[np.unique(pairs, return_index=True)[1]]
        if not len(added) or len(kept) + len(added) > MOST_ROWS:
            return kept
        chosen[added] = True
        # A new row can take a row from its kept one only from within twice their distance.
        gap = np.zeros(len(chart))
        gap[kept] = _nearest(chart[added], chart[kept])[0]
        doubtful = np.flatnonzero(gap[nearest] <= 2 * distance)


def _nearest(among: Floats, spots: Floats) -> tuple[Floats, Ints]:
    """For each spot, the distance to the nearest of some positions, and which that is."""
    from scipy.spatial import KDTree

    return KDTree(among).query(spots, workers=thread_count())
