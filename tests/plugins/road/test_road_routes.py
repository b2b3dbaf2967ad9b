"""One pair explained: the route, and terms that add up to the hierarchy's cost."""

import numpy as np
import pytest
from streets import CORNER, KM_A_DEGREE, ONE_WAY, at, osm, prepared, restriction, town

from facilityclust import Places


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def explained(file, site, spot, **options):
    return prepared(file, at(site, spot), **options).link(at(site), at(spot))


def corners(link):
    """In km, without those that lie on a straight stretch."""
    spots = (np.column_stack(link.route) * KM_A_DEGREE).round(3)
    spots = spots[np.append(True, np.diff(spots, axis=0).any(axis=1))]
    heading = np.sign(np.diff(spots, axis=0))
    return [tuple(spot) for spot in spots[np.r_[True, np.diff(heading, axis=0).any(axis=1), True]].tolist()]


def test_the_terms_of_a_round_trip_by_hand():
    file = osm(([(0, 0), (4, 0), (6, 0)], {}), ([(4, 0), (4, 3)], {}))
    link = explained(file, (1, -0.25), (4.5, 2), round_trip=True, stop_minutes=6)
    there = {"to the road": 1, "driving": 5, "turns and signals": CORNER, "from the road": 2}
    assert link.terms == pytest.approx(there | {"stop": 6, "way back": sum(there.values())}, abs=1e-3)
    assert link.facts["there_and_back_km"] == pytest.approx(10, abs=1e-3)
    way = [(1, -0.25), (1, 0), (4, 0), (4, 2), (4.5, 2)]
    assert corners(link) == way + way[-2::-1]


def test_an_inbound_route_starts_at_the_row_and_keeps_to_one_way_streets():
    file = osm(([(0, 0), (2, 0), (2, 1), (0, 1), (0, 0)], ONE_WAY))
    assert corners(explained(file, (0.5, 0), (1.5, 0))) == [(0.5, 0), (1.5, 0)]
    inbound = explained(file, (0.5, 0), (1.5, 0), direction="inbound")
    assert corners(inbound) == [(1.5, 0), (2, 0), (2, 1), (0, 1), (0, 0), (0.5, 0)]


def test_a_route_keeps_a_turn_restriction_and_passes_a_tunnel():
    ways = [[(0, 0), (2, 0)], [(2, 0), (2, 1)], [(2, 0), (3, 0), (3, 1), (2, 1)], [(2, 1), (2, 2)]]
    tagged = [(way, {"tunnel": "yes" if len(way) > 2 else None}) for way in ways]
    file = osm(*tagged, relations=[restriction("no_left_turn", 0, (2, 0), 1)])
    assert corners(explained(file, (1, 0), (2, 1.5))) == [(1, 0), (3, 0), (3, 1), (2, 1), (2, 1.5)]


def test_a_ferry_is_a_term_of_its_own():
    ferry = {"highway": None, "maxspeed": None, "route": "ferry", "duration": "00:30", "motor_vehicle": "yes"}
    file = osm(([(0, 0), (2, 0)], {}), ([(2, 0), (5, 0)], ferry), ([(5, 0), (7, 0)], {}))
    terms = explained(file, (1, 0), (6, 0)).terms
    assert terms["driving"] == pytest.approx(2, abs=1e-3)
    assert terms["ferry"] >= 30


def test_a_place_far_from_the_roads_is_named():
    link = explained(osm(([(0, 0), (4, 0)], {})), (1, 0), (2, 3))
    assert not link.terms
    assert "other end is over 2 km" in link.remarks[0]


@pytest.mark.parametrize("options", [{}, {"measure": "distance", "round_trip": True}, {"vehicle": "foot"}])
def test_the_route_costs_what_the_hierarchy_says_and_is_as_long_as_it_is_drawn(rng, options):
    ways = [(spots, tags | {"access": "destination"} if rng.random() < 0.2 else tags) for spots, tags in town(rng, 6)]
    places = at(*rng.uniform(0, 5, (5, 2)), ways[3][0][0], ways[20][0][1])
    model = prepared(osm(*ways), places, **options)
    costs = model.matrix(places, places)
    for one, other in np.ndindex(costs.shape):
        link = model.link(places.take(np.array([one])), places.take(np.array([other])))
        assert sum(link.terms.values()) == pytest.approx(costs[one, other], abs=1e-3)
        if options.get("measure") and one != other:
            drawn_km = np.linalg.norm(np.diff(Places.at(*link.route, earth=True).space, axis=0), axis=1).sum()
            assert drawn_km == pytest.approx(costs[one, other], abs=5e-3)
