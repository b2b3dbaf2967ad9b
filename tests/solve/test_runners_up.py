"""Runner-up sites, against trying every swap."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

import facilityclust
from facilityclust.solve import runners_up
from facilityclust.write.runners_up import side_tables


class Town:
    """Random rows and sites on a plane. Every id is the place's index."""

    def __init__(self, put, seed, rows=60, sites=12, **columns):
        self.put, rng = put, np.random.default_rng(seed)
        self.xy, self.at = rng.uniform(0, 100, (rows, 2)), rng.uniform(0, 100, (sites, 2))
        self.weight, self.period = rng.integers(1, 6, rows).astype(float), np.arange(rows) % 2
        self.costs = cdist(self.at, self.xy)
        self.save("rows.csv", self.xy, w=self.weight, hour=self.period)
        self.save("sites.csv", self.at, **columns)

    def save(self, name, xy, **columns):
        pd.DataFrame({"id": range(len(xy)), "x": xy[:, 0], "y": xy[:, 1], **columns}).to_csv(name, index=False)

    def run(self, keys, demand="", sites="sites.csv"):
        head = f'[demand]\nfile = "rows.csv"\ncrs = "planar"\nweight = "w"\n{demand}\n'
        self.plan = facilityclust.run(
            self.put("s.toml", f'{head}[facilities]\neffort = 0.02\nsites = "{sites}"\n{keys}')
        )
        return side_tables(self.plan.solution)["runners_up"].to_pandas().fillna({"note": ""})

    def opened(self, level=1):
        return [int(name) for name in self.plan.facilities.id[self.plan.facilities.level == level]]

    def swapped(self, old, new, level=1):
        return [int(new) if site == int(old) else site for site in self.opened(level)]

    def check(self, table, judge, level=1, sites=None):
        """`judge` gives, for a set of sites, whether it breaks a rule and its cost. The three best must be listed."""
        opened, table = self.opened(level), table[table.level == level]
        spare, now = sorted({*range(sites or len(self.at))} - {*opened}), judge(opened)[1]
        assert len(table) == 3 * len(opened)
        for old, own in table.groupby("facility"):
            outcomes = {new: judge(self.swapped(old, new, level)) for new in spare}
            listed = [outcomes[int(new)] for new in own.site]
            assert np.array(listed) == pytest.approx(np.array(sorted(outcomes.values())[:3]))
            assert own.extra.tolist() == pytest.approx([value - now for _, value in listed], abs=1e-7)
            assert (own.note != "").tolist() == [broken for broken, _ in listed]
            assert own["rank"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("seed", range(3))
def test_the_total_counts_the_rate_and_each_sites_fixed_cost(put, seed):
    fixed = np.random.default_rng(seed).uniform(0, 2000, 12)
    town = Town(put, seed, fixed_cost=fixed)
    table = town.run(f"k = {1 + 2 * seed}\nrate = 2.5")
    town.check(table, lambda sites: (False, 2.5 * town.costs[sites].min(axis=0) @ town.weight + fixed[sites].sum()))
    assert table.exact.all()
    assert table.value.tolist() == pytest.approx(town.plan.value + table.extra)


@pytest.mark.parametrize("seed", range(3))
def test_the_worst_case(put, seed):
    town = Town(put, seed)
    town.check(town.run('k = 4\nobjective = "worst"'), lambda sites: (False, town.costs[sites].min(axis=0).max()))


def test_under_coverage_the_extra_is_the_weight_lost(put):
    town = Town(put, 0)
    table = town.run('k = 3\nobjective = "coverage"\nlimit = 25')
    town.check(table, lambda sites: (False, -((town.costs[sites].min(axis=0) <= 25) @ town.weight)))
    assert table.value.tolist() == pytest.approx(town.plan.value - table.extra)


@pytest.mark.parametrize(("limit", "target"), [(44, 1), (33, 0.85)])
def test_a_site_that_misses_the_target_in_any_period_comes_last_and_says_so(put, limit, target):
    town = Town(put, 1)
    table = town.run(f"k = 4\nlimit = {limit}\ntarget = {target}", 'period = "hour"')

    def judge(sites):
        paid = town.costs[sites].min(axis=0)
        shares = np.bincount(town.period, town.weight * (paid <= limit)) / np.bincount(town.period, town.weight)
        return bool(shares.min() < target), paid @ town.weight / 2

    town.check(table, judge)
    assert set(table.note) == {"", "it breaks the limit"}


def test_whole_rows_within_capacity(put):
    capacity = np.array([16, 9, 18, 14, 3, 17])
    town = Town(put, 2, rows=9, sites=6, capacity=capacity)
    table, ways = town.run("k = 2"), np.array(list(product(range(2), repeat=9)))
    loads = np.stack([(ways == 0) @ town.weight, ways @ town.weight], axis=1)
    for line in table.itertuples():
        sites = town.swapped(line.facility, line.site)
        totals = (town.costs[sites][ways, range(9)] @ town.weight)[(loads <= capacity[sites]).all(axis=1)]
        assert line.note == ("" if len(totals) else "the load does not fit")
        assert line.note or line.value == pytest.approx(totals.min())
    assert set(table.note) == {"", "the load does not fit"}
    assert not table.exact.any()


@pytest.mark.parametrize("rows", [40, 150])
def test_split_rows_within_capacity(put, rows):
    capacity = rows * np.random.default_rng(0).uniform(1.15, 1.6, 8)
    town = Town(put, 3, rows=rows, sites=8, capacity=capacity)

    def judge(sites):
        whole, held = np.tile(np.eye(rows), 3), np.kron(np.eye(3), town.weight)
        return False, linprog(
            (town.costs[sites] * town.weight).ravel(), held, capacity[sites], whole, np.ones(rows)
        ).fun

    town.check(town.run("k = 3\nsplit = true"), judge)


@pytest.mark.parametrize("keys", ["", 'objective = "coverage"\nlimit = 30', 'objective = "worst"'])
def test_without_a_fresh_assignment_no_figure_is_better_than_loads_allow(put, monkeypatch, keys):
    monkeypatch.setattr(runners_up.reroute, "REROUTE", runners_up.reroute.REROUTE._replace(work=0))
    capacity = np.array([16, 9, 18, 14, 3, 17])
    town = Town(put, 2, rows=9, sites=6, capacity=capacity)
    table, ways = town.run(f"k = 2\n{keys}"), np.array(list(product(range(2 + ("coverage" in keys)), repeat=9)))
    loads = np.stack([(ways == 0) @ town.weight, (ways == 1) @ town.weight], axis=1)
    assert (table.note == "").any()
    for line in table[table.note == ""].itertuples():
        sites = town.swapped(line.facility, line.site)
        paid = np.vstack([town.costs[sites], np.full(9, np.inf)])[ways, range(9)][
            (loads <= capacity[sites]).all(axis=1)
        ]
        values = (
            ((paid <= 30) @ town.weight if "coverage" in keys else paid.max(axis=1)) if keys else paid @ town.weight
        )
        assert np.isclose(values, line.value).any()


def test_facilities_and_hubs_each_have_theirs(put):
    town, hubs = Town(put, 4), np.random.default_rng(9).uniform(0, 100, (6, 2))
    town.save("hubs.csv", hubs)
    table = town.run('k = 4\n[[hubs]]\nk = 2\nsites = "hubs.csv"\nrate = 0.4')

    def total(sites, above):
        onward = 0.4 * cdist(hubs[above], town.at[sites]).min(axis=0)
        return False, (town.costs[sites] + onward[:, None]).min(axis=0) @ town.weight

    town.check(table, lambda sites: total(sites, town.opened(2)))
    town.check(table, lambda above: total(town.opened(), above), level=2, sites=6)


@pytest.mark.parametrize(("pairs", "error"), [(1e5, 1e-9), (5e4, 5e-3)])
def test_a_shortlist_gives_nearly_the_best_and_never_too_low_a_figure(put, monkeypatch, pairs, error):
    monkeypatch.setattr(runners_up, "PAIRS", pairs)
    monkeypatch.setattr(runners_up.shortlist, "SHORTLIST", runners_up.shortlist.ShortlistParams(distances=500))
    town = Town(put, 5, rows=2000, sites=300)
    table = town.run("k = 5")
    assert not table.exact.any()
    for old, own in table.groupby("facility"):
        totals = np.array([town.costs[town.swapped(old, new)].min(axis=0) @ town.weight for new in range(300)])
        true = totals[own.site.astype(int)]
        assert (own.value >= true - 1e-6).all()
        assert own.value.tolist() == pytest.approx(true, rel=error)
        assert true[0] <= np.sort(np.delete(totals, town.opened()))[2]


def test_figures_from_a_sample_say_so(put, monkeypatch):
    monkeypatch.setattr(runners_up, "PAIRS", 6000)
    town = Town(put, 5, rows=3000, sites=30)
    table = town.run("k = 3")
    true = [town.costs[town.swapped(*pair)].min(axis=0) @ town.weight for pair in table[["facility", "site"]].values]
    assert table.value.tolist() == pytest.approx(true, rel=0.05)
    assert set(table.note) == {"estimated on a sample of the rows"}


def test_the_files_and_the_terminal_name_them(put, cli):
    put("rows.csv", "id,x,y,rent\na,0,0,7\nb,1,0,8\nlost,,,0\nc,3,0,9\n")
    put("s.toml", '[demand]\nfile = "rows.csv"\ncrs = "planar"\n[facilities]\nk = 1\nsites = "demand"')
    assert cli("run", "s.toml").stdout.split("costs more")[1].split("\n")[1].split()[-2:] == ["a", "1"]
    table = pd.read_csv("plan/runners_up.csv")
    assert table[["facility", "site", "x", "extra", "rent"]].values.tolist() == [
        ["b", "a", 0, 1, 7],
        ["b", "c", 3, 2, 9],
    ]


def test_a_site_that_reaches_fewer_rows_is_not_offered_as_the_cheaper(put):
    put("rows.csv", "id\na\nb\n")
    put("costs.csv", "demand,site,cost\na,best,2\nb,best,2\na,half,1\na,dear,5\nb,dear,5\n")
    scenario = '[demand]\nfile = "rows.csv"\n[cost]\nmodel = "matrix"\nfile = "costs.csv"\n[facilities]\nk = 1'
    table = side_tables(facilityclust.run(put("s.toml", scenario)).solution)["runners_up"].to_pydict()
    assert (table["site"], table["note"]) == (["dear", "half"], [None, "it leaves rows unserved"])


def test_sites_that_lose_rows_rank_by_the_weight_lost_and_then_by_the_rows(put):
    put("rows.csv", "id,w\na,1\nb,1\nc,2\nd,1000\n")
    reached = {"best": "abcd", "no_d": "abc", "no_ab": "cd", "no_c": "abd"}
    cost = {"best": 1, "no_d": 1, "no_ab": 2, "no_c": 3}
    put("costs.csv", "demand,site,cost\n" + "".join(f"{r},{s},{cost[s]}\n" for s in reached for r in reached[s]))
    head = '[demand]\nfile = "rows.csv"\nweight = "w"\n[cost]\nmodel = "matrix"\nfile = "costs.csv"\n'
    plan = facilityclust.run(put("s.toml", head + "[facilities]\nk = 1"))
    assert side_tables(plan.solution)["runners_up"].to_pydict()["site"] == ["no_c", "no_ab", "no_d"]


def test_facilities_that_stand_anywhere_have_none():
    frame = pd.DataFrame({"lon": [1.0, 2, 3], "lat": [5.0, 5, 6]})
    assert side_tables(facilityclust.place(frame, k=2).solution) == {}


def test_a_facility_that_may_not_close_has_no_runners_up():
    rows = pd.DataFrame({"id": list("abcd"), "x": [0, 1, 10, 11], "y": 0})
    plan = facilityclust.place(
        rows, crs="planar", k=2, sites="demand", existing=pd.DataFrame({"id": ["old"], "x": [-5], "y": 0})
    )
    (found,) = plan.solution.runners_up()
    assert "old" not in set(plan.facilities.id[found.facility]) and len(found.facility) == 3
