import numpy as np
import pandas as pd
import pytest

from facilityclust import place


@pytest.mark.parametrize(
    ("spot", "named"), [((10.4515, 51.1657), True), ((9.0, 51.0), True), ((11.0329, 50.9787), False)]
)
def test_many_rows_on_a_countrys_centre_are_named_but_not_on_a_towns(rng, spot, named):
    """The first two are Germany's centre by two geocoders, and the last is Erfurt's."""
    rows = np.vstack([rng.uniform((7, 48), (13, 53), (20, 2)), np.tile(spot, (10, 1))])
    plan = place(pd.DataFrame(rows, columns=["lon", "lat"]), k=1)
    assert ("10 rows, all on one spot near the centre of Germany" in " ".join(plan.summary["notices"])) == named
