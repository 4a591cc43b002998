"""A result group by group, where rows were clustered separately `by` some columns."""

from contextlib import suppress

import numpy as np
import pandas as pd

from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import column_of
from dbscan_explorer.features.conversion import conversion
from dbscan_explorer.features.methods.stops import times_of
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.features.units import measured_in
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import categories_in
from dbscan_explorer.summary.geometry import geometry_columns
from dbscan_explorer.summary.members import Members, ranking_sizes
from dbscan_explorer.summary.statistics import chosen
from dbscan_explorer.tables.conditions import control_first
from dbscan_explorer.wording import quoted

_MOST_CONDITIONS = 8
_LARGER = {"nm²": ("µm²", 1e6), "nm³": ("µm³", 1e9)}  # the units in which microscopists count clusters
_LARGER_ON_A_MAP = {"m²": ("km²", 1e6)}


def group_table(result: Result) -> pd.DataFrame:
    """A row a group: its rows, its clusters and noise, and its clusters' median size and area.

    Areas are those of the table of clusters, and a group's own is that of all its rows. Stops have their
    total time in place of a size. Any condition and statistics of the recipe are added.

    Parameters
    ----------
    result : Result
        Its recipe's space must have `by`.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> from dbscan_explorer.recipe import Recipe, Space
    >>> from dbscan_explorer.result import run
    >>> by_kind = run(result.features.table, Recipe(Space(("x",), by=("kind",)), 2, 1.0))
    >>> group_table(by_kind)[["group", "rows", "clusters", "noise", "median size"]].to_numpy().tolist()
    [['a', 3, 1, 0, 3.0], ['b', 3, 1, 1, 2.0]]
    """
    groups, members = result.features.groups, Members(result)
    if groups is None:
        raise InputError("The rows were not clustered in groups. Choose a column to cluster separately by.")
    rows = np.bincount(groups.codes)
    noise = np.bincount(groups.codes[result.clustering.labels < 0], minlength=len(rows))
    owners = groups.codes[members.order[members.starts]]

    def medians(values: object) -> np.ndarray:
        return pd.Series(values).groupby(owners).median().reindex(range(len(rows))).to_numpy()

    table: dict[str, object] = {"group": groups.names}
    if is_compared(result) and result.recipe.compare not in table:
        table[str(result.recipe.compare)] = np.asarray(conditions_of(result), object)
    counts, noun = np.bincount(owners, minlength=len(rows)), result.noun
    table |= {"rows": rows, f"{noun}s": counts}
    table |= {"noise": noise, "noise share": noise / rows} if result.method.has_noise else {}
    if result.method.on_tracks:
        table |= _time_in_stops(result, owners)
    else:
        table["median size"] = medians(members.sizes)
        table |= {f"share in {noun}s": 1 - noise / rows} if result.method.has_noise else {}
    for title, extents in geometry_columns(members).items():
        name, _, unit = title.removesuffix(")").partition(" (")
        if name in ("area", "volume"):
            table[f"median {title}"] = medians(extents)
        if name in ("area", "volume") and not result.method.on_tracks:  # a track covers no area
            own = np.asarray(geometry_columns(Members(result, groups.codes))[title])
            larger = _LARGER_ON_A_MAP if result.recipe.space.distance.on_globe else _LARGER
            unit, own = (larger[unit][0], own / larger[unit][1]) if unit in larger else (unit, own)
            table[f"{noun}s per {unit or f'unit of {name}'}"] = counts / np.where(own > 0, own, np.nan)
    table |= {each.title: each.by_part(result.features, groups.codes, len(rows)) for each in chosen(result)}
    return pd.DataFrame(table)


def _time_in_stops(result: Result, owners: np.ndarray) -> dict[str, object]:
    """Stops are measured in time, since a parked tracker often records less."""
    features = result.features
    times = pd.Series(times_of(features)).groupby(features.group_codes)
    tracked = (times.max() - times.min()).to_numpy()
    stopped = np.bincount(owners, ranking_sizes(result), len(tracked))
    second = conversion("s", measured_in(features.table, str(features.space.time)))
    total = {"hours in stops": stopped / second.factor / 3600} if second else {"time in stops": stopped}
    return {**total, "share of time in stops": stopped / np.where(tracked > 0, tracked, np.nan)}


@remembered
def conditions_of(result: Result) -> pd.Categorical:
    """Each group's condition. The first category is the reference: the first named, or else a control."""
    features, column = result.features, result.recipe.compare
    if column is None or features.groups is None:
        raise InputError("A comparison needs groups, and a column that holds each group's condition.")
    column_of(features.table, column)
    codes, values = categories_in(features, column, features.rows)
    by_group = pd.Series(codes).where(codes >= 0).groupby(features.groups.codes)
    if (is_mixed := by_group.nunique() > 1).any():
        group = quoted(features.groups.names[int(is_mixed.argmax())])
        remedy = "Add that column to the groups."
        raise InputError(f"Group {group} has several values in {quoted(column)}. {remedy}")
    if not 2 <= len(values) <= _MOST_CONDITIONS:
        raise InputError(f"A comparison needs 2 to {_MOST_CONDITIONS} conditions, not {len(values):,}.")
    named = [rule.partition("=")[0].strip() for rule in features.table.options.condition]
    order = dict.fromkeys(name for name in (*named, *sorted(values, key=control_first)) if name in values)
    conditions = pd.Categorical.from_codes(by_group.max().fillna(-1).astype(int), values)
    return conditions.reorder_categories([*order])


def is_compared(result: Result) -> bool:
    """A comparison that no longer fits the groups is left out."""
    with suppress(InputError):
        return conditions_of(result) is not None
    return False
