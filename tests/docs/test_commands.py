"""Every command and block of code in the manual runs: page by page, in order, on small files and at low effort."""

import re
import shlex
import shutil
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from manual import ROOT, blocks, every_page, prose, spans
from pyproj import Transformer
from typer.main import get_command

from facilityclust.cli import app
from facilityclust.registry.hooks import Registry
from facilityclust.scenario.load import scenario_of
from facilityclust.study.plugins import level_plugins_of

NOT_RUN = {
    "pip install": "needs pip; .ci/run runs the README's lines",
    "--scheduler tcp://": "needs a cluster",
    "--method gmm": "needs pip; test_sklearn_package installs and runs that package",
    "pytest tests/": "is a test run of its own",
    "python -m benchmarks": "needs pip for the peers, and takes minutes",
}
WALK_THROUGH = ROOT / "docs/plugin-tutorial.md"
"""It installs a package half way, so test_tutorials runs it."""
EFFORT = "[facilities]\neffort = 0.02"


@pytest.fixture(scope="module")
def improve_aggregated(tmp_path_factory):
    """The examples at low effort, and the files of a user's own that the pages speak of."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "scenarios", folder / "scenarios")
    towns = pd.read_csv(ROOT / "scenarios/depots/towns.csv").head(90)
    customers = towns.rename(columns={"population": "trips"})
    customers.to_csv(folder / "customers.csv", index=False)
    customers.to_excel(folder / "customers.xlsx", index=False)
    customers.to_excel(folder / "orders.xlsx", index=False)
    customers.tail(60).to_csv(folder / "next-year.csv", index=False)
    towns.head(12).to_csv(folder / "sites.csv", index=False)
    x, y = Transformer.from_crs(4326, 25832, always_xy=True).transform(towns.lon, towns.lat)
    pd.DataFrame({"x": x, "y": y}).to_csv(folder / "grid.csv", index=False)
    pd.read_csv(ROOT / "scenarios/masts/phones.csv")[["lon", "lat"]].to_parquet(folder / "phones.parquet")
    (folder / "depots.toml").write_text('[demand]\nfile = "customers.csv"\n[facilities]\nk = 3\n')
    for path in folder.rglob("*.toml"):
        path.write_text(path.read_text("utf-8").replace("[facilities]", f"{EFFORT}\n", 1), "utf-8")
    return folder


def folder_of(page):
    """Where a page's commands run: in an example's folder, if the page lies there or says so."""
    if page.parent.parent.name == "scenarios":
        return page.parent.relative_to(ROOT)
    said = re.search(r"\(\.\./(scenarios/\w+)\),\sand\sthe\scommands\sbelow\srun\sthere", prose(page))
    return Path(said[1] if said else ".")


def is_whole(span):
    """Whether code in the prose is a command to type, and has no placeholder such as NAME."""
    return re.match(r"facilityclust (init |\w+ \S+\.\w+)", span) and not re.search(r"\b[A-Z]{3,}\b", span)


def run(cli, line):
    if any(text in line for text in NOT_RUN):
        return
    program, *words = shlex.split(line.partition(" > ")[0], comments=True)
    assert program == "facilityclust", f"Nothing runs this: {line}"
    searches = words[0] in ("run", "compare", "evaluate")
    cli(*words, *(["--set", "facilities.effort=0.02"] if searches else []))


@every_page
def test_the_commands_and_the_python_run(page, cli, put, improve_aggregated, monkeypatch):
    code = [block for block in blocks(page) if block.language in ("sh", "python") or block.file]
    lines = list(filter(is_whole, spans(page)))
    if page == WALK_THROUGH or not (code or lines):
        return
    shutil.copytree(improve_aggregated, ".", dirs_exist_ok=True)
    monkeypatch.chdir(folder_of(page))
    monkeypatch.syspath_prepend(Path.cwd())
    names = {}
    for block in code:
        if block.file:
            put(block.file, block.text)
        if block.language == "python":
            exec(block.text, names)
        elif block.language == "sh":
            for line in block.text.splitlines():
                run(cli, line)
    for line in lines:
        run(cli, line)
    for block in code:
        sys.modules.pop(Path(block.file or "").stem, None)


@pytest.mark.parametrize("name", ["warehouses", "masts", "post", "backhaul"])
def test_the_what_ifs_of_a_worked_example_are_ready_to_run(name, cli):
    table = "\n".join(re.findall(r"^\|.*", prose(ROOT / f"docs/{name}.md"), re.M))
    what_ifs = re.findall(r"`((?:-k|--set) [^`]+)`", table)
    assert what_ifs
    for flags in what_ifs:
        cli("check", ROOT / f"scenarios/{name}/{name}.toml", *shlex.split(flags))


@every_page
def test_the_commands_and_options_that_the_prose_names_exist(page):
    program = get_command(app)
    for span in spans(page):
        if named := re.match(r"facilityclust ([a-z]+)", span):
            assert named[1] in program.commands
            options = {option for each in program.commands[named[1]].params for option in each.opts}
            assert set(re.findall(r" (--?[a-z-]+)", span)) <= options


@every_page
def test_no_command_hides_in_a_block_that_is_not_run(page):
    for block in blocks(page):
        if block.language not in ("sh", "python"):
            assert not re.search(r"^facilityclust ", block.text, re.M)
            assert block.language in ("", "text", "toml", "bat")


@every_page
def test_the_scenarios_have_only_known_keys(page):
    for block in blocks(page):
        values = tomllib.loads(block.text) if block.language == "toml" else {}
        if not values or "project" in values or block.file:  # A block that is saved is also run.
            continue
        # Many a block shows only the keys of its topic.
        file = scenario_of(values | {"demand": {"file": "d.csv"} | values.get("demand", {})}, page.name)
        assert len(level_plugins_of(file, Registry(), None, {})) == len(file.scenario.levels())
