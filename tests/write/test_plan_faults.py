"""A kill or a full disk while writing, in real processes, loses no plan."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, SIGKILL and RLIMIT_FSIZE")


def survive(fault, folder):
    """The faults are made in a process of their own, which can fork: this one has threads."""
    script = Path(__file__).with_name("faults.py")
    done = subprocess.run([sys.executable, script, fault], cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_kill_at_any_step_leaves_one_whole_plan(tmp_path):
    outcomes = survive("kills", tmp_path)
    # Killed before the swap, in it, and after it.
    assert list(dict.fromkeys(outcomes)) == ["earlier", "restored", "new"]


def test_a_file_of_any_kind_that_finds_no_room_is_one_clear_error(tmp_path):
    outcomes = survive("room", tmp_path)
    assert {Path(name).suffix for name in outcomes} == {
        ".csv", ".geojson", ".xlsx", ".gpkg", ".parquet", ".png", ".html", ".json"
    }  # fmt: skip
    for name, (code, said) in outcomes.items():
        assert code == 2, (name, said)
        assert "Cannot write the plan to plan: " in said and "has room" in said, (name, said)
        assert "Traceback" not in said, (name, said)
