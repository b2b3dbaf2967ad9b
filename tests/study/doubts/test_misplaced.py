"""Positions that look wrong are named by `check`, by `run` and in the plan, and sound ones are not."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer

import facilityclust

KANSAS = -95.7129, 37.0902


def table(lon, lat):
    return pd.DataFrame({"lon": lon, "lat": lat})


def around(rng, count, lon=9.0, lat=49.0, degrees=0.5):
    return table(*rng.uniform(-degrees, degrees, (2, count)) + np.array([[lon], [lat]]))


def with_rows(frame, *positions):
    return pd.concat([frame, table(*np.transpose(positions))], ignore_index=True)


def found(cli, demand, *flags):
    """The ids that `check` doubts, by their kind and the reason."""
    demand.to_csv("d.csv", index=False)
    facts = json.loads(cli("check", "d.csv", "-k", 2, "--json", *flags).stdout)
    return {(each["kind"], each["reason"]): [row["id"] for row in each["first"]] for each in facts["misplaced"]}


def test_each_slip_is_named_for_its_row(cli, rng):
    demand = with_rows(around(rng, 200, -3.5, 40, 2), (40, -3), (-3, -40), (100, 10))
    assert found(cli, demand) == {
        ("row", "x and y look swapped"): ["201"],
        ("row", "the sign of y looks wrong"): ["202"],
        ("row", "far from all the rest"): ["203"],
    }


@pytest.mark.parametrize("failed", [[KANSAS] * 15, [KANSAS, (-95.5, 33.7), (151, -34), (-58, -34), (77, 28)]])
def test_failed_geocodes_are_named_whether_or_not_they_share_a_position(cli, rng, failed):
    ids = [str(row) for row in range(41, 41 + len(failed))]
    [((_, reason), named)] = found(cli, with_rows(around(rng, 40), *failed)).items()
    assert named == ids and ("centre of United States" if len(set(failed)) == 1 else "far from all the rest") in reason


@pytest.mark.parametrize("sound, failed", [(7, 5), (200, 30)])
def test_failed_geocodes_overseas_are_named_even_if_they_are_a_large_share(cli, rng, sound, failed):
    demand = pd.concat([around(rng, sound), around(rng, failed, *KANSAS, degrees=10)])
    ids = [str(row + 1) for row in range(sound, sound + failed)]
    assert found(cli, demand) == {("row", "far from all the rest"): ids}


def test_villages_that_lead_away_from_a_town_are_not_far_from_all_the_rest(cli, rng):
    villages = [(9, 49 + 0.15 * step) for step in range(1, 8)]
    assert found(cli, with_rows(around(rng, 100, degrees=0.05), *villages)) == {}


def test_a_second_town_is_no_slip_and_hides_none(cli, rng):
    towns = pd.concat([around(rng, 200, degrees=0.05), around(rng, 30, lon=14, degrees=0.05)])
    assert found(cli, towns) == {}
    assert found(cli, with_rows(towns, KANSAS)) == {("row", "far from all the rest"): ["231"]}


@pytest.mark.parametrize("seed", range(10))
def test_sites_among_the_demand_raise_no_doubt(cli, seed):
    rng = np.random.default_rng(seed)
    degrees = rng.uniform(0.1, 8)
    around(rng, rng.integers(3, 40), degrees=degrees).to_csv("s.csv", index=False)
    assert found(cli, around(rng, 200, degrees=degrees), "--set", "facilities.sites=s.csv") == {}


@pytest.mark.parametrize("degrees", [0.5, 4])
@pytest.mark.parametrize(("code", "reason"), [(32632, None), (32633, "1 UTM zone east"), (32630, "2 UTM zones west")])
def test_sites_in_the_wrong_utm_zone_are_named(cli, rng, degrees, code, reason):
    sites = around(rng, 20, degrees=degrees)
    x, y = Transformer.from_crs(4326, 32632, always_xy=True).transform(sites.lon, sites.lat)
    pd.DataFrame({"x": x, "y": y}).to_csv("s.csv", index=False)
    key = f'facilities.sites={{ file = "s.csv", crs = {code} }}'
    reasons = [why for _, why in found(cli, around(rng, 2000, degrees=degrees), "--set", key)]
    assert reasons == ([f"{reason} of the demand, so the file's crs looks wrong"] if reason else [])


def test_a_file_of_sites_on_another_continent_is_named(cli, rng):
    around(rng, 30, *KANSAS).to_csv("s.csv", index=False)
    ((kind, reason),) = found(cli, around(rng, 50), "--set", "facilities.sites=s.csv")
    assert kind == "site" and reason.startswith("all far from the demand")


def test_a_whole_file_at_sea_is_named(cli, rng):
    demand = around(rng, 100, 7.6, 52, 0.1)
    table(demand.lat, demand.lon).to_csv("d.csv", index=False)
    assert "at sea, and x and y look swapped" in cli("check", "d.csv", "-k", 1).output


def test_every_command_and_the_plan_name_what_check_does(cli, rng):
    demand = with_rows(around(rng, 40), KANSAS)
    demand.to_csv("d.csv", index=False)
    named = "1 row, far from all the rest: &#39;41&#39; at -95.7129, 37.0902"
    said = named.replace("&#39;", "'")
    for command in ["check"], ["compare"], ["run"], ["evaluate", "--plan", "plan", "--out", "again"]:
        assert cli(*command, "d.csv", "-k", 2).output.count(said) == 1
        if command[0] in ("compare", "run"):
            assert named in Path("plan/report.html").read_text("utf-8")
    for folder in "plan", "again":
        assert said in json.loads(Path(folder, "summary.json").read_text("utf-8"))["notices"][0]
    assert said in facilityclust.place(demand, k=2).summary["notices"][0]
