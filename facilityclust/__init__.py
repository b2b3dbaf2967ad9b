"""Decide how many facilities to build, and where.

The public names load on first use, so that the command line starts without numba or pyarrow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from facilityclust.cluster.agglomerate import agglomerate as agglomerate
    from facilityclust.cluster.centres import Fit as Fit
    from facilityclust.cluster.checked import filled as filled
    from facilityclust.cluster.dendrogram import Dendrogram as Dendrogram
    from facilityclust.cluster.dendrogram import root as root
    from facilityclust.cluster.grouping import Grouping as Grouping
    from facilityclust.cluster.method import Clustering as Clustering
    from facilityclust.cluster.method import Method as Method
    from facilityclust.cluster.spanning import SpanningTree as SpanningTree
    from facilityclust.cluster.spanning import single_linkage as single_linkage
    from facilityclust.cluster.spanning import spanning_tree as spanning_tree
    from facilityclust.cluster.summary import Summary as Summary
    from facilityclust.cluster.summary import summarise as summarise
    from facilityclust.cost.checked import Cost as Cost
    from facilityclust.cost.model import CostModel as CostModel
    from facilityclust.cost.over import CostOver as CostOver
    from facilityclust.geometry.norms import Norm as Norm
    from facilityclust.geometry.tree import Tree as Tree
    from facilityclust.geometry.tree import build_tree as build_tree
    from facilityclust.model.backdrop import Backdrop as Backdrop
    from facilityclust.model.cost_map import CostMap as CostMap
    from facilityclust.model.link import Link as Link
    from facilityclust.model.link import Profile as Profile
    from facilityclust.model.places import Places as Places
    from facilityclust.model.rule import Count as Count
    from facilityclust.model.rule import Rule as Rule
    from facilityclust.model.service import Service as Service
    from facilityclust.read import highways as highways
    from facilityclust.read.for_plugins import read_polygons as read_polygons
    from facilityclust.read.for_plugins import read_table as read_table
    from facilityclust.read.table import Table as Table
    from facilityclust.registry.hooks import hookimpl as hookimpl
    from facilityclust.runtime.compiled import kernel as kernel
    from facilityclust.runtime.compiled import tight_kernel as tight_kernel
    from facilityclust.runtime.errors import InfeasibleError as InfeasibleError
    from facilityclust.runtime.errors import InputError as InputError
    from facilityclust.runtime.files import opened as opened
    from facilityclust.runtime.parallel import Shared as Shared
    from facilityclust.runtime.parallel import chunks as chunks
    from facilityclust.runtime.parallel import farm as farm
    from facilityclust.runtime.parallel import in_turn as in_turn
    from facilityclust.runtime.parallel import spread as spread
    from facilityclust.runtime.parallel import worker_count as worker_count
    from facilityclust.runtime.progress import tell as tell
    from facilityclust.runtime.spelling import plain_spelling as plain_spelling
    from facilityclust.study.api import calibrate as calibrate
    from facilityclust.study.api import evaluate as evaluate
    from facilityclust.study.api import link as link
    from facilityclust.study.api import place as place
    from facilityclust.study.api import run as run
    from facilityclust.study.api import stress as stress
    from facilityclust.study.plan import Interrupted as Interrupted
    from facilityclust.study.plan import Plan as Plan

_HOMES = {
    "Backdrop": "model.backdrop",
    "Clustering": "cluster.method",
    "Cost": "cost.checked",
    "CostMap": "model.cost_map",
    "CostModel": "cost.model",
    "CostOver": "cost.over",
    "Count": "model.rule",
    "Dendrogram": "cluster.dendrogram",
    "Fit": "cluster.centres",
    "Grouping": "cluster.grouping",
    "InfeasibleError": "runtime.errors",
    "InputError": "runtime.errors",
    "Interrupted": "study.plan",
    "Link": "model.link",
    "Method": "cluster.method",
    "Norm": "geometry.norms",
    "Places": "model.places",
    "Plan": "study.plan",
    "Profile": "model.link",
    "Rule": "model.rule",
    "Service": "model.service",
    "Shared": "runtime.parallel",
    "SpanningTree": "cluster.spanning",
    "Summary": "cluster.summary",
    "Table": "read.table",
    "Tree": "geometry.tree",
    "agglomerate": "cluster.agglomerate",
    "build_tree": "geometry.tree",
    "calibrate": "study.api",
    "chunks": "runtime.parallel",
    "evaluate": "study.api",
    "farm": "runtime.parallel",
    "filled": "cluster.checked",
    "highways": "read",
    "hookimpl": "registry.hooks",
    "in_turn": "runtime.parallel",
    "kernel": "runtime.compiled",
    "link": "study.api",
    "opened": "runtime.files",
    "place": "study.api",
    "plain_spelling": "runtime.spelling",
    "read_polygons": "read.for_plugins",
    "read_table": "read.for_plugins",
    "root": "cluster.dendrogram",
    "run": "study.api",
    "single_linkage": "cluster.spanning",
    "spanning_tree": "cluster.spanning",
    "spread": "runtime.parallel",
    "stress": "study.api",
    "summarise": "cluster.summary",
    "tell": "runtime.progress",
    "tight_kernel": "runtime.compiled",
    "worker_count": "runtime.parallel",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'facilityclust' has no attribute {name!r}")
    home = import_module(f"facilityclust.{_HOMES[name]}")
    return getattr(home, name) if hasattr(home, name) else import_module(f"{home.__name__}.{name}")


def __dir__() -> list[str]:
    return __all__
