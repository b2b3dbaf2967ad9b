"""Small random scenarios under [backhaul], with their optimum by enumeration and a judge of their tables."""

import itertools

import numpy as np
import pandas as pd
from scipy.optimize import LinearConstraint, milp

from facilityclust import CostModel

GOALS = ("fewest", "cheapest", "money", "median", "coverage", "worst")
SIZES = [{"name": "low", "fixed_cost": 0, "reach": 1.0}, {"name": "high", "fixed_cost": 60, "reach": 1.35}]


class Reach(CostModel):
    """Distance over the reach of the site that sends, which differs by direction. A place with none has 2."""

    name = "reach"

    def matrix(self, sites, points):
        return sites.distances(points) / np.nan_to_num(sites["reach"].astype(float), nan=2)[:, None]


def spots(rng, count, prefix):
    x, y = rng.uniform(0, 100, (2, count)).round(2)
    return pd.DataFrame({"id": [f"{prefix}{each}" for each in range(count)], "x": x, "y": y})


def between(one, other):
    return np.hypot(*(one[axis].to_numpy()[:, None] - other[axis].to_numpy() for axis in "xy"))


class Case:
    def __init__(self, seed):
        rng = np.random.default_rng(seed)

        def often(share):
            return rng.random() < share

        self.goal = goal = GOALS[seed % len(GOALS)]
        self.priced = goal in ("cheapest", "money") or (goal == "median" and often(0.5))
        self.sizes = SIZES if self.priced and often(0.35) else None
        self.demand = spots(rng, 9, "c").assign(weight=rng.integers(1, 9, 9))
        self.sites = spots(rng, 6 if self.sizes else 8, "s")
        self.sites["reach"] = rng.uniform(0.85, 1.25, len(self.sites)).round(2)
        self.sites["plot"] = rng.integers(0, 2 * len(self.sites), len(self.sites))
        if self.priced:
            self.sites["fixed_cost"] = rng.integers(100, 300, len(self.sites))
        self.fibre = spots(rng, int(rng.integers(0, 3)), "f")
        if len(self.fibre) and often(0.15):
            self.fibre.iloc[0] = self.sites.iloc[-1][["id", "x", "y"]]
        self.backhaul = {"limit": float(rng.integers(33, 50))}
        if len(self.fibre) and often(0.6):
            self.backhaul["max_hops"] = int(rng.integers(1, 4))
        if not self.sizes and often(0.5 if goal != "fewest" else 0.1):
            self.backhaul["relay_cost"] = int(rng.choice([0, 40, 400]))
        self.keys = keys = {
            "fewest": {"limit": 50, "target": float(rng.choice([1, 0.7]))},
            "cheapest": {"limit": 50, "rate": 0, "target": float(rng.choice([1, 0.7]))},
            "money": {"rate": 1},
            "median": {"k": int(rng.integers(1, 4)), "rate": 1},
            "coverage": {"k": int(rng.integers(1, 4)), "objective": "coverage", "limit": 30},
            "worst": {"k": int(rng.integers(1, 4)), "objective": "worst"},
        }[goal]
        if goal == "fewest" and self.backhaul.get("relay_cost"):
            keys["rate"] = 1
        self.existing = int(rng.integers(1, 3)) if often(0.25) else 0
        if self.existing:
            keys["max_closures"] = int(rng.integers(keys.get("k", 9) < self.existing, self.existing + 1))
        for key, site, share in ("open", 2, 0.15), ("forbid", 3, 0.2):
            if often(share):
                keys[key] = [f"s{site}"]
        if often(0.2):
            keys["exclusive"] = "plot"
        if goal in ("money", "median", "fewest") and often(0.2):
            keys["capacity"] = int(self.demand.weight.sum() * rng.uniform(0.55, 1.1))
        if goal in ("fewest", "cheapest") and often(0.25):
            keys["service"] = [{"limit": 70, "times": 2, "target": 0.6}]
        if goal in ("money", "median") and often(0.2):
            keys["unit_cost"] = 2
        self.hubs = spots(rng, 3, "h") if goal in ("money", "median") and often(0.25) else None

    def keywords(self):
        """For `place` and `evaluate`."""
        keys = self.keys | {"sites": self.sites, "crs": "planar"}
        keys["backhaul"] = self.backhaul | {"cost": Reach()} | ({"to": self.fibre} if len(self.fibre) else {})
        if self.existing:
            keys["existing"] = self.sites[: self.existing]
        if self.sizes:
            keys["sizes"] = self.sizes
        if self.hubs is not None:
            keys["hubs"] = [{"k": 1, "sites": self.hubs, "rate": 0.5}]
        return keys

    def options(self, site):
        """The sizes that a site may have, each as its reach and its price."""
        price = self.sites.fixed_cost[site] if self.priced else 0
        if not self.sizes or site < self.existing:
            return [(self.sites.reach[site], price)]
        return [(size["reach"], price + size["fixed_cost"]) for size in self.sizes]

    def hops(self, built, reach):
        """The fewest from each built site to the fibre, or to the first of a mesh."""
        sites = self.sites.iloc[list(built)]
        reach = np.array(reach)
        limit = self.backhaul["limit"]
        allowed = between(sites, sites) / np.minimum.outer(reach, reach) <= limit
        depth = np.where((between(sites, self.fibre) / reach[:, None] <= limit).any(axis=1), 1, np.inf)
        depth[sites.id.isin(self.fibre.id) if len(self.fibre) else 0] = 0
        for _ in built:
            depth = np.minimum(depth, np.where(allowed, depth + 1, np.inf).min(axis=1))
        return depth

    def may_build(self, built, reach):
        if "forbid" in self.keys and 3 in built:
            return False
        if "exclusive" in self.keys and not self.sites["plot"].iloc[list(built)].is_unique:
            return False
        return self.hops(built, reach).max() <= self.backhaul.get("max_hops", len(built))

    def value(self, facilities, standing, ceiling=np.inf):
        """By the goal, and lowest is best; None if a rule breaks. `standing` is what the built sites add."""
        keys = self.keys
        kept = sum(site < self.existing for site in facilities)
        if len(facilities) != keys.get("k", len(facilities)) or kept < self.existing - keys.get("max_closures", 0):
            return None
        if "open" in keys and 2 not in facilities:
            return None
        weight = self.demand.weight.to_numpy()
        costs = self.costs[list(facilities)]
        least = costs.min(axis=0)
        if self.goal == "coverage":
            return -weight[least <= keys["limit"]].sum()
        if self.goal == "worst":
            return least.max()
        if "limit" in keys and weight[least <= keys["limit"]].sum() < keys["target"] * weight.sum() - 1e-9:
            return None
        if "service" in keys and weight[(costs <= 70).sum(axis=0) >= 2].sum() < 0.6 * weight.sum() - 1e-9:
            return None
        standing += keys.get("unit_cost", 0) * weight.sum()
        onward = [0] if self.hubs is None else 0.5 * self.to_hubs[:, list(facilities), None]
        paid = self.goal in ("money", "median")
        values = [self._serving(paid * weight * (costs + each), costs, ceiling - standing) for each in onward]
        return standing + min(values) if min(values) < np.inf else None

    def _serving(self, prices, costs, ceiling):
        if "capacity" not in self.keys:
            return prices.min(axis=0).sum()
        weight = self.demand.weight.to_numpy()
        if prices.min(axis=0).sum() >= ceiling or len(prices) * self.keys["capacity"] < weight.sum():
            return np.inf
        k, n = prices.shape
        beyond = weight * (costs > self.keys.get("limit", np.inf))
        rules = [
            LinearConstraint(np.tile(np.eye(n), k), 1, 1),
            LinearConstraint(np.kron(np.eye(k), weight), ub=self.keys["capacity"]),
            LinearConstraint(beyond.ravel(), ub=(1 - self.keys.get("target", 1)) * weight.sum() + 1e-9),
        ]
        found = milp(prices.ravel(), constraints=rules, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0})
        return found.fun if found.success else np.inf

    @property
    def costs(self):
        return vars(self).setdefault("_costs", between(self.sites, self.demand))

    @property
    def to_hubs(self):
        return between(self.hubs, self.sites)

    def standing(self, prices, serves):
        if self.goal == "fewest":
            return len(prices)
        return sum(
            price if own else self.backhaul.get("relay_cost", price) for price, own in zip(prices, serves, strict=True)
        )

    def optimum(self):
        """None if there is no plan."""
        best = np.inf
        for chosen in itertools.product(*([None, *self.options(site)] for site in range(len(self.sites)))):
            built = [site for site, option in enumerate(chosen) if option]
            if not built or not self.may_build(built, [chosen[site][0] for site in built]):
                continue
            prices = [chosen[site][1] for site in built]
            for serves in itertools.product([True, False], repeat=len(built)):
                if facilities := list(itertools.compress(built, serves)):
                    value = self.value(facilities, self.standing(prices, serves), best)
                    best = best if value is None else min(best, value)
        return None if best == np.inf else best

    def judged(self, plan):
        """The value of a plan's sites, once its tables are found to keep every rule."""
        table = plan.facilities.query("level == 1")
        built = [int(name[1:]) for name in table.id]
        sized = table["size"] == "high" if self.sizes else [False] * len(built)
        reach, prices = zip(
            *(self.options(site)[int(high)] for site, high in zip(built, sized, strict=True)), strict=True
        )
        assert len(set(built)) == len(built) and self.may_build(built, reach)
        serves = list(table.role == "facility")
        assert set(plan.assignments.facility.dropna()) <= set(table.id[serves]) and plan.k == sum(serves)
        depth = dict.fromkeys(self.fibre.id, 0) | dict(zip(table.id, self.hops(built, reach), strict=True))
        ends = pd.concat([self.fibre.assign(reach=2), table[["id", "x", "y"]].assign(reach=reach)])
        hops = plan.backhaul
        assert len(hops) == sum(depth[name] > 0 for name in table.id) and hops["from"].is_unique
        for start, end, cost in zip(hops["from"], hops.to, hops.cost, strict=True):
            one, other = (ends[ends.id == name] for name in (start, end))
            own = between(one, other)[-1] / np.minimum(one.reach.iloc[-1], other.reach.to_numpy())
            assert np.isclose(cost, own).any() and cost <= self.backhaul["limit"]
            assert not len(self.fibre) or depth[end] == depth[start] - 1
        if len(self.fibre):
            assert list(table.hops) == [depth[name] for name in table.id]
        return self.value(list(itertools.compress(built, serves)), self.standing(prices, serves))
