"""Buildings on the terrain: footprints with heights, or a raster of heights above the ground."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from facilityclust import InputError, Places, opened
from facilityclust_plugins.signal.obstacles import NO_ROOFS, NO_WALLS, Walls, bucketed
from facilityclust_plugins.signal.raster import Grid, Tiles, outline, size
from facilityclust_plugins.signal.sampling import Floats

LAYERS = {".fgb", ".geojson", ".gml", ".gpkg", ".json", ".kml", ".shp", ".zip"}
HEIGHT = re.compile(r"(\d+(?:[.,]\d{1,2})?|\d*\.\d+)\s*(m|metres?|meters?|ft|feet|')?", re.IGNORECASE)
TALLEST_M = 1000


class Buildings:
    """None at all. The two kinds of file fill this in."""

    roofs, walls, said = NO_ROOFS, NO_WALLS, "no buildings"

    def locate(self, lon: Floats, lat: Floats) -> Floats:
        """Four rows: x and y as `roofs` or `walls` has them, the building's height, and its mark; or 0 outdoors."""
        return np.zeros((4, len(lon)))

    def tops(self) -> Floats:
        """Three rows: the longitude, latitude and height of points on roofs."""
        return np.zeros((3, 0))


def read_buildings(file: Path | None, terrain: Grid, demand: Places, default_m: float, level_m: float) -> Buildings:
    if file is None:
        return Buildings()
    if file.suffix.lower() in LAYERS:
        return Footprints(file, terrain, default_m, level_m)
    return Roofs(file, terrain, demand)


def _elsewhere(file: Path, terrain: Grid) -> InputError:
    return InputError(
        f"{file} has no buildings near the places, in {terrain.extent(terrain.inner)}. Check its CRS, or leave out "
        "cost.buildings."
    )


class Roofs(Buildings):
    """A raster of heights above the ground, on its own grid. Beyond it, and in its voids, nothing is built."""

    def __init__(self, file: Path, terrain: Grid, demand: Places) -> None:
        tiles = Tiles([file])
        column, row = tiles.lattice.cells(*terrain.positions(*outline(terrain.inner)))
        if not np.isfinite(column + row).all() or not size(box := tiles.around(column, row, 1)):
            raise _elsewhere(file, terrain)
        self._grid = tiles.read(box)[0]
        self.roofs = np.fmax(self._grid.heights, 0, out=self._grid.heights)
        self.said = f"the buildings of {file.name}"
        if beyond := np.count_nonzero(~tiles.hold(*tiles.lattice.cells(demand.x, demand.y))):
            self.said += f" (with {beyond:,} of the rows beyond it, taken as in the open)"

    def locate(self, lon: Floats, lat: Floats) -> Floats:
        column, row = np.nan_to_num(self._grid.cells(lon, lat), posinf=-1, neginf=-1)
        rows, columns = self.roofs.shape
        height = self.roofs[row.clip(0, rows - 1).round().astype(int), column.clip(0, columns - 1).round().astype(int)]
        return np.array([column, row, height, height])

    def tops(self) -> Floats:
        row, column = np.nonzero(self.roofs)
        return np.array([*self._grid.positions(column.astype(float), row.astype(float)), self.roofs[row, column]])


class Footprints(Buildings):
    """Polygons, whose walls are met exactly, however coarse the terrain is."""

    def __init__(self, file: Path, terrain: Grid, default_m: float, level_m: float) -> None:
        import shapely

        layer = _layer(file, terrain)
        height, levels = _numbers(file, layer, "height"), _numbers(file, layer, "levels", "building:levels")
        unknown = np.isnan(height) & np.isnan(levels)
        self._heights = np.where(unknown, default_m, np.where(np.isnan(height), levels * level_m, height))
        self.said = f"{len(layer):,} buildings of {file.name}"
        if unknown.any():
            self.said += f" ({unknown.sum():,} with neither height nor levels, taken as {default_m:g} m)"
        self._terrain, self._shapes = terrain, layer.geometry.to_numpy()
        self._tree = shapely.STRtree(self._shapes)

        parts, building = shapely.get_parts(self._shapes, return_index=True)
        rings, part = shapely.get_rings(parts, return_index=True)
        corners, ring = shapely.get_coordinates(rings, return_index=True)
        cells = np.column_stack(terrain.cells(*corners.T))
        self._origin, span = cells.min(axis=0) - 1e-3, np.ptp(cells, axis=0) + 2e-3
        self._bucket = max(np.sqrt(2 * span.prod() / len(cells)), span.max() / 4096)
        spots, first = (cells - self._origin) / self._bucket, np.flatnonzero(ring[:-1] == ring[1:])
        owner = building[part[ring[first]]]
        lines = np.column_stack([spots[first], spots[first + 1] - spots[first], self._heights[owner], owner + 1])
        columns, rows = (int(each) + 1 for each in span / self._bucket)
        self.walls = Walls(*bucketed(lines, columns, rows), columns, rows)

    def locate(self, lon: Floats, lat: Floats) -> Floats:
        import shapely

        found = np.zeros((4, len(lon)))
        found[:2] = (np.array(self._terrain.cells(lon, lat)) - self._origin[:, None]) / self._bucket
        place, building = self._tree.query(shapely.points(lon, lat), predicate="intersects")
        # Where footprints overlap, the tallest counts.
        order = np.lexsort((-self._heights[building], place))
        place, first = np.unique(place[order], return_index=True)
        found[2:, place] = self._heights[building[order[first]]], building[order[first]] + 1
        return found

    def tops(self) -> Floats:
        import shapely

        return np.array([*shapely.get_coordinates(shapely.point_on_surface(self._shapes)).T, self._heights])


def _layer(file: Path, terrain: Grid) -> Any:
    """The footprints that touch the terrain's window, in longitude and latitude, indexed by their place in the file."""
    import geopandas
    from pyogrio.errors import DataLayerError, DataSourceError

    with opened(file):
        try:
            layer = geopandas.read_file(file)
        except (DataSourceError, DataLayerError) as error:
            raise InputError(f"{file} cannot be read as footprints: {error} Give a layer of polygons.") from None
    if getattr(layer, "crs", None) is None:
        raise InputError(f"{file} does not say where on the Earth it lies. Save it with its CRS, as a GeoPackage.")
    layer = layer[~(layer.geometry.isna() | layer.geometry.is_empty)].to_crs(4326)
    for index, kind in layer.geom_type[~layer.geom_type.isin(["Polygon", "MultiPolygon"])].items():
        raise InputError(f"{file}, feature {index + 1}: a {kind} is no footprint. Keep only the polygons.")
    lon, lat = terrain.positions(*outline(terrain.inner))
    layer = layer.cx[lon.min() : lon.max(), lat.min() : lat.max()]
    if layer.empty:
        raise _elsewhere(file, terrain)
    return layer


def _numbers(file: Path, layer: Any, *names: str) -> Floats:
    """The first of these properties that the layer has, in any case: NaN where blank, and feet as metres."""
    numbers, columns = np.full(len(layer), np.nan), {column.lower(): column for column in layer.columns}
    for name in [columns[name] for name in names if name in columns][:1]:
        for i, (index, text) in enumerate(layer[name].astype("string").fillna("").str.strip().items()):
            if match := HEIGHT.fullmatch(text):
                numbers[i] = float(match[1].replace(",", ".")) * (1 if (match[2] or "m")[0] in "mM" else 0.3048)
            if text and not numbers[i] <= TALLEST_M:
                raise InputError(
                    f"{file}, feature {index + 1}: {name} is '{text}'. Give a number from 0 to {TALLEST_M}, or leave "
                    "it blank. A height may have a unit, as in '12 m' or '40 ft'."
                )
    return numbers
