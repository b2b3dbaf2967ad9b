"""The total of a good plan for a supply chain on given sites, from one integer program of its own.

Stock is the least of a few tangents, which lie above it. So no true bound is higher, and the best plan is little lower.
"""

from dataclasses import replace

import highspy
import numpy as np
import pandas as pd
from chaining import FIGURES, PRODUCTS
from exact import keep_promise, keep_site_rules, open_sites

TANGENTS = 1.8 ** -np.arange(8)
"""As shares of a period's load."""


def chain_optimum(case, counts=None):
    """None if no plan keeps the rules and serves every row that a site reaches. `counts` fixes each level's k."""
    model = highspy.Highs()
    model.silent()
    model.setOptionValue("mip_rel_gap", 1e-3 if counts else 1)
    tables = []
    for level in case.levels:
        sites = level.sites
        if level.keys.get("sites") == "below":
            usual = FIGURES | {"capacity": np.inf, "fixed_cost": 0}
            sites = tables[-1].assign(existing=False, **{key: level.keys.get(key, none) for key, none in usual.items()})
        tables.append(sites)
    money = 0
    opened = [each.existing.to_numpy(float) for each in tables]
    links, at_first = {}, None
    for stage, (period, worth) in enumerate(case.worth.items()):
        if case.discount is not None or not stage:
            before, links = opened, {}
            opened = [_stage(model, case, index, sites) for index, sites in enumerate(tables)]
            at_first = at_first or opened
            for sites, was, now in zip(tables, before, opened, strict=True):
                change = (now - was) * np.where(sites.existing, -1, 1)
                model.addConstrs(each >= 0 for each in change)
                once = np.where(sites.existing, sites.closing_cost, sites.opening_cost)
                money = money + (1 if case.discount is None else worth) * (change * once).sum()
        money = money + worth * _period(model, case, case.rows[case.rows.period == period], tables, opened, links)
    for sites, first, last, count in zip(tables, at_first, opened, counts or (), strict=False):
        today = sites.existing.to_numpy(float)
        model.addConstr((first * today + last * (1 - today)).sum() == count)
    model.minimize(money)
    return model.getObjectiveValue() if model.getModelStatus() == highspy.HighsModelStatus.kOptimal else None


def _stage(model, case, index, sites):
    level = case.levels[index]
    opened = open_sites(model, level, sites, len(sites) if level.plants else None)
    keep_site_rules(model, level, sites, opened, case.locked(index))
    return opened


def _period(model, case, rows, tables, opened, links):
    most = float(rows.load.sum())
    loads, money = _serve(model, case, rows, tables, opened)
    loads, direct = loads[: len(tables[0])], loads[len(tables[0]) :]
    for index, (level, sites) in enumerate(zip(case.levels, tables, strict=True)):
        if index:
            costs = level.costs(sites, tables[index - 1], index)
            allowed = (costs <= level.limit) & np.isfinite(costs)
            flow = model.addVariables(*costs.shape, len(PRODUCTS))
            if index not in links:
                links[index] = model.addBinaries(*flow.shape)
            for (hub, site, product), own in np.ndenumerate(flow):
                link = links[index][hub, site, product]
                model.addConstrs(own <= most * link, link <= float(allowed[hub, site]) * opened[index][hub])
            for site, own in enumerate(loads):
                model.addConstrs(flow[:, site, product].sum() == load for product, load in enumerate(own))
                if not level.plants:
                    model.addConstr((opened[index] * allowed[:, site].astype(float)).sum() >= opened[index - 1][site])
                if not (level.plants or level.keys.get("split")):
                    model.addConstrs(each.sum() <= 1 for each in links[index][:, site].T)
                if level.keys.get("sites") == "below":
                    model.addConstr(opened[index][site] <= opened[index - 1][site])
            money = money + level.keys["rate"] * (flow * np.where(allowed, costs, 0)[:, :, None]).sum()
            loads = [[own[:, product].sum() for product in range(len(PRODUCTS))] for own in flow]
        if level.plants and direct:
            loads = [[a + b for a, b in zip(*both, strict=True)] for both in zip(loads, direct, strict=True)]
        for site, is_open, (dry, cold) in zip(sites.itertuples(), opened[index], loads, strict=True):
            load = dry + cold
            model.addConstrs(load <= min(site.capacity, most) * is_open, cold <= min(site.capacity_cold, most))
            model.addConstr(load >= level.keys.get("min_load", 0) * is_open)
            money = money + site.fixed_cost * is_open + site.unit_cost * load + _stock(model, level, load, most)
    return money


def _serve(model, case, rows, tables, opened):
    """Sources × products of loads, and the money for the last legs. The sources are the sites, then any plants."""
    level = case.levels[0]
    sources, is_open = tables[0], opened[0]
    handles = (sources.capacity_cold > 0).to_numpy()[:, None] | (rows["product"] != "cold").to_numpy()
    if case.direct:
        sources = pd.concat([sources, tables[-1]], ignore_index=True)
        is_open = np.concatenate([is_open, opened[-1]]).view(type(is_open))
        is_open.highs = model
        handles = np.vstack([handles, np.ones((len(tables[-1]), len(rows)), bool)])
    costs, weight = level.costs(sources, rows), rows.weight.to_numpy(float)
    allowed = np.isfinite(costs)
    share = model.addVariables(*costs.shape, ub=1) if level.keys.get("split") else model.addBinaries(*costs.shape)
    for (site, row), may in np.ndenumerate(allowed & handles):
        model.addConstr(share[site, row] <= float(may) * is_open[site])
    reached = allowed[~sources.id.isin(level.keys.get("forbid", []))].any(axis=0)
    model.addConstrs(share[:, row].sum() == 1 for row in np.flatnonzero(reached))
    model.addConstr((share * ((allowed & (costs <= level.limit)) * weight)).sum() >= case.share_needed * weight.sum())
    own = replace(case, rows=rows, levels=[replace(level, sites=sources)])
    for promise in case.promises:
        keep_promise(model, own, promise, is_open, share)
    by_product = [rows.load.to_numpy(float) * (rows["product"] == name).to_numpy() for name in PRODUCTS]
    loads = [[(each * load).sum() for load in by_product] for each in share]
    return loads, level.keys.get("rate", 1) * (share * (np.where(allowed, costs, 0) * weight)).sum()


def _stock(model, level, load, most):
    if "stock" not in level.keys or not most:
        return 0
    factor, power = level.keys["stock"].values()
    at = TANGENTS * most
    chosen, held = model.addBinaries(len(at)), model.addVariables(len(at))
    model.addConstrs(held <= most * chosen)
    model.addConstr(held.sum() == load)
    return (chosen * (factor * (1 - power) * at**power) + held * (factor * power * at ** (power - 1))).sum()
