"""Hub-and-spoke traffic, in words."""

from typing import TYPE_CHECKING, Any

from facilityclust.write.words import figure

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
