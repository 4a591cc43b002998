"""Odd rows that follow each other in time, as episodes."""

from dataclasses import dataclass

import numpy as np

from dbscan_explorer.defaults.column_choice import is_rising, is_time
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import is_moment, kind_of, usable_columns
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.features.scoring import ODD, outlier_scores
from dbscan_explorer.summary.columns import numbers_in
from dbscan_explorer.summary.times import time_column

# So that a score which wavers gives one episode, only more than three rows under 0.4 end it.
_CALM, _MOST_CALM_ROWS = 0.4, 3
_NORMAL_SHARE = 0.995  # peaks that recur in a normal period, as in a heartbeat, are no episodes
_LONGEST_PAUSE = 20  # in usual steps; a longer gap in the recording ends an episode too


@dataclass(frozen=True, eq=False)
class Episodes:
    """Each array has an entry an episode, the highest peak first."""

    starts: np.ndarray
    ends: np.ndarray
    peaks: np.ndarray  # the point of `all_rows` with the highest score
    sizes: np.ndarray  # how many odd rows it has
    are_telling: bool  # odd rows follow each other more often than by chance


def time_axis(features: Features) -> str | None:
    """The column that orders the rows in time. A map has a timeline instead."""
    table, space = features.table, features.space
    if space.distance.on_globe:
        return None
    if space.normal and (is_moment(table, space.normal.column) or is_rising(table, space.normal.column)):
        return space.normal.column
    times = [column for column in usable_columns(table) if is_time(table, column)]
    return time_column(features) or max(times, key=lambda c: kind_of(table, c) == "date", default=None)


@remembered
def episodes_of(features: Features) -> Episodes:
    """The features must have a `time_axis`. Each group has its own episodes."""
    every, scores = all_rows(features), outlier_scores(features)
    normal = scores[: len(features.rows)]
    least = max(ODD, np.quantile(normal, _NORMAL_SHARE)) if features.space.normal else ODD
    times = numbers_in(features, time_axis(features) or "", every.rows)
    groups = every.groups.codes if every.groups else np.zeros(len(times))
    order = np.lexsort((times, groups))
    order = order[np.isfinite(times[order])]
    times, groups, scores = times[order], groups[order], scores[order]
    steps = np.diff(times, prepend=times[:1])
    pauses = steps > _LONGEST_PAUSE * (np.median(steps[steps > 0]) if (steps > 0).any() else 0)
    odd = np.flatnonzero(scores > least)
    is_first = np.diff((scores < _CALM).cumsum()[odd], prepend=-np.inf) > _MOST_CALM_ROWS
    is_first |= np.diff((pauses.cumsum() + groups)[odd], prepend=0) > 0
    firsts = np.flatnonzero(is_first)
    sizes = np.diff(firsts, append=len(odd))
    peaks = odd[np.lexsort((-scores[odd], is_first.cumsum()))[firsts]]
    ranked = np.argsort(-scores[peaks], kind="stable")
    # The runs test of Wald and Wolfowitz, at three standard deviations.
    share = len(odd) / max(len(scores), 1)
    by_chance = share * len(odd) + 3 * share * (1 - share) * np.sqrt(len(scores))
    starts, ends = times[odd[firsts]], times[odd[firsts + sizes - 1]]
    are_telling = bool(np.count_nonzero(np.diff(odd) == 1) > max(by_chance, 1))
    return Episodes(starts[ranked], ends[ranked], order[peaks[ranked]], sizes[ranked], are_telling)
