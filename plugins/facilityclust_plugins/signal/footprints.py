"""Buildings as polygons with heights."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facilityclust import InputError, Places, Table, tell
from facilityclust_plugins.signal.buildings import WIDEST_BUILDING_M, Buildings, Standing, elsewhere
from facilityclust_plugins.signal.obstacles import Ints, Walls, bucketed
from facilityclust_plugins.signal.raster import Grid, Tiles, outline
from facilityclust_plugins.signal.sampling import Floats
from facilityclust_plugins.signal.units import FOOT_M

Shapes = NDArray[np.object_]

SUFFIXES = (
    ".csv", ".fgb", ".geojson", ".geojsonl", ".geojsons", ".geoparquet", ".gml", ".gpkg", ".json", ".jsonl", ".kml",
    ".kmz", ".ndjson", ".parquet", ".pq", ".shp", ".zip",
)  # fmt: skip
HEIGHT_COLUMNS = {"height": 1.0, "height_m": 1.0, "height_ft": FOOT_M}
"""With the metres in a number that has no unit of its own."""
LEVEL_COLUMNS = {"levels": 1.0, "building:levels": 1.0, "building_levels": 1.0, "num_floors": 1.0}
"""OpenStreetMap's tag, as various tools write it, and Overture's."""
WOOD_TAGS = {"natural": ("wood", "tree", "tree_row", "scrub"), "landuse": ("forest", "orchard")}
"""OpenStreetMap's."""
NUMBER = r"[-+]?(?:\d+,\d{1,2}|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
METRIC = re.compile(rf"({NUMBER})\s*(m|metres?|meters?)?")
IMPERIAL = re.compile(
    rf"""({NUMBER})\s*(?:ft\.?|feet|foot|['\u2019\u2032])(?:[\s-]*({NUMBER})\s*(?:in|''|["\u201d\u2033])?)?"""
)
BLANKS = ("", "nan", "na", "n/a", "null", "none", "unknown")
INCHES_IN_FOOT = 12
TALLEST_M = 1000
DEGREE_M = 111_200
MOST_BUCKETS = 4096
"""Along a side."""


def holds_footprints(file: Path) -> bool:
    return file.name.lower().removesuffix(".gz").endswith(SUFFIXES)


def places_on_roofs(file: Path, table: Table, shapes: Shapes, tiles: Tiles) -> Places:
    """One inside each footprint that is on the terrain and is no wood. Each is numbered as its row of the file."""
    import shapely

    rows = np.flatnonzero(shapely.area(shapes) > 0)
    lon, lat = shapely.get_coordinates(shapely.point_on_surface(shapes[rows])).T
    kept = tiles.hold(*tiles.lattice.cells(lon, lat))
    if kept.any():
        kept[kept] = ~(_tagged_as_wood(table, rows[kept]) | _wider_than_buildings(shapes[rows[kept]]))
    if not kept.any():
        raise InputError(
            f"{file} has no buildings on the terrain {tiles.name}, which lies within "
            f"{tiles.lattice.extent(tiles.box)}. Check the CRS of both files."
        )
    return replace(Places.at(lon[kept], lat[kept], earth=True, level=1), rows=rows[kept])


class Footprints(Buildings):
    """Their walls are met exactly, however coarse the terrain is."""

    def __init__(
        self, file: Path, table: Table, shapes: Shapes, terrain: Grid, default_m: float, level_m: float, section: str
    ) -> None:
        import shapely

        lon, lat = terrain.positions(*outline(terrain.inner))
        west, south, east, north = shapely.bounds(shapes).T
        rows = np.flatnonzero((east >= lon.min()) & (west <= lon.max()) & (north >= lat.min()) & (south <= lat.max()))
        if not len(rows):
            raise elsewhere(file, terrain, section)
        heights = _numbers(table, rows, HEIGHT_COLUMNS)
        heights = np.where(np.isnan(heights), level_m * _numbers(table, rows, LEVEL_COLUMNS), heights)
        unknown = np.isnan(heights)
        self.said = f"{len(rows):,} buildings of {file.name}"
        if unknown.any():
            self.said += f" ({unknown.sum():,} with neither height nor levels, taken as {default_m:g} m)"
        if flat := np.count_nonzero(heights == 0):
            tell(
                f"{file.name} gives {flat:,} of the buildings a height of 0, so they cast no shadow. If that stands "
                "for an unknown height, leave it blank."
            )
        if unknown.all():
            _tell_of_unread_heights(table)
        self._heights = np.where(unknown, default_m, heights)
        self._terrain = terrain
        self._shapes = shapes[rows]
        self._tree = shapely.STRtree(self._shapes)
        self._wood = _tagged_as_wood(table, rows) | _wider_than_buildings(self._shapes)
        self._build_walls()

    def _build_walls(self) -> None:
        import shapely

        parts, building = shapely.get_parts(self._shapes, return_index=True)
        rings, part = shapely.get_rings(parts, return_index=True)
        corners, ring = shapely.get_coordinates(rings, return_index=True)
        cells = np.column_stack(self._terrain.cells(*corners.T))
        self._origin, span = cells.min(axis=0) - 1e-3, np.ptp(cells, axis=0) + 2e-3
        self._bucket = max(np.sqrt(2 * span.prod() / len(cells)), span.max() / MOST_BUCKETS)
        spots, first = (cells - self._origin) / self._bucket, np.flatnonzero(ring[:-1] == ring[1:])
        owner = building[part[ring[first]]]
        lines = np.column_stack([spots[first], spots[first + 1] - spots[first], self._heights[owner], owner + 1])
        columns, rows = (int(each) + 1 for each in span / self._bucket)
        self.walls = Walls(*bucketed(lines, columns, rows), columns, rows)

    def locate(self, lon: Floats, lat: Floats) -> Standing:
        import shapely

        x, y = (np.array(self._terrain.cells(lon, lat)) - self._origin[:, None]) / self._bucket
        roof, mark, trees = np.zeros((3, len(lon)))
        place, shape = self._tree.query(shapely.points(lon, lat), predicate="intersects")
        wood = self._wood[shape]
        np.maximum.at(trees, place[wood], self._heights[shape[wood]])
        place = place[~wood]
        building = shape[~wood]
        # Where footprints overlap, the tallest counts.
        order = np.lexsort((-self._heights[building], place))
        place, first = np.unique(place[order], return_index=True)
        tallest = building[order[first]]
        roof[place] = self._heights[tallest]
        mark[place] = tallest + 1
        return Standing(x, y, roof, mark, trees)

    def tops(self) -> Floats:
        import shapely

        inside = shapely.point_on_surface(self._shapes[~self._wood])
        return np.array([*shapely.get_coordinates(inside).T, self._heights[~self._wood]])


def _numbers(table: Table, rows: Ints, columns: dict[str, float]) -> Floats:
    """For each of these rows, from the first of the columns that has a value; else NaN."""
    numbers = np.full(len(rows), np.nan)
    for name, unit_m in columns.items():
        for column in table.matches(name)[:1]:
            texts, codes = table.codes(column)
            values = np.array([_metres(text, unit_m) for text in texts])[codes[rows]]
            wanted = np.isnan(numbers)
            if (wrong := rows[wanted & (values > TALLEST_M)]).size:
                raise InputError(
                    f"{table.source}, {table.locate(int(wrong[0]))}: {column} is '{texts[codes[wrong[0]]]}'. Give a "
                    f"number from 0 to {TALLEST_M}, or leave it blank. A height may have a unit, as in '12 m' or "
                    "'40 ft'."
                )
            numbers[wanted] = values[wanted]
    return numbers


def _metres(text: str, unit_m: float) -> float:
    """NaN if it is blank or negative, which marks a height as unknown. Infinite if it cannot be read."""
    text = text.strip().lower()
    if text in BLANKS:
        return math.nan
    if ";" in text:
        # OpenStreetMap lists the values of a building's parts in this way.
        return max(_metres(part, unit_m) for part in text.split(";"))
    if match := METRIC.fullmatch(text):
        metres = _number(match[1]) * (1.0 if match[2] else unit_m)
    elif match := IMPERIAL.fullmatch(text):
        metres = (_number(match[1]) + _number(match[2] or "0") / INCHES_IN_FOOT) * FOOT_M
    else:
        return math.inf
    return metres if metres >= 0 else math.nan


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _tell_of_unread_heights(table: Table) -> None:
    read = {column for name in HEIGHT_COLUMNS | LEVEL_COLUMNS for column in table.matches(name)}
    for column in table.names:
        if column not in read and re.search("height|hgt|levels|floors|stor(ey|ie)s", column.lower()):
            tell(f"{table.source}: '{column}' is not read. Rename it to height, height_ft or levels for it to count.")


def _tagged_as_wood(table: Table, rows: Ints) -> NDArray[np.bool_]:
    tagged = np.zeros(len(rows), bool)
    for name, values in WOOD_TAGS.items():
        for column in table.matches(name):
            texts, codes = table.codes(column)
            tagged |= np.isin(texts, values)[codes[rows]]
    return tagged


def _wider_than_buildings(shapes: Shapes) -> NDArray[np.bool_]:
    import shapely

    _, south, _, north = shapely.total_bounds(shapes)
    degree_m = DEGREE_M * np.array([math.cos(math.radians((south + north) / 2)), 1])
    in_metres = shapely.transform(shapes, lambda corners: corners * degree_m)
    radius = WIDEST_BUILDING_M / 2
    wide = shapely.area(in_metres) > math.pi * radius**2
    wide[wide] = ~shapely.is_empty(shapely.buffer(in_metres[wide], -radius))
    return wide
