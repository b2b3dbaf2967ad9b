"""Hub-and-spoke traffic, in words."""

from typing import TYPE_CHECKING, Any

from facilityclust.cli.text import counted, figure

if TYPE_CHECKING:
    from facilityclust.model.flows import Flows


def flows_lines(flows: "Flows | None", keys: dict[str, Any] | None) -> list[str]:
    """What `check` says of the scenario's [flows]."""
    if flows is None or keys is None:
        return []
    return [
        f"Flows:      {len(flows.volume):,} from {keys['file']}, with a volume of {figure(flows.volume.sum(), 7)}",
        f"Routing:    {keys['allocation']} allocation; "
        + ", ".join(f"{key} × {keys[key]:g}" for key in ("collect", "transfer", "distribute")),
    ]


def carried_line(summary: dict[str, Any]) -> str:
    flows, allocation = summary["flows"], summary["scenario"]["flows"]["allocation"]
    volume, places = flows["volume"] - flows["unrouted_volume"], summary["rows"] - summary["unserved"]
    return (
        f"{counted(summary['k'], 'hub carries', 'hubs carry')} a volume of {figure(volume, 7)} between "
        f"{counted(places, 'place')}, under {allocation} allocation."
    )


def legs_lines(summary: dict[str, Any]) -> list[str]:
    flows, keys = summary["flows"], summary["scenario"]["flows"]
    factors = {"collection": "collect", "transfer": "transfer", "distribution": "distribute"}
    parts = ", ".join(f"{leg} {figure(flows[leg], 7)} (× {keys[key]:g})" for leg, key in factors.items())
    share = 100 * flows["trunk_volume"] / ((flows["volume"] - flows["unrouted_volume"]) or 1)
    return [f"By leg: {parts}.", f"{figure(share, 3)}% of the volume passes two hubs."]
