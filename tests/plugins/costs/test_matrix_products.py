from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import facilityclust
from facilityclust import InputError
from facilityclust.testing import check_plugin, read_places
from facilityclust_plugins.matrix import Matrix, store

HEADER = "demand,site,product,cost\n"
BASKET = pd.DataFrame({"id": "c", "kind": ["Dry goods", "1"], "weight": [10, 1]})


def solve(put, lines, **keys):
    cost = {"model": "matrix", "file": put("lanes.csv", HEADER + lines)}
    return facilityclust.place(BASKET, cost=cost, **{"product": "kind", "k": 2} | keys)


def test_each_product_takes_its_own_cheapest_site_however_it_is_spelt(put):
    plan = solve(put, "c,n, DRY  goods,1\nc,s,dry goods,2\nc,n,1.0,8\nc,s,1,3\nc,s,toys,0\n")
    assert list(plan.assignments.facility) == ["n", "s"] and plan.value == 10 * 1 + 3
    assert any("line 6 has 'toys'" in notice for notice in plan.summary["notices"])


def test_a_blank_product_prices_those_with_no_line_of_their_own(put):
    plan = solve(put, "c,n,,1\nc,n,1,\nc,s,,5\n")
    assert list(plan.assignments.cost) == [1, 5]
    assert any("no line whose 'product' is 'Dry goods'" in notice for notice in plan.summary["notices"])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("c,n,dry,1\nc,n,1,2\n", "no line whose 'product' is 'Dry goods', but line 2 has 'dry'"),
        ("c,n,toys,1\nc,n,,1\nc,n,1,2\nc,n,1.0,3\n", "line 5: 'cost' is '3', but line 4 .* each pair and product"),
    ],
)
def test_a_missing_product_or_a_second_cost_is_refused(put, lines, message):
    with pytest.raises(InputError, match=message):
        solve(put, lines, k=1)


def test_demand_without_products_needs_one_cost_for_a_pair(put):
    keys = {"product": None, "repeats": "sum", "k": 1}
    assert solve(put, "c,n,a,2\nc,n,b,2\n", **keys).value == 22
    with pytest.raises(InputError, match=r"line 3.*set demand\.product.*cost\.where"):
        solve(put, "c,n,a,1\nc,n,b,2\n", **keys)


@pytest.mark.parametrize("small", [store.SMALL, 0])
def test_costs_and_their_least_are_those_of_a_plain_look_up(put, rng, monkeypatch, small):
    monkeypatch.setattr(store, "SMALL", small)
    ids = [f"c{number}" for number in range(12)]
    every = product(ids, "nsew", ["a", "b", "", "foreign"])
    lines = {key: rng.choice([np.inf, *range(1, 5)]) for key in every if rng.random() < 0.4}
    put("lanes.csv", HEADER + "".join(f"{','.join(key)},{cost}\n" for key, cost in lines.items()))
    rows = pd.DataFrame(product([*ids, "absent"], "ab"), columns=["id", "kind"]).assign(x=0, y=0)
    points = read_places(rows, product="kind", crs="planar")
    sites = read_places(pd.DataFrame({"id": list("nsew"), "x": 0, "y": 0}), crs="planar")
    model = Matrix(file=Path("lanes.csv"))
    check_plugin(model, points=points, sites=sites)
    model.prepare(replace(points, product=None), sites)

    def cost(row, site, kind):
        return lines.get((row, site, kind), lines.get((row, site, ""), np.inf))

    expected = np.array([[cost(row, site, kind) for row, kind in rows[["id", "kind"]].values] for site in "nsew"])
    assert np.array_equal(model.matrix(sites, points), expected)
    least = np.minimum(expected[:, ::2], expected[:, 1::2]).repeat(2, axis=1)
    assert np.array_equal(model.matrix(sites, replace(points, product=None)), least)


def test_the_costs_command_writes_products_that_read_back(cli, put):
    put("d.csv", "id,kind\nc,-18\nc,dry\n")
    put("lanes.csv", "demand,site,family,cost\nc,n,,1\nc,n,-18,4\nc,s,dry,2\n")
    put("s.toml", '[demand]\nfile = "d.csv"\nproduct = "kind"\n[cost]\nmodel = "matrix"\nfile = "lanes.csv"\n')
    for _ in range(2):
        cli("costs", "s.toml", "--set", "cost.product=family")
    assert list(pd.read_csv("costs.csv").cost.fillna(0)) == [4, 0, 1, 2]
    cli("costs", "s.toml", "--set", "cost.file=costs.csv", "--out", "again.csv")
    assert Path("again.csv").read_text() == Path("costs.csv").read_text()
