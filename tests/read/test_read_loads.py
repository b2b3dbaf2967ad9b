"""Capacities, least loads and trips, from the scenario and its files."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from reading import places_of, refusal

from facilityclust import InputError, Places
from facilityclust.model.problem import Level
from facilityclust.read.problem import read_problem
from facilityclust.scenario.load import scenario_of

SITES = "id,x,y,Capacity\ns,0,0,5\nt,1,0,\nu,2,0,9\n"


@pytest.fixture
def level(put):
    def read(**keys):
        keys |= {key: put(f"{key}.csv", keys[key]) for key in ("sites", "existing") if key in keys}
        demand = {"file": put("d.csv", "x,y\n0,0\n1,1\n"), "crs": "planar"}
        return read_problem(scenario_of({"demand": demand, "facilities": keys}, "s.toml")).levels[0]

    return read


def test_a_blank_capacity_is_the_scenarios_or_else_unlimited(level):
    assert list(level(sites=SITES, capacity=7).offered_capacities) == [5, 7, 9]
    assert list(level(sites=SITES).offered_capacities) == [5, np.inf, 9]


def test_an_existing_facility_has_its_own_capacity_or_else_its_sites(level):
    existing = "id,x,y,capacity\ns,0,0,3\nu,2,0,\n"
    assert list(level(sites=SITES, existing=existing, capacity=7).offered_capacities) == [3, 9, 7]
    assert list(level(existing=existing, capacity=7).offered_capacities) == [3, 7, 7]


@pytest.mark.parametrize(
    "keys, said",
    [
        ({"split": True}, "split = true cannot act"),
        ({"capacity": 0}, "capacity"),
        ({"capacity": 4, "min_load": 5}, "min_load = 5 is above the largest capacity, 4"),
        ({"sites": SITES, "capacity": 7, "min_load": 10}, "largest capacity, 9"),
        ({"sites": SITES.replace("9", "-9")}, "line 4: 'Capacity' is '-9'"),
    ],
)
def test_loads_that_make_no_sense_are_refused(level, keys, said):
    with pytest.raises(InputError, match=said):
        level(**keys)


def test_trips_are_rounded_up_but_not_for_floating_point_dust(put):
    file = put("d.csv", "lon,lat,t\n1,1,2.1\n1,2,2.1001\n1,3,0\n1,4,0.0001\n")
    places = places_of(file, load="t", vehicle_capacity=0.3)
    assert list(places.weight) == [7, 8, 0, 1] and list(places.loads) == [2.1, 2.1001, 0, 0.0001]


def test_trips_need_a_load_and_no_other_weight(put):
    file = put("d.csv", "lon,lat,t,none\n1,1,2,0\n")
    assert "Set load instead of weight" in refusal(file, weight="t", vehicle_capacity=3)
    assert "Remove one" in refusal(file, weight="t", load="t", vehicle_capacity=3)
    assert "'none' is 0 on every row" in refusal(file, load="none", vehicle_capacity=3)


@pytest.mark.parametrize("anywhere", [False, True])
def test_the_room_and_the_least_k_agree_with_trying_every_choice(rng, anywhere):
    for _ in range(30):
        own, kept, load = rng.integers(1, 10, 3).astype(float), int(rng.integers(3)), int(rng.integers(1, 25))
        level = Level(
            1, None, Places.at(range(3), 0), anywhere=anywhere, existing=3 if anywhere else 2, capacity=5.0,
            site_capacities=own,
        )  # fmt: skip
        level = replace(level, max_closures=level.existing - kept)
        sizes = [*own, *[5] * 5 * anywhere]
        rooms = {
            k: max(
                sum(sizes[i] for i in chosen)
                for chosen in combinations(range(len(sizes)), k)
                if sum(i < level.existing for i in chosen) >= kept
            )
            for k in range(max(kept, 1), 6 if anywhere else 4)
        }
        enough = [k for k, room in rooms.items() if room >= load]
        assert {k: replace(level, k_max=k).most_room() for k in rooms} == rooms
        if enough or not anywhere:
            assert level.fewest_to_hold(load) == min(enough, default=None)
