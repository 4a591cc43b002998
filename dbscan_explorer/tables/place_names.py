"""What a column's name says about places. The words are in lower case, as `words_of` gives them."""

import re
import unicodedata
from typing import Literal

GeoAxis = Literal["latitude", "longitude"]

LATITUDE_WORDS = frozenset({"lat", "lats", "latitude"})
LONGITUDE_WORDS = frozenset({"lon", "lons", "lng", "long", "longitude"})
# Other languages, and common typos. A word that also means width or length counts only with "geographic".
_GEOGRAPHIC = r"(?:geo(?:gr[^\W_]*)?|zem[eě]pisn[aá]|földrajzi)[\W_]*"
_SPELLINGS = {
    "latitude": (
        "latitud(?:ine|e?a)?|lattitude|breitengrad|breedtegraad|breddegrad|leveysaste|enlem|lintang|широта"
        f"|{_GEOGRAPHIC}(?:breite|[sš][ií][rř]ka|szélesség)|szeroko[sś][cć][ _]geo[a-z]*|vĩ[ _]độ"
        "|γεωγραφικό[ _]πλάτος|(?:خط|دائرة)[ _](?:ال)?عرض|عرض[ _]جغرافیایی|קו[ _]רוחב",
        "[纬緯]度|北[纬緯]|위도|ละติจูด|अक्षांश",
    ),
    "longitude": (
        "longitud(?:ine|e?a)?|longtitude|l(?:ä|ae?)ngengrad|lengtegraad|l[eæ]ngdegrad|pituusaste|boylam|bujur"
        f"|долгота|довгота|{_GEOGRAPHIC}(?:l(?:ä|ae)nge|d[eé]lka|hosszúság)|d[lł]ugo[sś][cć][ _]geo[a-z]*"
        "|kinh[ _]độ|γεωγραφικό[ _]μήκος|خط[ _](?:ال)?طول|طول[ _]جغرافیایی|קו[ _]אורך",
        "[经経經]度|[东東][经経經]|경도|ลองจิจูด|देशा(?:ं|न्)तर",
    ),
}
# The second pattern of each pair is for scripts without spaces, so it needs no word boundary.
_TRANSLATIONS = {
    axis: re.compile(rf"(?i)(?<![^\W\d_])(?:{words})(?![^\W\d_])|{joined}")
    for axis, (words, joined) in _SPELLINGS.items()
}
# In a column whose name has one of these words, two numbers in one cell are a place.
PLACE_WORDS = frozenset(
    {"location", "loc", "place", "position", "point", "gps", "wgs", "coord", "coords", "coordinate"}
    | {"coordinates", "geo", "geom", "geometry", "geolocation", "geopoint", "geocode", "geocoded"}
    | {"koordinaten", "standort", "coordonnées", "coordonnees", "coordenadas", "ubicación", "ubicacion"}
)


def words_of(name: str) -> list[str]:
    """The words of a column's name: "pickupLat_2" gives pickup, lat and 2."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def in_english(name: str) -> str:
    """The name with "latitude" and "longitude" for the words that other languages have for them."""
    name = unicodedata.normalize("NFC", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    for axis, spellings in _TRANSLATIONS.items():
        name = spellings.sub(f" {axis} ", name)
    return name


def axes_in(name: str) -> list[GeoAxis]:
    """The axes that a name mentions, in its order: "lnglat" gives longitude and latitude."""
    axes: list[GeoAxis] = []
    for word in words_of(in_english(name)):
        joined = re.fullmatch(
            "(lat|latitude)(lon|lng|long|longitude)|(lon|lng|long|longitude)(lat|latitude)", word
        )
        for part in filter(None, joined.groups()) if joined else [word]:
            if part in LATITUDE_WORDS or part.endswith("latitude"):
                axes.append("latitude")
            elif part in LONGITUDE_WORDS or part.endswith("longitude"):
                axes.append("longitude")
    return list(dict.fromkeys(axes))


def axis_of(name: str) -> GeoAxis | None:
    """The one axis that a name stands for, if there is one."""
    axes = axes_in(name)
    return axes[0] if len(axes) == 1 else None


def suggests_place(name: str) -> bool:
    return len(axes_in(name)) == 2 or not PLACE_WORDS.isdisjoint(words_of(name))
