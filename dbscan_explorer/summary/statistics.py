"""The statistics that the user asks for, such as the largest magnitude or the share of churn, by cluster."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dbscan_explorer.errors import InputError
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import common_values, kind_of
from dbscan_explorer.features.units import QUOTED_DIGITS, format_number, unit_of
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import as_categories, categories_in, numbers_in, percent, telling_columns
from dbscan_explorer.summary.describe import row_noun
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.place_names import words_of
from dbscan_explorer.wording import counted, list_of, quoted

KINDS, SHARE = ("sum", "mean", "median", "min", "max"), "share:"
_MOST_VALUES = 12  # of a column whose shares are offered
# So many skipped rows get their own figure, if it differs by this share of the other. Both are judgements.
_FEWEST_SKIPPED, _MUCH = 20, 0.25
_MONEY_WORDS = ("revenue", "sales", "turnover", "profit", "spend", "spent", "amount")
_OUTCOME_WORDS = {"churn", "attrition", "exited", "default", "fraud", "converted", "outcome", "status"}


class Statistic(NamedTuple):
    """Blanks and missing-value codes are left out, and each row counts once, whatever its weight."""

    column: str
    kind: str  # one of `KINDS`, or "share:" and a value

    @property
    def is_share(self) -> bool:
        return self.kind.startswith(SHARE)

    @property
    def title(self) -> str:
        if self.is_share:
            return f"share with {self.column} {self.kind.removeprefix(SHARE)}"
        return f"sum of {self.column}" if self.kind == "sum" else f"{self.kind} {self.column}"

    def fits(self, table: Table) -> bool:
        if self.column not in table.frame or self.column in table.vectors:
            return False
        return self.is_share or (self.kind in KINDS and kind_of(table, self.column) == "number")

    def numbers(self, features: Features, rows: np.ndarray) -> np.ndarray:
        """The values in these rows of the table, which for a share are 1 or 0. A blank is NaN."""
        if not self.is_share:
            return numbers_in(features, self.column, rows)
        codes, values = categories_in(features, self.column, rows)
        return np.append([value == self.kind.removeprefix(SHARE) for value in values], np.nan)[codes]

    def by_part(self, features: Features, parts: np.ndarray, count: int) -> np.ndarray:
        """`parts` has a number below `count` for each point. A part without values gets NaN."""
        known = pd.Series(self.numbers(features, features.rows)).groupby(parts)
        found = known.agg("mean" if self.is_share else self.kind).where(known.count() > 0)
        return found.reindex(range(count)).to_numpy()

    def text(self, table: Table, value: float) -> str:
        if np.isnan(value):
            return ""
        digits = QUOTED_DIGITS if self.kind in ("min", "max") else 3  # those two are values of the table
        number = f"{format_number(value, digits)} {unit_of(table, self.column)}".strip()
        return percent(value) if self.is_share else number


def checked(table: Table, column: str, kind: str) -> tuple[str, str]:
    """A statistic as it was typed, with the value of a share as the table spells it."""
    if kind not in KINDS and not kind.startswith(SHARE):
        raise InputError(f"There is no statistic {quoted(kind)}. There are {', '.join(KINDS)}, share:VALUE.")
    if not Statistic(column, kind).fits(table):
        raise InputError(f"Column {quoted(column)} holds no plain numbers, so it has no {quoted(kind)}.")
    if kind in KINDS:
        return column, kind
    values, typed = as_categories(table.frame[column])[1], kind.removeprefix(SHARE).strip()
    if alike := [typed] if typed in values else [v for v in values if v.casefold() == typed.casefold()]:
        return column, SHARE + alike[0]
    known = list_of([*map(quoted, values[:1_000])]) or "none"
    raise InputError(f"Column {quoted(column)} has no value {quoted(typed)}. It has {known}.")


def chosen(result: Result) -> list[Statistic]:
    """The recipe's statistics. Next month's table may lack the outcome, so any unfit ones are left out."""
    asked = dict.fromkeys(Statistic(*pair) for pair in result.recipe.stats)
    return [statistic for statistic in asked if statistic.fits(result.features.table)]


def offered(features: Features) -> list[Statistic]:
    table, columns = features.table, telling_columns(features)
    numbers = [Statistic(column, kind) for column in columns.numbers for kind in KINDS]
    values = {column: common_values(table, column) or [] for column in columns.categories}
    shares = [Statistic(c, SHARE + v) for c, own in values.items() for v in own[:_MOST_VALUES] if v]
    return [statistic for statistic in (*shares, *numbers) if statistic.fits(table)]


def likely(features: Features) -> list[Statistic]:
    """For a report without any: the rarer side of an outcome such as churn, and the sum of any money."""
    columns, found = telling_columns(features), []
    for column in (c for c in columns.categories if _OUTCOME_WORDS.intersection(words_of(c)[-1:])):
        codes, values = categories_in(features, column, features.rows)
        if len(values) == 2:
            found.append(Statistic(column, SHARE + values[np.bincount(codes[codes >= 0]).argmin()]))
    money = [c for word in _MONEY_WORDS for c in columns.numbers if word in words_of(c)[-1:]]
    found = [*found[:1], *(Statistic(column, "sum") for column in money[:1])]
    return [statistic for statistic in found if statistic.fits(features.table)]


def by_cluster(result: Result, statistic: Statistic) -> np.ndarray:
    """Its value in each cluster, and last in the noise."""
    count = result.clustering.n_clusters + 1
    return statistic.by_part(result.features, result.clustering.labels % count, count)


def shares_of(sums: np.ndarray) -> np.ndarray:
    """Each sum's share of the total; NaN where some are negative."""
    return sums / np.nansum(sums) if not (sums < 0).any() and np.nansum(sums) else sums * np.nan


def statistic_columns(result: Result) -> dict[str, np.ndarray]:
    """Columns for the table of clusters. A sum comes with its share of the total, the noise included."""
    columns = {}
    for statistic in chosen(result):
        values = by_cluster(result, statistic)
        columns[statistic.title] = values[:-1]
        if statistic.kind == "sum":
            columns[f"share of all {statistic.column}"] = shares_of(values)[:-1]
    return columns


def statistic_sentence(result: Result, statistic: Statistic, titles: list[str] | None = None) -> str:
    """Its value overall and in the noise, and its highest and lowest. `titles` go by cluster."""
    features, values = result.features, by_cluster(result, statistic)
    overall = statistic.by_part(features, np.zeros(len(features.rows), int), 1)[0]
    if np.isnan(overall):
        return f"No clustered row has a value in {quoted(statistic.column)}."
    own, noise = pd.Series(values[:-1]).dropna(), statistic.text(features.table, values[-1])
    rows = counted(len(features.rows), row_noun(features))
    told = f"The {statistic.title} is {statistic.text(features.table, overall)} over the {rows}"
    told += f", and {noise} in the noise." if noise and len(own) else "."
    skipped = _among_skipped(features, statistic, overall)
    if own.nunique() < 2:
        return told + skipped
    high, low = (
        f"{titles[at] if titles else f'{result.noun} {at}'} ({statistic.text(features.table, own[at])})"
        for at in (own.idxmax(), own.idxmin())
    )
    return f"{told} It is highest in {high} and lowest in {low}.{skipped}"


def _among_skipped(features: Features, statistic: Statistic, overall: float) -> str:
    """Gaps are seldom random, so the skipped rows can have quite another rate or average."""
    if features.skipped_rows is None or statistic.kind in ("sum", "min", "max"):
        return ""
    known = pd.Series(statistic.numbers(features, features.skipped_rows)).dropna()
    scale = min(overall, 1 - overall) if statistic.is_share else abs(overall)
    own = known.median() if statistic.kind == "median" else known.mean()
    if len(known) < _FEWEST_SKIPPED or abs(own - overall) <= _MUCH * scale:
        return ""
    rows = counted(len(features.skipped_rows), "skipped row")
    return f" Among the {rows} it is {statistic.text(features.table, own)}."
