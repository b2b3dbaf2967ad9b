"""Every shipped example runs as it stands."""

import json
from pathlib import Path

import pandas as pd
import pytest

EXAMPLES = sorted((Path(__file__).parents[1] / "scenarios").glob("*/*.toml"))


@pytest.mark.parametrize("scenario", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs_and_accounts_for_every_row(cli, scenario):
    summary = json.loads(cli("run", scenario, "--json", "--set", "facilities.effort=0.1").stdout)
    rows, facilities = pd.read_csv("plan/assignments.csv"), pd.read_csv("plan/facilities.csv")
    periods = rows.period.nunique() if "period" in rows else 1
    beyond = (rows.facility.notna() & ~rows.covered).sum() if summary["objective"] == "coverage" else 0
    counted = periods * facilities["count"][facilities.level == 1].sum() + beyond + summary["unserved"]
    assert len(rows.filter(["id", "product", "period"]).drop_duplicates()) == summary["rows"] == pytest.approx(counted)
    assert summary["unserved"] < 0.05 * summary["rows"]
    if "capacity" in facilities:
        assert not (facilities.load > facilities.capacity * (1 + 1e-9)).any()
