"""The keys that place rows by their postcodes and towns."""

from pydantic import Field

from facilityclust.scenario.schema.fields import Section, Text


class Locate(Section):
    """The columns that give a row's position when it has none."""

    postcode: Text | None = Field(default=None, description="The column of postcodes.")
    town: Text | None = Field(default=None, description="The column of towns.")
    region: Text | None = Field(default=None, description="The column of states or provinces.")
    country: Text | None = Field(default=None, description='A column of countries, or one ISO code such as "US".')
    gazetteer: Text | None = Field(default=None, description="A file of postcodes in GeoNames' format.")
