"""`facilityclust plugins`."""

import inspect
import json
import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import typer

from facilityclust.cli.request import PluginFiles
from facilityclust.cli.session import session
from facilityclust.cli.text import say, show_table
from facilityclust.runtime.errors import InputError, suggest
from facilityclust.runtime.progress import tell

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from facilityclust.registry.hooks import Offer

_ABOUT_AUTO = "The core's own search, and the default. It takes no options."
_LIMITS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<"}


def plugins(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Explain this one in full.")] = None,
    files: PluginFiles = None,
) -> None:
    """List the methods, cost models and rules, with their options."""
    with session():
        from facilityclust.registry.hooks import AUTO, Registry

        registry = Registry(files or ())
        offers = registry.offers()
        for clash in registry.clashes():
            tell(f"Warning: {clash}")
        names = [AUTO, *(offer.plugin.name for offer in offers)]
        if name is not None and name not in names:
            raise InputError(f"There is no plugin '{name}'. {suggest(name, names)} For a file, add --plugin.")
    if name is None:
        _show_all(offers)
    elif name == AUTO:
        say(f"{AUTO}: a method", _ABOUT_AUTO)
    for offer in offers:
        if offer.plugin.name == name:
            _show_one(offer)


def _show_all(offers: "list[Offer]") -> None:
    from facilityclust.cluster.method import Method
    from facilityclust.registry.hooks import AUTO, CONTRACTS

    for kind, contract in CONTRACTS.items():
        rows = [(AUTO, _ABOUT_AUTO, "")] if kind is Method else []
        rows += [
            (
                offer.plugin.name,
                _about(offer).partition("\n")[0],
                ", ".join(offer.options),
            )
            for offer in offers
            if offer.kind is kind
        ]
        if rows:
            show_table(dict(zip((contract.word, "about", "options"), zip(*rows, strict=True), strict=True)))
            say("")
    say("`facilityclust plugins NAME` explains the options of one.")


def _show_one(offer: "Offer") -> None:
    from facilityclust.registry.hooks import CONTRACTS

    unit = f" in {unit}" if (unit := getattr(offer.plugin, "unit", None)) else ""
    say(f"{offer.plugin.name}: a {CONTRACTS[offer.kind].word}{unit}, from {offer.origin}")
    say(*_about(offer).splitlines(), "")
    fields = offer.options
    if not fields:
        say("It takes no options.")
        return
    show_table(
        {
            "option": list(fields),
            "type": [_type(field) for field in fields.values()],
            "default": [_default(field) for field in fields.values()],
            "help": [field.description or "" for field in fields.values()],
        }
    )


def _about(offer: "Offer") -> str:
    return inspect.cleandoc(offer.plugin.__doc__ or "")


def _type(field: "FieldInfo") -> str:
    hint: Any = field.annotation
    if get_args(hint)[1:] == (type(None),) and get_origin(get_args(hint)[0]) is Literal:
        hint = get_args(hint)[0]
    if get_origin(hint) is Literal:
        return ", ".join(map(json.dumps, get_args(hint)))
    written = hint.__name__ if isinstance(hint, type) else re.sub(r"\b([a-z_]\w*\.)+", "", str(hint))
    limits = [
        f"{sign} {getattr(rule, key)}" for rule in field.metadata for key, sign in _LIMITS.items() if hasattr(rule, key)
    ]
    return " ".join([written.removesuffix(" | None"), *limits])


def _default(field: "FieldInfo") -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "not set" if value is None else json.dumps(value, default=str, ensure_ascii=False)
