"""The headers that stand for a postcode, a town, a region or a country, in the major languages."""

from collections.abc import Mapping, Sequence

from facilityclust.read.geometry.names import plain

# The likeliest come first. An underscore stands for a space, or for none.
_HEADERS = {
    "postcode": "post_code postal_code zip_code zip plz postleitzahl code_postal codigo_postal cod_postal "
    "codice_postale kod_pocztowy postnummer postnr postinumero iranyitoszam posta_kodu kode_pos pin_code zcta postal "
    "почтовый_индекс индекс 邮编 邮政编码 郵遞區號 郵便番号 우편번호 cep npa psc cp cap",
    "town": "city town municipality locality village suburb ort stadt wohnort ortschaft gemeinde ville commune "
    "localite ciudad localidad municipio cidade localidade citta comune localita plaats woonplaats stad gemeente "
    "postort poststed miasto miejscowość město obec város település kaupunki şehir kota город 城市 市区町村 도시",
    "region": "state province county prefecture bundesland kanton canton departement estado provincia provincie "
    "województwo region regione regiao область регион 省 省份 都道府県 uf",
    "country": "country nation land pays pais paese nazione kraj ország ülke negara страна 国家 國家 国 국가",
}
_WORDS = {role: [plain(word).replace(" ", "") for word in words.split()] for role, words in _HEADERS.items()}
_WHOLE_HEADERS = {"cp", "cap", "psc", "npa", "uf"}
"""Beside other words these mostly mean something else, as in `Market cap`."""
_AFTER = {"name", "code", "iso", "abbr", "abbrev", "alpha", "region", "province", "town"}
"""What may follow the word, as in `Country code` or `State/Province`."""
_LONGEST_HEADER = 60


def address_columns(headers: Sequence[str]) -> dict[str, str]:
    """The likeliest header for each of the keys of `locate` that has one: postcode, town, region and country.

    Words may stand before the name, as in `Ship-to ZIP`. The result is empty if there is no postcode and no town.
    """
    found: dict[str, str] = {}
    for role, words in _WORDS.items():
        free = [header for header in headers if header not in found.values()]
        ranks = {header: rank for header in free if (rank := _rank(header, words))}
        if ranks:
            found[role] = min(ranks, key=ranks.__getitem__)
    return found if found.keys() & {"postcode", "town"} else {}


def locate_cure(section: str, address: Mapping[str, str]) -> str:
    """For a table with these `address_columns`, and no positions."""
    if "postcode" in address:
        address = {**address, "country": address.get("country", "US")}
    keys = ", ".join(f'{key} = "{column}"' for key, column in address.items() if key != "region" or "town" in address)
    own_country = ", with the code of your country" * (address.get("country") == "US")
    return f"To place the rows by their addresses, set {section}.locate = {{ {keys} }}{own_country}."


def _rank(header: str, names: Sequence[str]) -> tuple[int, int] | None:
    """How many other words a header has, and which of the names it ends in; None if in none."""
    if len(header) > _LONGEST_HEADER:
        return None
    words = [word for word in plain(header).split() if not word.isdigit()]
    for stop in range(len(words), 0, -1):
        for start in range(stop):
            name = "".join(words[start:stop])
            others = len(words) - (stop - start)
            if name in names and not (others and name in _WHOLE_HEADERS):
                return others, names.index(name)
        if words[stop - 1] not in _AFTER:
            break
    return None
