"""How two labellings of the same rows overlap. The label -1 is noise, which is never a group."""

from typing import NamedTuple

import numpy as np

from dbscan_core.suggestion.agreement import rand_from_pairs


class Overlaps(NamedTuple):
    """Each pair of groups that share rows, and how many."""

    first: np.ndarray
    second: np.ndarray
    rows: np.ndarray


def overlaps(first: np.ndarray, second: np.ndarray) -> Overlaps:
    """Noise is listed like any other label."""
    width = int(second.max(initial=0)) + 2
    keys = first * np.int64(width)
    keys += second
    keys += width + 1
    # A table of all pairs is quickest, but thousands of specks on both sides would not fit one.
    if keys.max(initial=0) <= 2 * len(keys):
        table = np.bincount(keys)
        pairs = np.flatnonzero(table)
        rows = table[pairs]
    else:
        pairs, rows = np.unique(keys, return_counts=True)
    return Overlaps(pairs // width - 1, pairs % width - 1, rows)


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """1 for the same groups, about 0 for unrelated ones. Each noise row stands alone."""
    one, other, rows = overlaps(first, second)
    in_first, in_second = (_pairs(np.bincount(labels + 1, rows)[1:]) for labels in (one, other))
    in_both = _pairs(rows[(one >= 0) & (other >= 0)])
    shares = np.array([in_first, in_second, in_both]) / max(_pairs(np.array([len(first)])), 1)
    return float(rand_from_pairs(*shares))


def _pairs(sizes: np.ndarray) -> float:
    return float((sizes * (sizes - 1.0)).sum() / 2)
