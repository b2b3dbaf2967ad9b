"""The best value of a scenario on given sites, from one integer program that shares nothing with the solver."""

import highspy
import numpy as np


def optimum(case, counts=None):
    """None if no plan keeps the rules and serves every row that a site reaches. `counts` fixes each level's k."""
    model = highspy.Highs()
    model.silent()
    model.setOptionValue("mip_rel_gap", 1e-7)
    money, below, under = 0, None, None
    for index, level in enumerate(case.levels):
        sites = below if level.keys.get("sites") == "below" else level.sites
        if level.keys.get("sites") == "below":
            sites = sites.assign(existing=False, capacity=level.keys.get("capacity", np.inf))
            sites = sites.assign(fixed_cost=level.keys.get("fixed_cost", 0))
        opened = open_sites(model, level, sites, counts[index] if counts else None)
        keep_site_rules(model, level, sites, opened, case.locked(index))
        if index == 0:
            loads, legs, goal = _serve(model, case, opened)
        else:
            loads, legs = _link(model, case, index, level.costs(sites, below, index), opened, under, loads)
        for is_open, capacity, own in zip(opened, sites.capacity, loads, strict=True):
            for load in own:
                model.addConstr(load <= min(capacity, case.rows.load.sum()) * is_open)
                model.addConstr(load >= level.keys.get("min_load", 0) * is_open)
        money = money + level.keys.get("rate", 1) * legs + (opened * sites.fixed_cost.to_numpy(float)).sum()
        below, under = sites, opened
    model.minimize(money if case.objective == "total" else goal)
    return abs(model.getObjectiveValue()) if model.getModelStatus() == highspy.HighsModelStatus.kOptimal else None


def open_sites(model, level, sites, count):
    opened = model.addBinaries(len(sites))
    fewest, most = (count, count) if count else level.counts
    model.addConstr(fewest <= opened.sum() <= min(most, 99))
    model.addConstr((opened * sites.existing.to_numpy(float)).sum() >= int(level.kept))
    return opened


def keep_site_rules(model, level, sites, opened, locked):
    def count(which):
        return (opened * which.to_numpy(float)).sum()

    model.addConstr(count(sites.id.isin(level.keys.get("forbid", []))) <= 0)
    model.addConstrs(count(sites.id == name) >= 1 for name in locked)
    for column in {"id", level.keys.get("exclusive", "id")}:
        model.addConstrs(count(sites[column] == value) <= 1 for value in sites[column].unique())


def keep_promise(model, case, promise, opened, share):
    """Under coverage, no load may be bounded: each row then has its cheapest facility."""
    level, times = case.levels[0], promise.keys.get("times", 1)
    near = promise.near(level.sites, case.rows).astype(float)
    kept, enough = model.addVariables(near.shape[1], ub=1), model.addBinaries(near.shape[1])
    serving = near * np.isfinite(level.costs(level.sites, case.rows)) if promise.places is None else None
    for place, own in enumerate(near.T):
        model.addConstrs(kept[place] <= enough[place], times * enough[place] <= (opened * own).sum())
        if serving is not None:
            sent = opened if case.objective == "coverage" else share[:, place]
            model.addConstr(kept[place] <= (sent * serving[:, place]).sum())
    for weight in promise.weights(case.rows):
        model.addConstr((kept * weight).sum() >= promise.keys["target"] * weight.sum())


def _serve(model, case, opened):
    """Sites × periods of loads; the first level's weight × cost; and the worst cost, or the coverage negated."""
    level, rows, coverage = case.levels[0], case.rows, case.objective == "coverage"
    costs, weight = level.costs(level.sites, rows), rows.weight.to_numpy(float)
    within = (costs <= level.limit) & np.isfinite(costs)
    allowed = within if coverage else np.isfinite(costs)
    costs, worst = np.where(allowed, costs, 0), model.addVariable()
    share = model.addVariables(*costs.shape, ub=1) if level.keys.get("split") else model.addBinaries(*costs.shape)
    used = model.addBinaries(*costs.shape) if level.keys.get("split") and case.objective == "worst" else share
    for (site, row), cost in np.ndenumerate(costs):
        model.addConstr(share[site, row] <= float(allowed[site, row]) * opened[site])
        if case.objective == "worst" and weight[row]:
            model.addConstrs(share[site, row] <= used[site, row], cost * used[site, row] <= worst)
    for promise in case.promises:
        keep_promise(model, case, promise, opened, share)
    for row in np.flatnonzero(allowed[~level.forbidden].any(axis=0)):
        model.addConstr(float(not coverage) <= share[:, row].sum() <= 1)
    periods = [(rows.period == period).to_numpy() for period in rows.period.unique()]
    for period in periods:
        model.addConstr((share * (within * weight * period)).sum() >= case.share_needed * weight[period].sum())
    loads = [[(own * (rows.load.to_numpy(float) * period)).sum() for period in periods] for own in share]
    covered = (share * (within * weight / len(periods))).sum()
    return loads, (share * (costs * weight / len(periods))).sum(), -1.0 * covered if coverage else worst


def _link(model, case, index, costs, opened, under, loads):
    """Hubs × periods of loads, and load × cost of their legs."""
    level, periods, most = case.levels[index], len(loads[0]), float(case.rows.load.sum())
    allowed = (costs <= level.limit) & np.isfinite(costs)
    linked, flow = model.addBinaries(*costs.shape), model.addVariables(*costs.shape, periods)
    for (hub, site), may in np.ndenumerate(allowed):
        model.addConstrs(
            linked[hub, site] <= float(may) * opened[hub], flow[hub, site].sum() <= most * linked[hub, site]
        )
    for site, own in enumerate(loads):
        links = linked[:, site].sum()
        model.addConstr(links >= under[site] if level.keys.get("split") else links == under[site])
        model.addConstrs(flow[:, site, period].sum() == load for period, load in enumerate(own))
        if level.keys.get("sites") == "below":
            model.addConstr(opened[site] <= under[site])
    carried = [[own[:, period].sum() for period in range(periods)] for own in flow]
    return carried, (flow * (np.where(allowed, costs, 0)[:, :, None] / periods)).sum()
