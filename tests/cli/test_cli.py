import io
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import facilityclust
from facilityclust.cli import progress
from facilityclust.runtime.progress import doing, tell
from facilityclust.write.words import figure

TOWNS = "id,lon,lat,2024\na,8,50,1\nb,9,50,2\nc,9,51,3\nlost,,,2\n"


def program(*arguments, **environment):
    """A real process, which logs its imports to standard error."""
    command = [sys.executable, "-X", "importtime", "-m", "facilityclust", *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)
    return done.stdout, {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_what_was_read_and_unserved_rows_come_first_then_the_table_and_figures(cli, put):
    said = cli("run", put("d.csv", TOWNS), "-k", 3, "--weight", "2024").stdout.splitlines()
    assert said[0].startswith("Read demand: 4 rows of d.csv")
    assert said[2] == "Unserved: 1 of 4 rows, 25% of the weight." and said[3].endswith("'lost'")
    assert said[5].split() == ["facility", "where", "x", "y", "rows", "weight", "mean", "km", "max", "km"]
    assert "3 facilities serve 3 rows with a weight of 6 (2024)." in said


def test_a_long_table_shows_the_heaviest(cli, put):
    put("d.csv", "id,lon,lat,w\n" + "".join(f"town{i},{i},50,{i}\n" for i in range(1, 26)))
    said = cli("run", "d.csv", "-k", 25, "--weight", "w", "--set", "facilities.sites=demand").stdout
    assert [line.split()[0] for line in said.splitlines()[3:23]] == [f"town{i}" for i in range(25, 5, -1)]
    assert "All 25 are in facilities.csv" in said


def test_json_prints_the_summary_alone_and_quiet_prints_nothing(cli, put):
    said = cli("run", put("d.csv", TOWNS), "-k", 1, "--json", "--out", "there", "--areas", "hull").stdout
    assert json.loads(said) == json.loads(Path("there/summary.json").read_text("utf-8"))
    assert cli("run", "d.csv", "-k", 1, "--quiet").output == ""


def test_check_reports_and_writes_nothing(cli, put):
    said = cli("check", put("d.csv", TOWNS), "-k", 2).stdout
    assert "4 rows from d.csv" in said and "'lost'" in said and "longitude 8 to 9, latitude 50 to 51" in said
    assert json.loads(cli("check", "d.csv", "-k", 2, "--weight", "2024", "--json").stdout)["weight"] == 8
    assert "3" in cli("check", "d.csv", "-k", 4, code=2).stderr
    assert [path.name for path in Path().iterdir()] == ["d.csv"]


def test_plugins_lists_options_with_types_defaults_and_help(cli):
    assert all(name in cli("plugins").stdout for name in ("auto", "kmeans", "distance", "metric, p"))
    said = " ".join(cli("plugins", "distance").stdout.split())
    assert "p float >= 1 not set The power" in said and '"minkowski" "euclidean"' in said
    assert "Did you mean 'kmeans'" in cli("plugins", "kmean", code=2).stderr


def test_version(cli):
    assert cli("--version").stdout == f"facilityclust {facilityclust.__version__}\n"


@pytest.mark.parametrize(
    ("error", "code"),
    [(facilityclust.InputError("x"), 2), (facilityclust.InfeasibleError("x"), 3), (KeyboardInterrupt(), 130)],
)
def test_each_failure_has_its_exit_code(cli, put, monkeypatch, error, code):
    def fail(*arguments, **keywords):
        raise error

    monkeypatch.setattr("facilityclust.solve.pipeline.solve", fail)
    result = cli("run", put("d.csv", TOWNS), "-k", 1, code=code)
    assert result.stderr and not result.stdout and not Path("plan").exists()


def test_a_bug_keeps_its_traceback(cli, put, monkeypatch):
    monkeypatch.setattr("facilityclust.solve.pipeline.solve", lambda *arguments, **keywords: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        cli("run", put("d.csv", TOWNS), "-k", 1)


def test_a_folder_that_holds_an_input_is_refused_before_solving(cli, put, monkeypatch):
    monkeypatch.delattr("facilityclust.solve.pipeline.solve")
    assert "facilities.csv" in cli("run", put("facilities.csv", TOWNS), "-k", 1, "--out", ".", code=2).stderr


def test_users_text_is_neither_markup_nor_an_escape(cli, put):
    put("d.csv", "id,lon,lat,[/w]\n[/b]:smile:\x1b[2J,8,50,1\n")
    said = cli("run", "d.csv", "-k", 1, "--set", "facilities.sites=demand", "--weight", "[/w]").stdout
    assert r"[/b]:smile:\x1b[2J" in said and "\x1b" not in said
    assert "\x1b" not in cli("run", "d.csv", "-k", 1, "--weight", "\x1b[2J", code=2).stderr


def test_a_run_loads_no_more_than_it_needs_and_survives_an_ascii_console(put):
    put("d.csv", "id,lon,lat\nŁódź,19.5,51.8\n")
    flags = "-k", 1, "--set", "facilities.sites=demand"
    said, modules = program("run", "d.csv", *flags, PYTHONIOENCODING="ascii")
    assert r"\u0141\xf3d\u017a" in said
    assert "numba" in modules and not modules & {"pandas", "geopandas", "pyproj"}


def test_help_loads_no_heavy_library(put):
    said, modules = program("--help")
    assert "run" in said and "typer" in modules and not modules & {"numpy", "pydantic", "rich"}


class Screen(io.StringIO):
    def __init__(self, terminal=False):
        super().__init__()
        self.isatty = lambda: terminal
        self.shows_step = threading.Event()

    def write(self, text):
        if "Sorting" in text:
            self.shows_step.set()
        return super().write(text)


def test_short_work_shows_only_what_is_told(monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE_S", 600)
    with progress.showing_progress(screen := Screen()):
        doing("Sorting")
        tell("100% [bold]done")
    assert screen.getvalue() == "100% [bold]done\n"


@pytest.mark.parametrize("terminal", [False, True])
def test_long_work_shows_its_step_and_redraws_only_on_a_terminal(monkeypatch, terminal):
    monkeypatch.setattr(progress, "PATIENCE_S", 0)
    monkeypatch.setattr(progress, "LINE_EVERY_S", 0.01)
    monkeypatch.setenv("TERM", "xterm")
    with progress.showing_progress(screen := Screen(terminal)):
        doing("Sorting")
        assert screen.shows_step.wait(60)
        tell("Noted")
    assert "Noted" in screen.getvalue() and ("\x1b[" in screen.getvalue()) == terminal


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (100, "100"),
        (1000, "1,000"),
        (1234567.8, "1,234,568"),
        (0.012345678, "0.01235"),
        (2e-9, "2e-09"),
    ],
)
def test_figures_keep_their_whole_part(value, text):
    assert figure(value) == text
