"""What is too large is refused before any work, and the docs say how large that is."""

import re

import numpy as np
import pandas as pd
import pytest

from facilityclust import CostModel, InputError, place
from facilityclust.network import hops, limits
from facilityclust.read import flows, periods
from facilityclust.read.candidates import size as made_sites
from facilityclust.read.formats import raster as demand_raster
from facilityclust.read.spacing import demand as spacing
from facilityclust.solve import too_large
from facilityclust.solvers.median import on_sites as cheapest
from facilityclust.stream import sizes
from facilityclust.write import pairs
from facilityclust_plugins.road import extract
from facilityclust_plugins.signal import raster


class Unasked(CostModel):
    name = "unasked"

    def prepare(self, demand, sites):
        raise InputError("The work began.")


class Rugged(Unasked):
    rugged = True


class ById(Unasked):
    uses_positions = False


def line(count):
    return pd.DataFrame({"x": np.arange(count, dtype=float), "y": 0.0})


def test_the_docs_state_every_limit(checkout):
    stated = re.findall(r"\| ([\d,]+) \|$", (checkout / "docs" / "limits.md").read_text("utf-8"), re.M)
    assert [int(each.replace(",", "")) for each in stated] == [
        sizes.MOST_ROWS, too_large.MOST_SITES,
        limits.MOST_FACILITIES, too_large.MOST_WITHOUT_TREE, too_large.MOST_RUGGED,
        too_large.MOST_SEARCHED, too_large.MOST_SEARCHED_RUGGED,
        too_large.MOST_ASSIGNED, too_large.MOST_ASSIGNED_RUGGED,
        too_large.MOST_UNSUMMARISED, pairs.MOST_PAIRS, too_large.MOST_LEGS, too_large.MOST_EXISTING,
        flows.MOST_PLACES, hops.MOST_SITES_BY_DISTANCE, hops.MOST_SITES, hops.MOST_HOPS, made_sites.MOST_SITES,
        periods.MOST_PERIODS, too_large.MOST_LOADS,
        too_large.MOST_KINDS, limits.MOST_ROUTED, too_large.MOST_LANES,
        spacing.MOST_POINTS, demand_raster.MOST_CELLS, raster.MOST_CELLS, extract.MOST_NODES,
    ]  # fmt: skip


@pytest.mark.parametrize(
    "rows, keys, said",
    [
        (30_000, {"k": 20_000, "cost": Unasked()}, "The work began"),
        (30_000, {"k": 20_001, "cost": Unasked()}, "20,001 facilities, and the limit under .*'unasked' is 20,000"),
        (30_000, {"k": 5_001, "cost": Rugged()}, "5,001 facilities, .* is 5,000"),
        (30_000, {"k": "auto", "capacity": 1}, "30,000 facilities, and the limit with a capacity"),
        (30_000, {"k": 10_001, "existing": line(10_000)}, "10,000 existing facilities and 10,001 facilities"),
        (400_001, {"k": 5_000, "cost": Rugged()}, "400,001 rows and 5,000 facilities, or 2,000,005,000 pairs"),
        (30_000, {"k": 2_000, "stock": {"factor": 1}, "rate": 1}, "60,000,000 pairs, and the limit in a supply chain"),
        (150_000, {"k": 2, "sites": "demand", "cost": ById()}, "150,000 sites, or 22,500,000,000 pairs"),
    ],
)
def test_a_size_over_its_limit_is_refused_before_the_model_is_prepared(rows, keys, said):
    with pytest.raises(InputError, match=said):
        place(line(rows), crs="planar", **keys)


@pytest.mark.parametrize(
    "text, said",
    [
        ("[facilities]\nk = 20001\n[[hubs]]\nk = 2\nrate = 0.5", "20,001 facilities, and the limit under hubs"),
        (
            '[facilities]\nk = 9\nsites = "demand"\n[[hubs]]\nk = 2\nrate = 0.5\nsites = "rows.csv"',
            "25,000 sites of hubs[0] and 25,000 sites below, or 625,000,000 pairs",
        ),
        ('period = "hour"\n[facilities]\nk = 5001', "10,000 periods and 5,001 facilities"),
    ],
)
def test_check_refuses_it_too(cli, put, text, said):
    line(25_000).assign(hour=np.arange(25_000) % 10_000).to_csv("rows.csv", index=False)
    scenario = put("scenario.toml", f'[demand]\nfile = "rows.csv"\ncrs = "planar"\n{text}')
    assert said in cli("check", scenario, code=2).output


def test_only_a_budget_under_two_gigabytes_brings_the_summary_sooner(monkeypatch):
    # The 90,000 pairs just fit the lists.
    monkeypatch.setattr(cheapest, "LISTED_PAIRS", 90_000)
    searched, candidates = [], cheapest.CandidateSet
    monkeypatch.setattr(
        cheapest,
        "CandidateSet",
        lambda subproblem, *rest: searched.append(len(subproblem.points)) or candidates(subproblem, *rest),
    )
    whole = {}
    for size in ("1GB", "2GB", "1TB"):
        searched.clear()
        place(line(300), crs="planar", sites="demand", k=3, effort=0.01, memory=size)
        whole[size] = 300 in searched
    assert whole == {"1GB": False, "2GB": True, "1TB": True}
