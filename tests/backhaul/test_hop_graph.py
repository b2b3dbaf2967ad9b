"""Hops and paths, against plain numpy."""

import numpy as np
import pytest

from facilityclust import Cost, InputError, Places
from facilityclust.model.backhaul import NO_PATH, Backhaul
from facilityclust.network import hops
from facilityclust.network.hop_graph import HopGraph


@pytest.mark.parametrize("max_hops", [1, 2, 4, 30])
def test_a_path_is_the_cheapest_within_its_hops(rng, max_hops):
    allowed = np.triu(rng.random((30, 30)) < 0.12, 1)
    allowed |= allowed.T
    first = rng.choice([0, 1, NO_PATH], 30, p=[0.04, 0.1, 0.86])
    price = np.where(rng.random(30) < 0.1, np.inf, rng.integers(0, 9, 30))
    paths = HopGraph.of(*np.nonzero(allowed), np.ones(allowed.sum()), first).paths(price, max_hops)
    least = np.where(first == 0, price, np.inf)
    for _ in range(max_hops):
        onward = np.where(first <= 1, 0, np.where(allowed, least, np.inf).min(axis=1))
        least = np.minimum(least, price + onward)
    np.testing.assert_array_equal(paths.price, least)
    for site in np.flatnonzero(np.isfinite(least)):
        path = paths.of(site)
        assert price[path].sum() == least[site] and allowed[path[:-1], path[1:]].all()
        assert len(path) - 1 + first[path[-1]] == paths.hops[site] <= max_hops


def hop_cost(rng):
    sites = Places.at(*rng.uniform(0, 100, (2, 300)), level=1)
    return hops.HopCost(Cost.in_space(earth=False), sites, Backhaul(limit=9)), sites


@pytest.mark.parametrize("at_once", [10**6, 1000], ids=["every pair", "by the tree"])
def test_the_hops_are_the_pairs_within_the_limit(rng, monkeypatch, at_once):
    monkeypatch.setattr(hops, "PAIRS_AT_ONCE", at_once)
    monkeypatch.setattr(hops, "NEIGHBOURS_AT_ONCE", 32)
    cost, sites = hop_cost(rng)
    graph = cost.graph(sites, Backhaul(limit=9))
    distances = np.hypot(sites.x - sites.x[:, None], sites.y - sites.y[:, None])
    np.testing.assert_array_equal([graph.site, graph.other], np.nonzero((distances <= 9) & (distances > 0)))
    np.testing.assert_allclose(graph.cost, distances[graph.site, graph.other])


@pytest.mark.parametrize("limit", ["MOST_SITES", "MOST_HOPS"])
def test_too_many_sites_or_hops_are_refused(rng, monkeypatch, limit):
    monkeypatch.setattr(hops, limit, 100)
    cost, sites = hop_cost(rng)
    with pytest.raises(InputError, match="fewer sites"):
        cost.graph(sites, Backhaul(limit=9))
