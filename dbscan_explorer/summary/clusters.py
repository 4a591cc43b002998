"""The table of clusters in the original units, and the clusters against known classes."""

import numpy as np
import pandas as pd

from dbscan_explorer.features.columns import column_of, in_own_type, kind_of, sample_of
from dbscan_explorer.features.geography import wrapped
from dbscan_explorer.names import NAMING_SHARE, RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import MOST_DIGITS, is_bookkeeping, percent, telling_columns
from dbscan_explorer.summary.geometry import geometry_columns
from dbscan_explorer.summary.members import Members
from dbscan_explorer.summary.phrases import has_positions, set_apart_by
from dbscan_explorer.summary.places import stops_with_places
from dbscan_explorer.summary.statistics import statistic_columns
from dbscan_explorer.summary.texts import keywords
from dbscan_explorer.summary.times import time_columns

_MOST_FEATURES = 20
_MOST_TEXT_COLUMNS = 5
_MOST_CLASSES = 50
_DURATIONS = {"days": 86_400, "hours": 3600, "minutes": 60, "s": 1}


def cluster_facts(result: Result, members: Members, names: RowNames | None = None) -> pd.DataFrame:
    """A row a cluster: its number, names, group, size, core count, total weight and own ε."""
    features = result.features
    facts: dict[str, np.ndarray] = {"cluster": np.arange(len(members.sizes))}
    if names:
        facts["name"] = np.array([names.mix(r, NAMING_SHARE) for r in members.split(members.rows)], object)
    if features.groups:
        codes = features.groups.codes[members.order[members.starts]]
        facts["group"] = np.array(features.groups.names, dtype=object)[codes]
    facts["size"] = members.sizes
    if result.method.by_density:
        facts["core"] = members.sums(result.clustering.is_core[members.order].astype(np.int64))
    if features.weights is not None:
        facts["weight"] = members.sums(features.weights[members.order])
    if result.method.on_tracks:
        facts["place number"] = stops_with_places(members, result.radius)["place"].to_numpy()
    if result.method.selects_branches:
        facts["eps"] = result.clustering.eps
    return pd.DataFrame(facts)


def cluster_table(result: Result, names: RowNames | None = None) -> pd.DataFrame:
    """A row a cluster: `cluster_facts`, statistics, times, geometry, keywords, traits, centre and extent.

    The centre is the mean, by weight. Longitudes run east from "from" to "to", over the 180th meridian if
    need be. Of many columns, those that best tell the clusters apart are shown.

    Parameters
    ----------
    result : Result
    names : RowNames, optional

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> cluster_table(result)[["size", "x centre"]].to_numpy().tolist()
    [[3.0, 1.0], [2.0, 10.5]]
    """
    members, features = Members(result), result.features
    table, columns = features.table, features.space.columns
    on_sky, on_sphere = features.space.distance.on_sky, bool(features.space.position)
    described: dict[str, object] = {**statistic_columns(result), **time_columns(members)}
    described |= geometry_columns(members)
    if texts := telling_columns(features).texts:
        described["keywords"] = [", ".join(words) for words in keywords(result)]
        described |= {"keywords from": texts[0]} if len(texts) > 1 else {}
    if any(apart := set_apart_by(result)) or not (has_positions(features) or "keywords" in described):
        described["set apart by"] = apart
    described |= _commonest_texts(members)
    for position in _most_telling(members):
        is_angle, is_longitude = on_sphere and position < 2, on_sphere and position == (0 if on_sky else 1)
        values = members.whole_longitudes() if is_longitude else members.values(position)
        low, high = members.ends(values)
        mean = members.means(values).clip(low, high)
        centre = members.centres_on_sphere()[is_longitude] if is_angle else mean
        extent = {"centre": centre, "from": low, "to": high}
        if is_longitude:
            extent = {part: own % 360 if on_sky else wrapped(own) for part, own in extent.items()}
        for part, numbers in extent.items():
            described[f"{columns[position]} {part}"] = in_own_type(table, columns[position], numbers)
    return pd.concat([cluster_facts(result, members, names), pd.DataFrame(described)], axis=1)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """A table of results for the eye. A centre keeps a hundredth of its extent, and the ends a thousandth."""
    table = table.copy()
    for name in table.select_dtypes("timedelta"):  # as numbers, so that they can still be sorted
        seconds = table[name].dt.total_seconds()
        unit = next((unit for unit, size in _DURATIONS.items() if seconds.median() >= size), "s")
        table[name] = seconds / _DURATIONS[unit]
        table = table.rename(columns={name: f"{name} ({unit})"})
    for name in (name for name, kind in table.dtypes.items() if kind == np.float64):
        column, _, part = name.rpartition(" ")
        sizes = table[name].abs() / 1000  # four digits
        if part in ("centre", "from", "to") and {f"{column} from", f"{column} to"} <= {*table}:
            extents = (table[f"{column} to"] - table[f"{column} from"]).abs()
            sizes = (extents / (100 if part == "centre" else 1000)).where(extents > 0, sizes / 1000)
        elif part == "centre" or name.partition(" ")[0] in ("start", "end"):
            sizes = sizes / 1e5
        elif name.partition(" ")[0] in ("min", "max"):
            sizes = sizes / 10
        steps = np.floor(np.log10(sizes.where(sizes > 0))).fillna(-MOST_DIGITS)
        is_extent = name.removeprefix("median ").startswith(("area (", "volume ("))  # no digit of it is exact
        steps = steps.clip(-300, 300 if is_extent else 0)
        table[name] = [*map(round, table[name].tolist(), (-steps).astype(int).tolist())]
    return table


def _most_telling(members: Members) -> list[int]:
    """The positions of the clustered columns whose means differ most between the clusters."""
    features = members.features
    count = len(features.space.columns)
    if telling_columns(features).is_embedding:
        return []
    if count <= _MOST_FEATURES or not len(members.order):
        return list(range(min(count, _MOST_FEATURES)))
    explained = np.zeros(count)
    for position in range(count):
        values = members.values(position)
        sums = members.sums((values - values.mean()) / (values.std() or 1))
        explained[position] = (sums**2 / members.sizes).sum()
    return np.sort(np.argsort(-explained, kind="stable")[:_MOST_FEATURES]).tolist()


def _commonest_texts(members: Members) -> dict[str, list[str]]:
    table = members.features.table
    sample = sample_of(len(table.frame), 2_000)
    variety = {
        column: table.frame[column].take(sample).nunique()
        for column in table.frame.columns
        if kind_of(table, column) == "text" and column not in (*table.vectors, *members.features.space.by)
    }
    repeating = [column for column in variety if 0 < variety[column] <= 0.9 * len(sample)]
    if members.features.space.distance.on_globe:
        repeating = [column for column in repeating if not is_bookkeeping(table, column)]
    commonest = {}
    for column in sorted(repeating, key=lambda column: variety[column] == 1)[:_MOST_TEXT_COLUMNS]:
        codes, texts = pd.factorize(table.frame[column])
        best, shares = members.commonest(codes[members.rows])
        winners = np.where(best < 0, "blank", texts.take(best).astype(object))
        pairs = zip(winners, shares, strict=True)
        commonest[f"commonest {column}"] = [f"{text} ({percent(share)})" for text, share in pairs]
    return commonest


def cross_table(result: Result, column: str) -> pd.DataFrame:
    """Counts of rows, by cluster (and "noise") down and by the commonest values of `column` across.

    Parameters
    ----------
    result : Result
    column : str

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> cross_table(result, "kind").to_numpy().tolist()
    [[3, 0], [0, 2], [0, 1]]
    """
    features, labels = result.features, result.clustering.labels
    codes, classes = pd.factorize(column_of(features.table, column).take(features.rows))
    shown = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:_MOST_CLASSES]
    shown = shown[classes.take(shown).argsort()]
    headings = [*map(str, classes.take(shown)), "(other)", "(blank)"]
    across = np.full(len(classes) + 1, len(shown))
    across[shown], across[-1] = np.arange(len(shown)), len(shown) + 1
    down = [*map(str, range(result.clustering.n_clusters)), "noise"]
    cells = labels.astype(np.int64) % len(down) * len(headings) + across[codes]
    counts = np.bincount(cells, minlength=len(down) * len(headings)).reshape(len(down), -1)
    frame = pd.DataFrame(counts, index=pd.Index(down, name="cluster"), columns=headings)
    return frame.loc[counts.any(axis=1), counts.any(axis=0)]
