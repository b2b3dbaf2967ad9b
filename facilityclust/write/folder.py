"""Replacing a set of files in a folder as a whole, and touching nothing else there."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from facilityclust.errors import InputError

GENERATOR = "facilityclust"
SUMMARY = "summary.json"
FACILITIES, ASSIGNMENTS, DENDROGRAM = "facilities.csv", "assignments.csv", "dendrogram.csv"
MARKS, AREAS = "facilities.geojson", "service_areas.geojson"
NAMES = (SUMMARY, FACILITIES, ASSIGNMENTS, DENDROGRAM, MARKS, AREAS)
"""Every file that a plan may have. No other name is ever replaced or removed, whatever a summary lists."""

Writer = Callable[[BinaryIO], object]

_CURE = "Choose another folder with --out"


@dataclass(frozen=True)
class Output:
    """A kind of result. Those of different kinds share a folder without touching each other."""

    word: str
    earlier: Callable[[Path], list[str]]
    """The files in a folder that an earlier result of this kind left."""


def _earlier_plan(folder: Path) -> list[str]:
    """The files of the plan that is in the folder now, by its own summary."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        return [name for name in NAMES if summary["generator"] == GENERATOR and name in summary["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []


PLAN = Output("plan", _earlier_plan)


def certain_files(earth: bool) -> list[str]:
    """The files that a plan will have, whatever its method returns."""
    return [SUMMARY, FACILITIES, ASSIGNMENTS, *([MARKS, AREAS] if earth else [])]


def check_folder(folder: Path, inputs: Iterable[Path], names: Collection[str], output: Output = PLAN) -> None:
    """Raise InputError if these files cannot go here, or would harm a file that is not ours."""
    word = output.word
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir():
            raise InputError(f"Cannot write the {word} to {folder}: {nearest} is not a folder. {_CURE}.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write the {word} to {folder}: {nearest} is read-only. {_CURE}.")
        ours, inputs = output.earlier(folder), [path for path in inputs if path.exists()]
        for name in sorted({*names, *ours}):
            path = folder / name
            # The file system is asked, so that links and other spellings of a name are seen through.
            if path.exists() and any(path.samefile(source) for source in inputs):
                raise InputError(f"The {word} would overwrite {path}, which is an input of this run. {_CURE}.")
            if os.path.lexists(path) and (name not in ours or path.is_dir()):
                raise InputError(
                    f"The {word} would overwrite {path}, which is not from an earlier {word}. "
                    f"{_CURE}, or move that file."
                )
    except OSError as error:
        raise _unwritable(folder, error, output.word) from error


def replace_files(
    folder: Path, writers: Mapping[str, Writer], inputs: Collection[Path], output: Output = PLAN
) -> list[Path]:
    """Write each file aside, in order, then put them all in the place of the earlier result's."""
    check_folder(folder, inputs, writers, output)
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        aside = Path(tempfile.mkdtemp(prefix=f".{GENERATOR}-", dir=folder))
        try:
            for name, writer in writers.items():
                with (aside / name).open("wb") as file:
                    writer(file)
            _swap(folder, aside, output.earlier(folder), writers)
        finally:
            shutil.rmtree(aside, ignore_errors=True)
    except OSError as error:
        raise _unwritable(folder, error, output.word) from error
    finally:
        # Only an empty folder can go, so only after a failure.
        with suppress(OSError):
            for path in created:
                path.rmdir()
    return [folder / name for name in writers]


def _swap(folder: Path, aside: Path, ours: Iterable[str], names: Iterable[str]) -> None:
    """Move the old files out and the new ones in. If one is stuck, as an open file is on Windows, undo."""
    old = [name for name in ours if os.path.lexists(folder / name)]
    # Apart from the new files, so that the earlier plan survives even if the undoing fails.
    earlier = Path(tempfile.mkdtemp(prefix=f".{GENERATOR}-earlier-", dir=folder))
    moves = [(folder / name, earlier / name) for name in old]
    moves += [(aside / name, folder / name) for name in names]
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.replace(source)
        earlier.rmdir()
        raise
    shutil.rmtree(earlier, ignore_errors=True)


def _unwritable(folder: Path, error: OSError, word: str) -> InputError:
    return InputError(
        f"Cannot write the {word} to {folder}: {error.strerror or error}. "
        f"Any earlier {word} there is unchanged. "
        f"{_CURE}, or see that this one has room, is writable and has no file open elsewhere."
    )
