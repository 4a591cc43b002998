"""The places at which stops were made: DBSCAN on the stops' centres, at the same ε and min_points 1."""

import numpy as np
import pandas as pd

from dbscan_core import dbscan
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import in_own_type
from dbscan_explorer.features.geography import mean_places
from dbscan_explorer.features.rows import known_numbers
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.geometry import place_names
from dbscan_explorer.summary.members import Members
from dbscan_explorer.summary.times import as_duration, first_and_last, time_column


def stops_with_places(members: Members, radius: float) -> pd.DataFrame:
    """A row a stop: its place, its centre by column number, its start and the row of that, and its stay."""
    features = members.features
    times = known_numbers(features.table, str(time_column(features)), ())[members.rows]
    first, last = first_and_last(members, times)
    centres = _centres(features, features.values[members.order, : len(features.columns)], members.labels)
    points = members.sums(features.points[members.order]) / members.sizes[:, None]
    if features.distance.on_sphere:
        points = np.radians(centres[:, ::-1] if features.distance.on_sky else centres)
    with features.refusing(None):
        places = dbscan(points, radius, 1, features.metric).labels if len(points) else np.empty(0, int)
    stays = times[last] - times[first]
    ranks = np.argsort(np.argsort(-np.bincount(places, stays), kind="stable"))
    groups = features.groups.codes[members.order[first]] if features.groups else 0
    facts = {"start": times[first], "row": members.rows[first], "stay": stays, "group": groups}
    return pd.DataFrame(centres).assign(place=ranks[places], **facts)


def _centres(features: Features, positions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean of the positions that have each label, in the units of the columns."""

    def means(values: np.ndarray) -> np.ndarray:
        return np.bincount(labels, values) / np.bincount(labels)

    if features.distance.on_globe:
        return np.column_stack(mean_places(positions[:, 0], positions[:, 1], means))
    if features.distance.on_sphere:
        declinations, ascensions = mean_places(positions[:, 1], positions[:, 0], means)
        return np.column_stack([ascensions % 360, declinations])
    return np.column_stack([*map(means, positions.T)])


def place_table(result: Result, names: RowNames | None = None) -> pd.DataFrame:
    """A row a place, the longest total stay first. A typical stay is the median, and visitors are groups.

    Parameters
    ----------
    result : Result
        Of the method "stops".
    names : RowNames, optional
        A place has the names of its stops.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> from dbscan_explorer import cluster
    >>> fixes = pd.DataFrame({"x": [0, 0, 9, 0, 0], "frame": [0, 5, 6, 7, 20]})
    >>> place_table(cluster(fixes, eps=1, stops=5).result)[["visits", "total stay"]].to_numpy().tolist()
    [[2.0, 18.0]]
    """
    if not result.method.on_tracks:
        remedy = "Ask for them with --stops, or stops= in Python."
        raise InputError(f"Places gather stops, and this result has none. {remedy}")
    features, members = result.features, Members(result)
    stops = stops_with_places(members, result.radius)
    table, column, places = features.table, str(time_column(features)), stops.groupby("place")
    facts = {"visits": places.size(), "visitors": places["group"].nunique()}
    if names:
        titles = pd.Series(map(names.title, members.split(members.rows)), dtype=str).groupby(stops["place"])
        facts = {"name": titles.agg(lambda own: " + ".join(filter(None, own.unique()))), **facts}
    typical = places["stay"].median()
    typical = typical if (stops["stay"] % 1).any() else typical.round()  # as exact as the times are
    for title, stays in {"total stay": places["stay"].sum(), "typical stay": typical}.items():
        facts[title] = as_duration(table, column, stays.to_numpy())
    for title, at in [("first visit", places["start"].idxmin()), ("last visit", places["start"].idxmax())]:
        facts[title] = in_own_type(table, column, *(stops[part].to_numpy()[at] for part in ("start", "row")))
    centres = _centres(features, stops.to_numpy()[:, : len(features.columns)], stops["place"].to_numpy()).T
    if features.distance.on_globe:
        sizes = np.full(len(places), 2 * np.degrees(result.radius))
        facts["near"] = pd.Series(place_names(centres[0], centres[1], sizes))
    facts |= {f"{name} centre": pd.Series(own) for name, own in zip(features.columns, centres, strict=True)}
    return pd.DataFrame(facts).rename_axis("place number").reset_index()
