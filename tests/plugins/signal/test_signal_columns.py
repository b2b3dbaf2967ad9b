"""Heights and `indoor` from the columns of the files, and the notices for keys that do not act."""

import numpy as np
import pytest
from landscape import loss, places, prepared, raster, table

from facilityclust import InputError, place

MASTS = [(0, 0), (900, 0)]
PHONES = [(2000, 2000), (50, 1500), (1500, 50)]


@pytest.fixture
def flat(put, caplog):
    caplog.set_level("INFO", "facilityclust")
    return raster("flat.tif", np.zeros((30, 30)), 90)


@pytest.mark.parametrize(
    "written",
    [[1, 0, 1], [1.0, None, 1.0], [True, False, True], ["yes", "No", " Y "], ["TRUE", "", "1"], ["x", None, "indoor"]],
)
def test_indoor_as_people_write_it(flat, written):
    outdoors = loss(MASTS, PHONES, terrain=flat)
    for column, options in ("Indoor", {}), ("meter", {"indoor": "meter"}):
        found = loss(MASTS, places(PHONES, **{column: written}), terrain=flat, **options)
        np.testing.assert_allclose(found - outdoors, [[11, 0, 11]] * 2, atol=1e-9)


@pytest.mark.parametrize("wrong", [["no", "cellar", "no"], [0, 2, 0]])
def test_any_other_word_for_indoor_is_refused(flat, wrong):
    with pytest.raises(InputError, match=f"indoor is '{wrong[1]}' for 'p1'. Write yes or no"):
        loss(MASTS, places(PHONES, indoor=wrong), terrain=flat)


@pytest.mark.parametrize(
    ("header", "written"), [("mast_height", 15.24), ("Mast height (m)", 15.24), ("mast_height_ft", 50)]
)
def test_a_column_with_the_options_name_is_used_and_named(flat, header, written):
    model, masts, phones = prepared(
        places(MASTS, "m", 1, **{header: [written, None]}), places(PHONES, phone_height=[4] * 3), terrain=flat
    )
    found = model.matrix(masts, phones)
    for site, metres in enumerate([15.24, 30]):
        np.testing.assert_allclose(
            found[site], loss(MASTS, PHONES, terrain=flat, mast_height=metres, phone_height=4)[site]
        )
    assert f"the column '{header}' (30 m for the 1 where it is blank)" in model.describe()
    assert "phones as high as the column 'phone_height'" in model.describe()


def test_a_named_column_in_feet_is_converted(flat):
    masts = places(MASTS, "m", 1, **{"Tower (ft)": [100, 100]})
    found = loss(masts, PHONES, terrain=flat, mast_height="Tower (ft)")
    np.testing.assert_allclose(found, loss(MASTS, PHONES, terrain=flat, mast_height=30.48))


def test_existing_masts_keep_their_heights_where_new_ones_may_stand_anywhere(flat):
    existing = table(MASTS, "old", mast_height=[5, 80])
    plan = place(table(PHONES, "p"), cost={"model": "signal", "terrain": flat}, existing=existing, k=3, effort=0.02)
    expected = loss(MASTS, PHONES, terrain=flat, mast_height=80)[1]
    kept = (plan.assignments.facility == "old1").to_numpy()
    assert kept.any()
    np.testing.assert_allclose(plan.assignments.cost[kept], expected[kept], atol=0.01)
    assert "'mast_height', or at 30 m if new" in plan.summary["cost_description"]


def test_a_masts_own_height_stands_before_the_key_which_is_for_the_blanks(flat, caplog):
    found = loss(places(MASTS, "m", 1, mast_height=[5, None]), PHONES, terrain=flat, mast_height=50)
    for site, metres in enumerate([5, 50]):
        np.testing.assert_array_equal(found[site], loss(MASTS, PHONES, terrain=flat, mast_height=metres)[site])
    assert not caplog.text
    loss(places(MASTS, "m", 1, mast_height=[5, 5]), PHONES, terrain=flat, mast_height=50)
    assert "'mast_height', which stands in place of cost.mast_height = 50" in caplog.text


def test_the_key_for_phones_overrules_their_column_and_says_so(flat, caplog):
    found = loss(MASTS, places(PHONES, phone_height=[9] * 3), terrain=flat, phone_height=1.5)
    np.testing.assert_array_equal(found, loss(MASTS, PHONES, terrain=flat))
    assert "cost.phone_height = 1.5 acts, and the column 'phone_height'" in caplog.text


@pytest.mark.parametrize(("key", "value"), [("indoor_loss_db", 11), ("location_spread_db", 8), ("level_height", 4)])
def test_a_key_that_cannot_act_is_named(flat, caplog, key, value):
    loss(MASTS, PHONES, terrain=flat)
    assert not caplog.text
    loss(MASTS, PHONES, terrain=flat, **{key: value})
    assert f"cost.{key} has no effect" in caplog.text
