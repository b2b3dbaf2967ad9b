"""Built networks, kept on disk."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from io import BufferedReader
from pathlib import Path
from typing import TypeVar, cast
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from facilityclust import highways, opened, tell
from facilityclust_plugins.road.extract import read_extract
from facilityclust_plugins.road.network import Network, Roads, contracted, roads_of

KEPT = 12
"""How many networks the cache holds. The one that was used longest ago goes first."""
SLOW_BYTES = 3_000_000
"""A larger extract takes some seconds to build."""
_NAME_DIGITS = 32

Built = TypeVar("Built", Network, Roads)


def network_in(path: Path, profile: highways.RoutingProfile, section: str) -> Network:
    return _cached(Network, path, profile, lambda: contracted(roads_of(read_extract(path, profile, section), profile)))


def roads_in(path: Path, profile: highways.RoutingProfile, section: str) -> Roads:
    """Only a route needs these, so they are kept apart from the network that every run loads."""
    return _cached(Roads, path, profile, lambda: roads_of(read_extract(path, profile, section), profile))


def _cached(kind: type[Built], path: Path, profile: highways.RoutingProfile, build: Callable[[], Built]) -> Built:
    """From the cache if it is there and sound; else built, and cached if possible."""
    file = _cache_file(path, profile, kind.__name__)
    # Damage raises one of many kinds of error, from the archive or from numpy. All have one cure.
    with suppress(Exception):
        return _load(file, kind)
    if path.stat().st_size > SLOW_BYTES:
        what = "road network" if kind is Network else "map of routes"
        tell(f"Building the {what} of {path.name}. Later runs find it in the cache.", keep=False)
    built = build()
    with suppress(OSError):
        _save(file, built)
    return built


def _cache_file(path: Path, profile: highways.RoutingProfile, kind: str) -> Path:
    """Named for the extract, the profile and the code that builds it, so that no version reads another's file."""
    with opened(path) as stream:
        digest = hashlib.file_digest(cast(BufferedReader, stream), "sha256")
    digest.update(json.dumps(asdict(profile), sort_keys=True, default=sorted).encode())
    digest.update(kind.encode())
    for module in __file__, highways.__file__:
        for source in sorted(Path(module).parent.glob("*.py")):
            digest.update(source.read_bytes())
    root = os.environ.get("FACILITYCLUST_CACHE_DIR") or user_cache_path("facilityclust")
    return Path(root) / "roads" / f"{digest.hexdigest()[:_NAME_DIGITS]}.npz"


def _load(file: Path, whole: type[Built]) -> Built:
    with file.open("rb") as stream, np.load(stream) as arrays:
        # Reading alone would skip the checksum of an array whose damaged header makes it shorter.
        if damaged := arrays.zip.testzip():
            raise BadZipFile(damaged)
        parts = []
        for part, kind in whole.__annotations__.items():
            # Indexing by () turns an array of no dimensions back into a number.
            parts.append(kind(*(arrays[f"{part}.{key}"][()] for key in kind._fields)))
    with suppress(OSError):
        os.utime(file)
    return whole(*parts)


def _save(file: Path, network: Network | Roads) -> None:
    """The file appears whole or not at all, so runs at once cannot harm each other."""
    arrays = {f"{part}.{key}": each for part, own in network._asdict().items() for key, each in own._asdict().items()}
    file.parent.mkdir(parents=True, exist_ok=True)
    # Not in a temporary folder: on Windows, a file that is moved out of one keeps its owner-only rights.
    draft = file.with_name(f"draft-{uuid4().hex}.npz")
    try:
        np.savez(draft, **arrays)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    cached = file.parent.glob(f"{'[0-9a-f]' * _NAME_DIGITS}.npz")
    for stale in sorted(cached, key=lambda each: -each.stat().st_mtime)[KEPT:]:
        stale.unlink()
