"""A plan to evaluate: its folder, or one file of facilities."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facilityclust.errors import InputError
from facilityclust.read.formats.opening import open_table
from facilityclust.read.table import Table
from facilityclust.scenario.schema import Source
from facilityclust.validation import validate

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
SECTION = "plan"
SUMMARY, FACILITIES, MARKS = "summary.json", "facilities.csv", "facilities.geojson"
_PARTS = {".gpkg": "layer", ".xlsx": "sheet"}
"""The key that picks the facilities out of an export."""


@dataclass(frozen=True, eq=False)
class Stored:
    """The facilities that were asked for, and the plan that they come from, if that is at hand."""

    table: Table
    keys: Source
    whole: bool = False
    """Whether a whole plan was named, and not one file."""
    summary: Mapping[str, Any] = field(default_factory=dict)
    part: Callable[[str], Table | None] = lambda name: None
    """One of that plan's tables by the name of its file, if it has it."""
    inputs: tuple[Path, ...] = ()

    def settings(self, index: int) -> Mapping[str, Any]:
        """The keys that a level of the stored plan was made with."""
        scenario = self.summary.get("scenario", {})
        levels = [scenario.get("facilities", {}), *scenario.get("hubs", ())]
        return levels[index] if index < len(levels) else {}


def is_written_by_us(table: Table) -> bool:
    """Whether this is a plan's table of facilities, in which most columns are results and not the sites' own."""
    return all(map(table.matches, ("level", "mean_cost")))


def open_plan(origin: "Path | pd.DataFrame", reading: Mapping[str, Any]) -> Stored:
    """`reading` holds the file's reading keys, such as crs."""
    if not isinstance(origin, Path):
        keys = _keys("the table of facilities", reading)
        return Stored(_open(origin, keys), keys)
    if not origin.exists():
        raise InputError(f"There is no plan at {origin}. Name the folder that `run` wrote, or a file of facilities.")
    whole = origin.is_dir() or origin.name == SUMMARY
    folder = origin if origin.is_dir() else origin.parent
    path = folder / FACILITIES if whole else origin
    summary = _summary(folder, required=whole)
    if whole and not path.is_file():
        raise InputError(f"{folder} has no {FACILITIES}, so it holds no plan. Name the folder that `run` wrote.")
    if path.name in summary.get("files", ()) and path.name not in (FACILITIES, MARKS) and path.suffix not in _PARTS:
        raise InputError(f"{path} is not the plan's file of facilities. Name {folder}, or {folder / FACILITIES}.")
    keys, table = _keys(str(path), reading), None
    if (key := _PARTS.get(path.suffix.lower())) and key not in reading:
        with suppress(InputError):
            table = _open(path, keys.model_copy(update={key: "facilities"}))
    table = table or _open(path, keys)
    if all(map(table.matches, ("facility", "cost", "share"))):
        raise InputError(f"{path} holds a plan's assignments, not its facilities. Name the plan's {FACILITIES}.")
    if not summary or not (whole or path.name in summary["files"] or is_written_by_us(table)):
        return Stored(table, keys, whole, inputs=(path,))

    def part(name: str) -> Table | None:
        return _open(folder / name, Source(file=name, decimal=".")) if (folder / name).is_file() else None

    files = (folder / str(name) for name in (SUMMARY, *summary["files"]))
    return Stored(table, keys, whole, summary, part, (path, *files))


def plan_in_memory(summary: Mapping[str, Any], frames: "Mapping[str, Callable[[], pd.DataFrame | None]]") -> Stored:
    """A plan that was never written. `frames` gives its tables by the names of their files."""

    def part(name: str) -> Table | None:
        frame = frames[name]() if name in frames else None
        return None if frame is None else _open(frame, Source(file="the plan"))

    table = part(FACILITIES)
    assert table is not None
    return Stored(table, Source(file=table.source), True, summary, part)


def _keys(file: str, reading: Mapping[str, Any]) -> Source:
    return validate(Source, {**reading, "file": file}, file, SECTION)


def _open(origin: "Path | pd.DataFrame", keys: Source) -> Table:
    usual = ("id", "x", "y", "lon", "lat", "longitude", "latitude", "facility", keys.id, keys.x, keys.y)
    return open_table(origin, keys, SECTION, [name for name in usual if name])


def _summary(folder: Path, *, required: bool) -> dict[str, Any]:
    """Empty if there is none. Beside a single file, another program's summary.json counts as none."""
    path = folder / SUMMARY
    if not path.is_file():
        return {}
    try:
        summary = json.loads(path.read_bytes())
        if (required or summary["generator"] == "facilityclust") and summary["format"] != FORMAT:
            raise InputError(
                f"{path} has format {summary['format']}, but this version of facilityclust reads format {FORMAT}. "
                "Upgrade facilityclust, or run the plan's scenario again."
            )
        kinds = {"files": list, "levels": list, "remarks": list, "scenario": dict, "crs": str | None}
        if all(isinstance(summary[key], kind) for key, kind in kinds.items()):
            return summary
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError):
        pass
    if required:
        raise InputError(
            f"{path} is damaged, or is not a plan's summary. Run the scenario again, or name {folder / FACILITIES}."
        )
    return {}
