"""Tables of costs that stand alone, have no ids, or hold times as words."""

import pandas as pd
import pytest

from facilityclust import InputError, place

ROWS = pd.DataFrame({"id": ["a", "b", "c"]})


def costs_of(cells, **options):
    table = pd.DataFrame({"demand": ROWS.id, "site": "s", "cost": cells})
    return list(place(ROWS, k=1, cost={"model": "matrix", "file": table, **options}).assignments.cost.fillna(-1))


def test_a_square_table_is_its_own_demand(put):
    file = put("km.csv", ",ASH,Elm,Oak\nAsh,0,31,52\nElm,31,0,28\nOak,52,28,0\n")
    with pytest.raises(InputError, match='model = "matrix"'):
        place(file, k=1)
    plan = place(file, k=1, cost={"model": "matrix", "file": file})
    assert (plan.value, list(plan.facilities.id), list(plan.assignments.id)) == (59, ["Elm"], ["Ash", "Elm", "Oak"])


@pytest.mark.parametrize("half", [0, 0.5])
def test_lines_with_no_ids_go_by_their_order_once_that_is_said(half):
    cost = {"model": "matrix", "file": pd.DataFrame({"0": [48, 40, 9], "1": [15, 18, 30], "2": [12, 22, 41]}) + half}
    with pytest.raises(InputError, match="demand = false"):
        place(ROWS, k=1, cost=cost)
    assert list(place(ROWS, k=1, cost=cost | {"demand": False}).assignments.cost - half) == [15, 18, 30]
    with pytest.raises(InputError, match="3 lines"):
        place(ROWS[:2], k=1, cost=cost | {"demand": False})


def test_times_in_words_are_minutes_or_the_stated_unit():
    assert costs_of(["1h 6 min", "2 hours 1 min", "1h30"]) == [66, 121, 90]
    assert costs_of(["1 day 6 hours", "45 mins", ""], measured_in="hours") == [30, 0.75, -1]


@pytest.mark.parametrize("cells", [["1h 6 min", "45", "2 min"], ["500 m", "20 m", "3 m"]])
def test_a_figure_that_may_be_no_time_is_refused(cells):
    with pytest.raises(InputError, match="'cost' is"):
        costs_of(cells)


def test_where_keeps_one_mode_of_a_long_table():
    table = pd.DataFrame({"demand": "a", "site": "s", "mode": ["road", "rail"], "cost": [5, 9]})
    assert place(ROWS[:1], k=1, cost={"model": "matrix", "file": table, "where": {"mode": "rail"}}).value == 9
