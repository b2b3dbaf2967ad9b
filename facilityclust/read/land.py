"""The polygons that new facilities must stand in."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from facilityclust.errors import InputError
from facilityclust.model.land import Land
from facilityclust.progress import doing
from facilityclust.read.crs import PLANAR, WGS84, Crs, crs_named, same_world, to_lonlat
from facilityclust.read.text import read_utf8
from facilityclust.scenario.schema import Layer

if TYPE_CHECKING:
    import pandas as pd


def read_land(origin: "Path | pd.DataFrame", keys: Layer, demand_crs: Crs, section: str) -> Land:
    """The union of the polygons of a GeoJSON file or a GeoDataFrame, with invalid ones repaired."""
    import shapely

    path = str(origin) if isinstance(origin, Path) else keys.file
    geometries, stated = _in_file(origin, keys, section) if isinstance(origin, Path) else _in_frame(origin, path)
    shapes = _polygons(geometries, path, section)
    crs = _crs(path, keys.crs, stated, demand_crs, section)
    x, y = shapely.get_coordinates(shapes).T
    if crs != PLANAR and len(x) and (outside := to_lonlat(x, y, crs)[2]).any():
        at = outside.argmax()
        raise InputError(
            f"{path}: the corner {x[at]:.12g}, {y[at]:.12g} is out of range in {crs.name}. Set {section}.crs to the "
            "file's CRS; or, in degrees, put longitude first and cut the polygons at 180°."
        )
    shape = shapely.union_all(shapely.make_valid(shapes, method="structure", keep_collapsed=False))
    if not shape.area:
        raise InputError(f"{path} has no polygon with an area. Add one, or remove {section}.")
    if crs in (PLANAR, WGS84):
        return Land(shape, crs != PLANAR, path)
    from pyproj import Transformer

    return Land(shape, True, path, Transformer.from_crs(WGS84.name, crs.name, always_xy=True))


def _in_frame(frame: "pd.DataFrame", name: str) -> tuple[list[Any], str | None]:
    if not hasattr(frame, "geom_type"):
        raise InputError(f"{name} has no geometry. Give a GeoDataFrame of polygons, or a GeoJSON file.")
    return list(frame.geometry), frame.crs.to_string() if frame.crs else None


def _in_file(path: Path, keys: Layer, section: str) -> tuple[list[Any], str | None]:
    """Each feature's geometry, and the CRS that the file states."""
    doing(f"Reading {path.name}")
    if Path(path.name.lower().removesuffix(".gz")).suffix not in (".geojson", ".json"):
        raise InputError(f"{path}: {section} must be a GeoJSON file of polygons. Export it as .geojson.")
    try:
        layer = json.loads(read_utf8(path, keys.encoding, section))
        features = layer["features"] if layer["type"] == "FeatureCollection" else [layer]
        geometries = [each["geometry"] if each["type"] == "Feature" else each for each in features]
        stated = str(layer["crs"]["properties"]["name"]) if layer.get("crs") else None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Export it again.") from None
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{path} is not a GeoJSON layer. Export the polygons as GeoJSON.") from None
    return geometries, stated


def _polygons(geometries: list[Any], path: str, section: str) -> list[Any]:
    import shapely
    from shapely.geometry import shape

    polygons = []
    for number, geometry in enumerate(geometries, 1):
        try:
            with np.errstate(invalid="ignore"):
                parts = shapely.get_parts(shapely.get_parts(shape(geometry))) if geometry else []
            if not np.isfinite(shapely.get_coordinates(parts)).all():
                raise ValueError("a corner is not a finite number")
        except (AttributeError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError) as error:
            raise InputError(f"{path}, feature {number}: the geometry is broken ({error}). Export it again.") from None
        for part in parts:
            if part.geom_type != "Polygon":
                raise InputError(
                    f"{path}, feature {number}: the geometry is a {part.geom_type}, but {section} takes polygons. "
                    "Remove it, or buffer it into an area."
                )
            polygons.append(shapely.force_2d(part))
    return polygons


def _crs(path: str, key: str | None, stated: str | None, demand_crs: Crs, section: str) -> Crs:
    told = crs_named(key, f"{path}: {section}.crs") if key else None
    own = crs_named(stated, f"{path}: its CRS") if stated and told != PLANAR else None
    if told and own and told != own:
        raise InputError(
            f"{path} states that it is in {own.name}, but {section}.crs is {told.name}. "
            "Remove the key, or correct the file."
        )
    crs = told or own or (PLANAR if demand_crs == PLANAR else WGS84)
    same_world(path, section, crs, demand_crs)
    return crs
