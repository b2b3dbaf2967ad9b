"""`facilityclust link`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from facilityclust.cli.request import Request, takes_request
from facilityclust.cli.text import say, show_table
from facilityclust.runtime.errors import InputError
from facilityclust.write.words import figure


@takes_request
def link(
    request: Request,
    *,
    site: Annotated[str, typer.Argument(metavar="SITE", help="A site's id.")],
    other: Annotated[str, typer.Argument(metavar="OTHER", help="A row's id, or else a site's. site:ID is the site.")],
    png: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the profile or the route, and the terms.")
    ] = None,
    size: Annotated[str | None, typer.Option(metavar="NAME", help="The site's size; by default the first.")] = None,
    other_size: Annotated[str | None, typer.Option(metavar="NAME", help="The other site's, if it differs.")] = None,
    plan: Annotated[Path | None, typer.Option(metavar="DIR|FILE", help="A plan whose facilities may be named.")] = None,
) -> None:
    """Explain the cost from one site to one row, or to another site."""
    request = replace(request, other_file="plan") if plan else request
    with request.session():
        from facilityclust.study.evaluation import as_stored
        from facilityclust.study.link import explain_link
        from facilityclust.study.link.pairs import AskedEnd

        if request.exports:
            raise InputError("--export adds files to a plan, and `link` makes none. Remove it, or use --png.")
        job = request.read()
        stored = as_stored(plan, request.reading_keys()) if plan else None
        explained = explain_link(job, AskedEnd(site, size), AskedEnd(other, other_size), stored)
        if png:
            explained.write_png(png)
    request.answer(explained.summary, lambda: _show(explained.summary, png))


def _show(summary: Mapping[str, Any], png: Path | None) -> None:
    from facilityclust.write.link.words import fact_cells, pair_name, term_cells, verdict

    say(f"{pair_name(summary)}: {verdict(summary)}.")
    unit = summary["unit"]
    if terms := [*summary["terms"].items()]:
        if summary["cost"] is not None and len(terms) > 1:
            terms.append(("total", summary["cost"]))
        say("")
        show_table({"term": [name for name, _ in terms], unit: term_cells([term for _, term in terms])}, figures=[unit])
    if facts := fact_cells(summary):
        width = max(map(len, facts))
        say("", *(f"{name:<{width}}  {cell}" for name, cell in facts.items()))
    if sizes := summary["sizes"]:
        costs = (f"{name} {'unreachable' if cost is None else figure(cost)}" for name, cost in sizes.items())
        say("", f"By the size of {summary['site']['id']}, in {unit}: {', '.join(costs)}. Choose one with --size.")
    if summary["remarks"]:
        say("", *summary["remarks"])
    if png:
        say("", f"Wrote {png}.")
