"""A cost model's own columns of the assignments, where the rows are streamed."""

import numpy as np

from facilityclust import CostModel, place


class Timed(CostModel):
    name = "timed"

    def matrix(self, sites, points):
        return sites.distances(points)

    def figures(self, sites, points, costs):
        return {"minutes": 2 * costs, "x": points.x - sites.x}


def test_each_served_line_has_the_models_figures_under_names_that_are_free(tiny_parts, towns, tmp_path):
    towns.to_parquet(tmp_path / "d.parquet")
    plan = place(tmp_path / "d.parquet", crs="planar", k=3, effort=0.02, cost=Timed())
    lines = plan.assignments
    assert "streamed" in plan.summary["remarks"][-1]
    np.testing.assert_allclose(lines.minutes, 2 * lines.cost)
    np.testing.assert_allclose(lines.timed_x, lines.x - lines.facility.map(plan.facilities.set_index("id").x))
