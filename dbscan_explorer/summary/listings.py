"""A result's tables as they are shown: captioned, bounded in size, and ready to be sent."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from dbscan_explorer.features.scoring import ODD
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.clusters import cluster_facts, cluster_table, cross_table, readable
from dbscan_explorer.summary.conditions import comparison_sentences, comparison_table, replicates
from dbscan_explorer.summary.episodes import episodes_of, time_axis
from dbscan_explorer.summary.groups import group_table, is_compared
from dbscan_explorer.summary.members import Members, largest_clusters
from dbscan_explorer.summary.oddest import episode_table, oddest_rows
from dbscan_explorer.summary.places import place_table
from dbscan_explorer.summary.rows import noise_rows, typical_rows, with_cells
from dbscan_explorer.summary.statistics import chosen, statistic_sentence
from dbscan_explorer.summary.verdict import verdict
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.grid import unique_names
from dbscan_explorer.tables.zones import with_offsets_spelled
from dbscan_explorer.wording import counted, list_of, quoted

CLUSTERS, PLACES, GROUPS, NOISE = "Clusters", "Places", "Groups", "Noise"
ODDEST, EPISODES, CLASSES, ALL_ROWS = "Oddest rows", "Episodes", "Known classes", "All rows"
KINDS = (CLUSTERS, PLACES, GROUPS, NOISE, ODDEST, EPISODES, CLASSES, ALL_ROWS)
MOST_ROWS = 20_000
_MOST_CELLS = 2_000_000


@dataclass(frozen=True)
class Listing:
    caption: str
    rows: pa.Table = field(default_factory=lambda: pa.table({}))
    compared: tuple[pd.DataFrame, pd.DataFrame] | None = field(default=None, compare=False)  # for its plot

    @property
    def nbytes(self) -> int:
        return int(self.rows.nbytes)


@dataclass(frozen=True)
class Tables:
    """The tables below the chart, kept together with the result that they describe."""

    subject: tuple[Result, str, str | None]  # the result, the kind of table, and the column that it is about
    main: Listing
    colours: bytes  # for each cluster, its index in the palette
    dark: bool
    cluster: int | None
    members: Listing | None


def kinds_for(result: Result) -> list[str]:
    lacking = {GROUPS: not result.recipe.space.by, NOISE: not result.method.by_density}
    lacking[EPISODES] = not time_axis(result.features)
    lacking[PLACES] = not result.method.on_tracks
    return [kind for kind in KINDS if not lacking.get(kind)]


def listing(result: Result, kind: str, column: str | None, names: RowNames) -> Listing:
    if kind == CLASSES and column:
        return classes(result, column, names)
    if kind == PLACES and result.method.on_tracks:
        return places(result, names)
    if kind == GROUPS:
        return groups(result)
    if kind in (ODDEST, EPISODES):
        return (oddest if kind == ODDEST else episodes)(result, names)
    if kind == ALL_ROWS:
        return all_rows(result.features.table, result.columns(names))
    return (noise if kind == NOISE else clusters)(result, names)


def clusters(result: Result, names: RowNames) -> Listing:
    count = result.clustering.n_clusters
    if not count:
        return Listing(f"There are no {result.noun}s: every row is noise.")
    largest = cluster_table(result, names).take(largest_clusters(result, MOST_ROWS))
    caption = _caption(count, result.noun, f", the {result.method.greatest} first", len(largest))
    told = [statistic_sentence(result, statistic) for statistic in chosen(result)]
    caption = " ".join([caption, verdict(result).reason, *told, "Click one to see, name or go inside it."])
    return Listing(caption, _side_by_side({}, readable(largest)))


def places(result: Result, names: RowNames) -> Listing:
    table = place_table(result, names)
    caption = _caption(len(table), "place", ", the longest total stay first", MOST_ROWS)
    caption += " Stops whose centres lie within ε are one place."
    return Listing(caption, _side_by_side({}, readable(table[:MOST_ROWS])))


def groups(result: Result) -> Listing:
    table, by = group_table(result), list_of([*map(quoted, result.recipe.space.by)])
    shown = readable(table[:MOST_ROWS])
    caption = _caption(len(table), "group", f" by {by}", len(shown))
    compared = (replicates(result), comparison_table(result)) if is_compared(result) else None
    return Listing(" ".join([caption, *comparison_sentences(result)]), _side_by_side({}, shown), compared)


def members(result: Result, cluster: int, names: RowNames) -> Listing:
    rows = typical_rows(result, cluster, _most_rows(result))
    count = int(np.count_nonzero(result.clustering.labels == cluster))
    caption = _caption(count, "row", f" of {result.noun} {cluster}, the most typical first", len(rows))
    return Listing(caption, _numbered(rows, names))


def noise(result: Result, names: RowNames) -> Listing:
    count = result.clustering.n_noise
    if not count:
        return Listing("No row is noise.")
    rows = noise_rows(result, _most_rows(result), by_score=True)
    for position in (0, 1):  # the score and the distance
        rows.isetitem(position, _rounded(rows.iloc[:, position]).to_numpy(zero_copy_only=False))
    unit = "in metres" if result.recipe.space.distance.on_globe else "in the units of ε"
    nearest = "core point" if result.clustering.n_core else "row"
    caption = _caption(count, "row", " of noise, the highest outlier score first", len(rows))
    caption += f" The distance is to the nearest {nearest}, {unit}."
    if rows.iloc[:, 1].isna().any():
        caption += " It is blank where none is within reach of the row's group and limits."
    return Listing(caption, _numbered(rows, names))


def oddest(result: Result, names: RowNames) -> Listing:
    rows = oddest_rows(result)
    caption = f"The {counted(len(rows), 'row')} with the highest outlier score. A score above {ODD} is odd."
    return Listing(caption, _with_cells(result, rows, names))


def episodes(result: Result, names: RowNames) -> Listing:
    rows = episode_table(result)
    if not (count := len(episodes_of(result.features).peaks)):
        return Listing("There is no episode of odd rows.")
    caption = _caption(count, "episode", " of odd rows, the highest peak first", len(rows))
    caption += " The row, its score and its values are those of the peak."
    return Listing(caption, _with_cells(result, rows, names))


def _with_cells(result: Result, rows: pd.DataFrame, names: RowNames) -> pa.Table:
    return _numbered(with_cells(result, rows.round({"outlier score": 3})), names)


def classes(result: Result, column: str, names: RowNames) -> Listing:
    counts = cross_table(result, column)
    ours = {"cluster": pa.array(counts.index.tolist())}
    if names:
        named = cluster_facts(result, Members(result), names)["name"].tolist()
        ours["name"] = pa.array([*named, ""][: len(counts)])
    return Listing(f"Rows by {result.noun} and by {quoted(column)}.", _side_by_side(ours, counts))


def all_rows(table: Table, added: dict[str, pa.Array]) -> Listing:
    ours = {"row": pa.array(np.arange(1, len(table.frame) + 1)), **added}
    caption = f"All {counted(len(table.frame), 'row')}, in order."
    return Listing(caption, _side_by_side(ours, table.local_rows()))


def _rounded(numbers: pd.Series) -> pa.Array:
    """The numbers to four significant digits, and blank where they are not finite."""
    return pa.array([float(f"{n:.4g}") if math.isfinite(n) else None for n in numbers], pa.float64())


def _most_rows(result: Result) -> int:
    return min(MOST_ROWS, _MOST_CELLS // result.features.table.frame.shape[1])


def _caption(count: int, noun: str, rest: str, shown: int) -> str:
    return counted(count, noun) + rest + (f" (the first {shown:,})." if shown < count else ".")


def _numbered(rows: pd.DataFrame, names: RowNames) -> pa.Table:
    positions = rows.index.to_numpy()
    named = {"name": pa.array(names.texts(positions), pa.string())} if names else {}
    return _side_by_side({"row": pa.array(positions + 1), **named}, rows)


def _side_by_side(ours: dict[str, pa.Array], frame: pd.DataFrame) -> pa.Table:
    """The added columns, and then the frame's. If two share a name, the added one gets a suffix."""
    names = unique_names([*frame.columns, *ours])
    columns = [*ours.values(), *(_readable(column) for _, column in frame.items())]
    return pa.table(columns, names=[*names[frame.shape[1] :], *names[: frame.shape[1]]])


def _readable(column: pd.Series) -> pa.Array:
    values = pa.array(with_offsets_spelled(column))
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if not pa.types.is_duration(values.type):
        return values
    # As a duration, 14:30 would be shown as "15 hours".
    spans = pd.Series(values.to_pandas())
    if not (spans.dropna().dt.days == 0).all():
        return pa.array(spans.astype(str).where(spans.notna()))
    return values.cast(pa.duration("us"), safe=False).cast(pa.int64()).cast(pa.time64("us"))
