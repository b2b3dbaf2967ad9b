"""One line of a comparison."""

from dataclasses import dataclass, fields
from typing import Any

from facilityclust.model.places import Places

AS_WRITTEN = "(as written)"
"""What stands for the scenario itself, among its variants."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A method on a variant, where None is the scenario itself. A failure has only its reason, as the note."""

    method: str
    variant: str | None = None
    k: int | None = None
    value: float | None = None
    value_before_refinement: float | None = None
    seconds: float | None = None
    unserved: float | None = None
    note: str | None = None
    objective: str | None = None
    unit: str | None = None
    covered_share: float | None = None
    opened: int | None = None
    closed: int | None = None
    moved: int | None = None
    """Counts of `changes`."""
    changes: tuple[dict[str, Any], ...] | None = None
    """For a variant, the lines of changes.csv: against the scenario itself, under the same method."""
    facilities: tuple[Places, ...] = ()
    """Those of each level."""
    infeasible: bool = False
    """For a failure: whether the cause is that no plan meets the constraints."""
    notices: tuple[str, ...] = ()
    unserved_weight: float = 0.0
    distance_unit: str = "km"
    """That of the `changes`, on the Earth."""

    @property
    def label(self) -> str:
        """The variant's name for a reader."""
        return self.variant or AS_WRITTEN

    def figures(self) -> dict[str, Any]:
        """The line of compare.csv."""
        names = [field.name for field in fields(self)]
        return {name: getattr(self, name) for name in names[: names.index("changes")]}
