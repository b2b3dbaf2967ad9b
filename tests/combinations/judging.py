"""Whether a plan's tables keep a scenario's rules, and add up to its value."""

import numpy as np
import pandas as pd
import shapely
from pytest import approx

SLACK = 1e-6


def judge(case, plan):
    floors = [own.reset_index(drop=True) for _, own in plan.facilities.groupby("level")]
    assert len(floors) == len(case.levels), "levels"
    assert plan.summary["method"] == case.levels[0].keys["method"], "method"
    money = sum(fixed_costs(level, floors, index) for index, level in enumerate(case.levels))
    for index, (level, opened) in enumerate(zip(case.levels, floors, strict=True)):
        assert case.locked(index) <= set(opened.id), "open"
        assert not opened.id.isin(level.keys.get("forbid", [])).any(), "forbid"
        assert "exclusive" not in level.keys or opened["plot"].is_unique, "exclusive"
    lines = lines_of(case, plan, floors[0])
    served, periods = lines[lines.facility.notna()], case.rows.period.nunique()
    covered = served[served.cost <= case.levels[0].limit]
    check_target(case, covered)
    _check_promises(case, plan, served, floors[0])
    _check_choices(case, lines, floors[0])

    carried = covered if case.objective == "coverage" else served
    loads = carried.pivot_table("load", "facility", "period", "sum").astype(float)
    loads = loads.reindex(index=floors[0].id, columns=case.rows.period.unique()).fillna(0)
    _check_loads(case.levels[0], floors[0], loads)
    assert floors[0].load.to_numpy() == approx(loads.max(axis=1).to_numpy()), "load"
    money += case.levels[0].keys.get("rate", 1) * (served.weight * served.cost).sum() / periods
    for index, level in enumerate(case.levels[1:], 1):
        shares, costs = _links(level, plan.links[plan.links.level == index + 1], floors, index)
        money += level.keys["rate"] * (shares * np.where(shares > 0, costs, 0) @ loads.mean(axis=1)).sum()
        loads = pd.DataFrame(shares @ loads.to_numpy())
        _check_loads(level, floors[index], loads)
    values = {"total": money, "worst": served.cost[served.weight > 0].max(), "coverage": covered.weight.sum() / periods}
    assert plan.value == approx(values[case.objective], rel=1e-5), "value"


def fixed_costs(level, floors, index):
    """Of a level's facilities, once their number and their places are found to be allowed."""
    opened, sites = floors[index], level.sites.drop_duplicates("id").set_index("id")
    assert opened.id.is_unique and level.counts[0] <= len(opened) <= level.counts[1], "k"
    assert opened.id.isin(sites.index[sites.existing]).sum() >= level.kept, "existing"
    if level.keys.get("sites") == "below":
        sites = floors[index - 1].set_index("id")
    listed = opened.id.isin(sites.index)
    assert listed.all() or "sites" not in level.keys, "sites"
    assert not level.plants or len(opened) == len(sites), "plants"
    assert opened[listed][["x", "y"]].to_numpy() == approx(sites.loc[opened.id[listed], ["x", "y"]].to_numpy()), "moved"
    if level.land:
        assert shapely.dwithin(level.land, shapely.points(opened[~listed][["x", "y"]]), 1e-7).all(), "within"
    return own_figures(level, opened, "fixed_cost", 0).sum()


def own_figures(level, opened, column, default):
    def named(sites):
        return sites.id + sites["size"].fillna("") if "sizes" in level.keys else sites.id

    own = named(opened).map(level.sites.set_index(named(level.sites))[column])
    return own.fillna(level.keys.get(column, default)).to_numpy(float)


def lines_of(case, plan, opened):
    """The assignments, each with its part of the row's weight and load, and the row's least cost."""
    level, lines = case.levels[0], plan.assignments.astype({"facility": object})
    lines["period"] = lines.get("period", "all")
    costs = level.costs(opened, case.rows)
    rows = case.rows.assign(row=case.rows.index, least=costs.min(axis=0))
    keys = ["id", "period", *(["product"] if "product" in lines else [])]
    lines = lines[[*keys, "facility", "cost", "share", "cluster", "note"]].merge(rows, on=keys)
    lines["share"] = lines.share.replace(0, 1)  # A row with no facility at all has a share of 0.
    assert lines.row.is_monotonic_increasing, "order"
    assert lines.groupby("row").share.sum().to_numpy() == approx(np.ones(len(rows))), "rows"
    assert level.keys.get("split") or len(lines) == len(rows), "split"
    served = lines[lines.facility.notna()]
    true = costs[pd.Index(opened.id).get_indexer(served.facility), served.row]
    assert served.cost.to_numpy() == approx(true, rel=1e-5, abs=1e-6), "cost"
    assert lines.note[lines.facility.isna()].notna().all(), "note"
    return lines.assign(weight=lines.weight * lines.share, load=lines.load * lines.share)


def check_target(case, covered):
    needed = case.share_needed * case.rows.groupby("period").weight.sum()
    assert (covered.groupby("period").weight.sum().reindex(needed.index, fill_value=0) >= needed - SLACK).all(), (
        "target"
    )


def _check_promises(case, plan, served, opened):
    for promise, listed in zip(case.promises, plan.summary["service"], strict=True):
        near, weights = promise.near(opened, case.rows), promise.weights(case.rows)
        kept = (near.sum(axis=0) >= promise.keys.get("times", 1)).astype(float)
        if promise.places is None:
            own = near[pd.Index(opened.id).get_indexer(served.facility), served.row]
            kept *= np.bincount(served.row, served.share * own, len(kept))
        weights = weights[weights.any(axis=1)]
        share = (weights @ kept / weights.sum(axis=1)).min()
        assert share >= promise.keys["target"] - SLACK and listed["share"] == approx(share, abs=SLACK), "service"


def _check_choices(case, lines, opened):
    """Rows are left out, sent past their cheapest facility, or taken from their cluster only where a rule says so."""
    keys, served = case.levels[0].keys, lines[lines.facility.notna()]
    loaded = any(level.keys.keys() & {"capacity", "min_load", "sizes"} for level in case.levels)
    if not (loaded and case.objective == "coverage"):
        assert np.isinf(lines.least[lines.facility.isna()]).all(), "unserved"
    if loaded or len(case.levels) > 1 or any("cost" in promise.keys for promise in case.promises):
        return
    if keys.get("refine", True):
        assert served.cost.to_numpy() == approx(served.least.to_numpy(), rel=1e-5, abs=1e-6), "cheapest"
    elif not (
        keys.keys() & {"limit", "match", "exclusive"} or case.levels[0].prices.gaps or case.promises or case.locked(0)
    ):
        assert (served[served.cluster >= 0].groupby("cluster").facility.nunique() == 1).all(), "clusters"


def _check_loads(level, opened, loads):
    """`loads` is facilities × periods."""
    assert (loads.max(axis=1).to_numpy() <= own_figures(level, opened, "capacity", np.inf) + SLACK).all(), "capacity"
    assert (loads.to_numpy() >= level.keys.get("min_load", 0) - SLACK).all(), "min_load"


def _links(level, links, floors, index):
    """Hubs × facilities below: the share of each facility's load that goes to each hub, and the cost of that leg."""
    hubs, below = floors[index], floors[index - 1]
    costs, shares = level.costs(hubs, below, index), np.zeros((len(hubs), len(below)))
    at = pd.Index(hubs.id).get_indexer(links.hub), pd.Index(below.id).get_indexer(links.facility)
    assert set(links.facility) == set(below.id) and set(links.hub) <= set(hubs.id), "links"
    assert level.keys.get("split") or len(links) == len(below), "split links"
    assert links.cost.to_numpy() == approx(costs[at], rel=1e-5, abs=1e-6), "leg cost"
    assert (links.cost <= level.limit).all() and np.isfinite(links.cost).all(), "leg limit"
    shares[at] = links.load + 1e-12
    return shares / shares.sum(axis=0), costs
