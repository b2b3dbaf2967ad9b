"""The command line: parse, call, print. Each command imports its heavy parts only when it runs."""

from typing import Annotated

import typer

from facilityclust import __version__
from facilityclust.cli.calibrate import calibrate
from facilityclust.cli.check import check
from facilityclust.cli.compare import compare
from facilityclust.cli.costs import costs
from facilityclust.cli.evaluate import evaluate
from facilityclust.cli.init import init
from facilityclust.cli.link import link
from facilityclust.cli.plugins import plugins
from facilityclust.cli.run import run
from facilityclust.cli.streams import tolerant_streams
from facilityclust.runtime.process import own_process

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (init, check, run, compare, evaluate, costs, link, calibrate, plugins):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"facilityclust {__version__}")
        raise typer.Exit


@app.callback(no_args_is_help=True)
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Decide where warehouses, masts or hubs should stand."""


def main() -> None:
    """The `facilityclust` program."""
    with own_process(), tolerant_streams():
        app(prog_name="facilityclust")
