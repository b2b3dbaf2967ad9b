"""`link`: one pair explained."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import facilityclust
from facilityclust import CostModel, InputError, Link, Profile
from facilityclust.cli import app

SIZES = [{"name": "short", "height": 10, "fixed_cost": 1}, {"name": "tall", "height": 40, "fixed_cost": 2}]


@pytest.fixture(autouse=True)
def scenario(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "rows.csv": "id,x,y,zone\nc,3,4,north\nb,0,50,south\n",
        "sites.csv": "id,x,y,zone\na,0,0,north\nb,12,0,south\n",
        "table.csv": "site,demand,cost\na,c,4\n",
        "far.csv": "id,x,y\nh,0,-20\n",
        "s.toml": '[demand]\nfile = "rows.csv"\ncrs = "planar"\n[facilities]\nk = 2\nsites = "sites.csv"\n',
    }
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")


class Sight(CostModel):
    """A mast reaches as far as it is high, and charges a toll that it does not explain."""

    name = "sight"
    unit = "dB"

    def matrix(self, sites, points):
        km = sites.distances(points)
        height = sites["height"][:, None]
        return np.where(km <= height, km + 100 / height + 1, np.inf)

    def link(self, site, point):
        km = np.linspace(0, site.distances(point)[0, 0], 9)
        height = float(site["height"][0])
        arch = km * km[::-1]
        profile = Profile(km, arch, arch + 2, arch / 17, (height, 1.5), np.sqrt(arch), 0.6)
        return Link({"path": km[-1], "$mast_{": 100 / height}, {"height_needed_m": np.inf}, profile=profile)


def link(site, other, overrides=None, **options):
    return facilityclust.link("s.toml", site, other, overrides, plugins=[Sight], **options)


def command(*words):
    return CliRunner().invoke(app, ["link", "s.toml", *words])


def test_a_model_with_no_terms_has_one_and_the_calibration_is_another():
    assert link("a", "c").terms == {"distance": 5}
    calibrated = link("a", "c", {"cost.calibration": {"scale": 2, "offset": 1}})
    assert calibrated.cost == 11
    assert calibrated.terms == {"distance": 5, "calibration": 6}


def test_the_terms_of_a_delivery():
    cost = {"model": "delivery", "detour": 1.2, "speed_kmh": 30, "round_trip": True, "stop_minutes": 7}
    found = link("a", "c", {"cost": cost})
    assert found.terms == pytest.approx({"straight line": 10, "detour": 2, "stop": 7, "way back": 12})
    assert found.cost == pytest.approx(31)


def test_terms_are_in_the_scenarios_miles():
    class Halves(CostModel):
        name = "halves"
        unit = "km"
        follows_units = True

        def matrix(self, sites, points):
            return np.full((len(sites), len(points)), 2 * 1.609344)

        def link(self, site, point):
            return Link({"up": 1.609344, "down": 1.609344})

    overrides = {"cost.model": "halves", "units.distance": "mi", "demand.crs": "EPSG:3857"}
    assert facilityclust.link("s.toml", "a", "c", overrides, plugins=[Halves]).terms == pytest.approx(
        {"up": 1, "down": 1}
    )


def test_other_is_a_row_before_it_is_a_site():
    assert link("a", "b").cost == 50
    assert link("a", "site:b").cost == 12
    assert link("c", "a").summary["site"]["id"] == "a"


def test_a_hub_and_a_site_below_have_that_levels_cost_and_limit():
    hubs = [{"k": 1, "sites": "far.csv", "limit": 300, "cost": {"metric": "squared"}}]
    for pair in ("h", "a"), ("a", "h"):
        summary = link(*pair, {"hubs": hubs}).summary
        assert (summary["cost"], summary["limit"], summary["allowed"]) == (400, 300, False)
    assert link("hub:a", "site:b", {"hubs": [hubs[0] | {"sites": "below"}]}).cost == 144


def test_under_backhaul_sites_and_the_fibre_have_the_cost_of_a_hop():
    backhaul = {"backhaul": {"to": "far.csv", "limit": 150, "cost": {"metric": "squared"}}}
    assert link("a", "c", backhaul).cost == 5
    hop = link("a", "site:b", backhaul).summary
    assert (hop["cost"], hop["limit"], hop["allowed"]) == (144, 150, True)
    assert link("h", "a", backhaul).summary["other"] == {"id": "h", "kind": "fibre", "size": None}


def test_a_hop_that_holds_one_way_only_is_not_allowed():
    overrides = {"facilities.sizes": SIZES, "facilities.rate": 1, "backhaul.cost.model": "sight"}
    assert link("a", "site:b", overrides, size="tall").summary["allowed"]
    one_way = link("a", "site:b", overrides, size="tall", other_size="short").summary
    assert one_way["cost"] == 15.5
    assert not one_way["allowed"]
    assert "way back is unreachable" in one_way["remarks"][0]


def test_the_size_is_the_first_or_the_plans_or_the_one_that_is_asked_for():
    overrides = {"cost.model": "sight", "facilities.sizes": SIZES}
    first = link("a", "c", overrides)
    assert first.terms == {"path": 5, "$mast_{": 10, "rest of sight": 1}
    assert first.summary["sizes"] == {"short": 16, "tall": 8.5}
    assert link("a", "c", overrides, size="Tall").cost == 8.5
    plan = facilityclust.run("s.toml", overrides, plugins=[Sight])
    assert link("a", "c", overrides, plan=plan).summary["site"]["size"] == "tall"
    with pytest.raises(InputError, match="No size is named 'tal'"):
        link("a", "c", overrides, size="tal")


def test_a_facility_anywhere_is_named_by_its_plan_or_its_position():
    anywhere = {"facilities.sites": None, "facilities.k": 1}
    plan = facilityclust.run("s.toml", anywhere)
    row = plan.assignments.iloc[0]
    assert link(row.facility, row.id, anywhere, plan=plan).cost == pytest.approx(row.cost)
    assert link("site:-3,-4", "c", anywhere).cost == 10
    sized = anywhere | {"cost.model": "sight", "facilities.sizes": SIZES}
    assert link("site:-3,-4", "c", sized, size="tall").cost == 13.5
    with pytest.raises(InputError, match="--plan"):
        link(row.facility, row.id, anywhere)


def test_a_rule_that_bars_the_pair_is_named():
    summary = link("a", "b", {"facilities.match": "zone"}).summary
    assert not summary["allowed"]
    assert "facilities.match" in summary["remarks"][0]


def test_an_unreachable_pair_is_explained_and_drawn():
    found = link("a", "b", {"cost.model": "sight", "facilities.sizes": SIZES})
    assert found.cost == math.inf
    assert json.loads(json.dumps(found.summary, allow_nan=False))["cost"] is None
    found.write_png("link.png")
    assert Path("link.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_leads_with_the_cost_against_the_limit():
    said = command("a", "c", "--set", "facilities.limit=8").stdout
    assert said.startswith("From site a to row c: 5 units, 3 under the limit of 8.")
    assert json.loads(command("a", "c", "--json").stdout)["terms"] == {"distance": 5}


@pytest.mark.parametrize(
    "words, message",
    [
        (["a", "cc"], "No site or row has the id 'cc'"),
        (["a", "site:a", "--set", "cost={model='matrix', file='table.csv'}"], "no costs from site to site"),
        (["z", "c"], "No site has the id 'z'"),
        (["a", "c", "--size", "tall"], "has no sizes"),
        (["a", "c", "--png", "link.jpg"], "ends in .png"),
    ],
)
def test_a_bad_name_is_exit_2(words, message):
    result = command(*words)
    assert result.exit_code == 2
    assert message in result.output
