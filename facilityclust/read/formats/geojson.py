"""GeoJSON layers. Numbers are parsed as text, so that an id stays as it was written."""

import json

from facilityclust.errors import InputError
from facilityclust.read.formats.features import table_of_features
from facilityclust.read.table import Table


def read_geojson(data: bytes, source: str) -> Table:
    """A FeatureCollection, one feature or one geometry."""
    try:
        layer = json.loads(data, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        raise InputError(f"{source}, line {error.lineno}: not valid JSON ({error.msg}). Export it again.") from None
    try:
        if "coordinates" in layer or "geometries" in layer:
            features = [{"geometry": layer}]
        else:
            features = [layer] if layer["type"] == "Feature" else layer["features"]
        # RFC 7946 dropped this member, but GIS programs still write it for other CRSs.
        crs = str(layer["crs"]["properties"]["name"]) if layer.get("crs") else None
        return table_of_features(features, source, crs)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{source} is not a GeoJSON FeatureCollection. Export it as GeoJSON or CSV.") from None
