"""How each point is marked. Markers and images are both drawn from a Paint, so they look alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dbscan_explorer.charts.theme import DARK, PALETTE_SIZE, SEQUENTIAL, Theme
from dbscan_explorer.features.methods.method import Labels
from dbscan_explorer.names import RowNames

CORE, BORDER, NOISE, ASSIGNED = "circle", "circle-open", "x-thin-open", "cross-thin-open"
_FADED = 0.35


class DeferredArray:
    """A field of a dataclass that takes an array, or a function that makes it on first use.

    While ε is dragged, most of a picture's arrays are never read, and so are never made.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, instance: Any, value: np.ndarray | Callable[[], np.ndarray]) -> None:
        vars(instance)[self.name] = value

    def __get__(self, instance: Any, owner: type) -> np.ndarray:
        if instance is None:  # raising here tells the dataclass that the field has no default
            raise AttributeError(self.name)
        if callable(value := vars(instance)[self.name]):
            value = vars(instance)[self.name] = value()
        return value


@dataclass(frozen=True)
class Style:
    colour: str
    symbol: str = CORE
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Paint:
    """`codes` gives each point's index in `styles`. Later styles are drawn over earlier ones."""

    codes: DeferredArray = DeferredArray()
    styles: tuple[Style, ...] = ()
    legend: tuple[tuple[str, Style], ...] = ()
    line: tuple[np.ndarray, np.ndarray] | None = None  # drawn only in images, in the last style's colour

    def colour_of(self, points: np.ndarray | int) -> str:
        """The commonest colour among these points."""
        return self.styles[np.bincount(np.ravel(self.codes[points])).argmax()].colour

    def lighting(self, points: np.ndarray, fade: float = _FADED) -> "Paint":
        """A copy that highlights these points: they are drawn on top, and all others are faded."""
        codes = self.codes.copy()
        codes[points] += len(self.styles)
        faded = tuple(replace(style, opacity=fade) for style in self.styles)
        return Paint(codes, faded + self.styles, self.legend)


def unclustered(count: int, theme: Theme) -> Paint:
    return Paint(np.zeros(count, np.uint8), (Style(theme.noise),))


def cluster_codes(labels: np.ndarray, is_core: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Each point's style. Noise is drawn first, so that it never hides a cluster, then border, then core."""
    # The label -1 takes the last entry.
    codes = np.append(colours + 1, 0).astype(np.uint8).take(labels)
    codes += is_core.view(np.uint8) * np.uint8(PALETTE_SIZE)
    return codes


def cluster_styles(theme: Theme) -> tuple[tuple[Style, ...], tuple[tuple[str, Style], ...]]:
    """The styles that `cluster_codes` refers to, and their legend."""
    noise = Style(theme.noise, NOISE)
    styles = (noise, *(Style(colour, symbol) for symbol in (BORDER, CORE) for colour in theme.clusters))
    return styles, (("core", Style(theme.text)), ("border", Style(theme.text, BORDER)), ("noise", noise))


def by_cluster(labels: np.ndarray, is_core: np.ndarray, colours: np.ndarray, theme: Theme) -> Paint:
    return Paint(cluster_codes(labels, is_core, colours), *cluster_styles(theme))


def by_labels(found: Labels, colours: np.ndarray, theme: Theme) -> Paint:
    """As `by_cluster`, with a mark of their own for assigned points, and no legend where all are alike."""
    paint = by_cluster(found.labels, found.is_core, colours, theme)
    if found.before is None:
        return paint if found.method.by_density else replace(paint, legend=())
    paint.codes[found.assigned] += 2 * PALETTE_SIZE
    styles = tuple(Style(colour, ASSIGNED) for colour in theme.clusters)
    legend = (*paint.legend, ("assigned", Style(theme.text, ASSIGNED)))
    return Paint(paint.codes, paint.styles + styles, legend)


def by_column(column: pd.Series, theme: Theme) -> Paint:
    """A colour for each common value, or for each eighth of a column of many numbers."""
    if isinstance(column.dtype, pd.CategoricalDtype):  # times of day
        column = column.astype(column.dtype.categories.dtype)
    counts = column.value_counts()
    if column.dtype.kind in "iufMm" and len(counts) > PALETTE_SIZE:
        known = column.replace([np.inf, -np.inf], np.nan)
        shares = np.arange(len(SEQUENTIAL)) / len(SEQUENTIAL)
        starts = known.quantile(shares, interpolation="lower").drop_duplicates()
        codes = np.where(known.notna(), np.searchsorted(starts, known, side="right"), 0)
        names = [f"≥ {start:.4g}" if column.dtype.kind == "f" else f"≥ {_short(start)}" for start in starts]
        colours = [SEQUENTIAL[int(share * len(SEQUENTIAL))] for share in starts.index]
    else:
        common = counts.index[:PALETTE_SIZE].sort_values()
        codes = common.get_indexer(column) + 1
        names, colours = [_short(value) for value in common], list(theme.clusters)
    styles = (Style(theme.noise), *(Style(colour) for colour in colours[: len(names)]))
    legend = [*zip(names, styles[1:], strict=True), *([] if codes.all() else [("other or blank", styles[0])])]
    return Paint(codes.astype(np.uint8), styles, tuple(legend))


def _short(value: object) -> str:
    text = str(value)
    return text.removeprefix("0 days ") if isinstance(value, pd.Timedelta) else text.removesuffix(" 00:00:00")


def by_name(names: RowNames, rows: np.ndarray, theme: Theme) -> Paint:
    """A colour for each of the commonest names that the user gave to these rows."""
    own = names.codes[rows]
    counts = np.bincount(own, minlength=len(names.vocabulary))
    counts[0] = 0
    common = np.sort(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), PALETTE_SIZE)])
    positions = np.zeros(len(counts), np.uint8)
    positions[common] = np.arange(len(common)) + 1
    styles = (Style(theme.noise), *map(Style, theme.clusters))
    legend = [(names.vocabulary[code], styles[positions[code]]) for code in common]
    rest = "other or no name" if np.count_nonzero(counts) > len(common) else "no name"
    return Paint(positions[own], styles, (*legend, (rest, styles[0])))


def by_score(scores: np.ndarray, theme: Theme) -> Paint:
    """Outlier scores in equal steps from 0 to 1. The highest are on top, and stand out most."""
    colours = SEQUENTIAL if theme is DARK else SEQUENTIAL[::-1]
    styles, steps = tuple(map(Style, colours)), len(colours)
    legend = tuple((f"≥ {step / steps:.2g}", styles[step]) for step in range(0, steps, 2))
    return Paint(np.minimum(scores * steps, steps - 1).astype(np.uint8), styles, legend)
