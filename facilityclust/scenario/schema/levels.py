"""The keys of the levels of facilities, and of their costs."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from facilityclust.scenario.schema.fields import Amount, Off, Positive, Section, Text, Texts, require_distinct
from facilityclust.scenario.schema.sources import CandidateSites, Source, Within

MISSPELT = 0.85
"""How like a key another must be to pass for a slip of the hand: about one letter in seven."""


class CalibrationSection(Section):
    """The cost is scale × the model's + offset, and at least 0."""

    scale: Positive = Field(default=1.0, description="The factor on the model's cost.")
    offset: float = Field(default=0.0, allow_inf_nan=False, description="Added after that, in the cost's unit.")


class CostSection(Section):
    """The cost model's name. The other keys are its options, which the model itself checks."""

    model_config = ConfigDict(extra="allow")

    model: Text = Field(default="distance", description="The cost model's name.")
    calibration: CalibrationSection | None = Field(
        default=None, description="A correction of the model's costs, as in { scale = 1.1, offset = 4 }."
    )

    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Range(Section):
    min: int = Field(default=1, ge=1, description="The fewest facilities to try.")
    max: int = Field(ge=1, description="The most facilities to try, as in k = { min = 2, max = 20 }.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min = {self.min} is above max = {self.max}. Swap them.")
        return self


class StockSection(Section):
    """The money for a facility's stock is factor × load^power."""

    factor: Positive = Field(description="The money at a load of 1.")
    power: float = Field(default=0.5, gt=0, le=1, description="How it grows with the load: 0.5 for its square root.")


def _figure(meaning: str, key: str) -> Any:
    return Field(
        default=None,
        description=f"{meaning}: a column of the sites, or a number for those with none in a column named {key}. "
        "With false there is none.",
    )


class SizeSection(Section):
    """One size that a site may open in. Any other key becomes a column of the site, for the cost model to read."""

    model_config = ConfigDict(extra="allow")

    name: Text = Field(description="What the output calls the size.")
    capacity: Positive | None = Field(default=None, description="In place of the site's own.")
    fixed_cost: Amount = Field(default=0.0, description="On top of the site's own.")
    unit_cost: Amount | None = Field(default=None, description="In place of the site's own.")
    opening_cost: Amount | None = Field(default=None, description="In place of the site's own.")

    def columns(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @model_validator(mode="after")
    def _columns_are_cells(self) -> Self:
        for key, value in self.columns().items():
            if not isinstance(value, str | int | float):
                raise ValueError(f"{key} becomes a column of the sites, so it must be a number or text.")
            near = get_close_matches(key.casefold(), [*type(self).model_fields][1:], cutoff=MISSPELT)
            if near and not key.casefold().startswith("capacity_"):
                raise ValueError(f"{key} would only be a column of the sites. Write {near[0]}, or another name.")
            if key in LevelSection.model_fields:
                raise ValueError(f"{key} is the same for every size. Move it out of sizes.")
        return self


class LevelSection(Section):
    """The keys that every level has."""

    k: Annotated[int, Field(ge=1)] | Literal["auto"] | Range = Field(
        default="auto", description='How many facilities: a number, "auto", or a range such as { min = 2, max = 20 }.'
    )
    choose: Literal["auto", "variance_ratio", "silhouette", "bic", "gap", "elbow"] = Field(
        default="auto", description="The rule that reads k from the data."
    )
    sites: CandidateSites = Field(
        default=None,
        description='A file of candidate sites, "demand" for its own rows, "roofs", or { along = "roads.osm.pbf", '
        "spacing_m = 250 }. Left out, anywhere will do.",
    )
    within: Text | Within | None = Field(
        default=None,
        description="A file of the polygons that new facilities must stand in, or of any shapes with buffer_m.",
    )
    existing: Text | Source | None = Field(
        default=None, description="A file of the facilities open today, which count toward k."
    )
    max_closures: int = Field(default=0, ge=0, description="How many of the existing facilities may close.")
    open: Texts | None = Field(default=None, description="The ids of sites or existing facilities that must be open.")
    forbid: Texts | None = Field(
        default=None, description="The ids of those that may not be. An existing one closes, on top of max_closures."
    )
    exclusive: Text | None = Field(
        default=None, description="A column of the sites, such as a plot. At most one site opens for each value."
    )
    match: Texts | None = Field(
        default=None, description="Columns in which a site must have the same values as each row that it serves."
    )
    sizes: list[SizeSection] | None = Field(
        default=None,
        description='What a site may open as, such as [{ name = "small", capacity = 80, fixed_cost = 6 }].',
    )
    limit: Amount | None = Field(
        default=None, description="The highest cost of a covered row, in the cost's unit and before rate."
    )
    capacity: Positive | Text | Off | None = Field(
        default=None,
        description="The most load that a facility takes: a column of the sites, or a number for those with none in a "
        "column named capacity. With false there is no bound.",
    )
    min_load: Amount = Field(default=0.0, description="The least load that an open facility takes.")
    split: bool = Field(default=False, description="Whether several facilities may share one row's load.")
    fixed_cost: Amount | Text | Off | None = Field(
        default=None,
        description="The money that an open facility costs: a column of the sites, or a number for those with none in "
        "a column named fixed_cost. With false all are free.",
    )
    unit_cost: Amount | Text | Off | None = _figure("The money for handling one unit of load", "unit_cost")
    stock: StockSection | None = Field(
        default=None, description="The money for a facility's stock, as in { factor = 250, power = 0.5 }."
    )
    opening_cost: Amount | Text | Off | None = _figure("The money that a new facility costs once", "opening_cost")
    closing_cost: Amount | Text | Off | None = _figure("The money to close an existing facility", "closing_cost")
    rate: Amount | None = Field(
        default=None,
        description="The money for one unit of weight × cost. Left out, it is 1. At 0 it only breaks ties.",
    )
    method: Text = Field(default="auto", description="The clustering method's name.")
    options: dict[str, Any] = Field(default={}, description="The method's options.")
    refine: bool = Field(
        default=True, description="Whether to improve on the method's clusters, or keep them as the service areas."
    )

    @model_validator(mode="after")
    def _every_key_acts(self) -> Self:
        if self.max_closures and self.existing is None:
            raise ValueError(
                f"max_closures = {self.max_closures} has nothing to close. Add existing, or remove max_closures."
            )
        if self.closing_cost and self.existing is None:
            raise ValueError("closing_cost has nothing to close. Add existing, or remove closing_cost.")
        require_distinct([size.name for size in self.sizes or ()], "sizes")
        if self.choose != "auto" and (isinstance(self.k, int) or self.limit is not None):
            decider = f"k = {self.k} is given" if isinstance(self.k, int) else "the limit decides it"
            raise ValueError(f'choose = "{self.choose}" reads k from the data, but {decider}. Remove one of the two.')
        return self

    def k_range(self) -> tuple[int, int | None]:
        """The fewest and the most facilities; None if there is no most."""
        if isinstance(self.k, Range):
            return self.k.min, self.k.max
        return (1, None) if self.k == "auto" else (self.k, self.k)


class FacilitiesSection(LevelSection):
    objective: Literal["total", "worst", "coverage"] = Field(
        default="total",
        description="What counts: the total cost, the highest cost of a row, or the weight within the limit.",
    )
    target: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="The share of the weight that must be within the limit: 0.95 for 95%. Left out, it is 1.",
    )
    effort: Positive = Field(
        default=1.0, description="The work of a repeatable search: 1 is usual, and 10 is ten times as much."
    )
    time_limit: Positive | None = Field(default=None, description="The seconds to search for, in place of effort.")

    @model_validator(mode="after")
    def _the_goal_holds_together(self) -> Self:
        if self.target is not None and self.objective == "worst":
            raise ValueError(
                f'target = {self.target:g} cannot act under objective = "worst", which counts every row. '
                'Remove it, or use the objective "total" or "coverage".'
            )
        if self.time_limit is not None and self.effort != 1:
            raise ValueError(
                f"effort = {self.effort:g} and time_limit = {self.time_limit:g} both say how long to search. "
                "Keep effort for a repeatable plan, or time_limit for a known wait."
            )
        if self.sites == "below":
            raise ValueError('sites = "below" is for [[hubs]], since no level lies below this one. Try "demand".')
        return self


class HubSection(LevelSection):
    """A level above the last. The objective, effort and time limit of [facilities] govern it too."""

    name: Text | None = Field(default=None, description="What the output calls the level.")
    cost: CostSection | None = Field(
        default=None, description='Its own cost, as in cost = { model = "distance" }. Left out, [cost] applies.'
    )

    @model_validator(mode="after")
    def _below_has_no_sites_of_its_own(self) -> Self:
        for key in ("existing", "within", "open", "forbid", "sizes"):
            if self.sites == "below" and getattr(self, key):
                raise ValueError(
                    f'sites = "below" puts hubs on whichever facilities open one level down, so {key} cannot act. '
                    f"Remove {key}, or give these hubs other sites."
                )
        return self
