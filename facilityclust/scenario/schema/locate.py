"""The keys that place rows by their postcodes and towns."""

from typing import Self

from pydantic import Field, model_validator

from facilityclust.scenario.schema.fields import Section, Text, Texts


class Locate(Section):
    """The columns that give a row's position when it has none."""

    postcode: Text | None = Field(default=None, description="The column of postcodes.")
    town: Text | None = Field(default=None, description="The column of towns.")
    region: Text | None = Field(default=None, description="The column of states or provinces.")
    country: Text | None = Field(default=None, description='A column of countries, or one ISO code such as "US".')
    gazetteer: Texts | None = Field(
        default=None, description="A postal file in GeoNames' format, or a list. Left out, it is fetched if needed."
    )

    @model_validator(mode="after")
    def _can_place_a_row(self) -> Self:
        if not (self.postcode or self.town):
            raise ValueError('it needs a column to go by. Set postcode or town, as in { town = "City" }.')
        if self.postcode and not (self.country or self.gazetteer):
            raise ValueError('countries have postcodes in common. Set country to a column, or to a code such as "US".')
        if self.region and not self.town:
            raise ValueError("region only tells towns of one name apart. Set town, or remove region.")
        return self
