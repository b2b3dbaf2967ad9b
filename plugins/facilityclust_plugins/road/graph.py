"""Roads as a directed graph of junctions, and the pieces of road that a place may join."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facilityclust import Places
from facilityclust_plugins.road.extract import Segments

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

SCRAP_SHARE, SCRAP_KM = 0.1, 50.0
"""A scrap is shorter than this share of the largest connected network, and than this length."""
PIECE_KM = 0.1
"""A line this short is within a millimetre of its chord through the Earth."""


class Links(NamedTuple):
    """Stretches of one way from junction to junction. Pairs are for the start and the end."""

    km: Floats
    pace: Floats
    """Minutes a km, forward and backward; infinite against a one-way road."""
    leave: Ints
    """The vertices from which a trip starts at either junction."""
    arrive: Ints
    """Those at which it ends."""
    through: Ints
    """Those that through traffic passes, or -1 if the link carries none."""


class Arcs(NamedTuple):
    tail: Ints
    head: Ints
    minutes: Floats
    vertices: int


class Pieces(NamedTuple):
    """Short straight parts of links. Pairs are for the start and the end."""

    link: Ints
    along_km: Floats
    lon: Floats
    lat: Floats


def graph_of(segments: Segments) -> tuple[Links, Arcs, Pieces]:
    """The pieces leave out scraps, which the arcs keep: a one-way road between two networks is one."""
    _, node, uses = np.unique(segments.nodes.ravel(), return_inverse=True, return_counts=True)
    node, way = node.reshape(-1, 2), segments.way
    goes_on = (way[1:] == way[:-1]) & (node[1:, 0] == node[:-1, 1]) & (uses[node[1:, 0]] == 2)
    first, link = np.flatnonzero(np.append(True, ~goes_on)), np.append(0, np.cumsum(~goes_on))
    last = np.append(first[1:], len(way)) - 1
    ends = np.unique(np.append(node[first, 0], node[last, 1]), return_inverse=True)[1].reshape(2, -1).T.copy()

    space = Places.at(segments.lon.ravel(), segments.lat.ravel(), earth=True).space
    km = np.linalg.norm(space[1::2] - space[::2], axis=1)
    reached = np.cumsum(km)
    along = np.column_stack([np.append(0, reached[:-1]), reached])
    along -= along[first[link], :1]
    with np.errstate(divide="ignore"):
        pace = 60 / segments.kmh[way[first]]

    length, allowed = along[last, 1], np.isfinite(pace)
    strong = _components(ends, allowed, "strong")
    links, arcs = _layered(
        ends, length, pace, strong, _through(ends, length, allowed, strong, segments.local[way[first]])
    )
    kept = ~_scraps(ends, length, allowed, strong)[link]
    if (kept & segments.joinable[way]).any():
        kept &= segments.joinable[way]
    return links, arcs, _cut(Pieces(link[kept], along[kept], segments.lon[kept], segments.lat[kept]))


def _components(ends: Ints, allowed: Bools, connection: str) -> Ints:
    """A label for each junction. `allowed` says whether each link counts forward, and backward."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    size = ends.max() + 1
    graph = csr_array((np.ones(allowed.sum()), (ends[allowed], ends[:, ::-1][allowed])), shape=(size, size))
    return connected_components(graph, connection=connection)[1]


def _km_within(labels: Ints, ends: Ints, km: Floats) -> Floats:
    """For each link, the length of the component that holds both its ends; -1 if none does."""
    start, end = labels[ends].T
    return np.where(start == end, np.bincount(start, km * (start == end))[start], -1)


def _scraps(ends: Ints, km: Floats, allowed: Bools, strong: Ints) -> Bools:
    """The links of small groups that cannot be both reached from a large network and left for it."""
    least = min(SCRAP_SHARE * _km_within(_components(ends, allowed, "weak"), ends, km).max(), SCRAP_KM)
    outside = _km_within(strong, ends, km) < least
    return outside & (_km_within(_components(ends, allowed & outside[:, None], "weak"), ends, km * outside) < least)


def _through(ends: Ints, km: Floats, allowed: Bools, strong: Ints, local: Bools) -> Bools:
    """In each strong component, the longest network of public links. The rest lie behind local roads."""
    public = _components(ends, allowed & ~local[:, None], "strong")
    within, home = _km_within(public, ends, km * ~local), strong[ends[:, 0]]
    order = np.lexsort((-within, home))
    longest = order[np.unique(home[order], return_index=True)[1]]
    return ~local & (within >= 0) & np.isin(public[ends[:, 0]], public[ends[longest, 0]])


def _layered(ends: Ints, km: Floats, pace: Floats, strong: Ints, through: Bools) -> tuple[Links, Arcs]:
    """Local links stand twice: in a layer that leads onto the through roads, and in one that leads off them.

    So a trip may begin and end on them, but never cuts through. A link into another strong component
    begins the trip afresh, which keeps every junction reachable that was.
    """
    size, copied = ends.max() + 1, np.unique(ends[~through])
    leave, arrive = np.arange(size), np.arange(size)
    leave[copied], arrive[copied] = size + np.arange(2 * len(copied)).reshape(2, -1)
    link, side = np.nonzero(np.isfinite(pace))
    tail, head, minutes = ends[link, side], ends[link, 1 - side], km[link] * pace[link, side]
    main, across, free = through[link], strong[tail] != strong[head], np.zeros(len(copied))
    local = ~main & ~across
    parts = [
        (tail[main], head[main], minutes[main]),
        (leave[tail[local]], leave[head[local]], minutes[local]),
        (arrive[tail[local]], arrive[head[local]], minutes[local]),
        (arrive[tail[across]], leave[head[across]], minutes[across]),
        (leave[copied], copied, free),
        (copied, arrive[copied], free),
    ]
    tail, head, minutes = (np.concatenate(column) for column in zip(*parts, strict=True))
    links = Links(km, pace, leave[ends], arrive[ends], np.where(through[:, None], ends, -1))
    return links, Arcs(tail, head, minutes, int(size + 2 * len(copied)))


def _cut(whole: Pieces) -> Pieces:
    counts = np.maximum(np.ceil(np.diff(whole.along_km)[:, 0] / PIECE_KM), 1).astype(np.int64)
    of = np.repeat(np.arange(len(counts)), counts)
    steps = np.arange(len(of)) - np.repeat(np.cumsum(counts) - counts, counts)
    shares = (steps[:, None] + np.arange(2)) / counts[of, None]
    lon = whole.lon.copy()
    lon[:, 1] -= 360 * np.round((lon[:, 1] - lon[:, 0]) / 360)
    along, lon, lat = (pair[of, :1] * (1 - shares) + pair[of, 1:] * shares for pair in (whole.along_km, lon, whole.lat))
    return Pieces(whole.link[of], along, lon, lat)
