"""Why a row is odd, in words."""

from functools import cache
from typing import NamedTuple

import numpy as np

from dbscan_core.parallel import checkpoint
from dbscan_explorer.defaults.coordinates import coordinates_among
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import numbers_of, sample_of
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.features.scoring import ODD, outlier_scores, scorer_of
from dbscan_explorer.features.units import QUOTED_DIGITS, format_value, rough_eps
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import MOST_DIGITS, numbers_in, rough_values, telling_columns
from dbscan_explorer.wording import list_of

_USUAL_SHARE = 0.97  # the rows with higher scores are not usual, even where none of them is odd
_LEAST_EXCESS = 0.2  # a value that is only just beyond the usual ones must not hide a far odder combination
_COMPARED, _ALIKE, _COLUMNS_TRIED = 1_000, 5, 3


class Oddity(NamedTuple):
    """What is odd about one row's values."""

    column: str
    is_high: bool
    usual: int  # the row of the table with the furthest usual value, or with a usual one for `beside`
    beside: str | None = None  # with this column the value is odd; the column itself for a rare value

    @property
    def phrase(self) -> str:
        if self.beside == self.column:
            return f"rare {self.column}"
        given = f" for this {self.beside}" if self.beside else ""
        return f"{'high' if self.is_high else 'low'} {self.column}{given}"


def are_positions(features: Features) -> bool:
    table, space = features.table, features.space
    samples = {column: numbers_of(table, column, features.rows[:2_000]) for column in features.columns}
    return space.distance.on_sphere or set(space.columns) <= set(coordinates_among(table, samples, ()))


@remembered
def _found_before(features: Features) -> dict[int, Oddity | None]:
    """By point. The table of noise asks for much the same 20,000 points after each move of a slider."""
    return {}


def oddities(features: Features, points: np.ndarray) -> list[Oddity | None]:
    """For these points of `all_rows`, against the usual rows of their group; None where it has none."""
    every, scorer, scores = all_rows(features), scorer_of(features), outlier_scores(features)
    columns, own = features.space.scored or features.columns, scores[: len(features.rows)]
    values, is_usual = scorer.points_of(every), own <= min(ODD, np.quantile(own, _USUAL_SHARE))
    if not features.space.scored and features.space.distance.by_direction:
        values = values / np.abs(values).sum(axis=1, keepdims=True)
    values = values[:, : len(columns)]  # a position in the sky adds a last axis, which is no column
    is_gap = np.isnan(scorer.values_of(every)) if features.space.scored else np.zeros(values.shape, bool)
    groups, each = every.groups.codes if every.groups else np.zeros(len(values), int), np.arange(len(columns))

    @cache
    def usual_in(group: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some usual points, their values with a row for each column, and the lowest and highest points."""
        usual = np.flatnonzero(is_usual & (groups[: len(own)] == group))
        given = np.ma.array(values[usual], mask=is_gap[usual])
        ends = [given.argmin(axis=0), given.argmax(axis=0)] if len(usual) else usual
        some = usual[sample_of(len(usual), _COMPARED)]
        return some, values[some].T.copy(), usual[ends]

    def oddity(point: int) -> Oddity | None:
        checkpoint()
        (usual, known, ends), row = usual_in(groups[point]), values[point]
        if point in usual:
            usual, known = usual[usual != point], known[:, usual != point]
        if not len(usual):
            return None
        beyond = (row - values[ends, each]) * [[-1], [1]]
        squares = (known - row[:, None]) ** 2
        squares[is_gap[point]] = 0  # the score fills gaps with medians, which no reason may quote
        column, other, gap = _oddest_pair(squares)
        if column == other and point in ends[:, column]:  # it is itself the furthest
            return Oddity(columns[column], point == ends[1, column], every.rows[point])
        if beyond.max() > _LEAST_EXCESS * gap:
            side, column = divmod(int(beyond.argmax()), len(columns))
            return Oddity(columns[column], bool(side), every.rows[ends[side, column]])
        has_both = ~(is_gap[usual, column] | is_gap[usual, other])
        alike = usual[has_both][np.argsort(squares[other, has_both])[: has_both.sum() // 20 + _ALIKE]]
        middle = alike[np.argsort(values[alike, column])[len(alike) // 2]] if len(alike) else point
        is_high = row[column] > values[middle, column]
        return Oddity(columns[column], is_high, every.rows[middle], columns[other])

    found = _found_before(features)
    found.update((point, oddity(point)) for point in points.tolist() if point not in found)
    return [found[point] for point in points.tolist()]


def _oddest_pair(squares: np.ndarray) -> tuple[int, int, float]:
    """The two columns in which a row is furthest from the usual rows, perhaps one twice, and how far."""
    rank = min(_ALIKE, squares.shape[1]) - 1
    nearest = np.argpartition(squares.sum(axis=0), rank)[: rank + 1]
    tried = np.argsort(-squares[:, nearest].sum(axis=1), kind="stable")[:_COLUMNS_TRIED]
    gaps = np.partition(squares[tried, None] + squares, rank)[:, :, rank]
    first, other = divmod(int(gaps.argmax()), len(squares))
    return int(tried[first]), other, float(np.sqrt(gaps.max()))


def reasons(result: Result, points: np.ndarray) -> list[str]:
    """A sentence for each of these points of `all_rows`. The values of an embedding give none."""
    features, every = result.features, all_rows(result.features)
    if telling_columns(features).is_embedding:
        return [""] * len(points)
    if are_positions(features):
        labels, distances = result.all_labels.labels[points], result.nearest_core_points(every, points)[1]
        which = _which_clusters(features)
        return [_place(features, which, *pair) for pair in zip(labels, distances, strict=True)]
    found = oddities(features, points)
    return [_sentence(features, *pair) for pair in zip(every.rows[points], found, strict=True)]


def _which_clusters(features: Features) -> str:
    limited = list_of([column for column, _ in features.space.within])
    return (" of its group" if features.groups else "") + (f" that is close in {limited}" if limited else "")


def _place(features: Features, which: str, cluster: int, distance: float) -> str:
    if cluster >= 0:
        return "far from most other rows"
    if np.isinf(distance):
        return f"isolated, with no cluster{which or ' within reach'}"
    return f"isolated, {rough_eps(distance, features.eps_unit, 2)} from the nearest cluster{which}"


def _sentence(features: Features, row: int, odd: Oddity | None) -> str:
    if odd is None:
        return "no usual row to compare it with"
    table, titles = features.table, telling_columns(features).titles
    values = numbers_in(features, odd.column, np.array([row, odd.usual]))
    for digits in QUOTED_DIGITS, MOST_DIGITS:  # more only where the two would look the same
        own, usual = (format_value(table, odd.column, value, digits=digits) or "blank" for value in values)
        if own != usual or values[0] == values[1]:
            break
    words = odd._replace(column=titles[odd.column], beside=odd.beside and titles[odd.beside]).phrase
    if odd.beside == odd.column or odd.usual == row or features.space.distance.by_direction:
        return f"{words}: {own}"
    if odd.beside and {odd.column, odd.beside} <= {*telling_columns(features).categories}:
        other = format_value(table, odd.beside, numbers_in(features, odd.beside, np.array([row]))[0])
        return f"a rare pair: {titles[odd.column]} {own} with {titles[odd.beside]} {other}"
    if odd.beside:
        return f"{words}: {own}, where {rough_values(features, odd.column, values[1:])[0]} is usual"
    rows = "the usual rows of its group" if features.groups else "the usual rows"
    return f"{words}: {own}, where {rows} {'reach' if odd.is_high else 'go down to'} {usual}"
