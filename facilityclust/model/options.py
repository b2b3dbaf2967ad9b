"""Plugin classes, whose annotated fields are their validated options."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from facilityclust.runtime.validation import validate


class Origin(NamedTuple):
    """Where a plugin's options stand in the scenario, and the frames that stand for files that they name."""

    section: str = "cost"
    frames: Mapping[Path, Any] = MappingProxyType({})
    folder: Path = Path()
    """What the scenario's paths are relative to."""


@dataclass_transform(kw_only_default=True, eq_default=False)
class Plugin:
    """What cost models and methods share: a name, and options declared as annotated fields.

    A field with no default is required. `Annotated[int, Field(ge=1, description=...)]` adds limits and
    help. A name that starts with an underscore is no option.
    """

    name: ClassVar[str]
    _origin = Origin()

    def __init__(self, **options: Any) -> None:
        checked = validate(schema_of(type(self)), options, f"The options of '{self.name}'")
        vars(self).update(checked)

    @classmethod
    def configured(
        cls,
        options: Mapping[str, Any],
        source: str,
        section: str,
        folder: Path,
        frames: Mapping[str, Any] | None = None,
    ) -> Self:
        """The plugin with a scenario's options. Messages name `source` and keys under `section`.

        A Path, also in a list or in a table of keys, is taken relative to `folder`, unless it is an option that names
        one of the `frames`.
        """
        checked = validate(schema_of(cls), options, source, section)
        named = {Path(name): frame for name, frame in (frames or {}).items()}
        values = dict(checked)
        for key, value in checked:
            if not (isinstance(value, Path) and value in named):
                values[key] = _under(folder, value)
        plugin = cls(**values)
        plugin._origin = Origin(section, named, folder)
        return plugin

    @property
    def options_section(self) -> str:
        """The scenario's table of these options, for messages to name: cost, or at a level of hubs hubs[0].cost."""
        return self._origin.section

    def options(self) -> dict[str, Any]:
        """Every option with its value, defaults included."""
        return {key: getattr(self, key) for key in schema_of(type(self)).model_fields}


def files_of(plugin: Plugin) -> list[Path]:
    """The files that a plugin's options name, also by way of another plugin."""
    paths = _paths_in([getattr(plugin, key) for key in schema_of(type(plugin)).model_fields])
    return [path for path in paths if path not in plugin._origin.frames]


def _under(folder: Path, value: Any) -> Any:
    """An option's value, with each path in it taken relative to the folder."""
    if isinstance(value, Path):
        return folder / value
    if isinstance(value, list):
        return [_under(folder, each) for each in value]
    if isinstance(value, BaseModel):
        return value.model_copy(update={key: _under(folder, each) for key, each in value})
    return value


def _paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _paths_in(each)
    elif isinstance(value, BaseModel):
        yield from _paths_in(list(dict(value).values()))
    elif isinstance(value, Plugin):
        yield from files_of(value)


def schema_of(plugin: type) -> type[BaseModel]:
    """The pydantic model of a plugin's options."""
    return _schema_of(plugin)


@cache
def _schema_of(plugin: type) -> type[BaseModel]:
    fields: dict[str, Any] = {
        key: (hint, getattr(plugin, key, ...))
        for key, hint in get_type_hints(plugin, include_extras=True).items()
        if get_origin(hint) is not ClassVar and key not in ("name", "unit") and not key.startswith("_")
    }
    config = ConfigDict(extra="forbid", arbitrary_types_allowed=True, protected_namespaces=())
    return create_model(plugin.__name__, __config__=config, **fields)
