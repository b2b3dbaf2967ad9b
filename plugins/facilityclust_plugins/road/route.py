"""The quickest route between two joins, by Dijkstra's search on the arcs that the hierarchy is built from."""

from typing import NamedTuple

import numpy as np

from facilityclust_plugins.road.arrays import Floats
from facilityclust_plugins.road.joins import SAME_KM, Joins
from facilityclust_plugins.road.network import Roads
from facilityclust_plugins.road.router import along_link, doors
from facilityclust_plugins.road.weights import measure_of


class Route(NamedTuple):
    measure: float
    """Minutes or km, as are the next two. The rest of the minutes go on turns and signals."""
    on_land: float
    by_ferry: float
    km: float
    lon: Floats
    lat: Floats


class _Stretch(NamedTuple):
    link: int
    from_km: float
    to_km: float


class RouteFinder:
    def __init__(self, roads: Roads) -> None:
        from scipy.sparse import csr_array

        self._roads = roads
        arcs = roads.arcs
        self._size = int(arcs.vertices)
        # Of parallel arcs only the lightest is kept, since a sparse matrix would add them up.
        lightest_first = np.argsort(arcs.weight, kind="stable")
        self._keys, first = np.unique((arcs.tail * self._size + arcs.head)[lightest_first], return_index=True)
        kept = lightest_first[first]
        self._drives = arcs.drives[kept]
        ends = arcs.tail[kept].astype(np.int32), arcs.head[kept].astype(np.int32)
        self._matrix = csr_array((arcs.weight[kept], ends), shape=(self._size, self._size))

    def between(self, start: Joins, end: Joins) -> Route | None:
        """Each has one place. None if there is no route."""
        from scipy.sparse.csgraph import dijkstra

        links = self._roads.links
        scale = self._roads.scale
        source = doors(links, scale, start, True)
        target = doors(links, scale, end, False)
        reached, before = dijkstra(self._matrix, indices=source.vertex[0], return_predecessors=True)
        weights = source.weight[0, :, None] + reached[:, target.vertex[0]] + target.weight[0]
        first = _Stretch(int(start.link[0]), start.along_km[0], start.along_km[0])
        last = _Stretch(int(end.link[0]), end.along_km[0], end.along_km[0])
        if first.link == last.link:
            ahead_km = last.to_km - first.from_km
            direct = along_link(links, scale, first.link, ahead_km)
            if direct <= weights.min() and direct < np.inf:
                return self._route(direct, [first._replace(to_km=last.to_km) if abs(ahead_km) > SAME_KM else first])
        if np.isinf(weights.min()):
            return None

        leaving, arriving = divmod(int(weights.argmin()), 2)
        if 0 < first.from_km < links.km[first.link]:
            first = first._replace(to_km=self._whole(2 * first.link + leaving).to_km)
        if 0 < last.to_km < links.km[last.link]:
            last = last._replace(from_km=self._whole(2 * last.link + arriving).from_km)
        backward = [target.vertex[0, arriving]]
        while (vertex := before[leaving, backward[-1]]) >= 0:
            backward.append(vertex)
        path = np.array(backward[::-1], np.int64)
        driven = self._drives[np.searchsorted(self._keys, path[:-1] * self._size + path[1:])]
        return self._route(weights.min(), [first, *map(self._whole, driven[driven >= 0].tolist()), last])

    def _whole(self, directed_link: int) -> _Stretch:
        link, backward = divmod(directed_link, 2)
        km = self._roads.links.km[link]
        return _Stretch(link, km, 0.0) if backward else _Stretch(link, 0.0, km)

    def _route(self, weight: float, stretches: list[_Stretch]) -> Route:
        roads = self._roads
        link, from_km, to_km = map(np.array, zip(*stretches, strict=True))
        km = np.abs(to_km - from_km)
        parts = km
        if not roads.scale.by_distance:
            parts = km * np.where(km > 0, roads.links.pace[link, (to_km < from_km).astype(int)], 0)
        ferry = roads.courses.ferry[link]
        lon, lat = np.hstack([self._course(stretch) for stretch in stretches])
        return Route(
            measure=measure_of(roads.scale, weight),
            on_land=float(parts[~ferry].sum()),
            by_ferry=float(parts[ferry].sum()),
            km=float(km.sum()),
            lon=lon - 360 * np.round(lon / 360),
            lat=lat,
        )

    def _course(self, stretch: _Stretch) -> Floats:
        """Shape (2, n): longitudes and latitudes."""
        courses = self._roads.courses
        own = slice(*np.searchsorted(courses.link, [stretch.link, stretch.link + 1]))
        corner_km, lon, lat = (
            np.append(each[own, 0], each[own][-1, 1]) for each in (courses.along_km, courses.lon, courses.lat)
        )
        low, high = sorted((stretch.from_km, stretch.to_km))
        at_km = np.array([low, *corner_km[(corner_km > low) & (corner_km < high)], high])
        if stretch.to_km < stretch.from_km:
            at_km = at_km[::-1]
        return np.array([np.interp(at_km, corner_km, np.unwrap(lon, period=360)), np.interp(at_km, corner_km, lat)])
