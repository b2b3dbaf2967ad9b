"""The placemarks of KML and KMZ files.

GDAL is not used, since it renames fields: NAME becomes NAME2, and "Trips a day" becomes Trips_a_day.
"""

import re
from collections.abc import Collection, Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from facilityclust.read.formats.features import table_of_features, too_deep
from facilityclust.read.formats.header import best_fitting, only_part, part_named
from facilityclust.read.formats.kinds import wanted_geometries
from facilityclust.read.table import Table, folded
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import Source

_ALL = "*"


def read_kml(
    text: str | bytes, source: str, keys: Source, section: str, expected: Collection[str], areas: bool
) -> Table:
    """A folder is a layer, with the folders in it. If `areas` are wanted, those with no polygon are passed over."""
    try:
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{source} is not valid KML ({error}). It may be cut short. Export it again, or set {section}.encoding."
        ) from None
    try:
        marks = list(_placemarks(root, ()))
    except RecursionError:
        raise too_deep(source) from None
    layer = keys.layer
    if layer and layer != _ALL:
        names = list(dict.fromkeys(name for folders, _ in marks for name in folders))
        name = part_named(layer, names, source, section, "layer")
        marks = [(folders, mark) for folders, mark in marks if name in folders]
    elif not layer:
        name = _only_folder(marks, source, keys, section, expected, areas)
        marks = [(folders, mark) for folders, mark in marks if _innermost(folders) == name]
    return table_of_features([_feature(mark) for _, mark in marks], source)


def _placemarks(parent: Element, folders: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Element]]:
    for child in parent:
        if _kind(child) == "Placemark":
            yield folders, child
        elif _kind(child) in ("Folder", "Document"):
            yield from _placemarks(child, (*folders, child.findtext("{*}name", "").strip() or _kind(child)))


def _only_folder(
    marks: list[tuple[tuple[str, ...], Element]],
    source: str,
    keys: Source,
    section: str,
    expected: Collection[str],
    areas: bool,
) -> str:
    filled = list(dict.fromkeys(_innermost(folders) for folders, _ in marks))
    kinds = wanted_geometries(keys, areas)
    fields: dict[str, list[str]] = {}
    for folders, mark in marks:
        if _innermost(folders) not in fields and any(mark.find(f".//{{*}}{kind}") is not None for kind in kinds):
            fields[_innermost(folders)] = list(_feature(mark)["properties"])
    fitting = best_fitting(fields, expected, keys, drawn=fields)
    try:
        return only_part(filled, fitting, source, section, "layer")
    except InputError as error:
        raise InputError(f'{error} "{_ALL}" reads them all.') if filled else error from None


def _innermost(folders: tuple[str, ...]) -> str:
    return folders[-1] if folders else "Document"


def _kind(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _feature(mark: Element) -> dict[str, Any]:
    """A field of ExtendedData takes the place of the placemark's own name or description, if it is called so."""
    fields = {each.get("name", ""): each.findtext("{*}value") for each in mark.iterfind("{*}ExtendedData/{*}Data")}
    fields |= {each.get("name", ""): each.text for each in mark.iterfind("{*}ExtendedData//{*}SimpleData")}
    own = {key: mark.findtext(f"{{*}}{key}") for key in ("name", "description") if key not in map(folded, fields)}
    shapes = [shape for each in mark.iter() if (shape := _shape(each))]
    geometry = {"type": "GeometryCollection", "geometries": shapes} if len(shapes) > 1 else next(iter(shapes), None)
    properties = {key: value for key, value in own.items() if value} | fields
    return {"properties": properties, "geometry": geometry} | ({"id": mark.get("id")} if mark.get("id") else {})


def _shape(element: Element) -> dict[str, Any] | None:
    kind = _kind(element)
    if kind == "Polygon":
        sides = (f"{{*}}{side}BoundaryIs/{{*}}LinearRing" for side in ("outer", "inner"))
        return {"type": kind, "coordinates": [_corners(ring) for side in sides for ring in element.iterfind(side)]}
    if kind == "LineString" or (kind == "Point" and _corners(element)):
        corners = _corners(element)
        return {"type": kind, "coordinates": corners[0] if kind == "Point" else corners}
    return None


def _corners(element: Element) -> list[list[str]]:
    # The standard allows no space after a comma, but Google Earth does.
    return [corner.split(",") for corner in re.sub(r"\s*,\s*", ",", element.findtext("{*}coordinates", "")).split()]
