"""The headers that stand for a position, in the major languages."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import product


def plain(name: str) -> str:
    """A header's words in lower case, without accents, one space apart. `decimalLatitude` is two words."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold().replace("ł", "l").replace("đ", "d")
    letters = "".join(each for each in unicodedata.normalize("NFKD", parted) if not unicodedata.combining(each))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", letters))


def _words(listed: str) -> tuple[str, ...]:
    return tuple(map(plain, listed.split()))


# These also mean length and width, so they give way to any other pair.
_LENGTHS = _words("länge laenge lengte długość délka hosszúság")
_WIDTHS = _words("breite breedte szerokość šířka szélesség")
_LONGITUDES = _LENGTHS + _words(
    "lon lng long longitude longitud longitudine längengrad laengengrad lengtegraad lengdegrad længdegrad pituusaste "
    "boylam bujur kinh_độ долгота довгота μήκος 经度 經度 経度 경도 الطول देशांतर ลองจิจูด"
)
_LATITUDES = _WIDTHS + _words(
    "lat latitude latitud latitudine breitengrad breedtegraad breddegrad leveysaste "
    "enlem lintang vĩ_độ широта πλάτος 纬度 緯度 위도 العرض अक्षांश ละติจูด"
)
_EASTINGS = _words("easting eastings rechtswert ostwert")
_NORTHINGS = _words("northing northings hochwert nordwert")
# What one header of a pair may say and the other not, as in "Longitude (°E)" and "Latitude (°N)".
_ASIDES = {"x", "y", "e", "w", "o", "n", "s", "east", "west", "north", "south"}
_GLUED = f"(?:[ck]oord[a-z]*?|{'|'.join(_words('pos utm gps geo point wgs 座標 坐标 좌표'))})"
_LETTER = re.compile(rf"(?:^|(?<= )){_GLUED}?([xy]){_GLUED}?(?= |$)")
_ANY_WORD = re.compile("|".join(_LONGITUDES + _LATITUDES + _EASTINGS + _NORTHINGS))
_LON, _LAT = (f"(?:{'|'.join(words)})" for words in (_LONGITUDES, _LATITUDES))
_BOTH = re.compile(rf"\b(?:(?P<lat>{_LAT}) ?(?:and )?{_LON}|{_LON} ?(?:and )?{_LAT})\b")
_PLACE = re.compile(r"\b([ck]oo?rd|gps|geo|posi[tcz]|standort|ubicacion|locali[sz]a)|坐标|座標|координат")
_OF_A_POSITION = re.compile(rf"{_GLUED}|loc|cent|grid|map|east|epsg|etrs|lambert|\b(rd|lv|gk|bng)\b")

_SHAPES = {"wkt", "ewkt", "geom", "geometry", "geometrie", "geometria", "shape", "point", "location", "georeference"}
_LONGEST_NAME = 200
"""A longer header is prose or damage, and names no axis."""


def pairs_in(headers: Sequence[str]) -> list[tuple[str, str]]:
    """Each x and y whose headers differ only in the word for the axis, such as VL_LONGITUDE and VL_LATITUDE."""
    found: dict[tuple[bool, str], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for header in headers:
        for angular, axis, rest in _meanings(header):
            found[angular, rest][axis].append(header)
    return list(dict.fromkeys(pair for axes in found.values() for pair in product(*axes) if pair[0] != pair[1]))


def is_lonlat(columns: Sequence[str]) -> bool:
    """Whether the first header is a word for longitude, and the second for latitude."""
    return all(any(each[:2] == (True, axis) for each in _meanings(name)) for axis, name in enumerate(columns))


def first_axis(header: str) -> int | None:
    """Of a header that names both axes, such as "lat, lon" or LatLng, the first: 0 for longitude, 1 for latitude."""
    both = _BOTH.search(plain(header))
    return None if both is None else int(both["lat"] is not None)


def names_both(header: str) -> bool:
    """Whether a column with both degrees in each cell would have such a header."""
    return first_axis(header) is not None or names_shapes(header) or bool(_PLACE.search(plain(header)))


def may_be_sizes(pair: tuple[str, str]) -> bool:
    """Whether the headers could as well be those of a parcel's length and width."""
    return any(word in _LENGTHS + _WIDTHS for name in pair for word in plain(name).split())


def left_by_a_merge(pair: tuple[str, str]) -> bool:
    """Whether the headers are such as code_x and code_y, which pandas and R make of a column that two tables have."""
    return bool(re.fullmatch(r"(.+[_.])x\n\1y", "\n".join(pair))) and not _OF_A_POSITION.search(plain(pair[0]))


def names_shapes(header: str) -> bool:
    """Whether a column of WKT would have such a header."""
    return not _SHAPES.isdisjoint(plain(header).split())


@lru_cache(maxsize=4096)
def _meanings(header: str) -> list[tuple[bool, int, str]]:
    """For each way to read a header: whether it is an angle, its axis, and the rest of the header."""
    if len(header) > _LONGEST_NAME:
        return []
    name, found = plain(header), []
    if _ANY_WORD.search(name):
        for index, words in enumerate((_LONGITUDES, _LATITUDES, _EASTINGS, _NORTHINGS)):
            for at in (match for word in words if word in name for match in re.finditer(word, name)):
                rest = f"{name[: at.start()]}*{name[at.end() :]}".split()
                found.append((index < 2, index % 2, " ".join(word for word in rest if word not in _ASIDES)))
    if not any("*" in rest.split() for _, _, rest in found):
        found += [
            (False, "xy".index(at[1]), f"{name[: at.start(1)]}*{name[at.end(1) :]}") for at in _LETTER.finditer(name)
        ]
    return found
