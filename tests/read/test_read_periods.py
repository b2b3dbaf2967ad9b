"""Periods from labels and from timestamps."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from reading import problem_of, refusal

from facilityclust import InputError
from facilityclust.read.problem import read_problem
from facilityclust.scenario.load import scenario_of


def problem(columns, facilities=None, file="pings", **keys):
    frame = pd.DataFrame(columns)
    frame = frame.assign(**{axis: 1.0 for axis in "xy" if axis not in frame})
    if file != "pings":
        frame.to_csv(file, index=False) if file.endswith("csv") else frame.to_parquet(file)
    values = {"demand": {"file": file, "crs": "planar", "period": "when", **keys}, "facilities": facilities or {}}
    return read_problem(scenario_of(values, "test"), {"pings": frame})


def periods(when, **keys):
    demand = problem({"when": when}, **keys).demand
    return [demand.periods[at] for at in demand.places.period]


@pytest.mark.parametrize(
    "labels",
    [
        ["h2", "H3", "h10"],
        ["-1", "007", "7.25", "7.5"],
        ["Mon", "tue", "Fri"],
        ["March", "April"],
        ["9:00 AM", "12:00 PM", "1:00 PM"],
        ["31/01/2024", "01/02/2024"],
    ],
)
def test_labels_stay_text_and_come_in_their_order(labels):
    assert list(problem({"when": labels[::-1]}).demand.periods) == labels
    assert periods(labels[::-1]) == labels[::-1]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S",
        " %Y-%m-%d %H:%M:%S.%f",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M:%S",
        "%d.%m.%Y, %H:%M",
        "%m/%d/%y %I:%M %p",
        "%a, %d %b %Y %H:%M:%S",
        "%B %d, %Y at %I:%M:%S%p",
        "%d-%b-%y %H:%M",
        "%Y%m%dT%H%M%S",
        "%Y.%m.%d_%H.%M.%S",
    ],
)
def test_every_spelling_is_binned_as_pandas_bins_it(form, rng):
    times = [datetime(2023, 11, 1) + timedelta(seconds=int(at)) for at in rng.integers(0, 1e7, 100)]
    expected = list(pd.DatetimeIndex(times).floor("15min").strftime("%Y-%m-%dT%H:%M"))
    assert periods([time.strftime(form) for time in times], period_length="15min") == expected


@pytest.mark.parametrize(
    ("when", "length", "expected"),
    [
        (["2024-03-31T00:30:00+05:30"], "1h", ["2024-03-31T00:00+05:30"]),
        (["2024-03-31 23:30 -0800"], "1d", ["2024-03-31"]),
        (["2024-03-31T01:30+01:00", "2024-03-31T03:10+02:00"], "1h", ["2024-03-31T00:00Z", "2024-03-31T01:00Z"]),
        ([datetime(2024, 3, 31, 14, 5, tzinfo=UTC).timestamp()], "1 hour", ["2024-03-31T14:00Z"]),
        ([1711893900123], "30s", ["2024-03-31T14:05:00Z"]),
        (["20240331", "20240401"], "1w", ["2024-03-25", "2024-04-01"]),
        (["12:05 am", "14:59"], "0.5h", ["00:00", "14:30"]),
        (["1st Sept 2024", "31.12.2024"], "1d", ["2024-09-01", "2024-12-31"]),
    ],
)
def test_a_period_is_named_by_its_start(when, length, expected):
    assert periods(when, period_length=length) == expected


@pytest.mark.parametrize("file", ["pings", "pings.parquet", "pings.csv"])
@pytest.mark.parametrize(("zone", "mark"), [(None, ""), ("Asia/Tokyo", "+09:00")])
def test_typed_timestamps_keep_their_own_clock(put, file, zone, mark):
    when = pd.to_datetime(["2024-01-02 03:59:59.9", "2024-01-02 04:00:00.0"]).tz_localize(zone)
    assert periods(when, file=file, period_length="1h") == [f"2024-01-02T0{hour}:00{mark}" for hour in (3, 4)]


def test_the_key_settles_an_open_order_of_day_and_month(put):
    when = ["01/01/2024", "01/02/2024"]
    with pytest.raises(InputError, match=r"line 3: 'when' is '01/02/2024'.*demand.date_order"):
        periods(when, file="pings.csv", period_length="1d")
    assert periods(when, period_length="1d", date_order="dmy")[1] == "2024-02-01"
    assert periods(when, period_length="1d", date_order="mdy")[1] == "2024-01-02"


@pytest.mark.parametrize(
    ("when", "length", "message"),
    [
        (["am", " "], None, "line 3: 'when' is blank"),
        (["2024-01-01", "2024-02-30"], "1d", "line 3: .* not a time"),
        (["2024-01-01 10:00", "2024-01-01 25:00"], "1d", "line 3: .* not a time"),
        (["2024-01-01 10:00", "11:00"], "1d", "line 3: .* not a time"),
        (["2024-01-01 10:00 CET"], "1d", "line 2: .* not a time"),
        ([3, 4], "1h", "line 2: .* not a time"),
        (["2024-01-01 10:00Z", "2024-01-01 11:00"], "1h", "line 3: .* no time zone"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "1d", 'line 4: .* order "dmy"'),
        (["2024-01-01"], "1m", "period_length.*15min"),
        (range(10_001), None, "10,001 periods.*period_length"),
        (range(10**9, 10**9 + 10_001), "1s", 'more than "1s"'),
    ],
)
def test_a_bad_period_is_refused_with_its_place(put, when, length, message):
    with pytest.raises(InputError, match=message):
        periods(when, file="pings.csv", period_length=length)


def test_an_id_may_not_repeat_within_a_labelled_period():
    with pytest.raises(InputError, match=r"row 4: .* on row 2 in the period 'pm'"):
        problem({"id": list("aaba"), "when": ["am", "pm", "pm", "pm"]})


def test_pings_with_a_position_share_their_phones_trips_and_load():
    pings = {"id": list("aaaab"), "when": ["9:00", "9:10", "9:20", "10:00", "9:00"], "x": [0, 1, np.nan, 2, np.nan]}
    demand = problem(pings | {"kg": 10}, period_length="1h", load="kg", vehicle_capacity=4, repeats="share").demand
    assert demand.places.weight.tolist() == [1.5, 1.5, 0, 3, 3]
    assert demand.load.tolist() == [5, 5, 0, 10, 10]


def test_each_position_of_an_id_is_one_site_with_an_id_of_its_own():
    rows = {"id": ["a", "b", "a", "b", "a#1"], "when": [1, 1, 2, 2, 2], "x": [0, 5, 1, 5, 9]}
    sites = problem(rows, {"sites": "demand"}).levels[0].sites
    assert dict(zip(sites.ids, sites.x, strict=True)) == {"a#2": 0, "b": 5, "a#3": 1, "a#1": 9}


@pytest.mark.parametrize("length, rule", [("1mo", "M"), ("3mo", "Q"), ("1 quarter", "Q"), ("1y", "Y"), ("12mo", "Y")])
def test_calendar_periods_agree_with_pandas(length, rule):
    seen = pd.Timestamp("1968-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(50_000, size=400), "h")
    demand = problem_of(pd.DataFrame({"lon": 8, "lat": 50, "seen": seen}), period="seen", period_length=length).demand
    expected = [name.replace("Q", "-Q") for name in seen.to_period(rule).astype(str)]
    assert [demand.periods[at] for at in demand.places.period] == expected
    assert list(demand.periods) == sorted(set(expected))


@pytest.mark.parametrize(
    "dates",
    [
        ["2027-03-31T23:30:00+02:00", "2027-04-01T00:30:00+03:00"],
        ["2027-03", "2027-04"],
        ["Mar 2027", "April 2027"],
        ["3/2027", "04/2027"],
    ],
)
def test_a_row_counts_for_the_month_that_it_shows(dates):
    rows = pd.DataFrame({"lon": 8, "lat": 50, "seen": dates})
    assert problem_of(rows, period="seen", period_length="1mo").demand.periods == ("2027-03", "2027-04")


def test_months_need_dates():
    rows = pd.DataFrame({"lon": 8, "lat": 50, "seen": ["09:00", "10:00"]})
    assert "has no date" in refusal(rows, period="seen", period_length="1mo")
