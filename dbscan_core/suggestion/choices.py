"""Which settings are worth a look, and why."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dbscan_core.suggestion.groupings import MANY_GROUPS, Grouping
from dbscan_core.suggestion.ranges import noise_share, short_decimals
from dbscan_core.suggestion.rows import USUAL_NEIGHBOURS, Rows, SpanningTree, nearest_tree
from dbscan_core.suggestion.search import Goal, best_setting
from dbscan_core.suggestion.valleys import FIRM, Valleys

_VOTERS, _LEAST_VOTE = 6, 0.05  # the likeliest groupings, with this share of the top credit; more add nothing
_CLEAR_CREDIT, _LEAST_CREDIT = 0.1, 1e-7  # of a grouping whose valleys stand alone, and of one worth a search
_OTHER_SCALES = 3  # with the first and the coarsest, this makes five
POOR, _GOOD = 0.4, 0.95  # agreement that finds too little of the groups to show, and that finds them all
_MOST_OUTLIERS, _FIELD = 0.1, 0.5  # shares of noise: a lone cluster with less parts nothing; more is a field

# Maps have places within places, so that no eps finds even half of their many groups.
_MAP_AGREEMENT = 0.5
_MAP_NOISE = 0.7  # with more noise, those groups are a side of the data and not its shape
_SCALES, _NEAR_BEST = 500, 0.85  # values of eps to score, and the share of the best score that makes its top
EVERY_SCALE = "There are groups at every scale. This one tells the most of them apart."

_FEW_ROWS, _PILE = 12, 3  # so few distinct rows show no densities, but so many copies are no accident
_SMOOTH_NEIGHBOURS = 30  # with fewer, the fringe of one group breaks into specks
_FENCE, _INLIERS = 1.5, 0.97  # Tukey's, and the share of rows that are inside it however skewed they are
_WHOLE, _WIDER = 0.98, 1.5  # the share of core points in one group, and how far eps may grow to clear specks
_CLEARANCE = 1.001  # keeps eps clear of the distance that it was taken from


class Choice(NamedTuple):
    tree: SpanningTree
    eps: float
    reason: str
    goal: Goal | None = None  # what it was chosen for
    clear: bool = False


def goal_of(rows: Rows, groupings: list[Grouping], clump: list[Grouping]) -> Goal | None:
    """What the first setting of either method aims at, or None where nothing stands out from chance."""
    voters = [found for found in groupings[:_VOTERS] if found.credit > _LEAST_VOTE * groupings[0].credit]
    # Chance rarely digs a firm valley, or a lesser one that stands alone.
    deepest = max((voter.valleys.strengths[0] for voter in voters), default=0)
    if deepest < (1 if voters and voters[0].credit > _CLEAR_CREDIT else FIRM):
        voters = clump
    return Goal(rows, voters) if voters else None


def choose(
    rows: Rows, aim: Goal | None, groupings: list[Grouping], trees: list[SpanningTree], unit: float
) -> Iterator[Choice]:
    """Best first, each on one of `trees`."""
    first = aim and _first_choice(rows, aim, trees, unit)
    yield first or _without_groups(rows, trees, unit)

    # The likeliest grouping of 2, of 3 or 4, of 5 to 8 groups and so on.
    scales: dict[int, Grouping] = {}
    voters = aim.groupings if aim else []
    for grouping in [*voters[:1], *groupings]:
        if grouping.credit > _LEAST_CREDIT or grouping in voters:
            scales.setdefault(grouping.cuts.bit_length(), grouping)
    shown = first.tree.hierarchy.cut(first.eps).n_clusters if first else 1
    for grouping in list(scales.values())[bool(first) :][:_OTHER_SCALES]:
        goal = Goal(rows, [grouping])
        tree, eps = best_setting([nearest_tree(trees, grouping.valleys.tree.neighbours)], goal, unit)
        result = tree.hierarchy.cut(eps)
        if 0 < result.n_clusters <= 2 * grouping.count and goal.agreement(result.labels) >= POOR:
            yield Choice(
                tree, eps, _other_reason(grouping, result.n_clusters > shown), goal, grouping.is_firm
            )
    if first:
        yield Choice(*_one_group(trees, unit), f"The coarsest view: {_whole(rows)}.")


def _first_choice(rows: Rows, goal: Goal, trees: list[SpanningTree], unit: float) -> Choice | None:
    """None where even the best setting finds too little of the groups, parts nothing, or gives specks."""
    (tree, eps), likeliest = best_setting(trees, goal, unit), goal.groupings[0]
    result, noise = tree.hierarchy.cut(eps), noise_share(rows, tree, eps)
    agreement, clusters = goal.agreement(result.labels), result.n_clusters
    if agreement < _MAP_AGREEMENT and (likeliest.valleys.strengths > 1).sum() >= MANY_GROUPS:
        busiest = _busiest_scale(rows, likeliest.valleys, nearest_tree(trees), unit)
        if noise_share(rows, *busiest) < _MAP_NOISE:
            return Choice(*busiest, EVERY_SCALE, clear=True)
    has_specks = likeliest.is_doubtful and clusters > 2 * likeliest.count
    if agreement < POOR or has_specks or (clusters <= 1 and noise <= _MOST_OUTLIERS):
        return None
    if tree.links_pairs and likeliest.cuts:
        reason = "Small groups of nearly equal rows; a row that has no such partner is noise."
    elif clusters == 1 or not likeliest.cuts or min(noise, float(np.mean(likeliest.labels < 0))) > _FIELD:
        reason = "Keeps what is dense; the sparser field around it is noise."
    elif likeliest.is_doubtful:
        reason = "The likeliest groups, though the gaps between them are not much deeper than chance."
    elif agreement >= _GOOD:
        reason = "Keeps the dense groups whole, and apart from each other."
    else:
        reason = "The groups touch or vary in density, so this trims their edges to keep them apart."
    return Choice(tree, eps, reason, goal, not likeliest.is_doubtful)


def _other_reason(grouping: Grouping, is_finer: bool) -> str:
    if not grouping.cuts:
        return "Only the densest rows, which stand out from all the rest."
    dips = "shallower dips in density" if grouping.is_firm else "dips in density that may be chance"
    return f"A finer view, along {dips}." if is_finer else "A coarser view: only wider gaps part the groups."


def _busiest_scale(
    rows: Rows, valleys: Valleys, tree: SpanningTree, unit: float
) -> tuple[SpanningTree, float]:
    """The eps that is best by the share of rows in clusters, times the number of real valleys still open.

    That score has a broad top, whose middle is steadier than its peak.
    """
    closing = np.sort(valleys.tree.edges.eps[valleys.edges[valleys.strengths > 1]])
    lengths = tree.edges.eps[tree.edges.eps > 0]
    scales = np.geomspace(lengths[0], lengths[-1], _SCALES) if len(lengths) else np.ones(_SCALES)
    covered = np.bincount(scales.searchsorted(tree.hierarchy.join_distances), rows.copies, _SCALES + 1)
    scores = covered.cumsum()[:-1] * (len(closing) - closing.searchsorted(scales, "right"))
    lead = (scores - _NEAR_BEST * scores.max()).clip(0)
    eps = float(np.exp(np.average(np.log(scales), weights=lead if lead.any() else None)))
    return tree, next(short_decimals(eps, unit, lengths), eps)


def _without_groups(rows: Rows, trees: list[SpanningTree], unit: float) -> Choice:
    count = len(rows.points)
    if 1 < count <= _FEW_ROWS and rows.typical_weight >= _PILE:
        lengths = rows.tree(1).edges.eps
        if len(lengths) and lengths[0] > 0:
            tree = rows.tree(rows.fixed or int(rows.weights.min().clip(2, USUAL_NEIGHBOURS)))
            eps = next(short_decimals(lengths[0] / 2, unit, lengths))
            return Choice(
                tree, eps, "Only a few different rows, each repeated: each is a cluster.", clear=True
            )
    reason = "No clear clusters at this min_points" if rows.fixed else "No clear clusters"
    if count <= _FEW_ROWS:
        reason = "Too few different rows to tell clusters from chance"
    return Choice(*_one_group(trees, unit), f"{reason}: this shows {_whole(rows)}, and any outliers.")


def _whole(rows: Rows) -> str:
    return "the parts that the limits or groups keep apart" if rows.constraints else "one group"


def _one_group(trees: list[SpanningTree], unit: float) -> tuple[SpanningTree, float]:
    """Tukey's fence on the eps at which rows stop being noise, or more if the group would fall apart."""
    # A neighbourhood should be smooth, but hold only a small part of the rows that it can reach.
    linked = len(trees[0].edges.eps)
    trees = [tree for tree in trees if len(tree.edges.eps) >= _INLIERS * linked]
    tree = nearest_tree(trees, min(_SMOOTH_NEIGHBOURS, linked / trees[0].parts / _SMOOTH_NEIGHBOURS))
    joins, lengths = tree.hierarchy.join_distances, tree.edges.eps
    joins = joins[joins < np.inf] if joins.min() < np.inf else np.zeros(1)
    low, high, inliers = np.quantile(joins, [0.25, 0.75, _INLIERS])
    values = np.append(max(high + _FENCE * (high - low), inliers), lengths)
    values = values[(values >= values[0]) & (values > 0)] * _CLEARANCE
    values = values if len(values) else np.ones(1)
    clusters, _, largest = tree.hierarchy.profile(values)
    whole = largest >= _WHOLE * largest[-1]  # a forest never becomes one group
    near = whole & (values <= _WIDER * values[whole][0])
    eps = float(values[near][clusters[near].argmin()])
    shorter = np.array([*short_decimals(eps, unit, lengths), eps])
    return tree, float(shorter[np.argmax(tree.hierarchy.profile(shorter).clusters == clusters[near].min())])
