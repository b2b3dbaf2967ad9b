"""What the files of a plan say."""

import csv
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
from plans import on_earth, plan_of
from pyproj import Transformer

from facilityclust.model.places import Places, Records
from facilityclust.runtime.arrow import texts
from facilityclust.runtime.errors import InputError
from facilityclust.runtime.parallel import threads
from facilityclust.write import csv as csv_writer


def lines(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def strict(path):
    return json.loads(path.read_bytes(), parse_constant=pytest.fail)


def named(places, ids, native=None, **columns):
    arrays = {
        name: np.array(values, object if isinstance(values[0], str) else None) for name, values in columns.items()
    }
    return replace(places, records=Records("file.csv", texts(ids), arrays, tuple(arrays), native))


@pytest.fixture
def plan():
    points = Places.at([0, 3, np.nan, 10, 50], 0, weight=[1, 3, 7, 0, 9])
    unserved = {"no position": [2], "no road": [4]}
    return plan_of(points, Places.at([0, 11, 99], 0), unserved=unserved, remarks=("It was small.",))


def test_a_facilitys_figures_come_from_its_rows(plan, tmp_path):
    plan.write(tmp_path)
    table = pd.read_csv(tmp_path / "facilities.csv")
    assert " ".join(table) == "id level x y parent count weight load mean_cost max_cost"
    # The second serves only a row of no weight, and the third none at all.
    expected = [[2, 4, 8, 9 / 4, 3], [1, 0, 0, np.nan, 1], [0, 0, 0, np.nan, np.nan]]
    np.testing.assert_array_equal(table.loc[:, "count":], expected)
    np.testing.assert_array_equal(plan.facilities.loc[:, "count":], expected)


def test_unserved_rows_keep_their_line_and_give_the_reason(plan, tmp_path):
    plan.write(tmp_path)
    assert [",".join(list(line.values())[:6]) for line in lines(tmp_path / "assignments.csv")] == [
        "1,1,0,1,0,",
        "2,1,3,1,0,",
        "3,,,0,-1,no position",
        "4,2,1,1,1,",
        "5,,,0,-1,no road",
    ]
    assert list(plan.assignments) == ["id", "facility", "cost", "share", "cluster", "note", "weight", "load", "x", "y"]
    assert list(plan.assignments.facility.fillna("")) == ["1", "1", "", "2", ""]


def test_the_summary_is_the_same_in_python_and_on_disk(plan, tmp_path):
    assert plan.summary["files"] == []
    written = plan.write(tmp_path)
    summary = strict(tmp_path / "summary.json")
    assert summary == plan.summary and sorted(written) == sorted(tmp_path.glob("[!.]*"))
    assert summary["files"] == ["facilities.csv", "assignments.csv", "report.html", "summary.json"]
    assert summary["unserved"] == 2 and summary["unserved_reasons"] == {"no position": 1, "no road": 1}
    assert summary["curve"] == [{"k": 3, "value": 9}] and summary["remarks"] == ["It was small."]
    assert summary["bound"] is summary["baseline"] is summary["covered_share"] is None
    assert (plan.k, plan.value, plan.bound, plan.unit) == (3, 9, None, "km")


def test_json_never_holds_nan_or_infinity(tmp_path):
    sites = named(on_earth([8, 20], 50), ["near", "idle"], rent=[np.inf, np.nan])
    plan_of(on_earth(8, 50), sites, scenario={"cost": {"p": np.inf}}, bound=-np.inf).write(tmp_path)
    summary = strict(tmp_path / "summary.json")
    assert summary["scenario"] == {"cost": {"p": "Infinity"}} and summary["bound"] is None
    near, idle = (each["properties"] for each in strict(tmp_path / "facilities.geojson")["features"])
    assert near["rent"] is idle["rent"] is idle["max_cost"] is None
    area = near | {"rows_outside": 0}
    assert [each["properties"] for each in strict(tmp_path / "service_areas.geojson")["features"]] == [area]


def test_a_plan_that_serves_nobody_has_no_areas(tmp_path):
    plan_of(on_earth(8, 50), on_earth(9, 50), unserved={"no road": [0]}).write(tmp_path)
    assert strict(tmp_path / "service_areas.geojson")["features"] == []


def test_a_gis_reads_both_layers(tmp_path):
    plan_of(on_earth([8, 8.1, 9], 50), named(on_earth([8, 9], 50), ["007", "Köln"])).write(tmp_path)
    marks, areas = (geopandas.read_file(tmp_path / f"{name}.geojson") for name in ("facilities", "service_areas"))
    assert list(marks.id) == list(areas.id) == ["007", "Köln"]
    assert marks.crs == "EPSG:4326" and list(marks.geometry.x) == [8, 9] and areas.contains(marks).all()


def test_a_site_keeps_its_columns_without_displacing_ours():
    sites = named(on_earth([7, 8], 50), ["a", "b"], zip=["01", "02"], Weight=[5, 6], site_weight=[7, 8])
    (row,) = plan_of(on_earth(8, 50), sites.take(np.array([1]))).facilities.to_dict("records")
    assert [row[name] for name in ("id", "zip", "weight", "site_weight", "site_site_Weight")] == [
        "b",
        "02",
        1,
        8,
        6,
    ]


def test_positions_are_in_the_demands_crs():
    east, north = Transformer.from_crs(4326, 25832, always_xy=True).transform(8, 50)
    free = plan_of(on_earth(8, 50), on_earth(8, 50), crs="EPSG:25832").facilities
    assert (free.x[0], free.y[0]) == pytest.approx((east, north), abs=1e-6)
    sites = named(on_earth([7, 8], 50), ["a", "b"], native=(np.array([1.0, 428333.5]), np.array([2.0, 5539109.8])))
    given = plan_of(on_earth(8, 50), sites.take(np.array([1])), crs="EPSG:25832").facilities
    assert (given.x[0], given.y[0]) == (428333.5, 5539109.8)


def test_every_table_starts_with_one_byte_order_mark_for_excel(tmp_path, monkeypatch):
    monkeypatch.setattr("facilityclust.write.contents._CHUNK_LINES", 1)
    plan_of(named(on_earth([8, 9], 50), ["Köln", "Łódź"]), named(on_earth(8, 50), ["Zürich"])).write(tmp_path)

    for name in ("facilities.csv", "assignments.csv"):
        text = (tmp_path / name).read_text("utf-8")
        assert text.rfind("\ufeff") == 0
        assert "Zürich" in text


def test_formulas_get_an_apostrophe_in_csv_only(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "-1\n+A1"]
    harmless = ["-5", "+4917", "-1.5e3", "007", "NA", 'a,"b"\nc', "a=b", "東京"]
    points = named(on_earth(np.full(15, 8), 50), risky + harmless)
    plan = plan_of(points, named(on_earth(-8, 50), ["=site"], **{"=head": ["@cell"]}))
    plan.write(tmp_path)
    rows, (site,) = lines(tmp_path / "assignments.csv"), lines(tmp_path / "facilities.csv")
    assert [row["id"] for row in rows] == [f"'{text}" for text in risky] + harmless
    assert (rows[0]["facility"], site["id"], site["'=head"], site["x"]) == (
        "'=site",
        "'=site",
        "'@cell",
        "-8",
    )
    properties = strict(tmp_path / "facilities.geojson")["features"][0]["properties"]
    assert (properties["id"], properties["=head"]) == ("=site", "@cell")
    assert list(plan.assignments.id) == risky + harmless


def test_chunks_and_threads_change_no_byte_and_figures_read_back_exactly(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    points = named(on_earth(*rng.uniform(0, 50, (2, 1000))), [f"{'=c'[i < 900]}{i}" for i in range(1000)])
    plan = plan_of(points, points.take(slice(70)), unserved={"no road": [999, 29, 30]})
    with threads(1):
        first = plan.write(tmp_path / "one")
    monkeypatch.setattr(csv_writer, "CHUNK_ROWS", 30)
    with threads(3):
        second = plan.write(tmp_path / "three")
    assert [path.read_bytes() for path in first[:-1]] == [path.read_bytes() for path in second[:-1]]
    costs = [float(row["cost"] or "nan") for row in lines(tmp_path / "three/assignments.csv")]
    np.testing.assert_array_equal(costs, plan.solution.tiers[0].cost)


def test_an_unknown_style_of_area_is_refused(plan, tmp_path):
    with pytest.raises(InputError, match=r"'hulls'.*'hull'"):
        plan.write(tmp_path, areas="hulls")


def test_writing_imports_no_slow_library(tmp_path):
    script = (
        "import sys; from plans import on_earth, plan_of;"
        "plan_of(on_earth([8, 9], 50), on_earth([8, 9], 50)).write(sys.argv[1]);"
        "print({'pandas', 'geopandas', 'pyproj', 'scipy.spatial'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    assert done.stdout.strip() == "set()", done.stderr
