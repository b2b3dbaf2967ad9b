"""The keys of a scenario. A field's description is the advice given when it is missing or wrong."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from facilityclust.scenario.duration import seconds_in

Text = Annotated[str, Field(min_length=1)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Layer(Section):
    """A file of shapes, and how to read it."""

    file: Text = Field(description='Name the data file, such as file = "customers.csv".')
    crs: Text | None = Field(default=None, description='Give a code such as "EPSG:25832", or "planar".')
    encoding: Text | None = None
    layer: Text | None = Field(default=None, description="Name the layer to read, where the file has several.")
    sheet: Text | None = Field(default=None, description="Name the workbook's sheet, in quotes.")

    @field_validator("crs", mode="before")
    @classmethod
    def _a_number_is_an_epsg_code(cls, crs: Any) -> Any:
        return f"EPSG:{crs}" if type(crs) is int else crs

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError('no encoding has this name. Try "utf-8", "cp1252" or "utf-16".') from None
        return encoding


class Source(Layer):
    """A file of rows, and how to read it."""

    id: Text | None = None
    x: Text | None = None
    y: Text | None = None
    decimal: Literal[".", ","] | None = None
    order: Literal["lat,lon", "lon,lat"] | None = None
    letter_o: Literal["west", "east"] | None = None

    @model_validator(mode="after")
    def _both_axes(self) -> Self:
        if (self.x is None) != (self.y is None):
            given, lacking = ("x", "y") if self.x else ("y", "x")
            raise ValueError(f"{given} names a column, but {lacking} is missing. Set both, or neither.")
        return self


class DemandSection(Source):
    weight: Text | None = Field(default=None, description="Name the column that holds each row's weight.")
    load: Text | None = Field(default=None, description="Name the column that holds each row's load.")
    vehicle_capacity: Positive | None = Field(default=None, description="Give the load that one trip carries.")
    period: Text | None = Field(default=None, description="Name the column that says when each row was seen.")
    period_length: Text | None = Field(default=None, description='Give a length such as "15min", "1h" or "1d".')
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    current: Text | None = Field(default=None, description="Name the column that says who serves each row today.")

    @field_validator("period_length")
    @classmethod
    def _a_length_of_time(cls, length: str | None) -> str | None:
        if length is not None:
            seconds_in(length)
        return length

    @model_validator(mode="after")
    def _times_have_a_column(self) -> Self:
        for key in ("period_length", "date_order"):
            if self.period is None and (value := getattr(self, key)):
                raise ValueError(f'{key} = "{value}" needs timestamps. Set period to their column, or remove {key}.')
        return self

    @model_validator(mode="after")
    def _trips_have_one_source(self) -> Self:
        if self.vehicle_capacity is None:
            return self
        told = f"vehicle_capacity = {self.vehicle_capacity:g} turns each row's load into trips"
        if self.load is None:
            raise ValueError(f"{told}. Set load{' instead of weight' if self.weight else ''} to the column of loads.")
        if self.weight is not None:
            raise ValueError(f'{told}, which are its weight, but weight = "{self.weight}" is set too. Remove one.')
        return self


class CostSection(Section):
    """The cost model's name. The other keys are its options, which the model itself checks."""

    model_config = ConfigDict(extra="allow")

    model: Text = "distance"

    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Range(Section):
    min: int = Field(1, ge=1)
    max: int = Field(ge=1, description="Give the most facilities to try, as in k = { min = 2, max = 20 }.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"min = {self.min} is above max = {self.max}. Swap them.")
        return self


class LevelSection(Section):
    """The keys that every level has."""

    k: Annotated[int, Field(ge=1)] | Literal["auto"] | Range = Field(
        default="auto", description='Give a number from 1, "auto", or a range such as { min = 2, max = 20 }.'
    )
    choose: Literal["auto", "variance_ratio", "silhouette", "bic", "gap", "elbow"] = "auto"
    sites: Text | Source | None = Field(default=None, description='Name a file of candidate sites, or say "demand".')
    within: Text | Layer | None = Field(default=None, description="Name a file of the polygons to build in.")
    existing: Text | Source | None = Field(default=None, description="Name a file of the facilities open today.")
    max_closures: int = Field(default=0, ge=0, description="Say how many of the existing facilities may close.")
    limit: Amount | None = Field(default=None, description="Give the highest cost allowed, in the cost's unit.")
    capacity: Positive | None = Field(default=None, description="Give the most load that one facility can take.")
    min_load: Amount = Field(default=0.0, description="Give the least load that an open facility must take.")
    split: bool = False
    fixed_cost: Amount | None = Field(default=None, description="Give the money that one open facility costs.")
    rate: Positive | None = Field(default=None, description="Give the money for one unit of weight × cost.")
    method: Text = "auto"
    options: dict[str, Any] = {}
    refine: bool = True

    @model_validator(mode="after")
    def _every_key_acts(self) -> Self:
        if self.max_closures and self.existing is None:
            raise ValueError(
                f"max_closures = {self.max_closures} has nothing to close. Add existing, or remove max_closures."
            )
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
    objective: Literal["total", "worst", "coverage"] = "total"
    target: float | None = Field(
        default=None, gt=0, le=1, description="Give the share of the weight to be within the limit: 0.95 for 95%."
    )
    effort: Positive = Field(default=1.0, description="1 is the usual search, and 10 is ten times as long.")
    time_limit: Positive | None = Field(default=None, description="Give the seconds to search for, such as 60.")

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

    name: Text | None = None
    cost: CostSection | None = Field(default=None, description='Write it as cost = { model = "distance" }.')

    @model_validator(mode="after")
    def _below_has_no_sites_of_its_own(self) -> Self:
        for key in ("existing", "within"):
            if self.sites == "below" and getattr(self, key):
                raise ValueError(
                    f'sites = "below" puts hubs on whichever facilities open one level down, so {key} cannot act. '
                    f"Remove {key}, or give these hubs other sites."
                )
        return self


class FlowsSection(Section):
    """Traffic between the demand rows, which passes through the facilities as its hubs."""

    file: Text = Field(description='Name the table of origin, destination and volume, such as file = "flows.csv".')
    origin: Text = "origin"
    destination: Text = "destination"
    volume: Text = "volume"
    encoding: Text | None = None
    decimal: Literal[".", ","] | None = None
    sheet: Text | None = Field(default=None, description="Name the workbook's sheet, in quotes.")
    layer: Text | None = Field(default=None, description="Name the layer to read, where the file has several.")
    collect: Amount = Field(default=1.0, description="Give the factor on the leg from the origin to its hub.")
    transfer: Amount = Field(default=0.75, description="Give the factor on the leg between hubs, such as 0.75.")
    distribute: Amount = Field(default=1.0, description="Give the factor on the leg from a hub to the destination.")
    allocation: Literal["single", "multiple"] = "single"

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        return Layer._known_encoding(encoding)


class Scenario(Section):
    name: str | None = None
    seed: int = Field(default=0, ge=0)
    demand: DemandSection
    cost: CostSection = CostSection()
    facilities: FacilitiesSection = FacilitiesSection()
    hubs: list[HubSection] = Field(default=[], description="Start each level with [[hubs]], in double brackets.")
    flows: FlowsSection | None = Field(default=None, description='Write [flows], and under it file = "flows.csv".')

    def levels(self) -> dict[str, LevelSection]:
        """Each level's keys from the lowest up, under the name that messages give them."""
        return {"facilities": self.facilities} | {f"hubs[{index}]": keys for index, keys in enumerate(self.hubs)}
