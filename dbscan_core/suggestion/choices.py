"""Which settings of DBSCAN are worth a look, and why."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dbscan_core.metrics import METRIC_RECORDS, Floats
from dbscan_core.suggestion.groupings import FENCE, MANY_GROUPS, Grouping
from dbscan_core.suggestion.prominence import SIGNIFICANT, Saddles
from dbscan_core.suggestion.ranges import CLEARANCE, noise_share, short_decimals
from dbscan_core.suggestion.rows import (
    FEW,
    NEGLIGIBLE,
    SMOOTH_NEIGHBOURS,
    USUAL_NEIGHBOURS,
    Rows,
    SpanningTree,
    has_slices,
    nearest_tree,
)
from dbscan_core.suggestion.search import best_eps

MOST_CHOICES = 5
POOR = 0.5  # a setting with less agreement finds too little of the groups to show
ALIKE = 0.9  # clusterings that agree this well are much the same
_FEW_ROWS, _PILE = 12, 3  # so few distinct rows show no densities, but so many copies are no accident
_SCALES = 500  # values of eps that are compared; more would change no short decimal
_MAP_NOISE = 0.7  # with more noise, groups at every scale are a side of the data and not its shape
_NEAR_BEST = 0.85  # the share of the best score at which its broad top begins

EVERY_SCALE = "There are groups at every scale. This one tells the most of them apart."
WITHIN_PLACES = "Keeps to the scale of the places. A wider ε would join places that only the limits part."


class Choice(NamedTuple):
    tree: SpanningTree
    eps: float
    reason: str
    clear: bool = False
    target: Grouping | None = None  # what it was chosen for


def choose(
    rows: Rows, targets: list[Grouping], others: list[Grouping], trees: list[SpanningTree], unit: float
) -> Iterator[Choice]:
    """Best first, each on one of `trees`. Only the first is needed to open the data."""
    best = filter(None, (_first_choice(rows, target, trees, unit) for target in targets))
    found = next((choice for choice in best if not _is_sliced(rows, choice)), None)
    yield (first := found or _without_groups(rows, trees, unit))
    shown = first.tree.hierarchy.cut(first.eps).n_clusters
    # Beside groups that were found, those that chance could make are not worth a search.
    others = [one for one in others if one not in targets[:1] and (one.weakest > 1 or not found)]
    for grouping in others[: MOST_CHOICES - 2]:
        tree, eps = best_eps([nearest_tree(trees, grouping.saddles.tree.neighbours)], grouping, unit)
        result = tree.hierarchy.cut(eps)
        if 0 < result.n_clusters <= 2 * grouping.count and grouping.agreement(result.labels) >= POOR:
            reason = _other_reason(grouping, result.n_clusters > shown)
            yield Choice(tree, eps, reason, grouping.is_clear, grouping)
    if found:
        yield Choice(*_one_group(rows, trees, unit), f"The coarsest view: {_whole(rows)}.")


def other_scales(first: Choice, trees: list[SpanningTree], unit: float, widest: float) -> Iterator[Choice]:
    """A map has places within places, so its choices lie evenly along log eps where it has clusters."""
    tree = nearest_tree(trees, min(first.tree.neighbours, USUAL_NEIGHBOURS))
    scales = _scales(tree)
    clusters, noise, _ = tree.hierarchy.profile(scales)
    scales = scales[(clusters > 1) & (noise < 1 - FEW) & (scales <= widest)]
    if doublings := len(scales) and int(np.log2(scales[-1] / scales[0])):
        parts = np.array_split(scales, min(doublings, len(scales), MOST_CHOICES))
        middles = np.array([np.median(part) for part in parts])
        for eps in np.delete(middles, np.abs(np.log(middles / first.eps)).argmin()):
            finer, coarser = "A finer view: smaller, denser spots.", "A coarser view: nearby places join."
            yield Choice(tree, _short(tree, eps, unit), finer if eps < first.eps else coarser, first.clear)


def within_places(trees: list[SpanningTree], eps: float, unit: float) -> Choice:
    tree = nearest_tree(trees, USUAL_NEIGHBOURS / 2)
    return Choice(tree, _short(tree, eps, unit), WITHIN_PLACES, clear=True)


def _first_choice(rows: Rows, target: Grouping, trees: list[SpanningTree], unit: float) -> Choice | None:
    """None where even the best setting finds too little of the groups, parts nothing, or gives specks."""
    tree, eps = best_eps(trees, target, unit)
    result, noise = tree.hierarchy.cut(eps), noise_share(rows, tree, eps)
    agreement, clusters = target.agreement(result.labels), result.n_clusters
    has_many = np.count_nonzero(target.saddles.prominences > 1) >= MANY_GROUPS
    has_many_clear = np.count_nonzero(target.saddles.prominences > SIGNIFICANT) >= MANY_GROUPS
    if agreement < POOR and target.has_field and not (has_many_clear or target.field_is_noise):
        # A few weak clumps made the field pass for groups. At its busiest scale it would break up by chance.
        return _first_choice(rows, replace(target, field_is_noise=True), trees, unit)
    if has_many and (agreement < POOR or target.is_arbitrary):
        usual = nearest_tree(trees)
        busiest = _short(usual, _busiest_scale(rows, target.density, usual), unit)
        if noise_share(rows, usual, busiest) < _MAP_NOISE:
            return Choice(usual, busiest, EVERY_SCALE, clear=True)
    has_specks = clusters > 2 * target.count and (noise > 1 / 2 or not target.is_clear)
    needed = POOR if target.is_clear else POOR + FEW
    if agreement < needed or has_specks or (clusters <= 1 and noise <= FEW):
        return None
    if tree.links_pairs and target.cuts:
        reason = "Small groups of nearly equal rows; a row that has no such partner is noise."
    elif not target.is_clear:
        reason = "The likeliest groups, though the shallowest gap between them could be chance."
    elif clusters == 1 or not target.cuts or min(noise, float(np.mean(target.labels < 0))) > 1 / 2:
        reason = "Keeps what is dense; the sparser field around it is noise."
    elif agreement >= ALIKE:
        reason = "Keeps the dense groups whole, and apart from each other."
    else:
        reason = "No ε keeps every group both whole and apart, so this is a compromise."
    return Choice(tree, eps, reason, target.is_clear, target)


def _is_sliced(rows: Rows, choice: Choice) -> bool:
    is_rounded = rows.points.shape[1] > 1 and not METRIC_RECORDS[rows.metric].embedding
    labels = choice.tree.hierarchy.cut(choice.eps).labels
    # Clusters that are narrower than a step may be real spots, as on a grid of pixels.
    return is_rounded and not choice.tree.links_pairs and has_slices(rows.points, labels, least_width=1)


def _other_reason(grouping: Grouping, is_finer: bool) -> str:
    if not grouping.cuts:
        return "Only the densest rows, which stand out from all the rest."
    dips = "shallower dips in density" if grouping.is_clear else "dips in density that may be chance"
    return f"A finer view, along {dips}." if is_finer else "A coarser view: only wider gaps part the groups."


def _busiest_scale(rows: Rows, saddles: Saddles, tree: SpanningTree) -> float:
    """The eps that is best by the share of rows in clusters, times the number of real peaks still apart.

    That score has a broad top, whose middle is steadier than its peak.
    """
    merges, scales = np.sort(saddles.eps[saddles.prominences > 1]), _scales(tree)
    covered = np.bincount(scales.searchsorted(tree.hierarchy.join_distances), rows.copies, _SCALES + 1)
    scores = covered.cumsum()[:-1] * (len(merges) - merges.searchsorted(scales, "right"))
    lead = (scores - _NEAR_BEST * scores.max()).clip(0)
    return float(np.exp(np.average(np.log(scales), weights=lead if lead.any() else None)))


def _scales(tree: SpanningTree) -> Floats:
    lengths = tree.edges.eps[tree.edges.eps > 0]
    return np.geomspace(lengths[0], lengths[-1], _SCALES) if len(lengths) else np.ones(_SCALES)


def _short(tree: SpanningTree, eps: float, unit: float) -> float:
    return next(short_decimals(eps, unit, tree.edges.eps), float(eps))


def _without_groups(rows: Rows, trees: list[SpanningTree], unit: float) -> Choice:
    count = len(rows.points)
    if 1 < count <= _FEW_ROWS and rows.typical_weight >= _PILE:
        lengths = rows.tree(1).edges.eps
        if len(lengths) and lengths[0] > 0:
            tree = rows.tree(rows.fixed or int(rows.weights.min().clip(2, USUAL_NEIGHBOURS)))
            reason = "Only a few different rows, each repeated: each is a cluster."
            return Choice(tree, _short(tree, lengths[0] / 2, unit), reason, clear=True)
    reason = "No clear clusters at this min_points" if rows.fixed else "No clear clusters"
    if count <= _FEW_ROWS:
        reason = "Too few different rows to tell clusters from chance"
    return Choice(*_one_group(rows, trees, unit), f"{reason}: this shows {_whole(rows)}, and any outliers.")


def _whole(rows: Rows) -> str:
    return "the parts that the limits or groups keep apart" if rows.constraints else "one group"


def _one_group(rows: Rows, trees: list[SpanningTree], unit: float) -> tuple[SpanningTree, float]:
    """Tukey's fence on the log eps at which rows stop being noise, or more if the group would fall apart."""
    # A neighbourhood should be smooth, but hold only a small part of the rows that it can reach.
    linked = len(trees[0].edges.eps)
    trees = [tree for tree in trees if len(tree.edges.eps) >= (1 - NEGLIGIBLE) * linked]
    tree = nearest_tree(trees, min(SMOOTH_NEIGHBOURS, linked / trees[0].parts / SMOOTH_NEIGHBOURS))
    joins, lengths = tree.hierarchy.join_distances, tree.edges.eps
    joins = joins[(joins > 0) & (joins < np.inf)]
    low, high = np.quantile(joins, [0.25, 0.75]) if len(joins) else np.ones(2)
    fence = high * (high / low) ** FENCE
    values = np.append(fence, lengths[lengths > fence]) * CLEARANCE
    clusters, _, largest = tree.hierarchy.profile(values)
    whole = largest >= (1 - NEGLIGIBLE) * largest[-1]  # a forest never becomes one group
    near = whole & (values <= 2 * values[whole][0])  # eps may double to take in specks
    eps = float(values[near][clusters[near].argmin()])
    shorter = np.array([*short_decimals(eps, unit, lengths), eps])
    return tree, float(shorter[np.argmax(tree.hierarchy.profile(shorter).clusters == clusters[near].min())])
