"""What gives the rows their places: addresses, shapes to be spread out, or a table of costs."""

from collections import Counter

from facilityclust.atlas.names import keys_of
from facilityclust.read.formats.folders import suffix_of
from facilityclust.read.formats.kinds import EXTRACTS
from facilityclust.read.geometry.addresses import address_columns
from facilityclust.read.geometry.axes import is_table_of_costs
from facilityclust.read.geometry.names import pairs_in, plain
from facilityclust.read.geometry.wkt import holds_wkt
from facilityclust.read.joined import has_positions
from facilityclust.read.spacing.steps import placed
from facilityclust.read.table import Table
from facilityclust.runtime.arrow import texts
from facilityclust.runtime.errors import InputError
from facilityclust.starters.guess.draft import Draft

_USUAL_POINTS = 50_000
"""Enough to follow the shapes closely, and still planned in seconds."""
_ROAD_SPACING_M = 100.0
_SAMPLE_VALUES = 500
_LEAST_KNOWN = 0.8
"""The rows are taken to be in the US if this share of their codes are ZIP codes."""
_LEAST_POSSIBLE = 0.95
"""They are taken to be in a country that has most of their towns, and could have this share."""


def guess_spacing(draft: Draft) -> None:
    if not draft.is_open("spacing_m", "x"):
        return
    if suffix_of(draft.file.folder / draft.demand.file) in EXTRACTS:
        draft.set("the roads become points.", spacing_m=_ROAD_SPACING_M)
        return
    table = draft.table
    if not (table.shapes or any(holds_wkt(table, column) for column in table.names)) or pairs_in(table.names):
        return
    from facilityclust.read.spacing.parts import POINT, ShapeParts

    layer, positions = placed(table, draft.demand.model_copy(update={"spacing_m": 1}), None, optional=False)
    assert layer.shapes
    parts = ShapeParts.of(layer.shapes(), layer, positions.crs)
    if (parts.dimension != POINT).any():
        spacing_m = parts.spacing_for(_USUAL_POINTS + len(parts.shapes), least_m=1)
        draft.set("the shapes become points.", spacing_m=spacing_m)


def guess_table_of_costs(draft: Draft) -> None:
    if "cost" not in draft.given.scenario.model_fields_set and is_table_of_costs(draft.table):
        draft.keys |= {"cost.model": "matrix", "cost.file": draft.demand.file}
        draft.reasons.append("cost: the file is a table of costs between its own rows.")


def guess_locate(draft: Draft) -> None:
    table = draft.table
    address = address_columns(table.names)
    if not address or not draft.is_open("locate", "spacing_m") or draft.demand.crs == "planar":
        return
    is_needed = not (draft.demand.x or has_positions(table))
    if not (is_needed or any(table.missing(pair[0].strip()).any() for pair in pairs_in(table.names))):
        return
    if "town" not in address:
        address.pop("region", None)
    if "country" not in address and (country := _country(table, address)):
        address["country"] = country
        draft.unsettled.append(f"No column names the country. It is taken to be {country}.")
    if not is_needed and "town" not in address and address.get("country") != "US":
        # The postcodes may have to be fetched, and the file can be read without.
        draft.unsettled.append("Some rows have no position. demand.locate can place them by their postcodes.")
        return
    if "country" not in address and (postcode := address.pop("postcode", None)):
        doubt = f"Nothing says which country the postcodes in '{postcode}' are from."
        if is_needed and "town" not in address:
            raise InputError(
                f"{table.source}: {doubt} Add, with its ISO code: "
                f'--set \'demand.locate={{postcode="{postcode}", country="DE"}}\''
            )
        draft.unsettled.append(f"{doubt} Add postcode and country to demand.locate.")
    if address.keys() & {"postcode", "town"}:
        draft.set(f"{'the' if is_needed else 'some'} rows have an address and no position.", locate=address)


def _country(table: Table, address: dict[str, str]) -> str | None:
    """The US, for ZIP codes under that name; or else the country of the towns."""
    from facilityclust.atlas.namesakes import likely_towns, towns_named
    from facilityclust.atlas.postcodes import zip_codes

    # Germany and France have five digits too, and about two in five of their codes are also ZIP codes.
    codes = _sample(table, address["postcode"]) if "zip" in plain(address.get("postcode", "")) else []
    if codes and (zip_codes().first_lines(texts(codes)) >= 0).mean() >= _LEAST_KNOWN:
        return "US"
    names = set(keys_of(_sample(table, address["town"]))) if "town" in address else set()
    # The US has a village with nearly every name, so only those towns count that could be meant with no country.
    likely = [likely_towns(towns, far_larger_wins=True) for towns in towns_named(names).values()]
    if not likely:
        return None
    [(country, largest)] = Counter(towns[0].country for towns in likely).most_common(1)
    possible = sum(country in {town.country for town in towns} for towns in likely)
    return country if 2 * largest > len(names) and possible >= _LEAST_POSSIBLE * len(likely) else None


def _sample(table: Table, column: str) -> list[str]:
    return [text for text in table.codes(column)[0] if text.strip()][:_SAMPLE_VALUES]
