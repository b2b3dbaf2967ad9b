"""The keys of the demand, of other places that a promise is made to, and of flows."""

import json
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from facilityclust.scenario.duration import length_of
from facilityclust.scenario.schema.fields import Amount, ListedTexts, Off, Positive, Section, Text
from facilityclust.scenario.schema.sources import DecimalMark, Encoding, Header, Joins, LayerName, Sheet, Source, Where

Spacing = Annotated[
    Positive | None,
    Field(description="The metres between the points that polygons and lines become, or that a raster is pooled to."),
]


class DemandSection(Source):
    weight: Text | ListedTexts | Off | None = Field(
        default=None,
        description="The column that multiplies a row's cost, or a list with one for each period. Left out, it is a "
        "column named weight. With none, or with false, each row counts once.",
    )
    load: Text | ListedTexts | None = Field(
        default=None,
        description="The column that fills a facility's capacity, or a list with one for each period. "
        "Left out, it is the weight.",
    )
    blank: Amount | None = Field(
        default=None, description="The number that a blank weight or load stands for. Left out, a blank is an error."
    )
    scale: Positive = Field(default=1.0, description="A factor on every weight and load, such as 1.2 for growth.")
    spacing_m: Spacing = None
    vehicle_capacity: Positive | None = Field(
        default=None,
        description="The load of one trip. A row's weight is then its trips: its load over this, rounded up.",
    )
    repeats: Literal["sum", "share"] | None = Field(
        default=None,
        description='For rows with one id, period and product: "sum" adds them into one row, as for order lines; '
        '"share" gives each 1/n of its own weight and load, as for pings.',
    )
    product: Text | None = Field(
        default=None, description="The column of each row's product. An id may have a row for each product."
    )
    period: Text | None = Field(default=None, description="The column that says when each row was seen.")
    period_length: Text | None = Field(
        default=None, description='The length of the bins for timestamps, such as "15min", "1d", "3mo" or "1y".'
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

    def listed(self) -> dict[str, list[str]]:
        """Those of `weight` and `load` that name a column for each period."""
        return {key: names for key in ("weight", "load") if isinstance(names := getattr(self, key), list)}

    def by_period(self) -> list[Self]:
        """The keys with one of the listed columns at a time; with no list, only these."""
        listed = self.listed()
        periods = zip(*listed.values(), strict=True)
        return [self.model_copy(update=dict(zip(listed, columns, strict=True))) for columns in periods] or [self]

    @model_validator(mode="after")
    def _periods_have_one_source(self) -> Self:
        counts = {key: len(names) for key, names in self.listed().items()}
        if counts and self.period:
            raise ValueError(
                f'{next(iter(counts))} lists a column for each period, but period = "{self.period}" gives the periods '
                "too. Remove period, or name one column."
            )
        if len(set(counts.values())) > 1:
            raise ValueError(
                f"weight and load list {counts['weight']} and {counts['load']} columns, but each needs one for each "
                "period. List as many, or name one column without brackets for all periods."
            )
        return self

    @field_validator("period_length")
    @classmethod
    def _a_length_of_time(cls, length: str | None) -> str | None:
        if length is not None:
            length_of(length)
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
            weight = json.dumps(self.weight, ensure_ascii=False)
            raise ValueError(f"{told}, which are its weight, but weight = {weight} is set too. Remove one.")
        return self


class PlacesSection(Source):
    weight: Text | Off | None = Field(
        default=None, description="The column that a place counts for. Left out, it is a column named weight, or 1."
    )
    spacing_m: Spacing = None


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
    where: Where = None
    join: Joins = None
    collect: Amount = Field(default=1.0, description="The factor on the leg from the origin to the first hub.")
    transfer: Amount = Field(default=0.75, description="The factor on the leg between hubs.")
    distribute: Amount = Field(default=1.0, description="The factor on the leg from the last hub to the destination.")
    allocation: Literal["single", "multiple"] = Field(
        default="single", description="Whether each place uses a single hub, or each flow takes its cheapest route."
    )
