"""The keys that have been guessed so far, each with its reason."""

from dataclasses import dataclass, field, replace
from typing import Any

from facilityclust.read.files import Files
from facilityclust.read.table import Table
from facilityclust.scenario.load import ScenarioFile, scenario_of
from facilityclust.scenario.overrides import overridden
from facilityclust.scenario.schema import DemandSection

_MOST_ROWS = 2_000_000
_READING_KEYS = {"sheet", "join", "where", "spacing_m"}
"""Those of the guessed keys that change what the table holds."""


@dataclass
class Draft:
    given: ScenarioFile
    keys: dict[str, Any] = field(default_factory=dict)
    """By their dotted names."""
    reasons: list[str] = field(default_factory=list)
    unsettled: list[str] = field(default_factory=list)
    """What the user must look into."""
    _table: Table | None = None

    @property
    def file(self) -> ScenarioFile:
        values = overridden(self.given.scenario.model_dump(exclude_unset=True), self.keys)
        return replace(self.given, scenario=scenario_of(values, self.given.source).scenario)

    @property
    def demand(self) -> DemandSection:
        return self.file.scenario.demand

    @property
    def table(self) -> Table:
        """Of a file that can stream, only the first part, since the whole may not fit in memory."""
        if self._table is None:
            files = Files(self.file, {}, [])
            keys = self.demand
            if "demand.join" in self.keys:
                # A later guess may leave out the rows that have no partner, or give them a blank.
                joins = [join.model_copy(update={"optional": True}) for join in keys.join or ()]
                keys = keys.model_copy(update={"join": joins})
            stream = files.stream(keys)
            if stream and stream.rows > _MOST_ROWS:
                parts = (part.read()[1] for part in stream.parts(_MOST_ROWS))
                self._table = next((table for table in parts if table.length), None) or stream.head()
            else:
                self._table = files.table(keys, "demand")
        return self._table

    def is_open(self, *keys: str) -> bool:
        """Whether none of these keys of [demand] is set."""
        return self.demand.model_fields_set.isdisjoint(keys)

    def set(self, reason: str, **keys: Any) -> None:
        """Keys of [demand]."""
        self.keys |= {f"demand.{key}": value for key, value in keys.items()}
        self.reasons.append(f"{', '.join(keys)}: {reason}")
        if _READING_KEYS & keys.keys():
            self._table = None
