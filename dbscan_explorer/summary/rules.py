"""A short rule in the original units that picks out a cluster."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import kind_of
from dbscan_explorer.features.preparing import passing
from dbscan_explorer.recipe import RowFilter
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import (
    MOST_DIGITS,
    categories_in,
    in_full,
    missing_codes,
    numbers_in,
    percent,
    spread_of,
    telling_columns,
)
from dbscan_explorer.summary.comparing import StratifiedSample
from dbscan_explorer.summary.members import members_of
from dbscan_explorer.wording import shortened

_MOST_CONDITIONS, _MOST_VALUES, _MOST_LETTERS = 3, 3, 40
_SAMPLE_ROWS, _NEARNESS_COLUMNS = 25_000, 5
# What a rule's F1 score must gain for a condition, for a column that was not clustered, for each limit or
# value, and for each step from a round limit to a finer one. They are set so that rules read easily.
_CONDITION_COST, _UNCLUSTERED_COST, _LIMIT_COST, _DIGIT_COST = 0.015, 0.03, 0.012, 0.001
_LEAST_SCORE = 0.4  # a rule with a lower F1 score would mislead
_PRECISE = 0.8
_TIME_STEPS = np.array([1, 10, 60, 600, 3_600, 21_600, *(86_400 * 10 ** np.arange(7))])


@dataclass(frozen=True)
class Rule:
    conditions: tuple[RowFilter, ...]
    words: str
    recall: float  # the share of the cluster's rows that meet it
    others: float  # and of all other clustered rows
    precision: float  # the cluster's share of the rows that meet it

    @property
    def sentence(self) -> str:
        told = f"{self.words}: {percent(self.recall)} of it, {percent(self.others)} of the others"
        return f"{told} ({self.caveat})" if self.caveat else told

    @property
    def caveat(self) -> str:
        """A warning of low precision: a tiny share of the other rows can outnumber a small cluster."""
        text = f"only {percent(self.precision)} of the rows that meet the rule belong here"
        return text if self.precision < _PRECISE else ""


class _Condition(NamedTuple):
    row_filter: RowFilter
    passes: np.ndarray  # for each row of the sample
    score: float  # the F score of the rule with this condition
    cost: float


_Search = Callable[[np.ndarray, float], _Condition]


def rule(result: Result, cluster: int) -> Rule | None:
    """Up to three conditions with round limits that pick out a cluster, and how well they do.

    Parameters
    ----------
    result : Result
    cluster : int

    Returns
    -------
    Rule or None
        None where no short rule comes near. It is sought in a sample, and its shares are of all rows.

    Examples
    --------
    >>> rule(result, 0).sentence
    'x at most 5: 100% of it, 0% of the others'
    """
    features, inside = result.features, members_of(result, cluster)
    # The rows around a small cluster decide its limits, so rows are sampled by how far off they are.
    parts = np.where(inside, 0, 1 + _far_columns(features, inside).clip(0, 3))
    sample = StratifiedSample(features, parts, 5, _SAMPLE_ROWS)
    columns = telling_columns(features)
    searches = {column: _range_search(features, column, sample) for column in columns.numbers}
    searches |= {column: _value_search(features, column, sample) for column in columns.categories}
    chosen: dict[str, _Condition] = {}

    def kept_without(column: str | None) -> np.ndarray:
        others = [found.passes for other, found in chosen.items() if other != column]
        return np.logical_and.reduce([np.ones(len(sample.rows), bool), *others])

    def score_of(kept: np.ndarray, recall_weight: float) -> float:
        hits, picked = sample.weights[kept & (sample.parts == 0)].sum(), sample.weights[kept].sum()
        return float(_f_score(hits, picked, sample.sizes[0], recall_weight))

    def best(column: str, recall_weight: float) -> tuple[float, _Condition]:
        """The best condition on this column, given those on the others, and its gain beyond its cost."""
        checkpoint()
        found = searches[column](kept := kept_without(column), recall_weight)
        cost = found.cost + _CONDITION_COST + (0 if column in features.space.columns else _UNCLUSTERED_COST)
        return found.score - score_of(kept, recall_weight) - cost, found

    # By F1 alone, the first condition would cut a small cluster down to its densest slice. So conditions are
    # first added that keep nearly all of it, and only then tightened.
    for weight in (2 * math.sqrt(len(inside) / sample.sizes[0]), 5, 1):
        for _ in range(_MOST_CONDITIONS + 1):
            for column in [*chosen]:
                gain, chosen[column] = best(column, weight)
                if gain <= 0:
                    del chosen[column]
            free = [column for column in searches if column not in chosen and len(chosen) < _MOST_CONDITIONS]
            gain, new = max((best(c, weight) for c in free), key=lambda pair: pair[0], default=(0, None))
            if new is None or gain <= 0:
                break
            chosen[new.row_filter.column] = new
    conditions, score = tuple(found.row_filter for found in chosen.values()), score_of(kept_without(None), 1)
    if not conditions or score < _LEAST_SCORE:
        return None
    every_row = np.ones(len(features.table.frame), bool)
    meets = passing(every_row, features.table, conditions, missing_codes(features))[features.rows]
    words = " and ".join(_in_words(features, condition) for condition in conditions)
    return Rule(conditions, words, *(float(s.mean()) for s in (meets[inside], meets[~inside], inside[meets])))


def _far_columns(features: Features, inside: np.ndarray) -> np.ndarray:
    """In how many columns each point lies more than the cluster's own width outside it."""
    counts = np.zeros(len(inside), int)
    for column in features.points.T[:_NEARNESS_COLUMNS]:
        low, high = column[inside].min(), column[inside].max()
        counts += (column < 2 * low - high) | (column > 2 * high - low)
    return counts


def _f_score(hits: np.ndarray, picked: np.ndarray, size: int, recall_weight: float) -> np.ndarray:
    return (1 + recall_weight) * hits / (picked + recall_weight * size)


def _tallies(codes: np.ndarray, count: int, kept: np.ndarray, sample: StratifiedSample) -> list[np.ndarray]:
    """For each code, how many of the kept rows are in the cluster, and how many are kept in all."""
    return [
        np.bincount(codes[rows], sample.weights[rows], count)
        for rows in (kept & (codes >= 0) & (sample.parts == 0), kept & (codes >= 0))
    ]


def _value_search(features: Features, column: str, sample: StratifiedSample) -> _Search:
    codes, values = categories_in(features, column, sample.rows)

    def search(kept: np.ndarray, recall_weight: float) -> _Condition:
        hits, picked = _tallies(codes, len(values) + 1, kept, sample)
        best_first = np.argsort(-_f_score(hits, picked, sample.sizes[0], recall_weight), kind="stable")
        order = best_first[: min(_MOST_VALUES, len(values)) or 1]
        scores = _f_score(np.cumsum(hits[order]), np.cumsum(picked[order]), sample.sizes[0], recall_weight)
        count = int((scores - _CONDITION_COST * np.arange(len(order))).argmax()) + 1
        listed = tuple(sorted(values[code] for code in order[:count] if code < len(values)))
        passes = np.isin(codes, order[:count])
        return _Condition(RowFilter(column, listed), passes, float(scores[count - 1]), _LIMIT_COST * count)

    return search


def _range_search(features: Features, column: str, sample: StratifiedSample) -> _Search:
    values = numbers_in(features, column, sample.rows)
    costs = _round_limits(features, column, values[(sample.parts == 0) & ~np.isnan(values)])
    costs |= {-math.inf: 0.0, math.inf: 0.0}
    cuts = np.array(sorted(costs))
    # Code 2i + 1 is "equal to cut i", and the even codes lie between the cuts.
    codes = np.searchsorted(cuts, values) + np.searchsorted(cuts, values, "right")
    codes[np.isnan(values)] = -1
    cut_costs = np.array([costs[cut] for cut in cuts])
    both = cut_costs + cut_costs[:, None]

    def search(kept: np.ndarray, recall_weight: float) -> _Condition:
        sums = [np.cumsum(tally) for tally in _tallies(codes, 2 * len(cuts), kept, sample)]
        hits, picked = ((up_to[1::2] - up_to[::2, None]).clip(0) for up_to in sums)  # [low cut, high cut]
        scores = _f_score(hits, picked, sample.sizes[0], recall_weight)
        low, high = np.unravel_index((scores - both).argmax(), scores.shape)
        ends = [float(cut) if math.isfinite(cut) else None for cut in cuts[[low, high]]]
        passes = (codes > 2 * low) & (codes <= 2 * high + 1)
        row_filter = RowFilter(column, None, ends[0], ends[1])
        return _Condition(row_filter, passes, float(scores[low, high]), float(both[low, high]))

    return search


def _round_limits(features: Features, column: str, own: np.ndarray) -> dict[float, float]:
    """Limits to try around a cluster's `own` values, each with its cost: the rounder, the cheaper."""
    if not len(own):
        return {}
    low, high = np.percentile(own, [1, 99], method="nearest")
    span = max(high - low or spread_of(features, column), 1 / limits.MAX_VALUE, abs(high) * 1e-12)
    if is_number := kind_of(features.table, column) == "number":
        finest = 10.0 ** math.floor(math.log10(span / 10))
        steps = max(finest, 1.0 * (own % 1 == 0).all()) * np.array([1, 5, 10, 50, 100])
    else:
        steps = _TIME_STEPS[span <= 100 * _TIME_STEPS][:5]
    costs: dict[float, float] = {}
    for level, step in enumerate(steps.tolist()):
        cuts = [step * multiple for multiple in range(math.floor(low / step) - 1, math.ceil(high / step) + 2)]
        if is_number:  # limits are rounded as they are printed, so that the rule's text is exact
            cuts = [float(f"{cut:.{MOST_DIGITS}g}") for cut in cuts]
        costs |= dict.fromkeys(cuts, _LIMIT_COST + _DIGIT_COST * (len(steps) - level))
    return costs


def _in_words(features: Features, condition: RowFilter) -> str:
    table, column = features.table, condition.column
    title = telling_columns(features).titles[column]
    if condition.values is not None:
        return f"{title} is {' or '.join(shortened(value, _MOST_LETTERS) for value in condition.values)}"
    bounds = condition.low, condition.high
    low, high = ("" if end is None else in_full(table, column, end) for end in bounds)
    if not low and condition.high == 0 == np.nanmin(numbers_in(features, column, features.rows)):
        low = high
    if low and high:
        return f"{title} is {low}" if low == high else f"{title} from {low} to {high}"
    starts, ends = ("at least", "at most") if kind_of(table, column) == "number" else ("from", "up to")
    return f"{title} {starts} {low}" if low else f"{title} {ends} {high}"
