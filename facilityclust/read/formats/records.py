"""Plain JSON as a table: the records of a web service, a database or pandas. Their numbers are text."""

from collections.abc import Collection, Iterator
from typing import Any, TypeGuard

from facilityclust.read.formats.features import table_of_rows
from facilityclust.read.formats.header import best_fitting, is_header, only_part, part_named
from facilityclust.read.table import Table, folded
from facilityclust.runtime.errors import InputError
from facilityclust.scenario.schema import Source

Record = dict[str, Any]


def table_of_records(documents: list[Any], source: str, keys: Source, section: str, expected: Collection[str]) -> Table:
    """`documents` are the records, or one object that holds them. Each list of records in that is a layer."""
    layers = {"": documents}
    if len(documents) == 1 and isinstance(documents[0], dict):
        layers = _layers_in(documents[0], expected)
    if keys.layer:
        if "" in layers:
            raise InputError(f'{source} has no layers, so {section}.layer = "{keys.layer}" cannot act. Remove the key.')
        name = part_named(keys.layer, list(layers), source, section, "layer")
    else:
        headers = {name: list(_flat(own[0])) for name, own in layers.items() if own and isinstance(own[0], dict)}
        name = only_part(list(layers), best_fitting(headers, expected, keys), source, section, "layer")
    if len(layers) > 1:
        source = f"{source} (layer '{name}')"
    rows = []
    for number, record in enumerate(layers[name], 1):
        if not isinstance(record, dict):
            raise InputError(
                f'{source}, record {number} does not name its fields, as {{"lon": 8.5, "lat": 50.25}} does. '
                "Export the file as JSON records, GeoJSON or CSV."
            )
        rows.append(_flat(record))
    names = dict.fromkeys(name for row in rows for name in row)
    # A record whose location is null leaves a column beside the others' location.lon and location.lat.
    parents = {name.rpartition(".")[0] for name in names}
    kept = [name for name in names if name not in parents or any(row.get(name) is not None for row in rows)]
    return table_of_rows(rows, kept, source, "record")


def _layers_in(document: Record, expected: Collection[str]) -> dict[str, list[Any]]:
    """The lists of records in an object, by their paths. Where the object is itself the table, that is empty."""
    values = list(document.values())
    columns = document.get("columns")
    data = document.get("data")
    if _is_list_of(columns, str) and _is_list_of(data, list) and all(len(row) == len(columns) for row in data):
        return {"": [dict(zip(columns, row, strict=True)) for row in data]}
    lists = dict(_lists_of_records(document, ""))
    # The records of an object that is keyed by their ids may hold lists of their own.
    if lists and not (_is_list_of(values, dict) and len(values) > 1 and is_header(list(values[0]), expected)):
        return lists
    if _is_list_of(values, list) and len(set(map(len, values))) == 1:
        return {"": [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]}
    if not _is_list_of(values, dict):
        return {"": [document]}
    if is_header(list(document), expected):
        # pandas writes each column as an object, by default.
        labels = dict.fromkeys(label for column in values for label in column)
        return {"": [{name: column.get(label) for name, column in document.items()} for label in labels]}
    if "id" in map(folded, values[0]):
        return {"": values}
    return {"": [{"id": label, **record} for label, record in document.items()]}


def _is_list_of(value: Any, kind: type) -> TypeGuard[list[Any]]:
    return isinstance(value, list) and bool(value) and all(isinstance(each, kind) for each in value)


def _lists_of_records(parent: Record, path: str) -> Iterator[tuple[str, list[Any]]]:
    for key, value in parent.items():
        if isinstance(value, dict):
            yield from _lists_of_records(value, f"{path}{key}.")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield path + key, value


def _flat(record: Record, path: str = "") -> Record:
    """Nested fields are named as in location.lat. A GeoJSON point becomes WKT, and a list of figures one cell."""
    cells: Record = {}
    for key, value in record.items():
        if isinstance(value, dict) and value.get("type") == "Point" and _is_list_of(value.get("coordinates"), str):
            cells[path + key] = f"POINT ({' '.join(value['coordinates'][:2])})"
        elif isinstance(value, dict):
            cells |= _flat(value, f"{path}{key}.")
        elif isinstance(value, list) and _is_list_of(value, str):
            cells[path + key] = ", ".join(value)
        else:
            cells[path + key] = value
    return cells
