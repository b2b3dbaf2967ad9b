"""What an extract's relations say: turn restrictions, ferry routes and the outlines of water."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from facilityclust import highways

WATER = {"natural": ("coastline", "water"), "waterway": ("riverbank",), "landuse": ("reservoir",)}
"""The tags of a shore, or of an area whose outline is one."""


class Restriction(NamedTuple):
    """A turn that is banned, or the only one allowed. Members are OpenStreetMap's ids."""

    only: bool
    turn: str
    """Such as "left_turn" or "entry"."""
    from_ways: list[int]
    via_nodes: list[int]
    via_ways: list[int]
    to_ways: list[int]


@dataclass
class Relations:
    restrictions: list[Restriction] = field(default_factory=list)
    ferry_routes: dict[int, tuple[int, highways.Tags]] = field(default_factory=dict)
    """For a way that is a member of a ferry's route: the id and the tags of that relation."""
    shore_ways: set[int] = field(default_factory=set)


def is_water(tags: highways.Tags) -> bool:
    return any(tags.get(key) in values for key, values in WATER.items()) and tags.get("intermittent") != "yes"


def read_relations(relations: Iterable[Any], vehicle: highways.Vehicle) -> Relations:
    """From osmium's objects."""
    found = Relations()
    for relation in relations:
        tags = dict(relation.tags)
        if is_water(tags):
            found.shore_ways.update(_members(relation, "w", "outer", "inner", ""))
        elif tags.get("route") == "ferry":
            ways = _members(relation, "w", "", "forward", "backward")
            found.ferry_routes.update(dict.fromkeys(ways, (relation.id, tags)))
        elif value := restriction_on(tags, vehicle):
            kind, _, turn = value.partition("_")
            restriction = Restriction(
                only=kind == "only",
                turn=turn,
                from_ways=_members(relation, "w", "from"),
                via_nodes=_members(relation, "n", "via"),
                via_ways=_members(relation, "w", "via"),
                to_ways=_members(relation, "w", "to"),
            )
            found.restrictions.append(restriction)
    return found


def restriction_on(tags: highways.Tags, vehicle: highways.Vehicle) -> str | None:
    """The value, such as "no_left_turn", with which a relation binds the vehicle at all hours."""
    # An exception for cars is none for lorries.
    modes = [mode for mode in vehicle.modes if not (mode == "motorcar" and vehicle.name == "lorry")]
    keys = [*(f"restriction:{mode}" for mode in modes), "restriction"]
    exempt = {mode.strip() for mode in tags.get("except", "").split(";")}
    if tags.get("type") not in keys or exempt.intersection(modes):
        return None
    value = highways.first_of(tags, keys) or ""
    if value.startswith(("no_", "only_")) and not value.endswith("_on_red"):
        return value
    return None


def _members(relation: Any, kind: str, *roles: str) -> list[int]:
    return [member.ref for member in relation.members if member.type == kind and member.role in roles]
