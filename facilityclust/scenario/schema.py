"""The keys of a scenario. A field's description is the advice given when it is missing or wrong."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

Text = Annotated[str, Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Source(Section):
    """A file, and how to read it."""

    file: Text = Field(description='Name the data file, such as file = "customers.csv".')
    id: Text | None = None
    x: Text | None = None
    y: Text | None = None
    crs: Text | None = Field(default=None, description='Give a code such as "EPSG:25832", or "planar".')
    encoding: Text | None = None
    decimal: Literal[".", ","] | None = None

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

    @model_validator(mode="after")
    def _both_axes(self) -> Self:
        if (self.x is None) != (self.y is None):
            given, lacking = ("x", "y") if self.x else ("y", "x")
            raise ValueError(f"{given} names a column, but {lacking} is missing. Set both, or neither.")
        return self


class DemandSection(Source):
    weight: Text | None = Field(default=None, description="Name the column that holds each row's weight.")
    load: Text | None = Field(default=None, description="Name the column that holds each row's load.")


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


class FacilitiesSection(Section):
    k: Annotated[int, Field(ge=1)] | Literal["auto"] | Range = Field(
        default="auto", description='Give a number from 1, "auto", or a range such as { min = 2, max = 20 }.'
    )
    choose: Literal["auto", "variance_ratio", "silhouette", "bic", "gap", "elbow"] = "auto"
    sites: Text | Source | None = Field(default=None, description='Name a file of candidate sites, or say "demand".')
    objective: Literal["total", "worst", "coverage"] = "total"
    limit: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    target: float | None = Field(default=None, gt=0, le=1)
    fixed_cost: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    rate: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    effort: float = Field(default=1.0, gt=0, allow_inf_nan=False)
    time_limit: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    method: Text = "auto"
    options: dict[str, Any] = {}
    refine: bool = True

    def k_range(self) -> tuple[int, int | None]:
        """The fewest and the most facilities; None if there is no most."""
        if isinstance(self.k, Range):
            return self.k.min, self.k.max
        return (1, None) if self.k == "auto" else (self.k, self.k)


class Scenario(Section):
    name: str | None = None
    seed: int = Field(default=0, ge=0)
    demand: DemandSection
    cost: CostSection = CostSection()
    facilities: FacilitiesSection = FacilitiesSection()
