"""The two walk-throughs in docs/, run from their own blocks."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from installing import pip_install
from pyproj import Geod


def blocks(page):
    """Each block's language and text, with the last file name that the prose before it gives."""
    for prose, language, text in re.findall(r"(.*?)```(\w+)\n(.*?)```", page, re.S):
        yield language, text, ["", *re.findall(r"`(\S+\.\w+)`", prose)][-1]


def test_a_new_plugin_installs_alone_and_prices_as_it_says(cli, put, tmp_path, monkeypatch):
    cli("init", "--cost-plugin", "toll_road-2")
    package = Path("facilityclust-toll-road-2").resolve()
    assert tomllib.loads((package / "pyproject.toml").read_text())["project"]["dependencies"] == []
    subprocess.run([sys.executable, "-m", "pytest", package], check=True)
    pip_install(package, tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    data = put("two.csv", "x,y,trips\n0,0,9\n3,4,1\n")
    cli("run", data, "-k", 1, "--weight", "trips", "--set", "demand.crs=planar", "--set", "cost.model=toll_road-2")
    assert list(pd.read_csv("plan/assignments.csv").cost) == pytest.approx([5, 5 + 1.2 * 5], abs=0.01)


def test_a_new_plugins_tests_pass_once_it_reads_a_column(cli):
    cli("init", "--cost-plugin", "toll")
    package = Path("facilityclust-toll")
    (source,) = (path for path in package.rglob("*.py") if "def matrix" in path.read_text())
    source.write_text(source.read_text().replace("self.per_trip +", 'self.per_trip * points["pallets"] +'))
    assert "pallets" in source.read_text()
    subprocess.run([sys.executable, "-m", "pytest", package], check=True)


def test_the_plugin_tutorial_ends_with_its_cost_on_a_map(cli, put, checkout, tmp_path, monkeypatch):
    for language, text, file in blocks((checkout / "docs/plugin-tutorial.md").read_text("utf-8")):
        if language != "sh":
            put(file, text)
            continue
        for program, *words in map(shlex.split, text.splitlines()):
            if program == "facilityclust":
                cli(*words, *(["--set", "facilities.effort=0.05"] if words[0] == "run" else []))
            elif words[:3] == ["-m", "pip", "install"]:
                pip_install(words[3], tmp_path / "site")
                monkeypatch.syspath_prepend(tmp_path / "site")
            else:
                subprocess.run([sys.executable, *words], check=True)

    def km(start, end):
        return Geod(ellps="WGS84").inv(*map(np.array, np.broadcast_arrays(*start, *end)))[2] / 1000

    towns = pd.read_csv("depots/towns.csv")[["lon", "lat"]].to_numpy().T
    for folder, bridge in ("river", (19, 52)), ("south", (19, 50.3)):
        depots = pd.read_csv(f"{folder}/facilities.csv")[["x", "y"]].to_numpy().T[..., None]
        straight, crosses = km(depots, towns), (depots[0] < 19) != (towns[0] < 19)
        least = np.where(crosses, km(depots, bridge) + km(bridge, towns), straight).min(axis=0)
        assert list(pd.read_csv(f"{folder}/assignments.csv").cost) == pytest.approx(least, rel=1e-3, abs=1e-3)
        assert (least > straight.min(axis=0) + 10).any()
        assert Path(folder, "report.html").is_file()


def test_the_first_plan_opens_depots_near_boston_and_dallas(cli, put, checkout):
    page = (checkout / "docs/first-plan.md").read_text("utf-8").partition("## Start from an example")[0]
    header, *rows = (line.strip("| ").split(" | ") for line in re.findall(r"^\| (?:Order|\d+) .*", page, re.M))
    pd.DataFrame(rows, columns=header).astype({"Kg": int}).to_excel("orders.xlsx", index=False)
    for language, text, file in blocks(page):
        for line in text.splitlines():
            if language == "sh":
                cli(*line.split()[1:])
            elif " = " in line:
                put(file, re.sub(rf"(?m)^# {line.split()[0]} = .*", line, Path(file).read_text("utf-8")))
    depots = pd.read_csv("plan/facilities.csv").sort_values("y")
    assert depots[["near", "count", "weight"]].to_numpy().tolist() == [["Dallas", 2, 1100], ["Boston", 2, 1650]]
    assert list(depots.max_cost) == pytest.approx([31, 41], abs=1.5)
    assert Path("plan/report.html").is_file()
