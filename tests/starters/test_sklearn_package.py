"""examples/facilityclust-sklearn, installed by pip."""

import json
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from installing import pip_install
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

from facilityclust import Places
from facilityclust.testing import check_plugin

PACKAGE = Path(__file__).parents[2] / "examples" / "facilityclust-sklearn"
CENTRES = np.array([[0, 0], [20, 0], [100, 0], [100, 70]])


@pytest.fixture(scope="module", autouse=True)
def installed(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    pip_install(PACKAGE, site)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        yield import_module("facilityclust_sklearn")


def towns(rng, rows=240):
    town = np.arange(rows) % 4
    return pd.DataFrame(CENTRES[town] + rng.normal(size=(rows, 2)), columns=["x", "y"]).assign(town=town)


def planned(cli, frame, method, *more, code=0):
    frame.to_csv("towns.csv", index=False)
    planar = ["--set", "demand.crs=planar"] if "x" in frame else []
    result = cli("run", "towns.csv", "--method", method, "--set", "facilities.refine=false", *planar, *more, code=code)
    return result.stderr if code else pd.read_csv("plan/assignments.csv")


@pytest.mark.parametrize("earth", [False, True])
@pytest.mark.parametrize("method", ["dbscan", "optics", "gmm"])
def test_each_method_finds_the_four_towns(cli, rng, method, earth):
    frame = towns(rng)
    if earth:
        # The first town lies across the antimeridian.
        frame = pd.DataFrame({"lon": frame.x / 10 % 360 - 180, "lat": frame.y / 10, "town": frame.town})
    assert adjusted_rand_score(frame.town, planned(cli, frame, method).facility) == 1
    assert f"{method} found 4" in json.loads(Path("plan/summary.json").read_text())["k_reason"]


def test_dbscan_gives_scikit_learns_labels_and_noise_is_served(cli, rng):
    frame = towns(rng)
    frame.loc[0, ["x", "y"]] = 100, 50
    rows = planned(cli, frame, "dbscan", "--set", "facilities.options.radius=1.5")
    expected = DBSCAN(1.5, min_samples=5).fit_predict(frame[["x", "y"]])
    assert adjusted_rand_score(expected, rows.cluster) == 1 and np.array_equal(expected < 0, rows.cluster < 0)
    assert rows.cluster[0] == -1 and rows.facility[0] == rows.facility[3]


def test_a_given_k_joins_the_nearest_towns_or_divides_within_them(cli, rng):
    frame = towns(rng)
    assert adjusted_rand_score(frame.town.clip(lower=1), planned(cli, frame, "dbscan", "-k", 3).facility) == 1
    served = frame.town.groupby(planned(cli, frame, "dbscan", "-k", 8).facility)
    assert served.nunique().max() == 1 and list(served.first().value_counts()) == [2, 2, 2, 2]


def test_nothing_but_noise_asks_for_looser_options(cli, rng):
    message = planned(cli, towns(rng), "dbscan", "--set", "facilities.options.radius=0.001", code=2)
    assert "all 240 points are outliers" in message and "facilities.options" in message


def test_large_demand_is_sampled_by_weight_and_every_row_labelled(installed, rng):
    frame = towns(rng, 100_000)
    points = Places.at(frame.x, frame.y, weight=np.where(frame.town == 3, 0, 1e-6))
    found = installed.Dbscan(radius=5).discover(points, None, rng)
    assert adjusted_rand_score(frame.town, found.labels) == 1
    assert np.array_equal(found.labels < 0, frame.town == 3) and "2,000 rows" in found.remark


def test_the_shared_base_conforms_and_uses_only_public_names(installed):
    check_plugin(installed.Dbscan)
    code = "".join(path.read_text("utf-8") for path in PACKAGE.glob("facilityclust_sklearn/*.py"))
    assert not re.search(r"(from|import) facilityclust\.", code)
