"""The cluster tree on the slider's scale of ε, and the reachability plot. Both are drawn as images."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from dbscan_core.cluster_tree import ClusterTree, CondensedTree, Selection
from dbscan_explorer.charts.canvas import layout_image, with_palette
from dbscan_explorer.charts.curves import MARGIN, curve_figure, log_eps_axis
from dbscan_explorer.charts.scatter import own_eps_text, trace
from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.charts.theme import PALETTE_SIZE, Figure, Theme, halo
from dbscan_explorer.features import Features
from dbscan_explorer.tuning.tracks import EpsTrack

_PX_A_BRANCH = 1.5  # closer branches could not be told apart, so the smallest are left out
_STEPS = 24  # a branch's width is measured at this many values of ε
_SPACING = 0.3  # the room between branches, as a share of their rows
_REACH_PX = 6
_MOST_NAMED, _PX_A_NAME = 12, 14
_MOST_DESCRIBED = 6
_GREY, _INK = PALETTE_SIZE + 1, PALETTE_SIZE + 2  # in an image, 0 is empty and the palette comes next
_HIDDEN = {"visible": False, "range": [0, 1], "fixedrange": True}


@dataclass(frozen=True, eq=False)
class TreeLayout:
    tree: CondensedTree
    branches: np.ndarray  # the branches of `tree` that are drawn
    lives: np.ndarray  # the radii at which they end and are born, as drawn
    heights: np.ndarray  # of their middles, from 0 to 1
    pixels: np.ndarray  # 1 + an index into `branches`, or 0
    ends: tuple[float, float]  # of the axis, in log10(ε)
    fineness: int

    def branch_at(self, x: float, y: float) -> int | None:
        height, width = self.pixels.shape
        column, row = (x - self.ends[0]) / (self.ends[1] - self.ends[0]) * width, (1 - y) * height
        first, stop = (max(int(column) + side * self.fineness, 0) for side in (-1, 2))
        rows, columns = np.nonzero(self.pixels[:, first:stop])
        distances = np.hypot(rows - row, first + columns - int(column))
        if not len(rows) or distances.min() > _REACH_PX * self.fineness:
            return None
        nearest = distances.argmin()
        return int(self.branches[self.pixels[rows[nearest], first + columns[nearest]] - 1])

    def lives_at(self, branch: int, radius: float) -> bool:
        end, birth = self.lives[:, self.branches.tolist().index(branch)]
        return bool(end <= radius < birth)

    def rows_of(self, branch: int) -> np.ndarray:
        return np.sort(self.tree.tree.order[self.tree.start[branch] : self.tree.stop[branch]])


def _image_size(size: tuple[int, int], fineness: int) -> tuple[int, int]:
    margins = MARGIN["l"] + MARGIN["r"], MARGIN["t"] + MARGIN["b"]
    width, height = np.subtract(size, margins).clip(10, 2000)
    return int(width) * fineness, int(height) * fineness


def _middles(parents: list[int], sizes: list[float]) -> tuple[np.ndarray, float]:
    """Each branch gets room for its children side by side. Returns the middles, and the room of all."""
    room, inner = list(sizes), [0.0] * len(sizes)
    for branch in range(len(sizes) - 1, -1, -1):
        room[branch] = max(sizes[branch] * (1 + _SPACING), inner[branch], 1)
        if branch:
            inner[parents[branch]] += room[branch]
    middles, free = [room[0] / 2], [(room[0] - inner[0]) / 2]
    for branch in range(1, len(sizes)):
        middles.append(free[parents[branch]] + room[branch] / 2)
        free[parents[branch]] += room[branch]
        free.append(middles[branch] - inner[branch] / 2)
    return np.array(middles), room[0]


def _simplified(tree: CondensedTree, most: int) -> tuple[CondensedTree, np.ndarray]:
    """The tree without its smallest side branches, and at most `most` of its branches, parents first.

    Taking just the largest branches would not do: in a crowded tree, they are short pieces of the trunk.
    """
    sides, room = 1 + np.flatnonzero(tree.start[1:] != tree.start[tree.parent[1:]]), most // 2
    if len(sides) > room:
        least = int(np.partition(tree.size[sides], -room)[-room])
        forks = np.unique(tree.parent[sides[tree.size[sides] >= least]])  # more than `room` only on ties
        tree = tree.tree.condense(least + (len(forks) > room))
    # A parent is larger than its children, so the largest branches are a tree too.
    return tree, np.sort(np.argsort(-tree.size, kind="stable")[:most])


def _same_branches(tree: CondensedTree, simple: CondensedTree, branches: np.ndarray) -> np.ndarray:
    """For each of these branches of the simplified tree, the branch of the whole tree with the same rows."""
    keys, wanted = (each.start.astype(np.int64) << 32 | each.stop for each in (tree, simple))
    order = np.argsort(keys)
    return order[np.searchsorted(keys, wanted[branches], sorter=order)]


def lay_out(
    tree: CondensedTree,
    features: Features,
    track: EpsTrack,
    size: tuple[int, int],
    fineness: int = 1,
    selection: Selection | None = None,
) -> TreeLayout:
    """Places and draws the branches. A branch's width at each ε is in proportion to its rows there."""
    (width, height), ends = _image_size(size, fineness), (np.log10(track.low), np.log10(track.high))
    simple, own = _simplified(tree, int(height / fineness / _PX_A_BRANCH))
    parents = np.searchsorted(own, simple.parent[own])
    middles, room = _middles(parents.tolist(), simple.size[own].tolist())
    branches = _same_branches(tree, simple, own)
    if selection:  # a cluster may be born partway along a simplified branch, and is drawn over it from there
        clusters = selection.branches[np.isin(tree.start[selection.branches], simple.start[own]), None]
        starts, births = tree.start[clusters], tree.birth[clusters]
        is_partway = (simple.end[own] < births) & (births < simple.birth[own])
        which, under = np.nonzero((starts == simple.start[own]) & is_partway)
        branches = np.append(branches, clusters[which])
        own, middles = np.append(own, own[under]), np.append(middles, middles[under])
    lives = np.array([simple.end[own], tree.birth[branches]])
    first, last = np.log10(features.eps_of(lives).clip(track.low, track.high))
    logs = np.linspace(first, last, _STEPS, axis=1)
    widths = simple.sizes_at(own[:, None], features.radius(10**logs)) / room * height
    halves = (widths.clip(fineness) - 1) / 2  # the outline adds a pixel
    x, y = (logs - ends[0]) / (ends[1] - ends[0]) * width, (1 - middles[:, None] / room) * height
    outlines = np.hstack([np.dstack([x, y - halves]), np.dstack([x, y + halves])[:, ::-1]])
    picture = Image.new("I", (width, height))
    pen = ImageDraw.Draw(picture)
    for index, outline in enumerate(outlines.reshape(len(branches), -1).tolist()):
        pen.polygon(outline, index + 1, index + 1)
        if 0 < index < len(parents):
            fork = [x[index, -1], y[index, 0], x[index, -1], y[parents[index], 0]]
            pen.line(fork, int(parents[index]) + 1, fineness)
    return TreeLayout(tree, branches, lives, middles / room, np.asarray(picture), ends, fineness)


def _image(codes: np.ndarray, window: tuple[float, float, float, float], theme: Theme) -> dict[str, Any]:
    colours = [*((colour, 255) for colour in theme.clusters), (theme.noise, 150), (theme.text, 255)]
    return layout_image(with_palette(Image.fromarray(codes), colours), window)


def tree_image(layout: TreeLayout, colours: bytes, theme: Theme) -> dict[str, Any]:
    """`colours` has an index in the palette for each drawn branch, and PALETTE_SIZE for grey."""
    codes = np.append(0, np.frombuffer(colours, np.uint8) + 1).astype(np.uint8)
    return _image(codes[layout.pixels], (*layout.ends, 0, 1), theme)


def selected_colours(layout: TreeLayout, shown: Coloured) -> bytes:
    """Under HDBSCAN the branches within a cluster have its colour, and the rest are grey."""
    assert shown.result.clustering.selection
    labels = shown.result.clustering.selection.branch_labels[layout.branches]
    return np.append(shown.colours, PALETTE_SIZE).astype(np.uint8)[labels].tobytes()


def tree_figure(features: Features, track: EpsTrack, title: str, theme: Theme) -> Figure:
    xaxis = log_eps_axis(track, features.eps_unit, theme)
    return curve_figure([], title, xaxis, theme, yaxis=_HIDDEN, dragmode=False)


def tree_title(layout: TreeLayout) -> str:
    drawn, count = len(layout.branches), len(layout.tree.parent)
    return "<b>Cluster tree</b>" + (f": {drawn:,} of {count:,} branches" if drawn < count else " along ε")


def tree_description(layout: TreeLayout, features: Features) -> str:
    """The tree in words, for those who cannot see it: its largest branches, and where each lives."""
    tree, unit = layout.tree, features.eps_unit
    words = [f"The tree has {len(tree.parent):,} branch{'es' if len(tree.parent) > 1 else ''} along ε."]
    sizes = tree.size[layout.branches]
    for index in np.argsort(-sizes, kind="stable")[1:_MOST_DESCRIBED]:
        end, birth = features.eps_of(layout.lives[:, index]).tolist()
        until = f" to {own_eps_text(birth, unit)}" if birth < np.inf else ""
        words.append(f"One of size {sizes[index]:,} lives from {own_eps_text(end, unit)}{until}.")
    return " ".join(words)


def with_own_cuts(figure: Figure, layout: TreeLayout, shown: Coloured, theme: Theme) -> Figure:
    """The figure with a mark on each HDBSCAN cluster's branch, at that cluster's own ε."""
    found, unit = shown.result.clustering, shown.result.features.eps_unit
    assert found.selection
    _, clusters, drawn = np.intersect1d(found.selection.branches, layout.branches, return_indices=True)
    clusters, drawn = np.sort(clusters), drawn[np.argsort(clusters)]
    x = np.log10(found.eps[clusters].clip(1e-300)).clip(*layout.ends)
    y = layout.heights[drawn]
    texts = [f" {c}: {own_eps_text(found.eps[c], unit)}" for c in clusters[: _MOST_NAMED + 1]]
    marker = {"symbol": "line-ns-open", "size": 14, "color": theme.text, "line": {"width": 2}}
    labels = {"text": texts, "textposition": "middle right", "textfont": {"shadow": halo(theme)}}
    gaps = np.diff(np.sort(y)) * len(layout.pixels) / layout.fineness
    has_room = len(clusters) <= _MOST_NAMED and (gaps >= _PX_A_NAME).all()
    mode = "markers+text" if has_room else "markers"
    return figure | {"data": [trace(x, y, mode=mode, marker=marker, **labels, cliponaxis=False)]}


@dataclass(frozen=True, eq=False)
class Bars:
    """The reachability plot: a bar for each column of pixels, as high as the highest of its rows."""

    filled: np.ndarray  # [pixel row, pixel column]
    rows: np.ndarray  # a row for each bar, whose cluster gives the colour
    ends: tuple[float, float]
    fineness: int


def reachability_bars(
    tree: ClusterTree, features: Features, track: EpsTrack, size: tuple[int, int], fineness: int = 1
) -> Bars:
    (width, height), ends = _image_size(size, fineness), (np.log10(track.low), np.log10(track.high))
    starts = np.arange(width) * len(tree.order) // width
    tops = features.eps_of(np.maximum.reduceat(tree.reachability, starts))
    filled = np.geomspace(track.high, track.low, height)[:, None] <= tops
    return Bars(filled, tree.order[starts], ends, fineness)


def reachability_image(bars: Bars, shown: Coloured, theme: Theme) -> dict[str, Any]:
    """Each cluster is a valley under the line of its ε."""
    found, height = shown.result.clustering, len(bars.filled)
    labels = found.labels[bars.rows]
    codes = bars.filled * np.append(shown.colours + 1, _GREY).astype(np.uint8)[labels]
    eps = np.append(found.eps, 0 if found.selection else shown.result.method.eps)[labels]
    line = (bars.ends[1] - np.log10(eps.clip(1e-300))) / (bars.ends[1] - bars.ends[0]) * height
    codes[np.abs(np.arange(height)[:, None] - line) < bars.fineness] = _INK
    return _image(codes, (0, 1, *bars.ends), theme)


def reachability_figure(features: Features, track: EpsTrack, theme: Theme) -> Figure:
    title = "<b>Reachability</b>: clusters are valleys under ε"
    yaxis = log_eps_axis(track, features.eps_unit, theme)
    return curve_figure([], title, _HIDDEN, theme, yaxis=yaxis, dragmode=False)
