"""JSON files: GeoJSON layers, or plain records. Numbers are parsed as text, so that an id stays as it was written."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from facilityclust.read.formats.features import table_of_features, too_deep
from facilityclust.read.formats.records import table_of_records
from facilityclust.read.table import Table
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import Source

_GAP = re.compile(r"[\s\x1e]*")
"""Between the texts of a sequence: a line break, or RFC 8142's record separator."""
_GEOMETRIES = ("point", "linestring", "polygon", "geometrycollection")


def read_json(data: bytes, source: str, keys: Source, section: str, expected: Collection[str]) -> Table:
    """The content decides whether it is GeoJSON, and not the name."""
    try:
        documents = list(_documents(data.decode()))
        if len(documents) == 1 and isinstance(documents[0], list):
            documents = documents[0]
        if documents and not _is_geojson(documents[0]):
            return table_of_records(documents, source, keys, section, expected)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {error.lineno}: not valid JSON ({error.msg}). It may be cut short. Export it again."
        ) from None
    except RecursionError:
        raise too_deep(source) from None
    if keys.layer:
        raise InputError(f'{source} has no layers, so {section}.layer = "{keys.layer}" cannot act. Remove the key.')
    return _layer(documents, source)


def _is_geojson(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    kind = str(document.get("type")).lower()
    if kind.startswith("feature"):
        return bool(document.keys() & {"features", "geometry", "properties"})
    return kind.endswith(_GEOMETRIES) and bool(document.keys() & {"coordinates", "geometries"})


def _layer(layers: list[Any], source: str) -> Table:
    """A FeatureCollection, one feature or one geometry; or a sequence of them."""
    try:
        features = [feature for layer in layers for feature in _features(layer)]
        # RFC 7946 dropped this member, but GIS programs still write it for other CRSs.
        stated = {str(layer["crs"]["properties"]["name"]) if layer.get("crs") else None for layer in layers}
        [crs] = stated or {None}
        return table_of_features(features, source, crs)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{source} is not a GeoJSON FeatureCollection. Export it as GeoJSON or CSV.") from None


def _documents(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
    end = 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        document, end = decoder.raw_decode(text, gap.end())
        yield document


def _features(layer: dict[str, Any]) -> list[dict[str, Any]]:
    if "coordinates" in layer or "geometries" in layer:
        return [{"geometry": layer}]
    return [layer] if layer["type"] == "Feature" else layer["features"]
