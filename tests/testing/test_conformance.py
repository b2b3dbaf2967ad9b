"""Every shipped plugin passes the checks that a stranger's must."""

from importlib.metadata import distribution

from facilityclust import Method
from facilityclust.cluster.checked import Auto
from facilityclust.cost.distance import Distance
from facilityclust.registry.hooks import Registry
from facilityclust.testing import parametrize_with_checks

REGISTRY = Registry()
SHIPPED = [offer.plugin for offer in REGISTRY.offers() if offer.plugin.__module__.startswith("facilityclust")]
# These need files or options, so their own tests run the checks.
WITH_FILES = {"matrix", "road", "signal", "tariff"}
OTHER_OPTIONS = [
    *(Distance(metric=metric) for metric in ("squared", "manhattan", "chebyshev")),
    Distance(metric="minkowski", p=1.5),
    *(
        REGISTRY.find(Method, "hierarchical", "test")(linkage=linkage)
        for linkage in ("single", "complete", "average", "divisive")
    ),
    REGISTRY.find(Method, "nn", "test")(mutual=True),
]


def test_every_shipped_plugin_loads_and_so_is_checked():
    declared = distribution("facilityclust").entry_points.select(group="facilityclust").names
    assert declared and declared <= {plugin.name for plugin in SHIPPED}


@parametrize_with_checks([Auto, *(plugin for plugin in SHIPPED if plugin.name not in WITH_FILES), *OTHER_OPTIONS])
def test_conformance(check):
    check()
