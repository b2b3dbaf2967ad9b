"""The one town that a name, a region and a country mean. Where several could be meant, none is taken."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from facilityclust.atlas.countries import country_code, region_codes
from facilityclust.atlas.names import keys_of
from facilityclust.atlas.namesakes import Town, likely_towns, towns_named
from facilityclust.read.locate.addresses import NO_COUNTRY
from facilityclust.read.locate.gazetteer import Gazetteer


class Address(NamedTuple):
    town: str
    region: str
    country: str
    """An ISO code, or NO_COUNTRY."""


def towns_for(addresses: Sequence[Address], gazetteer: Gazetteer) -> list[list[Town]]:
    """For each address, the towns that it may mean."""
    readings = [list(_readings(address)) for address in addresses]
    written = list({text for own in readings for reading in own for text in reading[:2]})
    key = dict(zip(written, keys_of(written), strict=True))
    world = towns_named({key[reading.town] for own in readings for reading in own})
    towns = []
    for own in readings:
        found = (_towns(Address(key[town], key[region], country), world, gazetteer) for town, region, country in own)
        towns.append(next(filter(None, found), []))
    return towns


def _readings(address: Address) -> Iterator[Address]:
    """As it is written; with ue for ü undone; and as in "Paris, TX" or "Paris, France"."""
    yield address
    yield address._replace(town=re.sub(r"(?i)([aou])e", r"\1", address.town))
    town, comma, rest = address.town.rpartition(",")
    if not comma:
        return
    if address.country != NO_COUNTRY:
        yield Address(town, address.region or rest, address.country)
    elif len(rest.strip()) > 2 and (country := country_code(rest)):
        # Two letters may be a state or a country, as CA is.
        yield from _readings(Address(town, address.region, country))
    else:
        yield Address(town, address.region or rest, NO_COUNTRY)


def _towns(address: Address, world: Mapping[str, list[Town]], gazetteer: Gazetteer) -> list[Town]:
    """The address is in keys. The world's towns come first, unless only a list of postcodes knows the region."""
    name, region, country = address
    if not any(map(str.isalpha, name)):
        # A mark or a figure stands for a blank, though some towns and districts are listed under one.
        return []
    namesakes = world.get(name, [])
    if country == NO_COUNTRY:
        return _in_any_country(address, namesakes, gazetteer)
    namesakes = [town for town in namesakes if town.country == country]
    codes = region_codes(country)
    is_checked = bool(codes) or not region
    if region and codes:
        namesakes = [town for town in namesakes if town.region == codes.get(region)]
    if namesakes and is_checked:
        return likely_towns(namesakes, far_larger_wins=True)
    postcodes = gazetteer.at_hand(country)
    listed = postcodes.towns.get(name, []) if postcodes else []
    if postcodes and (own := postcodes.region_named(region)):
        namesakes = [town for town in namesakes if postcodes.region_at(town.lon, town.lat) == own]
        namesakes = [town for town in listed if town.region == own] or namesakes
    elif not (region and codes):
        namesakes = namesakes or listed
    # A region that cannot be checked may well be that of the smaller town.
    return namesakes and likely_towns(namesakes, far_larger_wins=False)


def _in_any_country(address: Address, namesakes: list[Town], gazetteer: Gazetteer) -> list[Town]:
    name, region, _ = address
    namesakes = namesakes or [town for own in gazetteer.given.values() for town in own.towns.get(name, [])]
    in_region = [town for town in namesakes if region_codes(town.country).get(region) == town.region]
    return namesakes and likely_towns(in_region or namesakes, far_larger_wins=bool(in_region) or not region)
