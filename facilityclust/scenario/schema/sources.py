"""The keys that say how a file is read."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from facilityclust.scenario.schema.fields import Cells, Positive, Section, Text, Texts
from facilityclust.scenario.schema.locate import Locate


def _known_encoding(encoding: str | None) -> str | None:
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise ValueError('no encoding has this name. Try "utf-8", "cp1252" or "utf-16".') from None
    return encoding


def _as_epsg_code(crs: Any) -> Any:
    return f"EPSG:{crs}" if type(crs) is int else crs


CrsName = Annotated[
    Text | None,
    BeforeValidator(_as_epsg_code),
    Field(description='A code such as "EPSG:25832", or "planar". Left out, the file says; lon and lat mean WGS 84.'),
]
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


Where = Annotated[
    dict[str, Cells] | None,
    Field(description='The rows to keep, as in { type = "customer" } or { state = ["TX", "OK"] }. Left out, all.'),
]

COLUMN_KEYS = ("id", "x", "y", "weight", "load", "period", "product", "current", "assign")


class On(Section):
    """Columns that match under different names."""

    here: Annotated[Texts, Field(min_length=1)] = Field(description="The column, or columns, of this table.")
    there: Annotated[Texts, Field(min_length=1)] = Field(description="Those of the joined table, in the same order.")

    @model_validator(mode="after")
    def _in_pairs(self) -> Self:
        if len(self.here) != len(self.there):
            raise ValueError(f"here has {len(self.here)} columns and there has {len(self.there)}. Give both as many.")
        return self


def _same_names(on: Any) -> Any:
    return on if isinstance(on, dict | On) else {"here": on, "there": on}


class Join(Section):
    """Another table, which adds its columns to the rows that match."""

    file: Text = Field(description='The other table, such as "customers.csv".')
    on: Annotated[On, BeforeValidator(_same_names)] = Field(
        description='The column that both have, such as "ID", a list of them, or { here = "Customer", there = "ID" }.'
    )
    optional: bool | None = Field(
        default=None,
        description="Whether a row may lack a partner, and then has blanks. Left out, only if the demand sets blank.",
    )
    sheet: Sheet = None
    layer: LayerName = None
    encoding: Encoding = None
    header: Header = None
    decimal: DecimalMark = None
    where: Where = None


def _as_list(joins: Any) -> Any:
    return [joins] if isinstance(joins, dict | Join) else joins


Joins = Annotated[
    list[Join] | None,
    BeforeValidator(_as_list),
    Field(description='Tables that add their columns, as in { file = "volumes.csv", on = "ID" }, or a list of them.'),
]


class Layer(Section):
    """A file of shapes, and how to read it."""

    file: Text = Field(description='The data file, such as "customers.csv".')
    crs: CrsName = None
    encoding: Encoding = None
    header: Header = None
    layer: LayerName = None
    sheet: Sheet = None
    where: Where = None
    join: Joins = None

    @model_validator(mode="before")
    @classmethod
    def _numbered_columns(cls, keys: Any) -> Any:
        """With no header, x = 1 is as natural as x = "1", and is what --set makes of either."""
        if not isinstance(keys, dict) or keys.get("header") is not False:
            return keys
        numbered = {key: str(keys[key]) for key in COLUMN_KEYS if type(keys.get(key)) is int}
        return keys | numbered


class Within(Layer):
    """The land that new facilities must stand on."""

    buffer_m: Positive | None = Field(
        default=None,
        description="The metres round the shapes that count too. They may then be lines, points or an extract's roads.",
    )


class Along(Section):
    """Candidate sites that are made along lines."""

    along: Text = Field(description='An OpenStreetMap extract, such as "roads.osm.pbf", or a layer of lines.')
    spacing_m: Positive = Field(description="The metres from one site to the next, as in spacing_m = 250.")
    where: Where = None
    crs: CrsName = None
    encoding: Encoding = None
    layer: LayerName = None
    sheet: Sheet = None
    join: Joins = None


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
    locate: Locate | None = Field(
        default=None,
        description='The columns that place a row with no position, as in { postcode = "ZIP", country = "US" }.',
    )

    @model_validator(mode="after")
    def _both_axes(self) -> Self:
        if (self.x is None) != (self.y is None):
            given, lacking = ("x", "y") if self.x else ("y", "x")
            raise ValueError(f"{given} names a column, but {lacking} is missing. Set both, or neither.")
        return self


def _as_sites(sites: Any) -> Any:
    """A table is checked as the kind that it is meant for, so that the other kind adds no complaints."""
    if not isinstance(sites, dict):
        return sites
    if "file" in sites and ("spacing_m" in sites or "along" in sites):
        raise ValueError('to make sites along lines, write { along = "roads.osm.pbf", spacing_m = 250 }, with no file.')
    return (Along if "along" in sites or "spacing_m" in sites else Source).model_validate(sites)


CandidateSites = Annotated[Text | Along | Source | None, BeforeValidator(_as_sites)]
