"""The contract that every cost plugin fills."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from numpy.typing import ArrayLike

from facilityclust.geometry.norms import Norm
from facilityclust.model.backdrop import Backdrop
from facilityclust.model.calibration import Calibration
from facilityclust.model.cost_map import CostMap
from facilityclust.model.link import Link
from facilityclust.model.options import Plugin
from facilityclust.model.places import Places
from facilityclust.model.service import Service
from facilityclust.runtime.arrays import Floats

if TYPE_CHECKING:
    from shapely import Geometry

MONEY = "money"
"""The unit of a model whose costs are in the scenario's currency."""


class CostModel(Plugin):
    """The cost of serving one unit of weight, from a site to a point.

    It need not be symmetric or a metric. Only `name`, `unit` and `matrix` are required.
    """

    unit: ClassVar[str] = "units"
    needs_rate: ClassVar[bool] = False
    """Declare that the unit is not money, so that fixed costs may be added only with a `rate`."""
    uses_positions: ClassVar[bool] = True
    """False for a model that knows places by their ids or columns alone. They then need no positions."""
    grows_with_distance: ClassVar[bool] = False
    """Declare that a farther site never costs less, so that a tree may find each point's cheapest."""
    rugged: ClassVar[bool] = False
    """Declare that costs are dear and jump with position. A search anywhere then leans on `candidates`."""
    objective_with_limit: ClassVar[str | None] = None
    """The objective of a scenario that has a limit and states no objective, if that should not be "total"."""
    follows_units: ClassVar[bool] = False
    """Declare that a cost in km or km² is to be turned into miles under `units.distance = "mi"`."""
    uses_row_amounts: ClassVar[bool] = False
    """Declare that a cost depends on `points.own_weight` or `points.amounts`, which streamed rows do not have."""
    site_columns: ClassVar[tuple[str, ...]] = ()
    """Declare the options whose number is only for the sites that have none in a column of the same name."""
    _scenario_price: str = MONEY
    """What a cost in money is called, such as "$ per kg"."""
    _scenario_distance: str | None = None
    """The unit of distance, if the scenario states one."""
    _scenario_calibration: Calibration | None = None
    """`Cost` applies both, so a model gives its own costs regardless."""

    def matrix(self, sites: Places, points: Places) -> ArrayLike:
        """Sites × points; infinity means unreachable. Called in blocks, from several threads at once."""
        raise NotImplementedError("it must define matrix(self, sites, points)")

    def prepare(self, demand: Places, sites: Places | None) -> None:
        """Called once before any cost is asked for. `sites` is None if facilities may go anywhere."""

    def note_sites(self, sites: Places, anywhere: bool, given: Places | None) -> None:
        """Called before `prepare` with the level's sites and existing facilities, which may be none.

        `anywhere` says that new ones may stand beside them. To evaluate a plan it is called again, with the plan's
        facilities among the sites, and as `given`.
        """

    def note_existing(self, existing: Places) -> None:
        """Called after `prepare` if facilities may go anywhere and some exist, whose columns the search drops."""

    def note_below(self, model: "CostModel") -> None:
        """Called before `prepare` for links between facilities, with the prepared model of the level that they serve.

        Places of the `level` that `prepare` gets as its demand are that model's sites.
        """

    def roofs(self) -> Places | None:
        """A place on each roof that the model knows, for sites = "roofs". Called before `prepare`."""
        return None

    def site_ids(self) -> Sequence[str] | None:
        """The sites of a scenario that names none, for a model that uses no positions. Called before `prepare`."""
        return None

    def measures_between(self, points: Places) -> bool:
        """False if these points cannot stand for sites. Methods then group them by their positions."""
        return True

    def candidates(self, demand: Places) -> Places | None:
        """Positions worth trying when facilities may go anywhere, beside those of the demand."""
        return None

    @property
    def snaps(self) -> bool:
        """Whether the model defines `snap`."""
        return type(self).snap is not CostModel.snap

    def snap(self, places: Places) -> Places:
        """The nearest positions where a facility can stand, for a model that allows only some, such as roads.

        When facilities may go anywhere, every position that the search tries passes through here.
        """
        return places

    def dearness(self) -> float:
        """For a rugged model: a search anywhere asks for so many times fewer pairs, to end in about the usual time."""
        return 1.0

    def explain(self, points: Places) -> list[str] | None:
        """For each of these points, why no facility reaches it."""
        return None

    def figures(self, sites: Places, points: Places, costs: Floats) -> Mapping[str, ArrayLike]:
        """Further columns for pairs that are in the plan: each site with the point and the plan's cost at its index."""
        return {}

    def heights_needed(self, sites: Places, points: Places, limit: float) -> ArrayLike | None:
        """For each site with the point at its index: the least metres of mast that link them within the limit."""
        return None

    def link(self, site: Places, point: Places) -> Link | None:
        """How the cost of one pair comes about."""
        return None

    def norm(self) -> Norm | None:
        """The same cost as a formula of distance, if it is one. The core then never calls `matrix`."""
        return None

    def describe(self) -> str | None:
        """One sentence on what the cost counts, for the summary and the terminal. Called after `prepare`."""
        return None

    def own_limit(self) -> float | None:
        """The limit that the model's options imply, in place of facilities.limit.

        Called before `note_sites`, when it may be infinite if it depends on the sites, and again afterwards.
        """
        return None

    def outputs(self) -> Mapping[str, Callable[[Service], bytes]]:
        """Files to add to the plan folder: each name, with a function that makes the contents.

        The names may be asked for before `prepare`.
        """
        return {}

    def areas(self, service: Service) -> "Sequence[Geometry | None] | None":
        """Each facility's service area in longitude and latitude, or None to leave them all to the core.

        The core mends the shapes, so that they hold the points that they serve and none that is not served.
        """
        return None

    def cost_map(self, service: Service) -> CostMap | None:
        """The cost over the ground, for the maps."""
        return None

    def backdrop(self) -> Backdrop | None:
        """Roads or terrain for the report to draw the plan over. Called after `prepare`."""
        return None

    def unit_on(self, earth: bool) -> str:
        """The unit, for a model whose unit depends on whether positions are on the Earth or planar."""
        return self.unit

    def _state_units(self, distance: str | None, price: str) -> None:
        self._scenario_distance = distance
        self._scenario_price = price
