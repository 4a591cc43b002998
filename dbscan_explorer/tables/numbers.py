"""Numbers as people write them: either decimal mark, thousands marks, signs, currencies and units."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer.tables.arrays import blanked, flags, matches, sample, try_cast, without

# These patterns are read by both Python and Arrow (RE2), so they keep to what the two share.
_SPACES = " \u00a0\u202f\u2009"
GROUPERS = f"{_SPACES}'’"
_GAP = f"[{_SPACES}]*"
_SIGN = "[-+−–]?"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
_INFINITY = "(?i:inf|infinity)"
_UNSIGNED = {
    ".": rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[,{GROUPERS}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.\d*)?|\.\d+)",
    ",": rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:[.{GROUPERS}]\d{{3}})+)(?:,\d+)?|,\d+)",
}
_BARE = {mark: f"[-+]?(?:{digits}{_EXPONENT}|{_INFINITY})" for mark, digits in _UNSIGNED.items()}
_CURRENCY = (
    r"(?:US|[ACR]|NZ|HK)?\$|[€£¥￥₹₩₽₺₪₫฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł|Kč"
)
_MEASURE = (
    "[kcmµμun]?m[23²³]?|[kmµμu]?g|[mµμun]?s|[mcd]?[lL]|[kMG]?(?:Wh?|Hz|B)|[hkM]?Pa|[mk]?V|mA|[kM]?J|k?cal|m?mol"
    "|t|h|hrs?|min|sec|hours|days?|years?|yrs?|in|ft|mi|lbs?|oz|ha|mph|kph|rpm|bpm|pp[mb]|m?bar|psi|mmHg|dB|px|pcs"
)
UNIT = f"[%‰℃℉]|°[CF]?|deg|{_CURRENCY}|(?:{_MEASURE})(?:/(?:{_MEASURE}|s[2²]))?"
NUMBER = (
    rf"(?P<before>\(?{_SIGN}{_GAP})(?P<currency>{_CURRENCY}|)(?P<between>{_GAP}\(?{_SIGN})"
    rf"(?P<digits>(?:{_UNSIGNED['.']}|{_UNSIGNED[',']}){_EXPONENT}|{_INFINITY})"
    rf"{_GAP}(?P<unit>{UNIT}|)(?P<after>[-)]?)"
)
_BRACKETED = re.compile(r"(?s).+?(?:\[(?P<square>[^\[\]]{1,12})\]|(?P<gap> ?)\((?P<round>[^()]{1,12})\))")
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
_LENGTH_AT_END = re.compile(r"(?s).+[ _](nm|[µμu]m|mm|cm|km)")
# In speed_m_s, co2_g_km and price_per_100_g the last word is only what the unit is divided by.
_RATIO = re.compile(
    r"(?i)(?<![a-z])per[ _.]|(?:[ _.](?:l|w|j|n|v|rad)|(?<![a-z])(?:[kcmµμun]?[mg][23]?|[mµμu]l|[mµμun]?mol"
    r"|ft|mi|lbs?|deg|px|kwh?|usd|eur|counts?))[ _.][^ _.(\[]+$"
)
# After these words the letters mean something else: millions, months, minutes, or metres a second.
_DOUBTS = {
    ("m", "mm"): "revenue revenues sales profit income budget cost gdp pop population age time duration",
    ("m", "km", "s", "ms"): "speed velocity vel wind windspeed",
}
_is_known_unit = re.compile(
    rf"{UNIT}|Å|(?:micro|milli|kilo|nano)?met(?:er|re)s?|microns?|feet|pixels?|degrees"
).fullmatch
_DIGITS = rf"(?P<digits>[.,]?\d(?:[\d.,{GROUPERS}]*\d)?{_EXPONENT})"
_SIGNS = {"": "", "+": "", "-": "-", "−": "-", "–": "-", "()": "-"}


class Mark(NamedTuple):
    """What a column tells of its decimal mark."""

    proven: str | None = None
    doubtful_row: int | None = None  # if no mark is proven, the first row with a cell such as 1,234


def find_mark(text: pa.Array) -> Mark:
    found = _weigh_marks(sample(text))
    return found if found.proven else _weigh_marks(text)


def read_numbers(text: pa.Array, mark: str) -> tuple[pa.Array, str]:
    """The cells as int64 or float64, null where one is no number, and the unit that they carry."""
    if (values := cast_plain(text, mark)) is not None:
        return values, ""
    text, unit = _bare_numbers(text)
    text = blanked(text, ~matches(text, _BARE[mark]))
    text = pc.replace_substring(text, "," if mark == "." else ".", "")
    if flags(pc.match_substring_regex(text, f"[{GROUPERS}]")).any():
        text = pc.replace_substring_regex(text, f"[{GROUPERS}]", "")
    return cast_plain(text, mark), unit


def is_mistakable(name: str, unit: str) -> bool:
    """Whether the rest of a name casts doubt on the unit that it ends in."""
    if name.endswith(unit) and _RATIO.search(name):
        return True
    quantity = re.findall("[a-z]+", name.removesuffix(")").removesuffix(unit).lower())[-1:]
    return any(unit.lower() in units and {*quantity} & {*words.split()} for units, words in _DOUBTS.items())


def unit_in_name(name: str) -> str:
    """The unit that a name such as "x [nm]", "Easting (m)" or "Centroid X µm" states, or ""."""
    if parts := _BRACKETED.fullmatch(name.translate(_WIDE_BRACKETS)):
        unit = (parts["square"] or parts["round"]).strip()
        if parts["square"]:
            return "" if re.fullmatch(r"[-\d\s,:]*", unit) else unit
        # "CO(GT)" and "f(t)" name no unit; "flow (m3/s)" does.
        is_unit = bool(parts["gap"] and re.search("[/°²³]", unit))
        is_unit |= bool(_is_known_unit(unit) and (parts["gap"] or unit != "t"))
        return unit if is_unit and not is_mistakable(name, unit) else ""
    length = _LENGTH_AT_END.fullmatch(name)
    return length[1] if length and not is_mistakable(name, length[1]) else ""


def _weigh_marks(text: pa.Array) -> Mark:
    rows = np.flatnonzero(flags(pc.match_substring_regex(text, "[.,]")))
    if not len(rows):
        return Mark()
    marked = text.take(rows)
    point, comma = (matches(marked, pattern) for pattern in _BARE.values())
    if not (point | comma).all():
        marked = _bare_numbers(marked)[0]
        point, comma = (matches(marked, pattern) for pattern in _BARE.values())
    if (point != comma).any():
        return Mark("." if point.sum() >= comma.sum() else ",")
    return Mark(doubtful_row=int(rows[point.argmax()])) if point.any() else Mark()


def cast_plain(text: pa.Array, mark: str) -> pa.Array | None:
    """Arrow's own parser, which serves when no cell has more than a sign, digits and the decimal mark."""
    if mark == ",":
        if flags(pc.match_substring(text, ".")).any():
            return None
        text = pc.replace_substring(text, ",", ".")
    # Floats come first because the parser of integers also takes hexadecimal.
    values = try_cast(text, pa.float64())
    if values is None:
        return None
    whole = try_cast(text, pa.int64())
    return values if whole is None else whole


def _bare_numbers(text: pa.Array) -> tuple[pa.Array, str]:
    """Turn cells such as ($5) or 5 kg into bare numbers. Cells in a minority unit become null."""
    has_signs = flags(text.is_valid()) & ~matches(text, "|".join(_BARE.values()))
    if not has_signs.any():
        return text, ""
    cells = text.filter(has_signs)
    # Only cells with full-width digits are normalised, or 10² would turn into 102.
    cells = pc.if_else(matches(cells, ".*[０-９].*"), pc.utf8_normalize(cells, "NFKC"), cells)
    # With 0 in place of the digits, a column has few distinct cells, such as $0. Each is parsed once.
    patterns = pc.replace_substring_regex(cells, _DIGITS, "0", max_replacements=1).dictionary_encode()
    signs, units = (
        pa.array(part, pa.string()).take(patterns.indices)
        for part in zip(*map(_sign_and_unit, patterns.dictionary.to_pylist()), strict=True)
    )
    unit = _usual_unit(units, filled=len(text) - text.null_count)
    bare = pc.binary_join_element_wise(signs, pc.extract_regex(cells, _DIGITS).flatten()[0], "")
    fits = flags(pc.is_in(units, pa.array(["", unit])))
    return pc.replace_with_mask(text, pa.array(has_signs), blanked(bare, ~fits)), unit


def _sign_and_unit(cell: str) -> tuple[str | None, str | None]:
    parts = re.fullmatch(NUMBER, cell)
    if parts is None:
        return None, None
    sign = _SIGNS.get("".join((parts["before"] + parts["between"] + parts["after"]).split()))
    return sign, parts["currency"] + parts["unit"]


def _usual_unit(units: pa.Array, filled: int) -> str:
    counts = pc.value_counts(without(units, [""]).drop_null()).to_pylist()
    count, unit = max(((each["counts"], each["values"]) for each in counts), default=(0, ""))
    return unit if 2 * count >= filled else ""
