"""The files that a folder or a glob stands for."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from facilityclust.runtime.errors import InputError

PARQUET = (".parquet", ".geoparquet", ".pq")


def suffix_of(path: Path) -> str:
    """In lower case, and without .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def root_of(path: Path) -> Path | None:
    """The folder itself, or that in which a glob starts. None if the path names one file."""
    if os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises for a name that is too long.
        return path
    if os.path.lexists(path):
        return None
    root = next(filter(os.path.isdir, path.parents), None)
    return root if root and re.search(r"[*?[]", str(path.relative_to(root))) else None


def files_behind(path: Path) -> list[Path]:
    """The file itself, or those of a folder or a glob, with part-2 before part-10."""
    if (root := root_of(path)) is None:
        return [path]
    try:
        matches = [path] if root == path else list(root.glob(str(path.relative_to(root))))
    except ValueError as error:
        raise InputError(f"{path} is no glob: {error}. Write it as in data/**/*.csv.") from None
    found = {file for match in matches for file in (_tables_in(match) if match.is_dir() else [match])}
    # A hidden name that the glob spells out is meant.
    found = {file for file in found if not any(map(is_hidden, set(file.parts) - set(path.parts)))}
    if not found and root == path:
        raise InputError(f"{path} is a folder with no .csv, .tsv or .parquet file. Name a file in it, or a glob.")
    if not found:
        raise InputError(f"{path} matches no file. Check the pattern, which starts in {root.absolute()}.")
    return sorted(found, key=lambda file: [natural(name) for name in file.parts])


def folder_columns(file: Path) -> dict[str, str | None]:
    """What folders named key=value, as Hive and Spark write them, say of each row of a file."""
    pairs = (name.split("=", 1) for name in file.parent.parts if "=" in name[1:])
    return {unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in pairs}


def natural(label: str) -> tuple[list[str | int], str]:
    """A key that sorts h2 before h10."""
    parts = re.split(r"([0-9]{1,30})", label.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], label


def _tables_in(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be opened: {error.strerror}. Check its permissions.")

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not is_hidden(name)]
        files += (Path(parent, name) for name in names)
    return [file for file in files if suffix_of(file) in (".csv", ".tsv", *PARQUET)]


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)
