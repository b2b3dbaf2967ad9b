"""What the tests of the readers share."""

import pytest

from facilityclust import InputError
from facilityclust.read.formats.expected import USUAL_NAMES
from facilityclust.read.formats.opening import open_table
from facilityclust.read.parts import open_stream
from facilityclust.read.problem import read_problem
from facilityclust.scenario.load import scenario_of
from facilityclust.scenario.schema import Source


def save(folder, content, name="d.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def problem_of(origin, sites=None, **keys):
    """The problem whose demand is a path or a frame."""
    frames = {"frame": origin} if hasattr(origin, "columns") else {}
    demand = {"file": "frame" if frames else origin} | keys
    return read_problem(scenario_of({"demand": demand, "facilities": {"k": 1, "sites": sites}}, "s"), frames)


def places_of(origin, **keys):
    return problem_of(origin, **keys).demand.places


def rows_of(origin, **keys):
    places = places_of(origin, **keys)
    return list(zip(places.ids, places.x, places.y, places.weight, strict=True))


def column_of(path, name, part_rows=None, **keys):
    """A column's texts, from the file read whole or in parts of this size."""
    arguments = path, Source(file=path.name, **keys), "demand", USUAL_NAMES
    tables = (
        [part.read()[1] for part in open_stream(*arguments).parts(part_rows)] if part_rows else [open_table(*arguments)]
    )
    return [cell for table in tables for cell in table.texts(name).to_pylist()]


def refusal(origin, **keys):
    with pytest.raises(InputError) as caught:
        problem_of(origin, **keys)
    return str(caught.value)
