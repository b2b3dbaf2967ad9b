"""Each conformance check fails on a plugin that is broken in its way, and passes on a sound one."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from facilityclust import Clustering, CostModel, Dendrogram, Link, Method, Norm
from facilityclust.runtime.parallel import thread_count
from facilityclust.testing import check_plugin, checks_for, read_places


def strips(points, k):
    places, rank = np.unique(points.x + 1j * points.y, return_inverse=True)
    return rank * k // len(places)


def chain(points, k):
    """Strips, with a dendrogram that joins neighbours within a strip first."""
    labels = strips(points, k)
    order = np.argsort(labels, kind="stable")
    height = np.diff(labels[order]).astype(float)
    merge = np.argsort(height, kind="stable")
    return Clustering(labels, Dendrogram.of(order[:-1][merge], order[1:][merge], height[merge]))


def spoilt(column, value):
    def cluster(points, k, cost):
        found = chain(points, k)
        found.dendrogram.linkage[-1:, column] = value
        return found

    return cluster


def method(cluster):
    return type("Mine", (Method,), {"name": "mine", "cluster": lambda _, p, k, cost, rng: cluster(p, k, cost)})


def model(matrix, **members):
    return type("Mine", (CostModel,), {"name": "mine", "matrix": lambda _, s, p: matrix(s, p), **members})


def refusing(when):
    return lambda p, k, cost: None if when(p, cost) else strips(p, k)


def scribble(values):
    values += 1
    return 0


def shared_state(sites, points, held=[None]):  # noqa: B006
    held[0] = sites
    time.sleep(0.001)
    return held[0].distances(points)


def plain(sites, points):
    return sites.distances(points)


CHANCE = np.random.default_rng(0)
BROKEN = [
    ("valid_labels", method(lambda p, k, c: strips(p, k) + 1), "from 1 to 5"),
    ("valid_labels", method(lambda p, k, c: strips(p, k) / 1), "float64"),
    ("k_clusters", method(lambda p, k, c: strips(p, min(k, 10))), "made 10 clusters"),
    ("repeatable", method(lambda p, k, c: CHANCE.permutation(strips(p, k))), "two answers"),
    ("any_thread_count", method(lambda p, k, c: np.roll(strips(p, k), thread_count())), "threads differ"),
    ("inputs_unchanged", method(lambda p, k, c: strips(p, k) + scribble(p.weight)), "points.weight"),
    ("inputs_unchanged", method(lambda p, k, c: strips(p, k) + scribble(p.tree.points)), "points.tree"),
    ("weights_count_as_rows", method(lambda p, k, c: (p.x > p.x.mean()).astype(int)), "not grouped"),
    ("zero_weights", method(lambda p, k, c: strips(p, min(k, np.count_nonzero(p.weight)))), "made 2"),
    ("duplicates", method(lambda p, k, c: np.arange(len(p)) % k), "did not become"),
    ("one_point", method(lambda p, k, c: strips(p, k) + 0 * int(p.x[1])), "IndexError"),
    ("on_earth", method(refusing(lambda p, c: p.earth)), "labels"),
    ("far_from_the_origin", method(lambda p, k, c: strips(replace(p, x=p.x.astype("f4"), y=0), k)), "made"),
    ("plugin_costs", method(lambda p, k, c: strips(p, k) * (c.norm.p > 0)), "AttributeError"),
    ("plugin_costs", method(lambda p, k, c: strips(p, k) * (c.between(p).size > 0)), "rent"),
    ("dendrogram", method(spoilt(0, 0)), "each node once"),
    ("dendrogram", method(spoilt(2, np.nan)), "height"),
    ("dendrogram", method(spoilt(3, 2)), "miscounts"),
    (
        "dendrogram",
        method(lambda p, k, c: replace(chain(p.take(slice(9)), k), labels=strips(p, k))),
        "leaves",
    ),
    ("dendrogram", method(lambda p, k, c: replace(chain(p, k), labels=strips(p, k)[::-1])), "does not give"),
    ("shape", model(lambda s, p: p.distances(s)), "shape"),
    ("shape", model(lambda s, p: s.distances(p).squeeze()), "shape"),
    ("no_nan_or_negative", model(lambda s, p: s.distances(p) - 1), "-1 from"),
    ("no_nan_or_negative", model(lambda s, p: s.distances(p) / s.distances(p)), "nan from"),
    ("any_blocking", model(lambda s, p: s.distances(p) / p.weight.mean()), "block"),
    ("any_order", model(lambda s, p: s.distances(p) + np.arange(len(p))), "order"),
    ("several_threads", model(shared_state), "disturb"),
    ("inputs_unchanged", model(lambda s, p: s.distances(p) + scribble(s.x)), "sites.x"),
    ("inputs_unchanged", model(plain, prepare=lambda _, demand, sites: scribble(demand.y)), "demand.y"),
    ("norm_is_true", model(plain, norm=lambda _: Norm(scale=1.01)), "declared"),
    (
        "grows_with_distance_is_true",
        model(lambda s, p: plain(s, p) % 50, grows_with_distance=True),
        "farther",
    ),
    ("link_adds_up", model(plain, link=lambda _, site, point: Link({"toll": 0.5})), "add up to 0.5"),
]


@pytest.mark.parametrize(("name", "plugin", "said"), BROKEN, ids=[case[0] for case in BROKEN])
def test_a_check_fails_on_its_own_fault(name, plugin, said):
    (check,) = [check for check in checks_for(plugin) if check.name == name]
    with pytest.raises(AssertionError, match=f"^mine-{name}: .*{said}"):
        check()


def test_every_check_has_a_broken_plugin():
    names = {check.name for plugin in (method(chain), model(plain)) for check in checks_for(plugin)}
    assert names == {case[0] for case in BROKEN}


def test_sound_plugins_pass_and_a_plain_call_lists_every_failure():
    check_plugin(method(lambda p, k, cost: chain(p, k)))
    check_plugin(model(lambda s, p: np.where(plain(s, p) > 90, np.inf, plain(s, p)), grows_with_distance=True))
    with pytest.raises(AssertionError, match=r"(?s)mine-any_blocking.*mine-any_order"):
        check_plugin(model(lambda s, p: plain(s, p) + np.arange(len(p))))


def test_the_plugins_of_the_manual_pass(doc_code):
    names = {}
    for code in doc_code("plugins.md"):
        if "@hookimpl" in code:
            exec(code, names)
    check_plugin(names["River"](longitude=10))
    check_plugin(names["Strips"])
    assert "river(longitude=10.0)-any_order" in map(str, checks_for(names["River"](longitude=10)))


def test_an_author_may_bring_places_with_columns(put):
    rent = model(lambda s, p: plain(s, p) * p["care"] + s["rent"][:, None])
    points = read_places(put("d.csv", "lon,lat,care,kind\n8,50,1,a\n9,51,2,\n,,1,b\n9,50,3,c\n"))
    sites = read_places(pd.DataFrame({"lon": [8, 9], "lat": [50, 52], "rent": [5, 7]}))
    check_plugin(rent, points=points, sites=sites)
    with pytest.raises(AssertionError, match="no column 'rent'"):
        check_plugin(rent, points=points)
