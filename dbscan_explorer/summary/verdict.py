"""Whether a result holds clear groups, groups that touch, convenient parts, or none.

It judges the clusters as they are, so it does not matter who chose the settings.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dbscan_core.suggestion.agreement import Reference
from dbscan_core.suggestion.choices import POOR
from dbscan_explorer.defaults.search import groups_in
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import sample_of
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.method import tree_of
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.result import Result
from dbscan_explorer.wording import counted

CLEAR, TOUCHING, PARTS, NONE = "Clear groups", "Groups that touch", "Convenient parts", "No clear groups"
ONE = "One clear group"
_MOST_ROWS, _ROWS_A_CLUSTER = 5_000, 300  # that are judged, so that it is quick
_NEIGHBOURS = 12  # with fewer, the density is too rough to tell a gap from chance
_FEW_NEIGHBOURS = 4  # for small or thin clusters that are no chance, which then need twice the contrast
# A clear cluster is this many times as dense as the way to the next, which none of 72 settings on generated
# rows without groups reached. Density counts only a few columns, since real rows fill no more directions.
_CLEAR_CONTRAST, _MOST_DIMENSIONS = 4, 4
# It is also this many times as dense where it is thinnest inside. That is under the 2.3 of three spirals,
# and over the 1.1 of localisations that have gaps of every width.
_CLEAR_MARGIN = 1.5
_NEARLY_ALL, _SPECK = 0.9, 0.05  # a speck of a cluster, against the others, is only the fringe of one


class Verdict(NamedTuple):
    title: str
    reason: str

    @property
    def sentence(self) -> str:
        return f"{self.title}. {self.reason}"


@remembered
def verdict(result: Result) -> Verdict:
    """What the clusters are worth, as the app, the report and the command line say it.

    Parameters
    ----------
    result : Result

    Returns
    -------
    Verdict
        Its title is "Clear groups", "Groups that touch", "Convenient parts" or "No clear groups".
        Stops follow from a rule, so theirs is their count.

    Examples
    --------
    >>> from dbscan_explorer import cluster
    >>> verdict(cluster([[x] for x in [*range(30), *range(90, 120)]], eps=3).result).title
    'Clear groups'
    """
    features, found, method = result.features, result.clustering, result.method
    if method.on_tracks:
        stops = counted(found.n_clusters, method.noun) if found.n_clusters else "No stops"
        return Verdict(stops, method.caveat)
    if not method.by_density:
        return Verdict(PARTS, method.caveat)
    if not found.n_clusters:
        return Verdict(NONE, "Every row is noise at these settings.")
    # Any crowd gives one cluster, so it is the further ones that must stand apart.
    sizes, further = found.sizes, further_sizes(result)
    each = " in each group" if features.groups else ""
    crowd = Verdict(NONE, f"At these settings the rows are one crowd{each}, apart from any outliers.")
    if features.is_layout and not features.topics:
        return crowd if not further.any() else Verdict(PARTS, "UMAP leaves such gaps even among random rows.")
    if not further.any():
        has_field = sizes.sum() < _NEARLY_ALL * len(found.labels)
        is_clump = has_field and _match_a_suggestion(*_some_rows(features, found.labels, sizes))
        title = CLEAR if len(sizes) > 1 else ONE
        return Verdict(title, f"A dense group{each} stands out from sparser rows.") if is_clump else crowd
    # Assigned noise fills the gaps, but does not make them chance.
    some, labels = _some_rows(features, found.unassigned.labels, further)
    contrast = _contrast(some, labels, further, _NEIGHBOURS) if _typical(further) >= 2 * _NEIGHBOURS else 0
    if contrast <= _CLEAR_CONTRAST and not (_match_a_suggestion(some, labels) or _match_a_mixture(result)):
        if further.sum() < (1 - _NEARLY_ALL) * sizes.sum():
            rest = "The other clusters are too small or too near it to be told from chance."
            return Verdict(NONE, f"At these settings most rows are one crowd{each}. {rest}")
        return Verdict(PARTS, "Chance leaves such gaps too, so these are cuts, not groups that were found.")
    few = int(np.clip(_typical(further) // 2, 2, _FEW_NEIGHBOURS))
    is_apart = contrast > _CLEAR_CONTRAST or _contrast(some, labels, further, few) > 2 * _CLEAR_CONTRAST
    is_apart &= len(found.assigned) < (1 - _NEARLY_ALL) * sizes.sum()
    neighbours = min(method.min_points, _NEIGHBOURS)
    if is_apart and _contrast(some, labels, further, neighbours, at_thinnest=True) > _CLEAR_MARGIN:
        return Verdict(CLEAR, "Gaps with few rows in them lie between the clusters.")
    return Verdict(TOUCHING, "The rows thin out between clusters, but those at an edge could go either way.")


def further_sizes(result: Result) -> np.ndarray:
    """Each cluster's size, with 0 for the largest one of each group."""
    found, groups = result.clustering, np.zeros(result.clustering.n_clusters, int)
    if result.features.groups:
        groups[found.labels[found.labels >= 0]] = result.features.groups.codes[found.labels >= 0]
    sizes = found.sizes.copy()
    sizes[pd.Series(sizes).groupby(groups).idxmax()] = 0
    return sizes


def _typical(sizes: np.ndarray) -> int:
    """The size of the cluster that the median row is in."""
    ordered = np.sort(sizes)
    return int(ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)])


def _some_rows(features: Features, labels: np.ndarray, sizes: np.ndarray) -> tuple[Features, np.ndarray]:
    """Points and their labels. A sample would thin small clusters away, so of those a patch is taken."""
    typical = _typical(sizes)
    if len(labels) <= _MOST_ROWS:
        return features, labels
    kept = sample_of(len(labels), max(len(labels) * _ROWS_A_CLUSTER // typical, _MOST_ROWS))
    middle = np.argmax(labels == np.argmax(sizes == typical))
    away = np.abs(features.points[kept] - features.points[middle]).max(axis=1)
    if features.groups:
        away[features.groups.codes[kept] != features.groups.codes[middle]] += away.max()
    kept = kept[np.argpartition(away, _MOST_ROWS - 1)[:_MOST_ROWS]]
    return features.take(kept), labels[kept]


def _contrast(
    features: Features, labels: np.ndarray, sizes: np.ndarray, neighbours: int, at_thinnest: bool = False
) -> float:
    """How many times as dense the median cluster, by these sizes, is as the way to the next one.

    A cluster is measured at its median row, or `at_thinnest` by the longest link in its middle half. The
    largest then counts too, since it is the likeliest to be a chain of smaller groups.
    """
    hierarchy = features.hierarchy(neighbours)
    tree = tree_of(hierarchy)
    links, ordered = tree.reachability, labels[tree.order]
    clusters = pd.Series(hierarchy.core_distances[tree.order])[ordered >= 0].groupby(ordered[ordered >= 0])
    counts = clusters.size()
    is_speck = counts < counts[sizes[counts.index] > 0].max() * _SPECK
    peaks = clusters.idxmin()[~is_speck].sort_values()
    if len(peaks) < 2 or not sizes[peaks.index].any():
        return 0
    between = np.maximum.reduceat(links[: peaks.iloc[-1] + 1], peaks.to_numpy()[:-1] + 1)
    gaps = np.minimum(np.append(between, np.inf), np.append(np.inf, between))
    inside, weights = clusters.median(), sizes[peaks.index].clip(max=_MOST_ROWS)
    if at_thinnest:
        is_middle = (clusters.cumcount() / clusters.transform("size")).between(0.25, 0.75, "right")
        middle = is_middle.index[is_middle]
        inside, weights = pd.Series(links[middle]).groupby(ordered[middle]).max(), counts[peaks.index]
    # Rounded values pile up, and a step between them is no gap.
    inside = inside.reindex(peaks.index, fill_value=0).clip(links[links > 0].min())
    ratios = (gaps / inside).fillna(0).clip(upper=1e9)
    ratio = np.median(np.repeat(ratios, weights))
    return float(ratio ** min(features.points.shape[1], _MOST_DIMENSIONS))


def _match_a_suggestion(features: Features, labels: np.ndarray) -> bool:
    clear = (Dbscan(found.eps, found.min_points) for found in features.suggestions() if found.clear)
    return any(Reference(labels).agreement(method.label(features).labels) >= POOR for method in clear)


def _match_a_mixture(result: Result) -> bool:
    """Whether the clusters resemble the groups that the search's own test sees."""
    if result.features.constraints or result.features.space.metric != "euclidean":
        return False
    rows, groups = groups_in(result.features)
    labels = result.clustering.labels[rows]
    if groups is None or labels.max() < 0:
        return False
    return Reference(groups[labels >= 0]).agreement(labels[labels >= 0]) >= POOR
