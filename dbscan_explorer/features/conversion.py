"""Units: their spellings, and conversion between them.

Pint is imported only when two different units meet, so an ordinary table opens without it.
"""

import math
import re
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

from dbscan_explorer.errors import InputError
from dbscan_explorer.wording import quoted

_LENGTHS = {
    "Å": "å angstrom ångström",
    "nm": "nanometre nanometer",
    "µm": "um μm micron micrometre micrometer",
    "mm": "millimetre millimeter",
    "cm": "centimetre centimeter",
    "m": "metre meter",
    "km": "kilometre kilometer",
    "in": "inch inches",
    "ft": "foot feet",
    "yd": "yard",
    "mi": "mile",
    "nmi": "",
    "pc": "parsec",
    "kpc": "",
    "Mpc": "",
}
_OTHERS = {
    "px": "pix pixel",
    "s": "sec second",
    "deg": "° degree",
    "dollars": "$",  # two dollar signs would start a formula in Markdown and in Plotly
    "km/h": "kmh kph",
}
_SYMBOLS = {word: unit for unit, words in (_LENGTHS | _OTHERS).items() for word in (unit, *words.split())}
# What people mean by these, where Pint has nothing or something else: px as 1/96 inch, or kb as kilobarns.
_MEANINGS = {
    "w": "week",
    "y": "year",
    "px": "pixel",
    "gr": "gram",
    "MG": "mg",
    "MS Ms": "ms",
    "Cal calorie calories": "kcal",
    "cal": "kilocalories thermochemical_calories",
    "ton tons": "tonnes short_tons",
    "KB kb": "kB",
    "gb": "GB",
    "mb": "MB millibar",
    "Kb": "kilobytes kilobits",
    "Mb": "megabytes megabits",
    "Gb": "gigabytes gigabits",
    "NM Nm": "nmi nanometres",
    "ML Ml": "millilitres megalitres",
    "Mm": "millimetres megametres",
    "Mg": "milligrams megagrams",
}
_MEANT = {unit: meanings.split() for units, meanings in _MEANINGS.items() for unit in units.split()}
# Only simple units are accepted, since they are shown in charts and Pint would evaluate arithmetic in them.
_PART = r"(?:°?[^\W\d_]{1,20}[23]?|[%‰°$€£¥])"
_WITH_FACTOR = re.compile(r"×?(\d{1,9}(?:\.\d{1,12})?) ?([^\W\d_]\S*)")
_is_plain = re.compile(rf"{_PART}(?:/{_PART}){{0,2}}").fullmatch


class Conversion(NamedTuple):
    """A value becomes value * factor + offset. A difference between values takes only the factor."""

    factor: float
    offset: float = 0.0


def without_factor(unit: str) -> tuple[float, str]:
    """A unit may have a factor, as pixels of "130nm" have."""
    found = _WITH_FACTOR.fullmatch(unit)
    return (float(found[1]), found[2]) if found else (1.0, unit)


def symbol_of(unit: str) -> str:
    """The usual spelling, such as "µm" for "microns"; "" for text that is no plain unit."""
    factor, plain = without_factor(unit)
    if plain != unit:
        return f"×{factor:.12g} {symbol}" if (symbol := symbol_of(plain)) and factor else ""
    word = unit.lower()
    spellings = [unit, word, word.removesuffix("s")] if len(word) > 3 else [unit]
    usual = next((_SYMBOLS[each] for each in spellings if each in _SYMBOLS), unit)
    return usual if _is_plain(usual) else ""


def is_length(unit: str) -> bool:
    return symbol_of(without_factor(unit)[1]) in _LENGTHS


def may_be_nautical(*units: str) -> bool:
    """Whether "nm" meets a unit of maps. Sailors and pilots write it for nautical miles."""
    return "nm" in units and not {"m", "km", "ft", "yd", "mi", "nmi"}.isdisjoint(map(symbol_of, units))


def conversion(source: str, target: str) -> Conversion | None:
    """The conversion from one unit to another, or None. A unit that has two meanings is refused."""
    if may_be_nautical(source, target):
        raise _doubt("nm", _MEANT["NM"])
    return literal_conversion(source, target)


def _doubt(unit: str, meanings: list[str]) -> InputError:
    either = " or ".join(meanings).replace("nmi", "nautical miles (nmi)").replace("_", " ")
    return InputError(f"The unit {quoted(unit)} can mean {either}. Spell it out, or give a bare number.")


@lru_cache(maxsize=256)
def literal_conversion(source: str, target: str) -> Conversion | None:
    """As `conversion`, but "nm" is always nanometres."""
    if source == target:
        return Conversion(1.0)
    source, target = symbol_of(source), symbol_of(target)
    if not source or not target:
        return None
    if source == target:
        return Conversion(1.0)
    (given, plain_source), (wanted, plain_target) = without_factor(source), without_factor(target)
    if (plain_source, plain_target) != (source, target):
        plain = literal_conversion(plain_source, plain_target)
        return plain and Conversion(plain.factor * given / wanted, plain.offset / wanted)
    for pair in product(_spellings(source), _spellings(target)):
        meanings = [_MEANT.get(unit, [unit]) for unit in pair]
        found = set(filter(None, (_with_pint(*meant) for meant in product(*meanings))))
        if len(found) > 1:
            raise _doubt(*max(zip(pair, meanings, strict=True), key=lambda each: len(each[1])))
        if found:
            return found.pop()
    return Conversion(1.0) if _spellings(source)[-1] == _spellings(target)[-1] else None


def _spellings(unit: str) -> list[str]:
    """A unit is also tried in lower case, as for "KM". In mM or mS the capital was meant."""
    if unit in _MEANT or re.fullmatch("[mµμunp][A-Z]", unit):
        return [unit]
    return [unit.lower()] if len(unit) > 3 and unit.lower() in _MEANT else [unit, unit.lower()]


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def _with_pint(source: str, target: str) -> Conversion | None:
    from pint import PintError

    # Pint reads units as Python's names, and drops or fails on a sign that is no part of one, such as €.
    names = re.sub(r"(?<=\w)[²³]|[%‰°]", "x", f"{source}/{target}").split("/")
    if not all(name.isidentifier() for name in names):
        return None
    registry = _registry()
    try:
        # Root units tell degrees from percent, which both have no dimension.
        if registry.get_root_units(source)[1] != registry.get_root_units(target)[1]:
            return None
        zero, half, whole = (registry.convert(value, source, target) for value in (0.0, 512.0, 1024.0))
    except (PintError, ValueError, TypeError):  # Pint raises the last two for "nan", which is a number to it
        return None
    if not math.isclose(whole - half, half - zero):  # the conversion is not linear, as with decibels
        return None
    return Conversion(float(f"{(whole - zero) / 1024:.15g}"), float(f"{zero:.14g}"))
