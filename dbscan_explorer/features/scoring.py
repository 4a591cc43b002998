"""The outlier score: how far a row lies from the clustered rows. It depends on no method or parameter."""

from dataclasses import replace

import numpy as np

from dbscan_core.neighbours import mean_distances
from dbscan_explorer.features.columns import kind_of, sample_of, weighted_sample
from dbscan_explorer.features.points import Features
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.features.reduction import plain_points
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.features.rows import known_numbers
from dbscan_explorer.features.second_table import in_units_of

ODD = 0.5  # a row with a higher score is called odd
# A row is measured against its ten nearest rows, which finds isolated rows, and against the further half of
# the nearest tenth of all rows, which finds small tight groups. Shares from 5% to 10% did equally well on
# ten of ADBench's tables.
_NEAR, FAR_SHARE = 10, 0.1
_MOST_NEAR_WEIGHT = 5  # or among many copies of rows, any row without a copy would be odd
# Larger tables are measured against samples. These sizes keep the time under that of a few hierarchies.
_FAR_ROWS, _FAR_PAIRS = (130, 2_000), 20_000_000
_FEWEST_NEAR_ROWS, _NEAR_PRODUCTS, _MOST_COPIES = 1_000, 2_000_000_000, 100_000
_FEW_COLUMNS = 3  # in so few, a tree searches all rows quickly
_FURTHEST = 1e15  # in spreads; the score cannot tell further rows apart


class Scorer:
    """Scores any rows on the scale of the `features`. It keeps no reference to them."""

    def __init__(self, features: Features) -> None:
        self.table, self.space = features.table, features.space
        self.metric = "euclidean" if self.space.scored else self.space.core_metric
        if self.space.scored:
            values = self.values_of(features)[weighted_sample(len(features.rows), features.weights)]
            self.centre, self.spread = np.array([_centre_and_spread(column) for column in values.T]).T
        self.constraints, points = features.constraints, self.points_of(features)
        self.near = weighted_sample(len(points), features.weights, max(len(points), _MOST_COPIES))
        if points.shape[1] > _FEW_COLUMNS and not self.space.within:
            size = max(_NEAR_PRODUCTS // points.size, _FEWEST_NEAR_ROWS)
            self.near = np.sort(_from_each_group(features, self.near, size))
        size = int(np.clip(_FAR_PAIRS // len(points), *_FAR_ROWS))
        self.far = _from_each_group(features, self.near, size)
        # By group. The last is 0, for new rows of a group that is not known.
        codes = features.group_codes
        self.far_counts = np.bincount(codes[self.far], minlength=codes.max() + 2)
        self.points, self.count = points, int(np.clip(len(self.near) // 5, 2, _NEAR))  # fewer in a tiny table
        some = self.near[sample_of(len(self.near), 2_000)]
        near, far = self._distances(features, points, some)
        known = np.isfinite(near)
        near, far = (near[known], far[known]) if known.any() else np.zeros((2, 1))
        self.weight = float(np.clip(np.median(far) / (np.median(near) or np.inf), 1, _MOST_NEAR_WEIGHT))
        # A row is odd beyond Tukey's outer fence, if that lies at least one spread above the upper quartile.
        self.least, lower, upper = np.percentile(np.maximum(far, self.weight * near), [0, 25, 75])
        spread = 1.0 if self.space.scored else _typical_spread(plain_points(points[some], self.metric))
        self.unit = upper + max(3 * (upper - lower), spread) - self.least

    def points_of(self, features: Features) -> np.ndarray:
        """The rows as they are measured. A gap counts as its column's median."""
        if not self.space.scored:
            return features.scaled
        with np.errstate(over="ignore"):
            points = (self.values_of(features) - self.centre) / self.spread
        return np.nan_to_num(points, copy=False).clip(-_FURTHEST, _FURTHEST, out=points)

    def scores(self, features: Features) -> np.ndarray:
        """From 0 to 1 for each point. It is 1 where the limits and groups allow no neighbour."""
        order = np.argsort(features.group_codes, kind="stable")  # the search is quicker group by group
        near, far = self._distances(features, self.points_of(features), order)
        excess = np.empty(len(order))
        excess[order] = np.maximum(np.maximum(far, self.weight * near) - self.least, 0)
        return 1 - self.unit / (self.unit + excess)

    def values_of(self, features: Features) -> np.ndarray:
        space = replace(self.space, columns=self.space.scored, within=())
        table = in_units_of(self.table, features.table, space)[0]
        values = np.full((len(features.rows), len(space.columns)), np.nan)
        for index, column in enumerate(space.columns):
            if column in table.frame.columns and kind_of(table, column) != "text":
                values[:, index] = known_numbers(table, column, space.missing_codes)[features.rows]
        values[np.isinf(values)] = np.nan
        return values

    def _distances(
        self, features: Features, points: np.ndarray, some: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For `some` points, the mean distance to the near rows and to the further ones."""
        asked, limits = points[some], features.constraints and features.constraints.take(some)

        def mean(known: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
            ours = self.constraints and self.constraints.take(known)
            return mean_distances(self.points[known], asked, first, last, self.metric, ours, limits)

        # The very nearest is left out, since for a clustered row that is the row itself.
        near = mean(self.near, np.full(len(some), 1), np.full(len(some), self.count))
        if self.space.within:  # a sample has too few rows within the limits
            return near, near
        count = self.far_counts[features.group_codes[some]]
        last = np.maximum(FAR_SHARE * count, np.minimum(count, self.count)).astype(int)
        return near, mean(self.far, last // 2, last)


scorer_of = remembered(Scorer)


@remembered
def outlier_scores(features: Features) -> np.ndarray:
    """For each point of `all_rows`, so first for the features' own."""
    return scorer_of(features).scores(all_rows(features))


def _from_each_group(features: Features, points: np.ndarray, most: int) -> np.ndarray:
    points = np.random.default_rng(0).permutation(points)
    if features.groups is None:
        return points[:most]
    points = points[np.argsort(features.groups.codes[points], kind="stable")]
    codes = features.groups.codes[points]
    return points[np.arange(len(codes)) - np.searchsorted(codes, codes) < most]


def _centre_and_spread(values: np.ndarray) -> tuple[float, float]:
    """The median, and a standard deviation that a few wild values cannot inflate."""
    values = values[~np.isnan(values)].clip(-1e100, 1e100)
    if not len(values):
        return 0.0, 1.0
    centre = np.median(values)
    for share in (10, 1, 0):  # the later ones are for columns that nearly always hold one value
        low = np.percentile(values, share, method="higher")
        high = np.percentile(values, 100 - share, method="lower")
        if low < high:
            return centre, values.clip(2 * low - high, 2 * high - low).std() or 1.0
    return centre, abs(centre) / 100 or 0.01  # any change in a constant column is odd


def _typical_spread(points: np.ndarray) -> float:
    return float(np.mean([_centre_and_spread(column)[1] for column in points.T]))
