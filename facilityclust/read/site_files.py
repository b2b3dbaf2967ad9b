"""The tables of sites that a scenario names."""

from collections.abc import Iterator

from facilityclust.cost.model import CostModel
from facilityclust.read.formats.kinds import ShapeKeys
from facilityclust.scenario.schema import (
    Along,
    LevelSection,
    Scenario,
    Source,
)

ROOFS = "roofs"


def site_files(scenario: Scenario) -> Iterator[tuple[str, LevelSection, str | Source | Along]]:
    """Each key that names a table of sites or existing facilities, with its level and its value."""
    for section, level in scenario.levels().items():
        for key in ("sites", "existing"):
            if (wanted := getattr(level, key)) not in (None, "below", ROOFS):
                yield f"{section}.{key}", level, wanted


def goes_by_ids(model: CostModel | None) -> bool:
    return model is not None and not model.uses_positions


def source_of(wanted: str | Source | Along) -> Source:
    if isinstance(wanted, Along):
        reading = {key: value for key, value in wanted if key in Source.model_fields}
        return ShapeKeys(file=wanted.along, geometries=("LineString",), **reading)
    return Source(file=wanted) if isinstance(wanted, str) else wanted
