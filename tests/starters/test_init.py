"""`init` for data and for the examples."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from installing import pip_install

SHOPS = "id,lon,lat,trips,balance,gaps,town\na,10,50,3,-1,1,A\nb,10.1,50,1,2,,B\nc,12,51,2,3,1,C\nd,12,51.2,9,4,1,D\n"
GRID = "x,y,trips\n500000,5400000,1\n500300,5400400,2\n500300,5400400,2\n"
KEY = re.compile(r"^# ([\w.]+ = .*)$", re.M)
EXAMPLES = sorted(path.stem for path in (Path(__file__).parents[2] / "scenarios").glob("*/*.toml"))


def written():
    return Path("scenario.toml").read_text("utf-8")


def offered(key):
    return [line[key] for line in map(tomllib.loads, KEY.findall(written())) if key in line]


def test_only_usable_columns_are_offered_as_the_weight_and_none_is_chosen(cli, put):
    cli("init", put("shops.csv", SHOPS))
    assert tomllib.loads(written())["demand"] == {"file": "shops.csv"}
    assert offered("weight") == ["trips"]
    assert '"id", "lon", "lat", "trips", "balance", "gaps", "town"' in written()


@pytest.mark.parametrize("table, settings", [(SHOPS, []), (GRID, ["--set", "demand.crs=planar"])])
def test_each_commented_key_gives_a_plan(cli, put, table, settings):
    cli("init", put("data.csv", table), *settings)
    lines = KEY.findall(written())
    assert len(lines) == (11 if settings else 12)
    for line in lines:
        cli("run", put("one.toml", written().replace(f"# {line}", line)), "--set", "facilities.effort=0.01")


def test_names_stay_text_in_keys_and_comments(cli, put):
    column = 'trips "a\\b"\n[cost] # ż\x7f'
    Path("in put").mkdir()
    pd.DataFrame({"lon": [10, 11], "lat": 50, column: [1, 5]}).to_csv("in put/it's #1.csv", index=False)
    cli("init", "in put/it's #1.csv")
    assert offered("weight") == [column]
    put("scenario.toml", written().replace("# weight =", "weight ="))
    cli("run", "scenario.toml", "-k", 1)
    assert pd.read_csv("plan/facilities.csv").weight[0] == 6


def test_an_ambiguous_file_is_settled_by_set(cli, put):
    assert "--set demand." in cli("init", put("grid.csv", GRID), code=2).stderr
    assert not Path("scenario.toml").exists()
    keys = ["demand.crs=25832", "facilities.k.max=2", "seed=4", "hubs.0.k=1", "hubs.0.rate=0.5"]
    cli("init", "grid.csv", "--weight", "trips", *(f"--set={key}" for key in keys))
    assert tomllib.loads(written()) == {
        "name": "grid",
        "seed": 4,
        "demand": {"file": "grid.csv", "crs": "EPSG:25832", "weight": "trips"},
        "cost": {},
        "units": {},
        "facilities": {"k": {"max": 2}},
        "hubs": [{"k": 1, "rate": 0.5}],
    }


@pytest.mark.parametrize(
    "arguments, mine",
    [
        (["shops.csv"], "scenario.toml"),
        (["--example", "post"], "post/depots/towns.csv"),
        (["--cost-plugin", "toll"], "facilityclust-toll/README.md"),
    ],
)
def test_nothing_is_written_if_a_name_is_taken(cli, put, arguments, mine):
    put("shops.csv", SHOPS)
    put(mine, "mine")
    before = set(Path().rglob("*"))
    assert "never overwrites" in cli("init", *arguments, code=2).stderr
    assert set(Path().rglob("*")) == before and Path(mine).read_text() == "mine"


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "Give init one of"),
        (["a.csv", "--example", "post"], "Give init one of"),
        (["--example", "post", "--set", "seed=1"], "go with a file of demand"),
        (["mine.toml"], "is a scenario already"),
        (["a.csv", "--set", "variants.two.facilities.k=2"], "takes no variants"),
        (["--example", "depot"], "Did you mean 'depots'? The examples are: airline,"),
        (["--example", "../zzz"], "zzz'. The examples are: airline,"),
        *((["--cost-plugin", name], "cannot name a plugin") for name in ("", "2x", "a b", "../x", "Toll", "x-")),
        *((["--cost-plugin", name], "is taken") for name in ("distance", "road", "kmeans", "auto", "plugins")),
    ],
)
def test_a_bad_request_is_one_message(cli, arguments, message):
    assert message in cli("init", *arguments, code=2).stderr
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_copied_example_holds_every_file_that_it_names(cli, name):
    scenario = Path(cli("init", "--example", name).stdout.split()[-1])
    named = [scenario.parent / file for file in re.findall(r'= "(\S+\.[a-z]+)"', scenario.read_text("utf-8"))]
    assert named and all(path.is_file() and ".." not in path.parts for path in named)
    assert all(path.with_name("README.md").is_file() for path in named)


def test_an_example_comes_writable_from_a_read_only_wheel(cli, checkout, tmp_path):
    site = tmp_path / "site"
    pip_install(checkout, site)
    (site / "facilityclust/examples/post/README.md").write_text("from the wheel")
    for path in site.rglob("*.*"):
        path.chmod(0o555)
    command = [sys.executable, "-m", "facilityclust", "init", "--example", "post"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(site)})
    assert Path("post/README.md").read_text() == "from the wheel"
    assert Path("post/post.toml").stat().st_mode & 0o200
    assert json.loads(cli("run", "post/post.toml", "--json", "--set", "facilities.effort=0.01").stdout)["rows"] == 768


def test_a_column_named_weight_is_written_as_the_weight(cli, put):
    result = cli("init", put("d.csv", "lon,lat,Weight (kg),pallets\n8,50,3,1\n9,50,4,2\n"))
    assert 'weight = "Weight (kg)"' in written().splitlines() and not offered("weight")
    assert "counts once" not in result.stdout + written()
