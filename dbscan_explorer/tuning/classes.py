"""Columns that hold known classes, against which a clustering can be scored."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import kind_of, sample_of
from dbscan_explorer.result import Result
from dbscan_explorer.summary.overlap import adjusted_rand
from dbscan_explorer.tables.place_names import words_of

_ROWS_LOOKED_AT = 2_000
_TELLING_WORDS = {"class", "label", "target", "species", "cluster", "group", "category", "type"}


class Classes(NamedTuple):
    points: np.ndarray | slice  # those whose class is known
    labels: np.ndarray  # theirs, with -1 for known noise


def class_columns(features: Features) -> list[str]:
    """The unclustered columns of repeated words or whole numbers, likeliest first."""
    table, space = features.table, features.space
    rows = features.rows[sample_of(len(features.rows), _ROWS_LOOKED_AT)]
    taken = {*space.columns, space.weights}
    found: dict[str, tuple[bool, bool]] = {}
    for name in (name for name in table.frame.columns if name not in taken):
        values, kind = table.frame[name].iloc[rows].dropna(), kind_of(table, name)
        named = kind == "text" or (kind == "number" and (values == values.round()).all())
        if named and 2 <= values.nunique() <= len(values) / 2:
            found[name] = (_TELLING_WORDS.isdisjoint(words_of(name)), kind != "text")
    return sorted(found, key=found.__getitem__)


def classes_of(features: Features, column: str, points: np.ndarray | slice = slice(None)) -> Classes:
    """Blank cells are unknown. The word "noise" is known noise, and so is -1 beside two or more classes."""
    codes, values = pd.factorize(features.table.frame[column].iloc[features.rows[points]])
    noise = [str(value).lower() == "noise" or (value == -1 and len(values) > 2) for value in values]
    known = slice(None) if (codes >= 0).all() else np.flatnonzero(codes >= 0)
    return Classes(known, np.where(noise, -1, np.arange(len(values)))[codes[known]])


def agreement(result: Result, column: str) -> float:
    """The adjusted Rand index of the clusters and the column's classes, as on the parameter map."""
    classes = classes_of(result.features, column)
    return adjusted_rand(result.clustering.labels[classes.points], classes.labels)
