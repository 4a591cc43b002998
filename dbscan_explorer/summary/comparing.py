"""Compares each cluster with all other rows, on a sample that keeps every row of a small cluster."""

from typing import NamedTuple

import numpy as np

from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.result import Result
from dbscan_explorer.summary.overlap import overlaps

_LEAST_ROWS = 40  # sampled from each part; with fewer, a share would be off by more than 0.08
_RANKED_AGAINST = 2_000


class Contrast(NamedTuple):
    """How a part differs from the other rows."""

    size: np.ndarray  # from -1 to 1: a difference of shares, or Cliff's delta
    z: np.ndarray  # the same in standard errors


class Shares(NamedTuple):
    """How common each value is in each part. The arrays have an entry for each pair that occurs."""

    parts: np.ndarray
    codes: np.ndarray
    counts: np.ndarray
    inside: np.ndarray  # the share of the part's rows with the value
    outside: np.ndarray  # and of the other rows
    z: np.ndarray


class StratifiedSample:
    """A repeatable sample of about as many rows from each part. A row stands for `weights` rows of it."""

    def __init__(self, features: Features, parts: np.ndarray, count: int, most: int = 60_000) -> None:
        """`parts` has a number below `count` for each point."""
        self.count, self.sizes = count, np.bincount(parts, minlength=count)
        chances = max(most // count, _LEAST_ROWS) / np.maximum(self.sizes, 1)
        points = np.flatnonzero(np.random.default_rng(0).random(len(parts)) < chances[parts])
        self.rows, self.parts = features.rows[points], parts[points]
        self.taken = np.bincount(self.parts, minlength=count)
        self.factors = self.sizes / np.maximum(self.taken, 1)
        self.weights = self.factors[self.parts]

    @classmethod
    def by_cluster(cls, result: Result, most: int = 60_000) -> "StratifiedSample":
        """A sample with one part for each cluster, and the noise as the last part."""
        count = result.clustering.n_clusters + 1
        return cls(result.features, result.clustering.labels % count, count, most)

    def ranks(self, values: np.ndarray) -> np.ndarray:
        """Each value's rank among all rows, from -1 for the lowest to 1 for the highest. NaN stays NaN."""
        known, ranks = np.flatnonzero(np.isfinite(values)), np.full(len(values), np.nan)
        if len(known):
            some = known[sample_of(len(known), _RANKED_AGAINST)]
            some = some[np.argsort(values[some])]
            below = np.append(0, np.cumsum(self.weights[some]))
            left, right = (np.searchsorted(values[some], values[known], side) for side in ("left", "right"))
            ranks[known] = (below[left] + below[right]) / below[-1] - 1
        return ranks

    def contrast(self, values: np.ndarray) -> Contrast:
        """Each part's mean less that of the other rows; 0 where either has no value."""
        known = np.isfinite(values)
        parts, values = self.parts[known], values[known]
        taken = np.bincount(parts, minlength=self.count)
        rows, sums = taken * self.factors, np.bincount(parts, values, self.count) * self.factors
        others = len(parts) - taken
        with np.errstate(all="ignore"):
            difference = sums / rows - (sums.sum() - sums) / (rows.sum() - rows)
            size = np.where((taken > 0) & (others > 0), difference, 0)
            error = np.sqrt((values.var() if len(values) else 0) * (1 / taken + 1 / others))
            return Contrast(size.clip(-1, 1), np.where(error > 0, size / error, 0))

    def shares(self, members: np.ndarray, codes: np.ndarray) -> Shares:
        """The shares of values, where sampled row `members[i]` has value `codes[i]`. No pair may repeat."""
        parts, codes, counts = overlaps(self.parts[members], codes)
        rows, taken, total = counts * self.factors[parts], self.taken[parts], self.sizes.sum()
        everywhere = np.bincount(codes, rows)[codes]
        inside, outside = counts / taken, (everywhere - rows) / np.maximum(total - self.sizes[parts], 1)
        others = len(self.parts) - taken
        pooled = (counts + outside * others) / len(self.parts)
        with np.errstate(all="ignore"):
            z = (inside - outside) / np.sqrt(pooled * (1 - pooled) * (1 / taken + 1 / others))
        return Shares(parts, codes, counts, inside, outside, np.where(np.isfinite(z), z, 0))
