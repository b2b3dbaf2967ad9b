"""`facilityclust init`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from facilityclust.cli.session import session
from facilityclust.cli.text import say
from facilityclust.runtime.errors import InputError
from facilityclust.write.words import counted


def init(
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="A file of demand, to write scenario.toml for.")
    ] = None,
    weight: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="With DATA: the column that multiplies cost.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="With DATA: a key, as in demand.crs=EPSG:25832. Repeatable."),
    ] = None,
    example: Annotated[str | None, typer.Option(metavar="NAME", help="Copy a shipped example, such as depots.")] = None,
    cost_plugin: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write a package for a cost model of your own.")
    ] = None,
) -> None:
    """Write a scenario, an example or a plugin to start from. It never overwrites."""
    with session():
        if [data, example, cost_plugin].count(None) != 2:
            raise InputError("Give init one of: a file of demand, --example NAME, or --cost-plugin NAME.")
        if data is not None:
            lines = _scenario(data, weight, settings or [])
        elif settings or weight is not None:
            raise InputError("--set and --weight go with a file of demand. Remove them, and edit what init writes.")
        else:
            lines = _example(example) if example is not None else _cost_plugin(cost_plugin or "")
    say(*lines)


def _scenario(data: Path, weight: str | None, settings: list[str]) -> list[str]:
    from facilityclust.scenario.overrides import parse_setting
    from facilityclust.starters.scenario import SCENARIO, write_scenario

    overrides = dict(map(parse_setting, settings)) | ({} if weight is None else {"demand.weight": weight})
    demand, reasons, unsettled = write_scenario(data, overrides)
    return [
        f"Wrote {SCENARIO} for the {counted(demand.rows, 'row')} of {data}.",
        *_under("Set from the file:", reasons),
        *_under("Left for you to settle:", unsettled),
        "Next:",
        f"  facilityclust check {SCENARIO}",
        f"  facilityclust run {SCENARIO}",
    ]


def _under(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []


def _example(name: str) -> list[str]:
    from facilityclust.starters.example import copy_example

    scenario = copy_example(name)
    return [
        f"Copied the example to the folder {name}. Its README.md says where the data is from.",
        "Next:",
        f"  facilityclust run {scenario.as_posix()}",
    ]


def _cost_plugin(name: str) -> list[str]:
    from facilityclust.starters.cost_plugin import write_cost_plugin

    model = write_cost_plugin(name)
    # The plugin must go where this program is, and another Python may be first on the path.
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return [
        f"Wrote the package {model.parent}. The cost's formula is in {model}.",
        "Next:",
        f"  {python} -m pip install -e ./{model.parent} pytest",
        f"  {python} -m pytest {model.parent}",
        f"  facilityclust plugins {name}",
    ]
