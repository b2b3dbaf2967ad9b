"""`where`, `join` and `locate` on streamed rows give what they do in memory."""

import numpy as np
import pandas as pd
import pytest

from facilityclust import place

COLUMNS = ["id", "x", "y", "weight", "located_by"]


@pytest.mark.parametrize("summed", [False, True])
def test_order_lines_are_kept_joined_and_located_in_parts(request, tmp_path, rng, summed):
    customers = pd.DataFrame({"customer": np.arange(1500), "zip": rng.choice(["60601", "2108", "99999", ""], 1500)})
    customers["town"] = rng.choice(["Chicago", "Springfield"], 1500)
    articles = pd.DataFrame({"article": ["sofa", "lamp"], "kg": [40, 3]})
    lines = pd.DataFrame({"customer": rng.integers(1500, size=6000), "article": rng.choice(articles.article, 6000)})
    lines["status"] = rng.choice(["sent", "cancelled"], 6000)
    lines.to_csv(tmp_path / "lines.csv", index=False)
    keys = {
        "where": {"status": "sent"},
        "join": [{"file": customers, "on": "customer"}, {"file": articles, "on": "article"}],
        "locate": {"postcode": "zip", "town": "town", "country": "US"},
        "weight": "kg",
    } | ({"id": "customer", "repeats": "sum"} if summed else {})
    whole = place(tmp_path / "lines.csv", k=2, effort=0.02, **keys)
    request.getfixturevalue("tiny_parts")
    streamed = place(tmp_path / "lines.csv", k=2, effort=0.02, **keys)

    assert "streamed" in streamed.summary["remarks"][-1]
    assert whole.assignments.weight.sum() == lines[lines.status == "sent"].merge(articles).kg.sum()
    pd.testing.assert_frame_equal(streamed.assignments[COLUMNS], whole.assignments[COLUMNS])
    [tally] = (notice for notice in whole.summary["notices"] if "located by" in notice)
    assert tally.partition(": ")[2] in " ".join(streamed.summary["notices"])
