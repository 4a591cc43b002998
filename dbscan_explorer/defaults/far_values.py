"""Values so far from the rest of their column that they would set its scale, as a weight typed in grams."""

import numpy as np

_MOST_FAR, _ROWS_FOR_ONE = 10, 20  # in a column; more than that are a group of their own
_GAP = 4  # times the next value's distance from the median; the tail of a skewed column rarely jumps so far
_INFLATION = 1.3  # of the standard deviation; less does the other rows no harm


def far_values_in(values: np.ndarray, median: float) -> np.ndarray:
    """The distinct far values among these finite ones."""
    count = min(len(values) // _ROWS_FOR_ONE, _MOST_FAR)
    away = np.abs(values - median)
    ends = np.sort(np.partition(away, -count - 1)[-count - 1 :])
    gaps = np.flatnonzero((ends[1:] > _GAP * ends[:-1]) & (ends[:-1] > 0))
    if not len(gaps):
        return values[:0]
    is_far = away > ends[gaps[0]]
    return np.unique(values[is_far]) if values.std() > _INFLATION * values[~is_far].std() else values[:0]
