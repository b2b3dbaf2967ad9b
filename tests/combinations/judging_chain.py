"""Whether the tables of a supply chain keep its rules in every period, and add up to each of its costs."""

from collections import Counter

import numpy as np
import pandas as pd
from judging import SLACK, check_target, fixed_costs, lines_of, own_figures
from pytest import approx


def judge_chain(case, plan):
    floors = [own.reset_index(drop=True) for _, own in plan.facilities.groupby("level")]
    assert len(floors) == len(case.levels), "levels"
    sources = pd.concat([floors[0], floors[-1]], ignore_index=True) if case.direct else floors[0]
    lines = lines_of(case, plan, sources)
    served = lines[lines.facility.notna()]
    covered = served[served.cost <= case.levels[0].limit]
    check_target(case, covered)
    carried = covered if case.objective == "coverage" else served
    paid = Counter()
    before = [set(level.sites.id[level.sites.existing]) for level in case.levels]
    for stage, (period, worth) in enumerate(case.worth.items()):
        opened = [_open_in(case, floor, stage) for floor in floors]
        own = carried[carried.period == period]
        usable = sources[sources.id.isin([*opened[0].id, *opened[-1].id])]
        assert served.facility[served.period == period].isin(usable.id).all(), "not open"
        if case.objective != "coverage":
            left_out = lines.row[lines.facility.isna() & (lines.period == period) & (lines.weight + lines.load > 0)]
            assert np.isinf(case.levels[0].costs(usable, case.rows.loc[left_out])).all(), "unserved"
        _check_promises(case, served[served.period == period], usable, period)
        paid["serving"] += worth * case.levels[0].keys.get("rate", 1) * (own.weight * own.cost).sum()
        loads = own.groupby(["facility", "product"]).load.sum()
        direct = loads[~loads.index.isin(floors[0].id, level=0)]
        loads = loads.drop(direct.index)
        for index, level in enumerate(case.levels):
            _check_sites(case, index, opened[index])
            if index:
                loads, legs = _linked(case, plan, index, floors, loads, period)
                paid["links"] += worth * level.keys["rate"] * legs
            if level.plants:
                loads = loads.add(direct, fill_value=0)
            assert loads.index[loads > SLACK].isin(opened[index].id, level=0).all(), "not open"
            paid["fixed"] += worth * fixed_costs(level, opened, index)
            paid.update({term: worth * cost for term, cost in _on_loads(level, opened[index], loads).items()})
            if case.discount is not None or not stage:
                once = 1 if case.discount is None else worth
                new = opened[index][~opened[index].id.isin(before[index])]
                gone = level.sites[level.sites.id.isin(before[index] - set(opened[index].id))]
                assert gone.existing.all() and not new.id.isin(level.sites.id[level.sites.existing]).any(), "undone"
                paid["opening"] += once * own_figures(level, new, "opening_cost", 0).sum()
                paid["closing"] += once * gone.closing_cost.sum()
                before[index] = set(opened[index].id)
    if case.objective == "total":
        reported = {term: plan.summary["costs"].get(term, 0) for term in paid}
        assert reported == approx(paid, rel=1e-5, abs=1e-5), "costs"
        assert plan.value == approx(sum(plan.summary["costs"].values())), "value"
    else:
        worst = served.cost[served.weight > 0].max()
        coverage = covered.weight.sum() / len(case.worth)
        assert plan.value == approx(worst if case.objective == "worst" else coverage), "value"


def _open_in(case, floor, stage):
    if case.discount is None:
        return floor
    place = {name: at for at, name in enumerate(case.worth)}
    opens = floor.opens.map(place).astype(float).fillna(0)
    closes = floor.closes.map(place).astype(float).fillna(np.inf)
    return floor[(opens <= stage) & (stage < closes)]


def _check_sites(case, index, opened):
    level = case.levels[index]
    assert case.locked(index) <= set(opened.id), "open"
    assert not opened.id.isin(level.keys.get("forbid", [])).any(), "forbid"
    assert "exclusive" not in level.keys or opened["plot"].is_unique, "exclusive"


def _check_promises(case, served, opened, period):
    for promise in case.promises:
        near = promise.near(opened, case.rows)
        kept = (near.sum(axis=0) >= promise.keys.get("times", 1)).astype(float)
        weight = np.ones(len(kept))
        if promise.places is None:
            own = near[pd.Index(opened.id).get_indexer(served.facility), served.row]
            kept *= np.bincount(served.row, served.share * own, len(kept))
            weight = promise.weights(case.rows).sum(axis=0) * (case.rows.period == period)
        assert weight @ kept >= promise.keys["target"] * weight.sum() - SLACK, "service"


def _linked(case, plan, index, floors, loads, period):
    """The hubs' loads by product, and load × cost."""
    level, hubs, below = case.levels[index], floors[index], floors[index - 1]
    links = plan.links[plan.links.level == index + 1]
    assert level.plants or set(links.facility) == set(below.id), "links"
    costs = level.costs(hubs, below, index)[
        pd.Index(hubs.id).get_indexer(links.hub), pd.Index(below.id).get_indexer(links.facility)
    ]
    assert links.cost.to_numpy() == approx(costs, rel=1e-5, abs=1e-6), "leg cost"
    assert (links.cost <= level.limit).all(), "leg limit"
    links = links.assign(product=links.get("product", "dry"), period=links.get("period", period)).query("load > 0")
    if not (level.plants or level.keys.get("split")):
        keys = ["facility", "product", *(["period"] if case.discount is not None else [])]
        assert (links.groupby(keys).hub.nunique() == 1).all(), "split links"
    links = links[links.period == period]
    sent = links.groupby(["facility", "product"]).load.transform("sum")
    needed = loads.reindex(pd.MultiIndex.from_frame(links[["facility", "product"]]), fill_value=0).to_numpy()
    assert sent.to_numpy() == approx(needed, abs=1e-5), "what leaves came in"
    assert links.load.sum() == approx(loads.sum(), abs=1e-5), "unsupplied"
    return links.groupby(["hub", "product"]).load.sum().rename_axis(loads.index.names), links.load @ links.cost


def _on_loads(level, opened, loads):
    by_product = loads.unstack().reindex(index=opened.id, columns=["dry", "cold"]).fillna(0)
    load = by_product.sum(axis=1).to_numpy(float)
    assert (load <= own_figures(level, opened, "capacity", np.inf) + SLACK).all(), "capacity"
    assert (by_product.cold.to_numpy() <= own_figures(level, opened, "capacity_cold", np.inf) + SLACK).all(), "cold"
    assert (load >= level.keys.get("min_load", 0) - SLACK).all(), "min_load"
    stock = level.keys.get("stock", {"factor": 0, "power": 1})
    handling = load @ own_figures(level, opened, "unit_cost", 0)
    return {"handling": handling, "stock": stock["factor"] * (load.round(9) ** stock["power"]).sum()}
