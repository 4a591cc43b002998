"""Stops on tracks, by how long they last. docs/core.md has the rule."""

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core._kernels.runs import LEVEL_BITS, find_stops, measure_blocks
from dbscan_core.clustering import NOISE
from dbscan_core.metrics import LARGEST, SQUARES, Floats, Ints, InvalidArgument, as_numbers, embed


class Tracks:
    """Fixes, put in order once, so that their stops are quickly found at any eps and duration.

    Parameters
    ----------
    points : array-like of shape (rows, columns)
    times : array-like of shape (rows,)
        Fixes of equal time keep the order of their rows.
    metric : str, default "euclidean"
    groups : array-like of shape (rows,), optional
        A number for each track.

    Examples
    --------
    >>> Tracks([[0], [1], [50], [90], [91]], times=[0, 60, 63, 66, 69]).stops(eps=5, duration=60).tolist()
    [0, 0, -1, -1, -1]
    """

    def __init__(
        self, points: ArrayLike, times: ArrayLike, metric: str = "euclidean", groups: ArrayLike | None = None
    ) -> None:
        (points, self._ruler), times = embed(points, metric), as_numbers(times, "times")
        groups = np.zeros(len(points)) if groups is None else as_numbers(groups, "groups")
        if not (times.shape == groups.shape == (len(points),) and np.isfinite([times, groups]).all()):
            raise InvalidArgument(
                f"times and groups must hold a finite number for each of {len(points)} rows"
            )
        self._order = np.lexsort((times, groups))
        self._points, self._times = points[self._order], times[self._order]
        self._bounds = np.flatnonzero(np.diff(groups[self._order], prepend=np.nan, append=np.nan))
        centres, radii, level, size = list[Floats](), [], self._points, 1 << LEVEL_BITS
        while len(level):
            level = level[: len(level) // size * size].reshape(-1, size, points.shape[1]).mean(axis=1)
            centres.append(level)
            radii.append(np.zeros(len(level)))
            measure_blocks(self._points, size ** len(centres), self._ruler.norm, level, radii[-1])
        self._balls = np.concatenate(centres), np.concatenate(radii), np.cumsum([0, *map(len, radii[:-1])])

    def spans(self, eps: float, duration: float) -> tuple[Ints, Ints]:
        """Each stop's first and last position among the fixes in order."""
        firsts, lasts = np.empty((2, len(self._order)), np.int64)
        rule = self._ruler.limit(eps), float(duration), self._ruler.norm
        count = find_stops(self._points, self._times, self._bounds, *rule, self._balls, firsts, lasts)
        return firsts[:count], lasts[:count]

    def stops(self, eps: float, duration: float) -> Ints:
        """Each row's stop, or -1.

        Parameters
        ----------
        eps : float
        duration : float
            The shortest stay, in the unit of the times.

        Returns
        -------
        ndarray of int64, shape (rows,)
            Stops are numbered by their first row, as clusters are.

        Examples
        --------
        >>> Tracks([[9], [0], [9], [0]], times=[3, 0, 2, 1]).stops(eps=1, duration=1).tolist()
        [0, 1, 0, 1]
        """
        (firsts, lasts), labels = self.spans(eps, duration), np.empty(len(self._order), np.int64)
        steps = np.zeros(len(labels) + 1, np.int64)
        # The odd results are of the stretches between the stops.
        first_rows = np.minimum.reduceat(np.append(self._order, 0), np.ravel([firsts, lasts + 1], "F"))[::2]
        steps[firsts] = first_rows.argsort().argsort() + 1
        steps[lasts + 1] -= steps[firsts]
        labels[self._order] = steps[:-1].cumsum() + NOISE
        return labels

    def usual_interval(self) -> float:
        """The median time from one fix to the next of its track; 0 if no time passes."""
        steps = np.delete(np.diff(self._times), self._bounds[1:-1] - 1)
        return float(np.median(steps[steps > 0])) if steps.any() else 0.0

    def displacements(self, duration: float, most: int) -> Floats:
        """For up to `most` fixes, the distance to the first fix of their track that is `duration` later."""
        probes, found = np.arange(0, len(self._order), len(self._order) // most + 1), []
        for track in np.unique(np.searchsorted(self._bounds, probes, side="right")):
            low, high = self._bounds[track - 1 : track + 1]
            own = probes[slice(*np.searchsorted(probes, [low, high]))]
            later = low + np.searchsorted(self._times[low:high], self._times[own] + duration)
            found.append(np.abs(self._points[own[later < high]] - self._points[later[later < high]]))
        gaps, norm = np.concatenate(found), self._ruler.norm
        rdists = gaps.max(axis=1) if norm == LARGEST else (gaps**2 if norm == SQUARES else gaps).sum(axis=1)
        return self._ruler.eps_of(rdists)
