"""[backhaul] on a line of sites, where every figure can be checked by hand."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio

from facilityclust import InfeasibleError, InputError, evaluate, place, stress


def line(prefix, *xs, **columns):
    return pd.DataFrame({"id": [f"{prefix}{x}" for x in xs], "x": xs, "y": 0.0} | columns)


FIBRE = line("f", 0)
SITES = line("s", 20, 40, 60, 100)
TO_FIBRE = {"to": FIBRE, "limit": 25}


def planned(demand, backhaul=TO_FIBRE, **keys):
    return place(demand, **{"crs": "planar", "sites": SITES, "backhaul": backhaul} | keys)


def roles(plan):
    return dict(zip(plan.facilities.id, plan.facilities.role, strict=True))


def test_a_far_facility_gets_relays_that_serve_nobody():
    plan = planned(line("c", 61), k=1)
    assert roles(plan) == {"s60": "facility", "s20": "relay", "s40": "relay"}
    assert plan.backhaul.values.tolist() == [["s60", "s40", 20, 20], ["s20", "f0", 20, 20], ["s40", "s20", 20, 20]]
    assert list(plan.facilities.hops) == [3, 1, 2] and (plan.k, plan.value) == (1, 1)


@pytest.mark.parametrize(("relay_cost", "site", "value"), [(19, "s60", 1 + 2 * 19), (21, "s20", 41)])
def test_a_relay_is_built_only_if_it_saves_its_price(relay_cost, site, value):
    plan = planned(line("c", 61), TO_FIBRE | {"relay_cost": relay_cost}, k=1, rate=1)
    assert (plan.assignments.facility[0], plan.value, plan.bound) == (site, value, pytest.approx(value))


def test_a_site_at_the_fibre_needs_no_hop():
    plan = planned(line("c", 41, 61), {"to": SITES[1:2], "limit": 25, "max_hops": 1}, k=2)
    assert list(plan.facilities.hops) == [0, 1] and plan.backhaul[["from", "to"]].values.tolist() == [["s60", "s40"]]


@pytest.mark.parametrize("fibre", [FIBRE[["x", "y"]], FIBRE.assign(id="s60")], ids=["no ids", "a site's id"])
def test_the_fibre_is_never_taken_for_a_site_elsewhere(fibre):
    plan = planned(line("c", 61), TO_FIBRE | {"to": fibre}, k=1)
    assert list(plan.facilities.hops) == [3, 1, 2] and plan.backhaul.to[1].startswith("fibre-")


@pytest.mark.parametrize(
    ("row", "rule", "words"),
    [
        (60, {"max_hops": 2}, ["A plan exists with backhaul.max_hops = 3", "'s60' has no path", "allow hops of 40 "]),
        (100, {}, ["A plan exists without it", "'s100' has no path to the fibre: allow hops of 40 "]),
        (100, {"to": None}, ["has no path to the other sites"]),
    ],
)
def test_a_refusal_names_the_site_and_what_would_link_it(row, rule, words):
    with pytest.raises(InfeasibleError) as refusal:
        planned(line("c", 20, row), TO_FIBRE | rule, limit=5)
    assert refusal.value.proved and "backhaul" in refusal.value.rules
    assert all(each in str(refusal.value) for each in words)


def test_an_existing_facility_with_no_path_closes_if_it_may():
    keys = {"k": 1, "existing": SITES[3:]}
    with pytest.raises(InfeasibleError, match="'s100' has no path"):
        planned(line("c", 99), **keys)
    plan = planned(line("c", 99), max_closures=1, **keys)
    assert plan.summary["closed"] == [{"level": 1, "id": "s100"}] and plan.value == 39
    assert "no path" in plan.summary["baseline"]["notes"]["reassigned"][0]


def test_the_limit_that_a_refusal_offers_is_that_of_the_longest_hop_on_the_best_path():
    with pytest.raises(InfeasibleError, match="'s60' has no path to the fibre: allow hops of 20 "):
        planned(line("c", 60), TO_FIBRE | {"limit": 19}, k=1, open=["s60"])


def test_a_table_of_hops_in_one_direction_is_named_as_the_cause(put):
    cost = {"model": "matrix", "file": put("hops.csv", "site,demand,cost\ns20,f0,1\ns40,s20,1\nf0,s40,9\n")}
    with pytest.raises(InfeasibleError, match="'s20' has no path to the fibre: give its hop with 'f0' a cost in both"):
        planned(line("c", 20), {"to": FIBRE, "limit": 5, "cost": cost}, k=1)


def test_an_existing_facility_that_only_relays_is_closed_and_converted():
    plan = planned(line("c", 61), k=1, existing=SITES[:1], max_closures=1, closing_cost=5, rate=1)
    assert dict(zip(plan.facilities.id, plan.facilities.status, strict=True))["s20"] == "converted"
    assert plan.summary["closed"] == [{"level": 1, "id": "s20"}] and plan.value == 1 + 5


def test_a_plan_as_the_existing_network_is_its_own_baseline():
    keys = {"k": 1, "rate": 1, "backhaul": TO_FIBRE | {"relay_cost": 7}}
    today = planned(line("c", 61), **keys).facilities
    plan = planned(line("c", 61), existing=today, **keys)
    assert plan.value == plan.summary["baseline"]["reassigned"] == 1 + 2 * 7


def test_a_lost_relay_takes_the_facilities_behind_it_out_of_service(put):
    tables = {"rows": line("c", 19, 61), "sites": SITES, "fibre": FIBRE}
    for name, table in tables.items():
        put(f"{name}.csv", table.to_csv(index=False))
    put("given.csv", "id,role\ns20,facility\ns60,facility\ns40,relay\n")
    text = 'demand = { file = "rows.csv", crs = "planar" }\nfacilities = { sites = "sites.csv", k = 2 }\n'
    cases = stress(put("s.toml", text + 'backhaul = { to = "fibre.csv", limit = 25 }'), "given.csv", lose=True)
    cases = cases.set_index("case")
    assert cases.value["lose s40"] == 1 + 41 and "'s60' with no path" in cases.note["lose s40"]
    assert cases.unserved_weight["lose s20"] == 2


def test_anywhere_a_chain_follows_land_that_winds(put):
    bend = [[-5, -3], [65, -3], [65, 43], [-5, 43], [-5, 37], [59, 37], [59, 3], [-5, 3], [-5, -3]]
    land = {"file": put("land.csv", f'wkt\n"POLYGON (({", ".join(f"{x} {y}" for x, y in bend)}))"\n'), "crs": "planar"}
    demand = line("c", 0).assign(y=40.0)
    plan = planned(demand, {"to": FIBRE, "limit": 12}, sites=None, k=1, within=land, effort=0.1)
    assert plan.value < 1e-3 and plan.backhaul.km.max() <= 12


def test_the_height_that_a_refusal_offers_is_within_the_limit_and_would_do(put):
    heights = np.zeros((5, 121), "float32")
    heights[:, 20] = 50
    grid = rasterio.Affine(100, 0, 499_950, 0, -100, 4_700_250)
    with rasterio.open("ridge.tif", "w", "GTiff", 121, 5, 1, "EPSG:32631", grid, "float32") as file:
        file.write(heights, 1)
    site = pd.DataFrame({"id": ["s"], "x": 501_000, "y": 4_700_000, "mast_height": 10.0})
    # The far place would need the lower mast, but is beyond the limit.
    fibre = pd.DataFrame({"id": ["near", "far"], "x": [503_000, 511_000], "y": 4_700_000, "mast_height": 10.0})
    hop = {"model": "signal", "terrain": "ridge.tif", "frequency_mhz": 18_000, "clutter": "open"}
    keys = {"crs": "EPSG:32631", "k": 1, "backhaul": {"to": fibre, "limit": 130, "cost": hop}}
    with pytest.raises(InfeasibleError, match="clear the hop to 'near'") as refusal:
        place(site, sites=site, **keys)
    height = float(re.search(r"a mast of (\d+) m", str(refusal.value))[1])
    assert place(site, sites=site.assign(mast_height=height), **keys).backhaul.clearance[0] >= 0.6
    with pytest.raises(InfeasibleError):
        place(site, sites=site.assign(mast_height=height - 1), **keys)


@pytest.mark.parametrize(
    ("rule", "value", "relays"), [({}, 0, 3), ({"max_hops": 2}, 40, 1), ({"relay_cost": 20}, 10 + 2 * 20, 2)]
)
def test_anywhere_a_chain_stretches_toward_the_demand(rule, value, relays):
    plan = planned(line("c", 100), {"to": FIBRE, "limit": 30} | rule, sites=None, k=1, rate=1, effort=0.1)
    assert plan.value == pytest.approx(value, abs=1e-3) and plan.bound is None
    assert list(plan.facilities.id) == ["1", *(f"relay-{each + 1}" for each in range(relays))]
    assert plan.backhaul.km.max() <= 30


def evaluated(given, backhaul=TO_FIBRE | {"relay_cost": 7}):
    return evaluate(line("c", 61), given, crs="planar", sites=SITES, k=1, rate=1, backhaul=backhaul)


def test_given_facilities_get_relays_only_if_no_roles_are_given():
    assert evaluated(SITES[2:3]).value == 1 + 2 * 7
    broken = evaluated(SITES[1:3].assign(role=["Relay", "facility"]))
    assert broken.value == 1 + 7 and broken.summary["broken_rules"] == ["backhaul"]
    assert broken.summary["backhaul"]["unlinked"] == 2


def test_a_plans_relays_are_left_out_where_the_scenario_has_no_backhaul():
    plan = evaluated(evaluated(SITES[2:3]), None)
    assert list(plan.facilities.id) == ["s60"] and "role" not in plan.facilities and plan.value == 1


def test_a_search_from_a_plan_keeps_its_relays():
    keys = {"k": 1, "rate": 1, "backhaul": TO_FIBRE | {"relay_cost": 7}}
    assert planned(line("c", 61), start=planned(line("c", 61), **keys), **keys).value == 1 + 2 * 7


def test_a_runner_up_pays_for_its_relays():
    plan = planned(line("c", 61), TO_FIBRE | {"relay_cost": 7}, k=1, rate=1)
    table = plan.contents().tables["runners_up"].to_pandas()
    assert dict(zip(table.site, table.value, strict=True)) == {"s40": 21 + 7, "s20": 41}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"backhaul": {"max_hops": 2}}, "backhaul.to"),
        ({"backhaul": {"relay_cost": 1}, "sizes": [{"name": "one"}]}, "relay_cost.*sizes"),
        ({"backhaul": {"relay_cost": 1}}, "relay_cost.*rate"),
        ({"horizon": {}}, r"\[backhaul\].*\[horizon\]"),
    ],
)
def test_keys_that_do_not_fit_are_refused_by_name(keys, words):
    with pytest.raises(InputError, match=words):
        planned(line("c", 61), k=1, **keys)


def test_the_command_line_shows_and_writes_the_hops(cli, put):
    put("rows.csv", "id,lon,lat\nc,10.3,50\n")
    put("sites.csv", "id,lon,lat\na,10.1,50\nb,10.2,50\n=c,10.3,50\n")
    put("fibre.csv", "id,lon,lat\npop,10,50\n")
    text = '[demand]\nfile = "rows.csv"\n[facilities]\nk = 1\nsites = "sites.csv"\n'
    put("s.toml", text + '[backhaul]\nto = "fibre.csv"\nlimit = 8\n')
    assert "Backhaul:   to 1 place with fibre" in cli("check", "s.toml").stdout
    assert "2 relays and 3 hops" in cli("run", "s.toml", "--export", "xlsx").stdout
    hops = [each["properties"] for each in json.loads(Path("plan/backhaul.geojson").read_bytes())["features"]]
    assert [(hop["from"], hop["to"]) for hop in hops] == [("=c", "b"), ("a", "pop"), ("b", "a")]
    assert hops[0]["km"] == pytest.approx(7.17, abs=0.01)
    again = json.loads(cli("evaluate", "s.toml", "--plan", "plan/plan.xlsx", "--out", "again", "--json").stdout)
    assert again["backhaul"]["relays"] == 2 and "were kept" in again["remarks"][0]
