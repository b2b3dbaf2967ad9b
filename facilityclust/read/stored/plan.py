"""A plan to evaluate: its folder, or one file of facilities."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facilityclust.read.stored.parts import (
    ASSIGNMENTS,
    FACILITIES,
    LINKS,
    MARKS,
    PART_KEYS,
    SECTION,
    SUMMARY,
    holds_assignments,
    in_export,
    in_folder,
    is_written_by_us,
    open_part,
)
from facilityclust.read.stored.summary import export_summary, folder_summary
from facilityclust.read.table import Table
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.validation import validate
from facilityclust.scenario.schema import Source

if TYPE_CHECKING:
    import pandas as pd

_WHOLE_EXPORTS = ("plan.xlsx", "plan.gpkg")
_TAKEN = (FACILITIES, MARKS, ASSIGNMENTS, "assignments.geojson", "plan.parquet", *_WHOLE_EXPORTS)
"""The files of a plan that may be named in its place."""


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
    paths: Mapping[str, Path] = field(default_factory=dict)
    """The file that holds each of those tables."""
    inputs: tuple[Path, ...] = ()
    exports: tuple[Path, ...] = ()
    """Those in a folder that was named, which hold the same plan and are not read."""

    def settings(self, index: int) -> Mapping[str, Any]:
        """The keys that a level of the stored plan was made with."""
        scenario = self.summary.get("scenario", {})
        levels = [scenario.get("facilities", {}), *scenario.get("hubs", ()), scenario.get("supply") or {}]
        return levels[index] if index < len(levels) else {}


def open_plan(origin: "Path | pd.DataFrame", reading: Mapping[str, Any]) -> Stored:
    """`reading` holds the file's reading keys, such as crs."""
    if not isinstance(origin, Path):
        keys = _keys("the table of facilities", reading)
        return Stored(open_part(origin, keys), keys)
    if not origin.exists():
        raise InputError(f"There is no plan at {origin}. Name the folder that `run` wrote, or a file of facilities.")
    if origin.is_dir():
        return _whole_plan(origin, reading)
    if origin.name == SUMMARY:
        return _whole_plan(origin.parent, reading)
    return _one_file(origin, reading)


def _whole_plan(folder: Path, reading: Mapping[str, Any]) -> Stored:
    summary = folder_summary(folder, required=True)
    path = folder / FACILITIES
    if not path.is_file():
        raise InputError(f"{folder} has no {FACILITIES}, so it holds no plan. Name the folder that `run` wrote.")
    keys = _keys(str(path), reading)
    exports = tuple(folder / name for name in _WHOLE_EXPORTS if (folder / name).is_file())
    stored = Stored(open_part(path, keys), keys, whole=True, inputs=(path,), exports=exports)
    return _with_folder(stored, folder, summary)


def _one_file(path: Path, reading: Mapping[str, Any]) -> Stored:
    folder = path.parent
    summary = folder_summary(folder, required=False)
    listed = path.name in summary.get("files", ())
    if listed and path.name not in _TAKEN:
        raise InputError(f"{path} is not the plan's file of facilities. Name {folder}, or {folder / FACILITIES}.")
    keys = _keys(str(path), reading)
    table = None
    part_key = PART_KEYS.get(path.suffix.lower())
    if part_key and part_key not in reading:
        with suppress(InputError):
            table = open_part(path, keys.model_copy(update={part_key: "facilities"}))
    table = table or open_part(path, keys)
    if holds_assignments(table):
        if not summary:
            raise InputError(
                f"{path} holds a plan's assignments, not its facilities. Keep it in the plan's folder, "
                f"or name the plan's {FACILITIES}."
            )
        return _with_assignments(_whole_plan(folder, {}), path, table)
    stored = Stored(table, keys, inputs=(path,))
    if listed or is_written_by_us(table):
        stored = _with_folder(stored, folder, summary)
    if part_key and is_written_by_us(table):
        paths = dict.fromkeys((FACILITIES, ASSIGNMENTS, LINKS), path)
        summary = export_summary(path) or summary
        stored = replace(stored, summary=summary, part=cache(partial(in_export, path)), paths=paths)
    return stored


def _with_folder(stored: Stored, folder: Path, summary: Mapping[str, Any]) -> Stored:
    """With the other tables of the plan in this folder, if there is one."""
    if not summary:
        return stored
    files = [folder / str(name) for name in (SUMMARY, *summary["files"])]
    paths = {name: folder / name for name in (FACILITIES, ASSIGNMENTS, LINKS) if (folder / name).is_file()}
    part = cache(partial(in_folder, folder))
    return replace(stored, summary=summary, part=part, paths=paths, inputs=(*stored.inputs, *files))


def _with_assignments(stored: Stored, path: Path, table: Table) -> Stored:
    """The plan with this table in the place of its assignments.csv."""

    def part(name: str) -> Table | None:
        return table if name == ASSIGNMENTS else stored.part(name)

    return replace(stored, part=part, paths={**stored.paths, ASSIGNMENTS: path}, inputs=(path, *stored.inputs))


def plan_in_memory(summary: Mapping[str, Any], frames: "Mapping[str, Callable[[], pd.DataFrame | None]]") -> Stored:
    """A plan that was never written. `frames` gives its tables by the names of their files."""

    def part(name: str) -> Table | None:
        frame = frames[name]() if name in frames else None
        return None if frame is None else open_part(frame, Source(file="the plan"))

    table = part(FACILITIES)
    assert table is not None
    return Stored(table, Source(file=table.source), True, summary, cache(part))


def _keys(file: str, reading: Mapping[str, Any]) -> Source:
    return validate(Source, {**reading, "file": file}, file, SECTION)
