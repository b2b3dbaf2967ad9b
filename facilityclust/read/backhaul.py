"""The rule of `[backhaul]`, from its keys and the places with fibre."""

from dataclasses import replace

import numpy as np

from facilityclust.cost.model import CostModel
from facilityclust.model.backhaul import RELAY, Backhaul
from facilityclust.model.join import twins, with_ids
from facilityclust.model.places import Places
from facilityclust.model.problem import Level
from facilityclust.read.level import FIGURES
from facilityclust.read.table import Table, folded
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.progress import tell
from facilityclust.scenario.schema import LevelSection, Scenario

FIBRE_PREFIX = "fibre-"
FIBRE_KEYS = LevelSection.model_validate(dict.fromkeys(FIGURES, False))
"""A place with fibre is read as a site that has no cost and no capacity."""


def backhaul_of(scenario: Scenario, level: Level, fibre: Places | None, model: CostModel, hop: CostModel) -> Backhaul:
    """`model` is that of [cost], and `hop` that of a hop. Raises InputError where they do not fit the level."""
    keys = scenario.backhaul
    assert keys is not None and level.sites is not None
    if level.stands_anywhere and not hop.uses_positions:
        raise InputError(f"backhaul: the cost '{hop.name}' goes by the ids of sites. Set facilities.sites.")
    if hop.uses_positions and not level.sites.located:
        raise InputError(
            f"backhaul: the cost '{hop.name}' needs the position of every site. Add them, or give backhaul.cost a "
            "table of hops."
        )
    if keys.relay_cost and level.objective == "total" and scenario.facilities.rate is None and model.needs_rate:
        raise InputError(
            f"backhaul.relay_cost = {keys.relay_cost:g} is money, but the costs of '{model.name}' are not, so the two "
            "cannot be added. Set facilities.rate to the money for one unit of weight × cost."
        )
    rule = Backhaul(fibre and replace(_apart(fibre, level, hop), level=2), relay_cost=keys.relay_cost)
    stated = {"max_hops": keys.max_hops, "limit": keys.limit}
    return replace(rule, **{key: value for key, value in stated.items() if value is not None})  # type: ignore[arg-type]


def without_relays(existing: Table) -> Table:
    """Today's network may be an earlier plan, whose relays are no facilities."""
    if not existing.matches("role"):
        return existing
    roles, role = existing.codes(existing.find("role", "role"))
    is_relay = np.array([folded(each) == RELAY for each in roles])[role]
    if is_relay.all():
        raise InputError(f"{existing.source}: the role of every row is 'relay'. List today's facilities there.")
    if is_relay.any():
        tell(
            f"{existing.source}: {is_relay.sum():,} left out of the existing facilities, as their role is 'relay'. "
            "Relays are chosen afresh among facilities.sites."
        )
    return existing.take(np.flatnonzero(~is_relay)) if is_relay.any() else existing


def _apart(fibre: Places, level: Level, hop: CostModel) -> Places:
    """With ids that no site has, unless it stands there. backhaul.csv names both kinds in one column."""
    assert fibre.records is not None and level.sites is not None
    ids = fibre.ids
    if fibre.records.ids is None and hop.uses_positions:
        return with_ids(fibre, FIBRE_PREFIX + ids)
    # New facilities anywhere are numbered.
    clashes = level.stands_anywhere and any(name.isdigit() for name in ids)
    if sites := level.named_sites:
        try:
            twins(fibre, with_ids(sites, sites.ids))
        except InputError:
            if not hop.uses_positions:
                raise
            clashes = True
    if not clashes:
        return with_ids(fibre, ids)
    tell(f"{fibre.records.source} shares ids with other sites, so its own are written as in {FIBRE_PREFIX}{ids[0]}.")
    return with_ids(fibre, FIBRE_PREFIX + ids)
