"""Replacing a set of files in a folder as a whole, keeping any that were edited, and touching nothing else there."""

import hashlib
import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from facilityclust.model.problem import Problem
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.progress import tell
from facilityclust.write.draft import Writer as Writer
from facilityclust.write.draft import drafted, restore, swap
from facilityclust.write.record import read_record, record_name, was_edited, write_record

GENERATOR = "facilityclust"
SUMMARY = "summary.json"
FACILITIES, ASSIGNMENTS, DENDROGRAM = "facilities.csv", "assignments.csv", "dendrogram.csv"
MARKS, AREAS = "facilities.geojson", "service_areas.geojson"
LINKS, LINES = "links.csv", "links.geojson"
HOPS = "backhaul.csv"
HOP_LINES = "backhaul.geojson"
BREAKDOWN = "breakdown.csv"
COST_TO_SERVE = "cost_to_serve.csv"
MOST_ROWS_COSTED = 100_000
"""Outside a supply chain, more rows get no cost_to_serve.csv, which would double the time that writing takes."""
REPORT = "report.html"
EXPORTS = {
    "xlsx": "plan.xlsx",
    "gpkg": "plan.gpkg",
    "parquet": "plan.parquet",
    "png": "plan.png",
    "assignments": "assignments.geojson",
}
"""The file that each format of --export adds."""
_TABLES = (FACILITIES, ASSIGNMENTS, DENDROGRAM, LINKS, "runners_up.csv", "closed.csv", BREAKDOWN, COST_TO_SERVE)
NAMES = (SUMMARY, *_TABLES, MARKS, AREAS, LINES, HOPS, HOP_LINES, REPORT, *EXPORTS.values())
"""The core's files. A summary can claim any other only with its digest."""
MODEL_FILES = "model_files"
_DATABASE_LOGS = ("-wal", "-shm", "-journal")
"""SQLite's files beside a GeoPackage that a GIS has open. They hold edits, and would corrupt another of that name."""


@dataclass(frozen=True)
class Output:
    """A kind of result. Those of different kinds share a folder without touching each other."""

    word: str
    earlier: Callable[[Path], list[str]]
    """The files in a folder that an earlier result of this kind left, as far as their contents show."""
    cure: str = "Choose another folder with --out"
    label: str | None = None
    """Tells its record from the others in the folder, where `word` does not."""

    @property
    def record(self) -> str:
        return record_name(self.label or self.word)


def with_header(name: str, *starts: bytes) -> Callable[[Path], list[str]]:
    """`Output.earlier` for a single table, which is known by the start of its header."""

    def earlier(folder: Path) -> list[str]:
        if not (folder / name).is_file():
            return []
        with (folder / name).open("rb") as file:
            head = file.read(len(BOM_UTF8) + max(map(len, starts)))
        return [name] if head.removeprefix(BOM_UTF8).startswith(starts) else []

    return earlier


def earlier_report(folder: Path) -> list[str]:
    """The report, if a plan or a comparison wrote it. Whichever comes next replaces it."""
    if not (folder / REPORT).is_file():
        return []
    with (folder / REPORT).open("rb") as file:
        return [REPORT] if f'<meta name="generator" content="{GENERATOR}">'.encode() in file.read(300) else []


def free_for_model(name: object) -> bool:
    """Whether a cost model may give this name to a file: one that is in the folder, on any file system."""
    plain = isinstance(name, str) and re.fullmatch(r"[a-z0-9_-]+(\.[a-z0-9]+)+", name)
    return bool(plain) and name not in NAMES


def digest(content: bytes) -> str:
    """What the summary keeps of a model's file, to know it again."""
    return hashlib.sha256(content).hexdigest()


def _earlier_plan(folder: Path) -> list[str]:
    """The files of the plan that is in the folder now, by its own summary."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        if summary["generator"] != GENERATOR:
            return []
        return [name for name in NAMES if name in summary["files"] and name != REPORT] + [
            name
            for name, known in dict(summary.get(MODEL_FILES, {})).items()
            if free_for_model(name) and (folder / name).is_file() and digest((folder / name).read_bytes()) == known
        ]
    except (OSError, ValueError, KeyError, TypeError):
        return []


PLAN = Output("plan", lambda folder: _earlier_plan(folder) + earlier_report(folder))


def has_breakdown(problem: Problem) -> bool:
    """Whether the cost has several terms, or is that of a supply chain, and every row's part of it is at hand."""
    if problem.flows or problem.demand.count is not None:
        return False
    first, *above = problem.levels
    has_costs = first.has_fixed_costs or first.has_relay_costs
    return first.in_chain or has_costs or (bool(above) and first.objective == "total")


def has_cost_to_serve(problem: Problem) -> bool:
    return has_breakdown(problem) and (problem.levels[0].in_chain or problem.demand.rows <= MOST_ROWS_COSTED)


def certain_files(problem: Problem) -> list[str]:
    """The files that a plan will have, whatever its method returns."""
    points, level = problem.demand.places, problem.levels[0]
    maps = {MARKS: level.sites is None or level.sites.located, AREAS: points.located or problem.demand.unplaced}
    tables = [SUMMARY, FACILITIES, ASSIGNMENTS, REPORT]
    if has_breakdown(problem):
        tables.append(BREAKDOWN)
    if has_cost_to_serve(problem):
        tables.append(COST_TO_SERVE)
    if len(problem.levels) > 1 or problem.flows:
        tables.append(LINKS)
        maps[LINES] = all(each.sites is None or each.sites.located for each in problem.levels[:2])
    if level.backhaul:
        tables.append(HOPS)
        maps[HOP_LINES] = maps[MARKS]
    return [*tables, *(name for name, drawn in maps.items() if points.earth and drawn)]


def check_folder(folder: Path, inputs: Iterable[Path], names: Collection[str], output: Output = PLAN) -> None:
    """Raise InputError if these files cannot go here, or would harm a file that is not ours."""
    restore(folder)
    _checked(folder, inputs, names, output)


def _checked(folder: Path, inputs: Iterable[Path], names: Collection[str], output: Output) -> list[str]:
    """The earlier result's files, once it is known that these may replace them."""
    word, cure = output.word, output.cure
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise InputError(f"Cannot write the {word} to {folder}: {nearest} is not a folder. {cure}.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write the {word} to {folder}: {nearest} is read-only. {cure}.")
        listed = {*output.earlier(folder), *read_record(folder / output.record)}
        ours = sorted(name for name in listed if os.path.lexists(folder / name))
        inputs = [path for path in inputs if path.exists()]
        for name in sorted({*names, *ours}):
            path = folder / name
            # The file system is asked, so that links and other spellings of a name are seen through.
            if path.exists() and any(path.samefile(source) for source in inputs):
                raise InputError(f"The {word} would overwrite {path}, which is an input of this run. {cure}.")
            if os.path.lexists(path) and (name not in ours or path.is_dir()):
                raise InputError(
                    f"The {word} would overwrite {path}, which is not from an earlier {word}. "
                    f"{cure}, or move that file."
                )
    except OSError as error:
        raise _unwritable(folder, error, output) from error
    return ours


def replace_files(
    folder: Path, writers: Mapping[str, Writer], inputs: Collection[Path], output: Output = PLAN
) -> list[Path]:
    """Write each file aside, in order, then put them all in the place of the earlier result's.

    An earlier file is removed only if its record shows that nobody has edited it.
    """
    check_folder(folder, inputs, writers, output)
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    edited: dict[str, bool | None] = {}

    def leaving() -> dict[str, bool]:
        # The folder may have changed while the files were being written.
        for name in _checked(folder, inputs, writers, output):
            edited[name] = was_edited(folder / name)
            pending = [name + ending for ending in _DATABASE_LOGS if (folder / (name + ending)).is_file()]
            if pending:
                edited.update(dict.fromkeys([name, *pending], True))
        to_keep = {name: state is not False for name, state in edited.items()}
        if (folder / output.record).is_file():
            to_keep[output.record] = False
        return to_keep

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with drafted(folder, {**writers, output.record: partial(write_record, list(writers))}) as draft:
            kept = swap(draft, [output.record, *writers], leaving)
    except OSError as error:
        raise _unwritable(folder, error, output) from error
    finally:
        # Only an empty folder can go, so only after a failure.
        with suppress(OSError):
            for path in created:
                path.rmdir()
    if kept:
        _tell_of_kept(kept, edited)
    return [folder / name for name in writers]


def _tell_of_kept(kept: Path, edited: Mapping[str, bool | None]) -> None:
    if changed := [name for name, state in edited.items() if state]:
        tell(f"Edited since the last run, and so moved to {kept}: {', '.join(changed)}.", keep=False)
    if unknown := [name for name, state in edited.items() if state is None]:
        tell(f"Moved to {kept}, as no record shows whether they were edited: {', '.join(unknown)}.", keep=False)


def _unwritable(folder: Path, error: OSError, output: Output) -> InputError:
    word, cure = output.word, output.cure
    return InputError(
        f"Cannot write the {word} to {folder}: {error.strerror or error}. "
        f"Any earlier {word} there is unchanged. "
        f"{cure}, or see that the folder has room, is writable and has no file open elsewhere."
    )
