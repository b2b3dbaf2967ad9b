"""What open facilities cost, term by term. The evaluator and the breakdown of a plan both add up these."""

import numpy as np

from facilityclust.model.problem import Level
from facilityclust.runtime.arrays import Bools, Floats, Ints


def standing_costs(level: Level, site: Ints, is_open: Bools) -> dict[str, Floats]:
    """Those that no load changes, discounted. They and `is_open` are the level's stages × the facilities."""
    figures = level.figures.at(site)
    discount = level.stage_worth[:, None]
    change = np.diff(is_open.astype(int), axis=0, prepend=figures.stands_today[None].astype(int))
    return {
        "fixed": discount * is_open * level.fixed_costs(site),
        "opening": discount * (change > 0) * figures.opening_cost,
        "closing": discount * (change < 0) * figures.closing_cost,
    }


def closed_at_once(level: Level, site: Ints) -> float:
    """The closing costs of the existing facilities that are not among these, and so are never open."""
    return max(level.closing_total - float(level.figures.at(site).closing_cost.sum()), 0.0)


def load_costs(level: Level, site: Ints, loads: Floats) -> dict[str, Floats]:
    """Those on the load, not discounted. They and `loads` are periods × facilities."""
    stock = level.stock.cost(loads) * ~level.is_direct(site) if level.stock else np.zeros_like(loads)
    return {"handling": loads * level.figures.at(site).unit_cost, "stock": stock}
