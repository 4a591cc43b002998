"""Dates and times in their usual spellings."""

import re
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer.tables.arrays import try_cast

DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_MONTH_NAMES = (
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_FIELD = r"(\d{1,4}|[^\W\d_]{3,10})(?:st|nd|rd|th)?"
_DAY = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{_FIELD}([-/., 年]+){_FIELD}(?:[-/., 月]+{_FIELD}日?)?"
)
_CLOCK = re.compile(
    r"(\d{1,3})[:.]([0-5]\d)(?:[:.]([0-5]\d)(?:[.,](\d+))?)?\s?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)? ?(?:([-+])(\d\d):?(\d\d)?)?"
)
_DAY_AND_CLOCK = r"^(?P<day>.*?)(?:[T ,:_]+(?P<clock>\d\d?(?::\d\d|\.\d\d\.\d\d$).*))?$"
_EPOCH = date(1970, 1, 1).toordinal()
EPOCH_IN_SHEETS, SHEET_DAYS = 25_569, (20_000, 60_000)  # the days are from about 1955 to 2063
_SPAN = r"(?:^|[ ,])(?P<start>\d\d?:\d\d) ?- ?(?P<end>\d\d?:\d\d)$"
_BIRTH, _DUE = re.compile(r"(?i)birth|born|dob|geb|naiss|nacim"), re.compile(r"(?i)expir|matur|due|until")
_MICROSECONDS = 10**6
_STAMP = pa.timestamp("us")


class Moments(NamedTuple):
    values: pa.Array  # timestamps or durations, null where a cell is neither
    order: str | None = None  # the date order that was used, if it made a difference
    doubtful_row: int | None = None  # if the order is unknown, the first row that has two readings


def is_moment(cell: str) -> bool:
    parts = re.match(_DAY_AND_CLOCK, cell)
    is_day = parts is not None and any(_day(parts["day"], order) is not None for order in DATE_ORDERS)
    return is_day or _time_of_day(cell) is not None


def read_moments(text: pa.Array, order: str | None, name: str = "") -> Moments:
    """The cells of the column `name` as dates or times of day, whichever reads more. `order` breaks a tie."""
    for kind in (_STAMP, pa.timestamp("us", "UTC")):
        if (iso := try_cast(text, kind)) is not None:
            return Moments(iso.cast(_STAMP))
    dates = _read_dates(text, order, _last_year(name))
    if dates.values.null_count == text.null_count:
        return dates
    times = Moments(_each_distinct(text.dictionary_encode(), _time_of_day).cast(pa.duration("us")))
    return min(dates, times, key=lambda moments: moments.values.null_count)


def are_spans(text: pa.Array) -> bool:
    """Whether the cells end as 09:00-10:00 does, where the second time is later and so is no offset."""
    found = [match for cell in text.to_pylist() if (match := re.search(_SPAN, cell))]
    return sum(match["start"].zfill(5) < match["end"].zfill(5) for match in found) > 0.9 * len(text)


def _last_year(name: str) -> int:
    """The latest year that two digits stand for. Most dates are in the past, and births always are."""
    return date.today().year if _BIRTH.search(name) else 2068 if _DUE.search(name) else 2039


def from_day_numbers(numbers: pa.Array) -> pa.Array | None:
    """Dates from the numbers that a spreadsheet keeps for them, if all lie within `SHEET_DAYS`."""
    low, high = pc.min_max(numbers).as_py().values()
    if low is None or not SHEET_DAYS[0] <= low <= high <= SHEET_DAYS[1]:
        return None
    seconds = pc.round(pc.multiply(pc.subtract(numbers, EPOCH_IN_SHEETS), 86_400))
    return seconds.cast(pa.int64()).cast(pa.timestamp("s")).cast(_STAMP)


def _read_dates(text: pa.Array, preferred: str | None, last_year: int) -> Moments:
    day_text, clock_text = (
        part.dictionary_encode() for part in pc.extract_regex(text, _DAY_AND_CLOCK).flatten()
    )
    readings = {
        order: _each_distinct(day_text, partial(_day, order=order, last_year=last_year))
        for order in DATE_ORDERS
    }
    fewest_unread = min(days.null_count for days in readings.values())
    best = [order for order, days in readings.items() if days.null_count == fewest_unread]
    order = preferred if preferred in best else best[0]
    clocks = _each_distinct(clock_text, lambda clock: _clock(clock) if clock else 0)
    values = pc.add(readings[order], clocks).cast(_STAMP)
    if all(days.equals(readings[order]) for days in readings.values()):
        return Moments(values)
    if order != preferred and best[:2] == ["dmy", "mdy"]:
        row = pc.index(pc.not_equal(readings["dmy"], readings["mdy"]), True).as_py()
        # With points, as in 01.02.2024, the day comes first by convention.
        if row >= 0 and "." not in day_text[row].as_py():
            return Moments(values, doubtful_row=row)
    return Moments(values, order)


def _each_distinct(cells: pa.DictionaryArray, parse: Callable[[str], int | None]) -> pa.Array:
    """Parse in Python, but each spelling once: a million rows hold few distinct days and times."""
    return pa.array(map(parse, cells.dictionary.to_pylist()), pa.int64()).take(cells.indices)


def _day(text: str, order: str, last_year: int = 2068) -> int | None:
    """Microseconds since 1970. `order` counts only where the spelling leaves it open."""
    match = _DAY.fullmatch(text.lower())
    if match is None:
        return None
    first, joint, second, third = match.groups()
    if third is None:
        if first in _MONTHS and len(second) == 4:
            first, second = second, first
        elif joint != "-" or len(first) != 4 or len(second) < 2:
            return None
        third = "1"
    if first in _MONTHS:
        order = "mdy"
    elif len(first) == 4:
        order = "ymd"
    elif second in _MONTHS:
        order = "dmy"
    elif " " in joint and "." not in joint:
        return None
    elif joint == "." and len(first + second + third) < 6:
        return None  # a version such as 1.2.10
    fields = dict(zip(order, (first, second, third), strict=True))
    try:
        year = int(fields["y"])
        if len(fields["y"]) == 2:
            year = last_year - (last_year - year) % 100
        day = date(year, _MONTHS.get(fields["m"]) or int(fields["m"]), int(fields["d"]))
    except ValueError:
        return None
    return (day.toordinal() - _EPOCH) * 86_400 * _MICROSECONDS if year >= 1000 else None


def _clock(text: str) -> int | None:
    """Microseconds since midnight, in UTC where a zone is given."""
    match = _CLOCK.fullmatch(text.lower())
    if match is None:
        return None
    hours, minutes, seconds, fraction, half, sign, zone_hours, zone_minutes = match.groups("")
    hour = int(hours) % 12 + (12 if half == "p" else 0) if half else int(hours)
    if hour > 24 and not (seconds and ":" in text):
        return None  # 25:10:00 is a duration, but 45:30 could be anything
    zone = (int(zone_hours or 0) * 60 + int(zone_minutes or 0)) * (-1 if sign == "-" else 1)
    whole_seconds = (hour * 60 + int(minutes) - zone) * 60 + int(seconds or 0)
    return whole_seconds * _MICROSECONDS + int(fraction[:6].ljust(6, "0"))


def _time_of_day(text: str) -> int | None:
    # Alone, 18.30 is a number, and 10:00-11:00 is a span rather than a time with its zone.
    spelled_as_time = ":" in text or re.fullmatch(r"\d\d\.\d\d\.\d\d", text)
    return _clock(text) if spelled_as_time and "-" not in text else None
