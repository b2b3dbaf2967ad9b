"""What the tests of the readers share."""

import pytest

from facilityclust import InputError
from facilityclust.read.problem import read_problem
from facilityclust.scenario.load import scenario_of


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


def refusal(origin, **keys):
    with pytest.raises(InputError) as caught:
        problem_of(origin, **keys)
    return str(caught.value)
