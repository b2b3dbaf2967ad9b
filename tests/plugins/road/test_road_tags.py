"""OpenStreetMap's rules for travel, and its ways of writing quantities."""

from dataclasses import replace

import pytest
from streets import tags_of

from facilityclust.read.highways.quantities import duration_minutes, limit_kmh, metres, tonnes
from facilityclust.read.highways.tags import bears_on_travel, driving
from facilityclust.read.highways.vehicles import VAN, VEHICLES, RoutingProfile


def way(text, profile):
    """Forward km/h, backward km/h and whether it is local, of a primary road with these further tags."""
    tags = {"highway": "primary"} | tags_of(text)
    found = driving({key: value for key, value in tags.items() if bears_on_travel(key)}, profile)
    return found and found[:3]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("", (65, 65, False)),
        ("highway=footway", None),
        ("highway=construction", None),
        ("highway=track", None),
        ("highway=track motor_vehicle=yes maxspeed=100", (15, 15, False)),
        ("highway=pedestrian access=yes", None),
        ("highway=pedestrian motor_vehicle=delivery", (7, 7, True)),
        ("highway=service area=yes", None),
        ("access=private", None),
        ("access=residents", None),
        ("access=no motorcar=yes", (65, 65, False)),
        ("access=yes vehicle=no", None),
        ("vehicle=no motor_vehicle=destination", (65, 65, True)),
        ("motor_vehicle=yes motorcar=no", None),
        ("motor_vehicle=no goods=delivery", (65, 65, True)),
        ("motor_vehicle=agricultural;forestry", None),
        ("motor_vehicle=agricultural;delivery", (65, 65, True)),
        ("motor_vehicle:backward=no", (65, 0, False)),
        ("hgv=no", (65, 65, False)),
        ("oneway=yes", (65, 0, False)),
        ("oneway=-1", (0, 65, False)),
        ("oneway=reversible", None),
        ("oneway=alternating", (65, 65, False)),
        ("oneway=yes oneway:bicycle=no", (65, 0, False)),
        ("junction=roundabout", (65, 0, False)),
        ("highway=motorway", (90, 0, False)),
        ("highway=motorway oneway=no", (90, 90, False)),
        ("highway=motorway maxspeed=none", (112, 0, False)),
        ("maxspeed=80 maxspeed:backward=40", (64, 32, False)),
        ("maxspeed:forward=70", (56, 65, False)),
        ("maxspeed=signals", (65, 65, False)),
        ("source:maxspeed=DE:urban", (40, 40, False)),
        ("maxspeed=100 maxspeed:advisory=50", (40, 40, False)),
        ("maxspeed=100 surface=gravel", (40, 40, False)),
        ("highway=residential surface=gravel", (25, 25, False)),
        ("smoothness=very_bad", (20, 20, False)),
        ("smoothness=impassable", None),
        ("impassable=yes", None),
        ("status=impassable", None),
        ("width=1.5", None),
        ("width=3", (65, 65, False)),
        ("maxwidth=5'6\"", None),
        ("maxheight=default", (65, 65, False)),
        ("maxweight=3.5", (65, 65, False)),
    ],
)
def test_a_van_drives_a_way_as_its_tags_say(tags, expected):
    assert way(tags, RoutingProfile()) == expected


@pytest.mark.parametrize(
    ("vehicle", "tags", "expected"),
    [
        ("car", "maxheight=2.1", (65, 65, False)),
        ("car", "goods=no", (65, 65, False)),
        ("lorry", "highway=motorway", (80, 0, False)),
        ("lorry", "maxspeed=100 maxspeed:hgv=60", (48, 48, False)),
        ("lorry", "hgv=no", None),
        ("lorry", "motorcar=no", None),
        ("lorry", "motor_vehicle=no hgv=delivery", (65, 65, True)),
        ("lorry", "maxweight=18", (65, 65, False)),
        ("lorry", "maxweight:backward=12", (65, 0, False)),
        ("lorry", "maxweightrating:hgv=7.5", None),
        ("lorry", "maxweight=7.5 maxweight:conditional=none@destination", (65, 65, True)),
        ("lorry", "maxheight=4.5 maxheight:physical=3.9", None),
        ("lorry", "maxwidth=2.3", None),
        ("lorry", "maxlength=8", None),
        ("bicycle", "maxspeed=100 motor_vehicle=no width=1", (15, 15, False)),
        ("bicycle", "vehicle=no", None),
        ("bicycle", "highway=motorway", None),
        ("bicycle", "motorroad=yes", None),
        ("bicycle", "oneway=yes", (15, 0, False)),
        ("bicycle", "oneway=yes oneway:bicycle=no", (15, 15, False)),
        ("bicycle", "oneway=yes cycleway=opposite_lane", (15, 15, False)),
        ("bicycle", "highway=footway", (4, 4, False)),
        ("bicycle", "highway=footway bicycle=yes", (15, 15, False)),
        ("bicycle", "highway=footway bicycle=dismount", (4, 4, False)),
        ("foot", "oneway=yes vehicle=no", (5, 5, False)),
        ("foot", "highway=steps oneway:foot=yes", (5, 0, False)),
        ("foot", "highway=motorway access=yes", None),
        ("foot", "highway=cycleway", None),
        ("foot", "highway=cycleway foot=designated", (5, 5, False)),
        ("foot", "foot=no", None),
    ],
)
def test_other_vehicles_have_their_own_rules(vehicle, tags, expected):
    assert way(tags, RoutingProfile(VEHICLES[vehicle])) == expected


def test_class_speeds_apply_where_no_limit_is_mapped_and_open_or_close_a_class():
    profile = RoutingProfile(replace(VAN, top_kmh=70), speeds={"primary": 45, "track": 12, "service": 0})
    assert way("", profile) == (45, 45, False)
    assert way("maxspeed=100", profile) == (70, 70, False)
    assert way("highway=track", profile) == (12, 12, False)
    assert way("highway=service maxspeed=30", profile) is None


QUANTITIES = {
    limit_kmh: {
        "50": 50, "7.5": 7.5, "30 mph": 48.28032, "10 knots": 18.52, "50 km/h": 50, "walk": 7, "50; 30": 30,
        "IT:urban": 50, "DE:rural": 100, "DE:zone30": 30, "DE:zone:20": 20, "DE:30": 30, "GB:nsl_single": 96.56064,
        "GB:zone20": 32.18688, "0": None, "-5": None, "fast": None, "XX:other": None, "nan": None,
    },
    metres: {
        "3.5": 3.5, "3.5 m": 3.5, "3,5m": 3.5, "12'6\"": 3.81, "12' 6\"": 3.81, "12'6": 3.81, "12'6''": 3.81,
        "12 ft 6 in": 3.81, "13'": 3.9624, "13 ft": 3.9624, "250 cm": 2.5, "4;3.8": 3.8, "default": None, "none": None,
        "2-3": None, "0": None, "": None,
    },
    tonnes: {
        "7.5": 7.5, "7.5 t": 7.5, "7,5t": 7.5, "7500 kg": 7.5, "7,500 kg": 7.5, "10 st": 9.0718474,
        "10000 lbs": 4.5359237, "3 lt": 3.0481407, "heavy": None,
    },
    duration_minutes: {
        "40": 40, "00:40": 40, "1:45": 105, "01:30:30": 90.5, "120:00": 7200, "PT40M": 40, "PT1H5M": 65, "PT71M": 71,
        "PT90S": 1.5, "P1DT2H": 1560, "PT022506": 145.1, "40 min": 40, "1 h 30 min": 90, "1h30": 90, "2 hours": 120,
        "00:00": None, "Pending": None, "soon": None, "": None,
    },
}  # fmt: skip


@pytest.mark.parametrize(
    ("read", "value", "expected"), [(read, *case) for read, cases in QUANTITIES.items() for case in cases.items()]
)
def test_a_quantity_is_read_in_its_unit(read, value, expected):
    assert read(value) == (expected and pytest.approx(expected))
