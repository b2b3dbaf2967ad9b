"""OpenStreetMap's rules for driving."""

import pytest

from facilityclust_plugins.road.tags import driving, limit_kmh


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("", (60, 60, False)),
        ("highway=footway", None),
        ("highway=construction", None),
        ("highway=track", None),
        ("highway=track motor_vehicle=yes maxspeed=100", (15, 15, False)),
        ("highway=pedestrian access=yes", None),
        ("highway=pedestrian motor_vehicle=delivery", (7, 7, True)),
        ("highway=service area=yes", None),
        ("access=private", None),
        ("access=no motorcar=yes", (60, 60, False)),
        ("access=yes vehicle=no", None),
        ("vehicle=no motor_vehicle=destination", (60, 60, True)),
        ("motor_vehicle=yes motorcar=no", None),
        ("motor_vehicle=agricultural;forestry", None),
        ("motor_vehicle=agricultural;delivery", (60, 60, True)),
        ("motor_vehicle:backward=no", (60, 0, False)),
        ("oneway=yes", (60, 0, False)),
        ("oneway=-1", (0, 60, False)),
        ("oneway=reversible", None),
        ("oneway=alternating", (60, 60, False)),
        ("oneway=yes oneway:bicycle=no", (60, 0, False)),
        ("junction=roundabout", (60, 0, False)),
        ("highway=motorway", (100, 0, False)),
        ("highway=motorway oneway=no", (100, 100, False)),
        ("highway=motorway maxspeed=none", (130, 0, False)),
        ("maxspeed=80 maxspeed:backward=40", (80, 40, False)),
        ("maxspeed:forward=70", (70, 60, False)),
        ("maxspeed=signals", (60, 60, False)),
    ],
)
def test_a_way_is_driven_as_its_tags_say(tags, expected):
    found = driving({"highway": "primary"} | dict(tag.split("=") for tag in tags.split()), {}, 130)
    assert (found and found[:3]) == expected


@pytest.mark.parametrize(
    ("value", "kmh"),
    {
        "50": 50, "7.5": 7.5, "30 mph": 48.28032, "10 knots": 18.52, "50 km/h": 50, "walk": 7, "50; 30": 30,
        "IT:urban": 50, "DE:rural": 100, "DE:zone30": 30, "DE:zone:20": 20, "GB:nsl_single": 96.56064,
        "GB:zone20": 32.18688, "0": None, "-5": None, "fast": None, "XX:other": None, "nan": None,
    }.items(),
)  # fmt: skip
def test_a_limit_is_read_in_its_unit(value, kmh):
    assert limit_kmh(value) == (kmh and pytest.approx(kmh))


def test_class_speeds_apply_where_no_limit_is_mapped_and_open_or_close_a_class():
    speeds = {"primary": 45, "track": 12, "service": 0}
    assert driving({"highway": "primary"}, speeds, 130).forward_kmh == 45
    assert driving({"highway": "primary", "maxspeed": "100"}, speeds, 80).forward_kmh == 80
    assert driving({"highway": "track"}, speeds, 130).forward_kmh == 12
    assert driving({"highway": "service", "maxspeed": "30"}, speeds, 130) is None
