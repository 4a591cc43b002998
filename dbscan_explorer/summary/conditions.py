"""Conditions compared. The groups are the replicates, since the clusters of one image are not independent."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.features.units import format_number
from dbscan_explorer.result import Result
from dbscan_explorer.summary.groups import conditions_of, group_table, is_compared
from dbscan_explorer.wording import counted, list_of

_FEWEST_GROUPS, _LEVEL = 3, 0.95  # on each side, for an interval; and its confidence
_NOT_MEASURES = ("group", "rows", "noise", "noise share")


@remembered
def replicates(result: Result) -> pd.DataFrame:
    """The measures of each group that has a condition, indexed by that condition and the group's name."""
    conditions, table = conditions_of(result), group_table(result)
    measures = table.set_index([pd.Index(conditions), "group"]).select_dtypes("number")
    return measures.drop(columns=[*_NOT_MEASURES], errors="ignore")[pd.notna(conditions)]


def comparison_table(result: Result) -> pd.DataFrame:
    """For each measure of the groups, each condition's mean against that of the first condition.

    "low" and "high" are Welch's 95% interval of the difference, and NaN with under three groups a side.

    Parameters
    ----------
    result : Result
        Its recipe must have `compare`, and its space `by`.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> from dbscan_explorer import cluster
    >>> cells = pd.DataFrame({"x": [0, 1, 0, 1, 2], "cell": [*"aabbb"], "drug": ["no"] * 2 + ["yes"] * 3})
    >>> table = comparison_table(cluster(cells, eps=1, min_points=2, by="cell", compare="drug").result)
    >>> table.set_index("measure")["difference"].to_dict()
    {'clusters': 0.0, 'median size': 1.0, 'share in clusters': 0.0}
    """
    rows = []
    for measure, values in replicates(result).items():
        (reference, first), *others = values.dropna().groupby(level=0, observed=False)
        for condition, own in others:
            difference, margin = own.mean() - first.mean(), _margin(first, own)
            row = {"measure": measure, "condition": condition, "groups": len(own), "mean": own.mean()}
            row |= {"reference": reference, "reference groups": len(first), "reference mean": first.mean()}
            row |= {"difference": difference, "low": difference - margin, "high": difference + margin}
            rows.append(row)
    return pd.DataFrame(rows)


def _margin(one: pd.Series, other: pd.Series) -> float:
    """Half of Welch's interval. Values that never vary give none, since they show nothing of the spread."""
    from scipy.special import stdtrit

    counts = np.array([len(one), len(other)])
    if counts.min() < _FEWEST_GROUPS or not (variances := np.array([one.var(), other.var()]) / counts).any():
        return np.nan
    freedom = 1 / ((variances / variances.sum()) ** 2 / (counts - 1)).sum()
    return float(stdtrit(freedom, (1 + _LEVEL) / 2) * np.sqrt(variances.sum()))


def is_share(measure: str) -> bool:
    return measure.startswith("share ")


def mean_text(measure: str, mean: float) -> str:
    if np.isnan(mean):
        return "no value"
    return f"{format_number(100 * mean, 3)}%" if is_share(measure) else format_number(mean, 3)


def difference_text(row: pd.Series) -> str:
    """Such as "+12 (3.1 to 20.9)". That of two shares is in percentage points."""
    factor, unit = (100, " % points") if is_share(row["measure"]) else (1, "")
    difference, low, high = (format_number(factor * row[name], 3) for name in ("difference", "low", "high"))
    sign = "+" if row["difference"] > 0 else ""
    interval = "" if np.isnan(row["low"]) else f" ({low} to {high})"
    return "no value" if np.isnan(row["difference"]) else sign + difference + unit + interval


def _finding(row: pd.Series) -> str:
    means = " against ".join(mean_text(row["measure"], row[name]) for name in ("mean", "reference mean"))
    return f"{row['measure']} {means}, {difference_text(row)}"


def comparison_sentences(result: Result) -> Iterator[str]:
    """A sentence for each further condition. There are none where nothing is compared."""
    if not is_compared(result):
        return
    for condition, rows in comparison_table(result).groupby("condition", sort=False):
        reference, *counts = rows.iloc[0][["reference", "groups", "reference groups"]]
        told = f"For {condition} ({counted(counts[0], 'group')}) against {reference} ({counts[1]})"
        apart = rows[(rows["low"] > 0) | (rows["high"] < 0)]
        found = "; ".join(_finding(row) for _, row in apart.iterrows())
        untested = list_of(rows.loc[rows["low"].isna() & (rows["difference"] != 0), "measure"].tolist())
        caveat = untested and f" There is no interval for {untested}."
        if min(counts) < _FEWEST_GROUPS:
            yield f"{told} there is no interval, which needs {_FEWEST_GROUPS} groups a side."
        elif found:
            yield f"{told}, these differ, with their {_LEVEL:.0%} intervals: {found}.{caveat}"
        else:
            which = "measure with an interval" if untested else "measure"
            yield f"{told}, no {which} differs by more than chance could explain.{caveat}"
