"""Coordinate reference systems. pyproj is imported only for those that need it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from facilityclust.runtime.arrays import Bools, Floats
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.parallel import chunks, spread

if TYPE_CHECKING:
    from pyproj import Transformer


@dataclass(frozen=True)
class Crs:
    name: str
    """The word planar, or text that pyproj reads."""
    angular: bool
    """Whether positions are a longitude and a latitude, on whatever datum."""


PLANAR = Crs("planar", angular=False)
WGS84 = Crs("EPSG:4326", angular=True)


@lru_cache(maxsize=64)
def crs_named(text: str, origin: str) -> Crs:
    """The CRS that some text means. `origin` says where the text stands, for messages."""
    text = text.strip()
    if text.lower() == PLANAR.name:
        return PLANAR
    if re.fullmatch(r"(?i)(urn:ogc:def:crs:)?(epsg:+4326|ogc:(1\.3:|:)?crs84|wgs ?84)", text):
        return WGS84
    import pyproj

    cure = 'Give the code of a map grid or of longitude and latitude, such as "EPSG:25832", or "planar".'
    try:
        crs = pyproj.CRS(text)
        if not (crs.is_geographic or crs.is_projected):
            raise InputError(f"{origin} is '{text}', a {crs.type_name}, which gives no place on a map. {cure}")
        pyproj.Transformer.from_crs(crs, WGS84.name)
    except pyproj.exceptions.ProjError:
        raise InputError(f"{origin} is '{text}', which is no known CRS on Earth. {cure}") from None
    code = crs.to_authority(min_confidence=100)
    return Crs(":".join(code) if code else text, crs.is_geographic)


def to_lonlat(x: Floats, y: Floats, crs: Crs) -> tuple[Floats, Floats, Bools]:
    """Longitude and latitude on WGS 84, and which positions lie outside the CRS. NaN stays NaN."""
    if crs == WGS84:
        return x, y, (np.abs(x) > 180) | (np.abs(y) > 90)
    transformer = _transformer(crs, WGS84)
    lon, lat = _transformed(transformer, x, y)
    given = ~np.isnan(x)
    outside = given & ~((np.abs(lon) <= 180.000001) & (np.abs(lat) <= 90))
    if given.any() and not crs.angular:
        # Many projections wrap a position that is far off the map. It then fails to come back.
        rims = np.array([pick(axis) for pick in (np.nanargmin, np.nanargmax) for axis in (x, y)])
        back_x, back_y = transformer.transform(lon[rims], lat[rims], direction="INVERSE")
        outside[rims] |= ~(np.hypot(back_x - x[rims], back_y - y[rims]) < 10_000)
    lon[~given] = lat[~given] = np.nan
    return lon, lat, outside


def from_lonlat(lon: Floats, lat: Floats, crs: Crs) -> tuple[Floats, Floats]:
    x, y = _transformed(_transformer(WGS84, crs), lon, lat)
    x[np.isnan(lon)] = y[np.isnan(lon)] = np.nan
    return x, y


@lru_cache(maxsize=16)
def _transformer(source: Crs, target: Crs) -> "Transformer":
    """Finding one takes as long as transforming 100,000 positions, and a streamed run asks for each part."""
    import pyproj

    return pyproj.Transformer.from_crs(source.name, target.name, always_xy=True)


def _transformed(transformer: "Transformer", x: Floats, y: Floats) -> tuple[Floats, Floats]:
    x = x.copy()
    y = y.copy()
    spread(lambda rows: transformer.transform(x[rows], y[rows], inplace=True), chunks(len(x), 100_000))
    return x, y


def same_world(source: str, section: str, crs: Crs, demand_crs: Crs) -> None:
    """Raise unless a file and the demand are both on Earth, or both on a plane."""
    if (crs == PLANAR) != (demand_crs == PLANAR):
        raise InputError(
            f"{source} is in {crs.name} and the demand in {demand_crs.name}, but a plane "
            f'has no place on Earth. Set demand.crs and {section}.crs both to "planar", or neither.'
        )
