"""Pickles in which some objects are only a key, and which list the plugin files that they need."""

import io
import pickle
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import cloudpickle

from facilityclust.registry.hooks import PLUGIN_FILES, PluginFile, import_source
from facilityclust.runtime.errors import InputError

KeyOf = Callable[[object], str | None]
"""The key that stands for an object, or None to pickle it."""
ObjectOf = Callable[[str], object]

_CachedFunction = type(cache(int))


class Payload(NamedTuple):
    data: bytes
    files: tuple[PluginFile, ...]
    """The plugin files that must be loaded before it is unpickled."""


class UnsendableError(InputError):
    """Something in the work cannot be pickled."""


def dumps(value: object, key_of: KeyOf) -> Payload:
    """Pickle a value, but for the objects that have a key."""
    stream = io.BytesIO()
    pickler = _Pickler(stream, key_of)
    try:
        pickler.dump(value)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise UnsendableError(cannot_send("A plugin", error)) from error
    return Payload(stream.getvalue(), tuple(pickler.files.values()))


def self_contained(kind: type, state: dict[str, Any]) -> tuple[Any, ...]:
    """What `__reduce__` returns for an object of this state, with the plugin files that it needs."""
    stream = io.BytesIO()
    pickler = _Pickler(stream, lambda _: None)
    pickler.dump(state)
    return _restored, (kind, Payload(stream.getvalue(), tuple(pickler.files.values())))


def _restored(kind: type, payload: Payload) -> object:
    for file in payload.files:
        if file.module not in PLUGIN_FILES:
            import_source(file)
    restored: object = object.__new__(kind)
    vars(restored).update(pickle.loads(payload.data))
    return restored


def loads(data: bytes, object_of: ObjectOf) -> Any:
    return _Unpickler(io.BytesIO(data), object_of).load()


def cannot_send(culprit: str, error: object) -> str:
    return (
        f"{culprit} cannot be sent to the workers: {error}. Keep locks, open files and connections out of its "
        "attributes, or leave them out in __getstate__; or run without --scheduler."
    )


class _Pickler(cloudpickle.Pickler):
    def __init__(self, stream: io.BytesIO, key_of: KeyOf) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._key_of = key_of
        self.files: dict[str, PluginFile] = {}

    def persistent_id(self, obj: object) -> str | None:
        return self._key_of(obj)

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, (type, FunctionType, _CachedFunction)) and obj.__module__ in PLUGIN_FILES:
            self.files[obj.__module__] = PLUGIN_FILES[obj.__module__]
        if isinstance(obj, Path) and not obj.is_absolute() and obj.exists():
            # A worker has a working folder of its own.
            return Path, (str(obj.absolute()),)
        if isinstance(obj, _CachedFunction) and not _importable(obj):
            return cache, (obj.__wrapped__,)
        return super().reducer_override(obj)


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, object_of: ObjectOf) -> None:
        super().__init__(stream)
        self._object_of = object_of

    def persistent_load(self, key: str) -> object:
        return self._object_of(key)


def _importable(function: object) -> bool:
    """Pickle knows a cached function only by its name, which a worker must be able to look up."""
    name = getattr(function, "__qualname__", "<unnamed>")
    return "<" not in name and function.__module__ != "__main__"
