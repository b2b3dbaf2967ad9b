"""The keys of a scenario.

A field's description says what the key means. It ends the message for a missing or wrong value, and
docs/scenario.py copies it into the reference.
"""

from difflib import get_close_matches
from numbers import Integral
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator
from pydantic_core import PydanticKnownError

from facilityclust.runtime.spelling import plain_spelling
from facilityclust.scenario.duration import seconds_in


def _known_encoding(encoding: str | None) -> str | None:
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise ValueError('no encoding has this name. Try "utf-8", "cp1252" or "utf-16".') from None
    return encoding


def _only_false(value: Any) -> Any:
    """Pydantic would take 0 for false."""
    if value is not False:
        raise PydanticKnownError("literal_error", {"expected": "false"})
    return value


def _as_texts(value: Any) -> Any:
    """One name may stand for a list, and an id of digits may lack its quotes."""
    values = list(value) if isinstance(value, list | tuple) else [value]
    return [str(each) if isinstance(each, Integral) and not isinstance(each, bool) else each for each in values]


def _require_distinct(names: list[str], things: str) -> None:
    spellings = [plain_spelling(name) for name in names]
    for name, spelling in zip(names, spellings, strict=True):
        if spellings.count(spelling) > 1:
            raise ValueError(f"two {things} are named '{name}'. Rename one; letter case makes no difference.")


Off = Annotated[Literal[False], BeforeValidator(_only_false)]
Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(_as_texts)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]

Encoding = Annotated[
    Text | None,
    AfterValidator(_known_encoding),
    Field(description='The encoding of a text file or shapefile, such as "cp1252". Left out, it is detected.'),
]
LayerName = Annotated[
    Text | None,
    Field(description="The layer of a GeoPackage or zip file, or the folder of a KML file, where several fit."),
]
Sheet = Annotated[Text | None, Field(description="The name of a workbook's sheet, where several fit.")]
Header = Annotated[
    bool | None,
    Field(
        description="Whether a line names the columns. If false, they are named 1, 2 and so on. "
        "Left out, one does, and the run stops if it looks like data."
    ),
]
DecimalMark = Annotated[
    Literal[".", ","] | None, Field(description="The decimal mark. Left out, it is read from the numbers.")
]


MISSPELT = 0.85
"""How like a key another must be to pass for a slip of the hand: about one letter in seven."""
_COLUMN_KEYS = ("id", "x", "y", "weight", "load", "period", "current", "assign")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Layer(Section):
    """A file of shapes, and how to read it."""

    file: Text = Field(description='The data file, such as "customers.csv".')
    crs: Text | None = Field(
        default=None,
        description='A code such as "EPSG:25832", or "planar". Left out, the file says; lon and lat mean WGS 84.',
    )
    encoding: Encoding = None
    header: Header = None
    layer: LayerName = None
    sheet: Sheet = None

    @model_validator(mode="before")
    @classmethod
    def _numbered_columns(cls, keys: Any) -> Any:
        """With no header, x = 1 is as natural as x = "1", and is what --set makes of either."""
        if not isinstance(keys, dict) or keys.get("header") is not False:
            return keys
        numbered = {key: str(keys[key]) for key in _COLUMN_KEYS if type(keys.get(key)) is int}
        return keys | numbered

    @field_validator("crs", mode="before")
    @classmethod
    def _a_number_is_an_epsg_code(cls, crs: Any) -> Any:
        return f"EPSG:{crs}" if type(crs) is int else crs


class Source(Layer):
    """A file of rows, and how to read it."""

    id: Text | None = Field(
        default=None,
        description="The column that names each row. Left out, it is a column named id, else the row number.",
    )
    x: Text | None = Field(
        default=None, description="The column of longitude or easting. Left out, it is the geometry, else a usual name."
    )
    y: Text | None = Field(
        default=None, description="The column of latitude or northing. Both x and y may name one column of WKT."
    )
    decimal: DecimalMark = None
    order: Literal["lat,lon", "lon,lat"] | None = Field(
        default=None,
        description="The order within one column that holds both degrees. Left out, it is read from the column.",
    )
    letter_o: Literal["west", "east"] | None = Field(
        default=None,
        description="What the O means in a longitude such as 3°42'O. Left out, it is read from the column.",
    )

    @model_validator(mode="after")
    def _both_axes(self) -> Self:
        if (self.x is None) != (self.y is None):
            given, lacking = ("x", "y") if self.x else ("y", "x")
            raise ValueError(f"{given} names a column, but {lacking} is missing. Set both, or neither.")
        return self


class DemandSection(Source):
    weight: Text | Off | None = Field(
        default=None,
        description="The column that multiplies a row's cost. Left out, it is a column named weight. "
        "With none, or with false, each row counts once.",
    )
    load: Text | None = Field(
        default=None, description="The column that fills a facility's capacity. Left out, it is the weight."
    )
    vehicle_capacity: Positive | None = Field(
        default=None,
        description="The load of one trip. A row's weight is then its trips: its load over this, rounded up.",
    )
    repeats: Literal["sum", "share"] | None = Field(
        default=None,
        description='For rows with one id and period: "sum" adds them into one row, as for order lines; "share" gives '
        "each 1/n of its own weight and load, as for pings.",
    )
    period: Text | None = Field(default=None, description="The column that says when each row was seen.")
    period_length: Text | None = Field(
        default=None, description='The length of the bins for timestamps, such as "15min", "1h" or "1d".'
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="How to read a date such as 01/02/2024, where several orders fit."
    )
    current: Text | None = Field(
        default=None, description="The column that names the existing facility that serves each row today."
    )
    assign: Text | None = Field(
        default=None, description="The column that names the site that must serve a row. A blank leaves the row free."
    )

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
        if self.weight is False:
            raise ValueError(f"{told}, which are its weight, but weight = false counts it once. Remove one.")
        if self.weight is not None:
            raise ValueError(f'{told}, which are its weight, but weight = "{self.weight}" is set too. Remove one.')
        return self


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


class SizeSection(Section):
    """One size that a site may open in. Any other key becomes a column of the site, for the cost model to read."""

    model_config = ConfigDict(extra="allow")

    name: Text = Field(description="What the output calls the size.")
    capacity: Positive | None = Field(default=None, description="In place of the site's own.")
    fixed_cost: Amount = Field(default=0.0, description="On top of the site's own.")

    def columns(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @model_validator(mode="after")
    def _columns_are_cells(self) -> Self:
        for key, value in self.columns().items():
            if not isinstance(value, str | int | float):
                raise ValueError(f"{key} becomes a column of the sites, so it must be a number or text.")
            if near := get_close_matches(key.casefold(), ["capacity", "fixed_cost"], cutoff=MISSPELT):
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
    sites: Text | Source | None = Field(
        default=None, description='A file of candidate sites, or "demand" for its own rows. Left out, anywhere will do.'
    )
    within: Text | Layer | None = Field(
        default=None, description="A file of the polygons that new facilities must stand in."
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
        _require_distinct([size.name for size in self.sizes or ()], "sizes")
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


class PlacesSection(Source):
    weight: Text | Off | None = Field(
        default=None, description="The column that a place counts for. Left out, it is a column named weight, or 1."
    )


class ServiceSection(Section):
    """A promise of service."""

    name: Text | None = Field(default=None, description="What the output calls it.")
    limit: Amount = Field(description="The highest cost at which it is kept, in the cost's unit and before rate.")
    target: float = Field(
        default=1.0,
        gt=0,
        le=1,
        description="The share of the weight that it is kept for, in every period: 0.8 for 80%.",
    )
    times: int = Field(default=1, ge=1, description="How many open facilities must be within the limit.")
    cost: CostSection | None = Field(
        default=None, description='Its own measure, as in cost = { model = "distance" }. Left out, [cost] applies.'
    )
    where: dict[str, Texts] | None = Field(
        default=None, description='The rows that it is made to, as in { segment = "gold" }. Left out, all.'
    )
    demand: Text | PlacesSection | None = Field(
        default=None, description="A file of other places that it is made to, which are assigned to nobody."
    )


class RuleSection(Section):
    """The name of a plugin's rule. The other keys are its options, which the rule itself checks."""

    model_config = ConfigDict(extra="allow")

    name: Text = Field(description="The rule's name.")
    level: int = Field(default=1, ge=1, description="Its level: 1 for [facilities], 2 for the first hubs.")

    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class FlowsSection(Section):
    """Traffic between the demand rows, which passes through the facilities as its hubs."""

    file: Text = Field(description='The table with a line for each flow, such as "flows.csv".')
    origin: Text = Field(default="origin", description="The column of the demand id where a flow starts.")
    destination: Text = Field(default="destination", description="The column of the demand id where it ends.")
    volume: Text = Field(default="volume", description="The column of a flow's size.")
    encoding: Encoding = None
    header: Header = None
    decimal: DecimalMark = None
    sheet: Sheet = None
    layer: LayerName = None
    collect: Amount = Field(default=1.0, description="The factor on the leg from the origin to the first hub.")
    transfer: Amount = Field(default=0.75, description="The factor on the leg between hubs.")
    distribute: Amount = Field(default=1.0, description="The factor on the leg from the last hub to the destination.")
    allocation: Literal["single", "multiple"] = Field(
        default="single", description="Whether each place uses a single hub, or each flow takes its cheapest route."
    )


class Scenario(Section):
    name: str | None = Field(default=None, description="A title for the plan.")
    seed: int = Field(default=0, ge=0, description="The same input and seed give the same plan.")
    demand: DemandSection = Field(description="The rows to serve, under [demand].")
    cost: CostSection = Field(default=CostSection(), description="The cost model and its options, under [cost].")
    facilities: FacilitiesSection = Field(
        default=FacilitiesSection(), description="What to place, and by which rules, under [facilities]."
    )
    hubs: list[HubSection] = Field(
        default=[], description="Levels above the facilities, each under [[hubs]], in double brackets."
    )
    flows: FlowsSection | None = Field(default=None, description="Traffic between the demand rows, under [flows].")
    service: list[ServiceSection] = Field(
        default=[], description="Promises of service, each under [[service]], in double brackets."
    )
    rules: list[RuleSection] = Field(
        default=[], description="Rules that plugins offer, each under [[rules]], in double brackets."
    )

    @model_validator(mode="after")
    def _promises_fit(self) -> Self:
        _require_distinct([each.name for each in self.service if each.name], "promises of [[service]]")
        if self.service and self.facilities.choose != "auto":
            raise ValueError(
                "facilities.choose reads k from the data, but [[service]] decides it. Remove one of the two."
            )
        return self

    def promises(self) -> dict[str, ServiceSection]:
        return {f"service[{index}]": keys for index, keys in enumerate(self.service)}

    def levels(self) -> dict[str, LevelSection]:
        """Each level's keys from the lowest up, under the name that messages give them."""
        return {"facilities": self.facilities} | {f"hubs[{index}]": keys for index, keys in enumerate(self.hubs)}
