"""Finds numbers, such as -200 or 9999, that plainly stand for "no value"."""

import re

import numpy as np

from dbscan_explorer.defaults.coordinates import place_among
from dbscan_explorer.features.columns import kind_of, numbers_of, sample_of, usable_columns
from dbscan_explorer.tables import Table

# No measurement has these values by chance, so a single occurrence counts as a code.
_UNMISTAKABLE = re.compile(r"-9{3,}(\.9+|\.25)?|-99\.9+|-3276[78]|-2147483648|-?(1e\+[23]\d|[\d.]+e\+3[68])")
_USUAL = re.compile(r"-?9{2,}(\.9+)?|-[19]|-[1-9]0{2,}|-?(7{2,}|8{2,}|9+[78])|32767|65535|2147483647")
# Surveys tell "refused" from "not asked" by codes next to each other.
_SIBLINGS = {
    sign * nines: sign * np.array([nines - 1, nines - 2, nines // 9 * 8, nines // 9 * 7])
    for nines in (99, 999, 9_999, 99_999)
    for sign in (1.0, -1.0)
}


def find_missing_codes(table: Table) -> dict[str, tuple[float, ...]]:
    """For each column that has any, its codes: usual ones that lie well outside its other values."""
    columns = [column for column in usable_columns(table) if kind_of(table, column) == "number"]
    places = dict(zip(place_among(table, columns) or (), (90, 180), strict=False))
    found: dict[str, tuple[float, ...]] = {}
    doubtful: list[tuple[str, float]] = []
    for column in columns:
        values = numbers_of(table, column)
        for _ in range(3):  # a column may have a code for each of several reasons
            ends = {np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)}
            suspects = [float(end) for end in ends if _is_usual(end) and abs(end) > places.get(column, 0)]
            codes = [suspect for suspect in suspects if _stands_apart(suspect, values)]
            doubtful += [(column, suspect) for suspect in suspects if suspect not in codes]
            if not codes:
                break
            found[column] = (*found.get(column, ()), *sorted(codes))
            values = values[~np.isin(values, codes)]
    # A file uses its code throughout, also where it is too rare to tell by that column alone.
    proven = {code for codes in found.values() for code in codes if abs(code) > 99}
    for column, code in doubtful:
        is_news = code in proven and code not in found.get(column, ())
        if is_news and _stands_apart(code, numbers_of(table, column), proven=True):
            found[column] = (*found.get(column, ()), code)
    return found


def _is_usual(value: float) -> bool:
    return any(pattern.fullmatch(f"{value:.12g}") for pattern in (_UNMISTAKABLE, _USUAL))


def _stands_apart(code: float, values: np.ndarray, proven: bool = False) -> bool:
    count = np.count_nonzero(values == code)
    rest = values[np.isfinite(values) & (values != code)]
    rest = rest[~np.isin(rest, _SIBLINGS.get(code, ()))]
    sure = proven or bool(_UNMISTAKABLE.fullmatch(f"{code:.12g}"))
    if not len(rest):
        return sure
    sample = rest[sample_of(len(rest))]
    distinct = np.unique(sample)
    if not sure and (count < 2 or len(distinct) < 10):
        return False
    nearest = rest.min() if code < rest.min() else rest.max()
    gap = abs(nearest - code)
    if gap > np.subtract(*np.percentile(sample, [95, 5])) * (1 if code < 0 else 2):
        return True
    if not code < 0 <= nearest:
        return False
    # A column's only negative value is a code, unless it just continues a run such as 2, 1, 0.
    is_spike = count >= 3 and count > 5 * np.count_nonzero(values == nearest)
    return bool(sure or is_spike or gap > 3 * np.median(np.diff(distinct[:10])))
