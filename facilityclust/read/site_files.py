"""The tables of sites that a scenario names."""

from collections.abc import Iterator

from facilityclust.cost.model import CostModel
from facilityclust.scenario.schema import (
    LevelSection,
    Scenario,
    Source,
)


def site_files(scenario: Scenario) -> Iterator[tuple[str, LevelSection, str | Source]]:
    """Each key that names a table of sites or existing facilities, with its level and its value."""
    for section, level in scenario.levels().items():
        for key in ("sites", "existing"):
            if (wanted := getattr(level, key)) not in (None, "below"):
                yield f"{section}.{key}", level, wanted


def goes_by_ids(model: CostModel | None) -> bool:
    return model is not None and not model.uses_positions


def source_of(wanted: str | Source) -> Source:
    return Source(file=wanted) if isinstance(wanted, str) else wanted
