"""Which columns are measurements, and why the others are not."""

from collections.abc import Mapping

import numpy as np

from dbscan_explorer.features.columns import column_of, is_moment
from dbscan_explorer.features.geography import plane_axes
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.place_names import words_of

# Each reason completes "NAME is left out, because ...".
EMPTY = "the values are mostly missing"
GAPS = "too many values are missing"
CONSTANT = "the value is the same in every row"
ROW_NUMBER = "the values are row numbers"
IDENTIFIER = "the values look like ids"
CLASS_LABEL = "the values look like class labels"
CODE = "the values look like codes, not measurements"
TIME = "the values are dates or times"
# If every column is left out, those with the first of these reasons that occurs are used after all.
_LAST_RESORTS = (CODE, TIME, EMPTY, ROW_NUMBER, CLASS_LABEL, IDENTIFIER, CONSTANT)

_ID_WORDS = {"id", "ids", "uid", "uuid", "zip", "zipcode", "postcode", "postal", "fips", "isbn"}
_ID_WORDS |= {"mmsi", "imo", "icao", "squawk", "imei", "imsi", "ean", "gtin", "sku"}
_ID_LAST_WORDS = {"code", "key", "serial", "rowid", "rownames", "userid"}
_ID_WORDS_IF_UNIQUE = {"no", "nr", "num", "number", "index", "idx", "row", "unnamed", "record", "case", "obs"}
_CLASS_WORDS = {"label", "labels", "class", "classes", "cluster", "target", "category", "group", "species"}
_CALENDAR_WORDS = {"year", "yr", "month", "day", "weekday", "week", "hour"}
# With one of these in the name, a calendar word is a unit, as in "orders per month".
_SPAN_WORDS = {"per", "duration", "age", "tenure", "term", "length", "since", "experience"}
_TIME_WORDS = {"t", "ts", "time", "timestamp", "seconds"}
_LEAST_PHONE_NUMBER = 100_000  # below it, a column such as phone_calls counts something
MOST_GAPS = 0.1  # the share of the rows that a column's blanks may always cost
_MOST_CODES = 12  # so few whole numbers, much repeated, are taken for codes; 12 includes the months


def choose_columns(
    samples: Mapping[str, np.ndarray], against: Mapping[str, str | None]
) -> tuple[list[str], dict[str, str]]:
    """The columns to start from, and a reason for each of the others.

    `samples` are of the same rows, and `against` holds what `reason_against` says of each.
    """
    axes = plane_axes(list(samples))
    reasons = {
        column: reason
        for column, reason in against.items()
        if reason and not (column in axes and reason in (ROW_NUMBER, IDENTIFIER, CODE, CONSTANT))
    }
    ratings = [c for c, reason in reasons.items() if reason == CODE and len(_distinct(samples[c])) > 2]
    if len(ratings) >= max(5, 4 * (len(samples) - len(reasons))):  # in a questionnaire, ratings are the data
        reasons = {column: reason for column, reason in reasons.items() if column not in ratings}
    for waived in _LAST_RESORTS:
        if len(reasons) == len(samples):
            reasons = {
                column: reason
                for column, reason in reasons.items()
                if reason != waived or not np.isfinite(samples[column]).any()
            }
    chosen = [column for column in samples if column not in reasons]
    gappy = _cost_too_many_rows(chosen, samples)
    return [column for column in chosen if column not in gappy], reasons | dict.fromkeys(gappy, GAPS)


def _distinct(values: np.ndarray) -> np.ndarray:
    return np.unique(values[np.isfinite(values)])


def reason_against(table: Table, column: str, sample: np.ndarray) -> str | None:
    values = sample[np.isfinite(sample)]
    if len(values) * 2 < len(sample):
        return EMPTY
    if is_time(table, column):
        return TIME
    distinct = np.unique(values)
    if len(distinct) == 1:
        return CONSTANT
    much_repeated = len(values) >= 4 * len(distinct)
    if (distinct != np.floor(distinct)).any():
        return CODE if len(distinct) == 2 and much_repeated else None
    words = [word for word in words_of(column) if not word.isdigit()] or [""]
    ends = {words[0], words[-1]}
    if len(distinct) == len(values) and (reason := _numbers_the_rows(table, column, words, values)):
        return reason
    is_named_id = ends & _ID_WORDS or words[-1] in _ID_LAST_WORDS or words == ["index"]
    is_flag = much_repeated and distinct.tolist() == [0, 1] and words[-1] != "id"  # as in zip_verified
    if (is_named_id and not is_flag) or ("phone" in ends and distinct[-1] >= _LEAST_PHONE_NUMBER):
        return IDENTIFIER
    if words[-1] in _CLASS_WORDS:
        return CLASS_LABEL
    if words[-1] == "timestamp" or (words[-1] in ("time", "date", "ts") and distinct[0] > 19e6):
        return TIME
    if much_repeated and _are_long_and_of_one_length(values):  # such as a tracker's serial number
        return IDENTIFIER
    is_calendar = words[-1] in _CALENDAR_WORDS and _SPAN_WORDS.isdisjoint(words)
    return CODE if much_repeated and (len(distinct) <= _MOST_CODES or is_calendar) else None


def is_rising(table: Table, column: str) -> bool:
    return bool(column_of(table, column).is_monotonic_increasing)


def is_time(table: Table, column: str) -> bool:
    """Whether it holds dates or times, or rising numbers that are named as a time."""
    is_named = not _TIME_WORDS.isdisjoint(words_of(column))
    return is_moment(table, column) or table.is_coded_date(column) or (is_named and is_rising(table, column))


def is_scored(table: Table, column: str, sample: np.ndarray) -> bool:
    """Whether a row can be odd by this column. It can by a code or a flag, but not by an id or a time."""
    known = sample[np.isfinite(sample)]
    if column in table.not_features or not len(known):
        return False
    return reason_against(table, column, known) not in (ROW_NUMBER, IDENTIFIER, TIME)


def _numbers_the_rows(table: Table, column: str, words: list[str], values: np.ndarray) -> str | None:
    """Tells row numbers and ids from a measurement, all being whole numbers that never repeat."""
    whole_column = table.frame[column]
    rows = len(whole_column)
    low, high = whole_column.min(), whole_column.max()
    is_first = column == table.frame.columns[0]
    rising = bool((np.diff(values) > 0).all())
    if float(high) - float(low) == rows - 1 and (rows >= 20 or (rising and is_first and low in (0, 1))):
        return ROW_NUMBER
    is_unnamed = is_first and words == ["column"] and bool(table.options.header_row)  # as R writes row names
    if is_unnamed or words[-1] in _ID_WORDS_IF_UNIQUE or words[-1].endswith("id"):
        return IDENTIFIER
    if len(values) < 20 or len(table.frame.columns) < 3:
        return None
    return IDENTIFIER if (is_first and rising) or _are_long_and_of_one_length(values) else None


def _are_long_and_of_one_length(values: np.ndarray) -> bool:
    """Amounts such as budgets can be that long too, but they are round."""
    low, high = int(values.min()), int(values.max())
    return low >= 1e8 and len(str(low)) == len(str(high)) and bool((values % 1000).any())


def _cost_too_many_rows(columns: list[str], samples: Mapping[str, np.ndarray]) -> list[str]:
    """The columns with the most gaps, where they spoil half of the rows, or more values than they add."""
    if not columns:
        return []
    known = {column: np.isfinite(samples[column]) for column in columns}
    fullest_first = sorted(columns, key=lambda column: -known[column].sum())
    complete = np.logical_and.accumulate([known[column] for column in fullest_first])
    shares = complete.mean(axis=1)
    with_most_values = shares[np.argmax(shares * np.arange(1, len(shares) + 1))]
    least = max(0.5, (1 - MOST_GAPS) * with_most_values)
    return [column for column, share in zip(fullest_first[1:], shares[1:], strict=True) if share < least]
