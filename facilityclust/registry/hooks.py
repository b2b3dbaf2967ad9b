"""The hooks that plugins fill, and the registry of what they offer."""

import hashlib
import re
import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from importlib.metadata import EntryPoint, entry_points
from importlib.util import module_from_spec, spec_from_loader
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, TypeVar, cast

import pluggy
from pydantic.fields import FieldInfo

from facilityclust.cluster.method import Method
from facilityclust.cost.distance import Distance
from facilityclust.cost.model import CostModel
from facilityclust.model.options import Plugin, schema_of
from facilityclust.model.rule import Rule
from facilityclust.runtime.errors import InputError, suggest
from facilityclust.runtime.progress import tell

PROJECT = "facilityclust"
AUTO = "auto"
"""The core's own search, which stands where a method's name does."""

hookimpl = pluggy.HookimplMarker(PROJECT)
_hookspec = pluggy.HookspecMarker(PROJECT)

PluginSource = str | PathLike[str] | type[Plugin]
Kind = TypeVar("Kind", bound=Plugin)


class PluginFile(NamedTuple):
    module: str
    path: str
    source: bytes


PLUGIN_FILES: dict[str, PluginFile] = {}
"""Those that this process has loaded, by module, for workers that have no copy."""


class _Hooks:
    @_hookspec
    def facilityclust_costs(self) -> None:
        """Return a list of CostModel classes."""

    @_hookspec
    def facilityclust_methods(self) -> None:
        """Return a list of Method classes."""

    @_hookspec
    def facilityclust_rules(self) -> None:
        """Return a list of Rule classes."""


class _Core:
    @hookimpl
    def facilityclust_costs(self) -> list[type[CostModel]]:
        return [Distance]


@dataclass(frozen=True)
class Contract:
    """One kind of plugin."""

    word: str
    hook: str
    required: tuple[str, ...]
    """A plugin of this kind must define one of these methods."""


CONTRACTS: dict[type[Plugin], Contract] = {
    Method: Contract("method", "facilityclust_methods", ("cluster",)),
    CostModel: Contract("cost model", "facilityclust_costs", ("matrix",)),
    Rule: Contract("rule", "facilityclust_rules", ("counts", "allows")),
}


@dataclass(frozen=True)
class Offer:
    """A plugin class, and where it came from."""

    kind: type[Plugin]
    plugin: type[Plugin]
    origin: str

    @property
    def options(self) -> dict[str, FieldInfo]:
        return schema_of(self.plugin).model_fields


class Registry:
    """The methods, cost models and rules of one run: the core's, the installed ones, and those given.

    A faulty file or class among those given is an InputError at once. A faulty installed plugin, or a
    name that is taken twice, stops only the run that asks for it.
    """

    def __init__(self, given: Iterable[PluginSource] = ()) -> None:
        self._offers = _offers(_Core, PROJECT)
        self._waiting = sorted(entry_points(group=PROJECT), key=lambda entry: (entry.name, entry.value))
        self._faults: list[tuple[str, str]] = []
        for source in dict.fromkeys(each if isinstance(each, type) else _file(each) for each in given):
            self._add(_given(source))

    def find(self, kind: type[Kind], name: str, where: str) -> type[Kind]:
        """The one class of this kind and name. `where` starts a message: the file and the key."""
        # Only this project's entry points are sure to bear the name of what they offer. Any other
        # might hold a second plugin of this name, so those are always loaded.
        self._load(lambda entry: entry.name == name or _package(entry) != PROJECT)
        word = CONTRACTS[kind].word
        found = [offer for offer in self._offers if offer.kind is kind and offer.plugin.name == name]
        if len(found) > 1:
            raise InputError(f"{where}: {_clash(found)}")
        if found:
            return cast(type[Kind], found[0].plugin)
        if fault := dict(self._faults).get(name):
            raise InputError(f"{where} needs '{name}'. {fault}")
        advice = suggest(name, self.names(kind))
        raise InputError(f"{where}: there is no {word} '{name}'. {advice} To load your own, add --plugin FILE.py.")

    def names(self, kind: type[Plugin]) -> list[str]:
        """Every name that a scenario may give for this kind. This imports every installed plugin."""
        names = sorted({offer.plugin.name for offer in self.offers() if offer.kind is kind})
        return [AUTO, *names] if kind is Method else names

    def offers(self) -> list[Offer]:
        """Everything on offer, by name. This imports every installed plugin."""
        self._load(lambda entry: True)
        return sorted(self._offers, key=lambda offer: offer.plugin.name)

    def clashes(self) -> list[str]:
        """A message for each name that is taken twice among the plugins loaded so far."""
        groups: dict[tuple[type, str], list[Offer]] = {}
        for offer in self._offers:
            groups.setdefault((offer.kind, offer.plugin.name), []).append(offer)
        return [_clash(group) for group in groups.values() if len(group) > 1]

    def _add(self, offers: list[Offer]) -> None:
        for offer in offers:
            if all(offer.plugin is not known.plugin for known in self._offers):
                self._offers.append(offer)

    def _load(self, wanted: Callable[[EntryPoint], bool]) -> None:
        for entry in [entry for entry in self._waiting if wanted(entry)]:
            self._waiting = [other for other in self._waiting if other is not entry]
            try:
                self._add(_offers(entry.load, f"{entry.name} (package {_package(entry)})"))
            except InputError as fault:
                self._faults.append((entry.name, f"{fault} Mend or uninstall it."))
                tell(f"{fault} It is left out.")


def _package(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


def _clash(offers: list[Offer]) -> str:
    word, origins = CONTRACTS[offers[0].kind].word, " and ".join(offer.origin for offer in offers)
    return f"the {word} '{offers[0].plugin.name}' is defined by {origins}. Rename or remove one."


def _file(source: object) -> Path:
    if not isinstance(source, str | PathLike):
        raise InputError(f"A plugin is a class or the path of a Python file, not {source!r}.")
    if not Path(source).is_file():
        raise InputError(f"There is no plugin file {source}. Give the path of a Python file.")
    return Path(source).resolve()


def _given(source: Path | type) -> list[Offer]:
    if isinstance(source, Path):
        return _offers(lambda: _import_file(source), source.name)
    kind = next((each for each in CONTRACTS if issubclass(source, each)), CostModel)
    return [_checked(kind, source, f"class {source.__name__}")]


def _import_file(path: Path) -> ModuleType:
    """Run a file under a name that depends only on its path, as numba's cache and pickle need."""
    stem = re.sub(r"\W", "_", path.stem)
    name = f"facilityclust_file_{stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    return import_source(PluginFile(name, str(path), path.read_bytes()))


def import_source(file: PluginFile) -> ModuleType:
    loader = SourceFileLoader(file.module, file.path)
    spec = spec_from_loader(file.module, loader)
    assert spec is not None
    module = sys.modules[file.module] = module_from_spec(spec)
    PLUGIN_FILES.pop(file.module, None)
    # Cached bytecode would miss an edit that keeps the file's size within the same second.
    exec(loader.source_to_code(file.source, file.path), vars(module))
    PLUGIN_FILES[file.module] = file
    return module


def _offers(load: Callable[[], object], origin: str) -> list[Offer]:
    """What one plugin offers. Each has a manager of its own, so that its faults stay its own."""
    manager = pluggy.PluginManager(PROJECT)
    manager.add_hookspecs(_Hooks)
    try:
        manager.register(load(), origin)
        manager.check_pending()
        answers = {kind: getattr(manager.hook, each.hook)() for kind, each in CONTRACTS.items()}
    except (Exception, SystemExit) as error:
        raise InputError(f"The plugin {origin} failed to load: {_explain(error)}.") from error
    if not any(answers.values()):
        raise InputError(
            f"The plugin {origin} offers nothing. It needs a function facilityclust_costs, "
            "facilityclust_methods or facilityclust_rules, marked @hookimpl, that returns a list of classes."
        )
    offers = []
    for kind, lists in answers.items():
        for classes in lists:
            if not isinstance(classes, list | tuple):
                hook = CONTRACTS[kind].hook
                raise InputError(f"The plugin {origin}: {hook} must return a list, not {classes!r}.")
            offers += [_checked(kind, plugin, origin) for plugin in classes]
    return offers


def _checked(kind: type[Plugin], plugin: object, origin: str) -> Offer:
    if not (isinstance(plugin, type) and issubclass(plugin, kind)):
        raise InputError(f"The plugin {origin} offers {plugin!r}, which is no subclass of {kind.__name__}.")
    start, required = f"The plugin {origin}: class {plugin.__name__}", CONTRACTS[kind].required
    name = getattr(plugin, "name", None)
    if not isinstance(name, str) or name in ("", AUTO):
        raise InputError(f'{start} needs a name other than "{AUTO}", such as name = "mine".')
    if all(getattr(plugin, each) is getattr(kind, each) for each in required):
        raise InputError(f"{start} must define the method {' or '.join(required)}.")
    try:
        schema_of(plugin)
    except Exception as error:
        raise InputError(f"{start} has an option that cannot be checked: {_explain(error)}.") from error
    return Offer(kind, plugin, origin)


def _explain(error: BaseException) -> str:
    """An exception in one line, with the line of the module that was being run."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
    line = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{line}"
