"""The range of eps over which a result holds, and a short decimal within it."""

import math
from collections.abc import Iterator

import numpy as np

from dbscan_core.hierarchy import Edges, Hierarchy

_NOISE_DRIFT = 0.05
_HAIR = 1e-6  # keeps a value clear of tied distances, where rounding would decide the result


class Stretches:
    """A result *holds* while the number of clusters stays and the noise share moves by 5 points at most."""

    def __init__(self, hierarchy: Hierarchy, edges: Edges) -> None:
        changes = [np.zeros(1), hierarchy.core_distances, hierarchy.join_distances, edges.eps]
        starts = np.unique(np.concatenate(changes))
        self._starts = starts[np.isfinite(starts)]
        profile = hierarchy.profile(self._starts)
        self._clustered = 1 - profile.noise_share
        self._runs = np.cumsum(np.diff(profile.clusters, prepend=0) != 0)

    def around(self, eps: float) -> tuple[float, float]:
        """An end that is open lies at half or twice `eps`."""
        at = self._starts.searchsorted(eps, "right") - 1
        run, clustered = self._runs[at], self._clustered[at]
        first = max(self._runs.searchsorted(run), self._clustered.searchsorted(clustered - _NOISE_DRIFT))
        beyond = min(
            self._runs.searchsorted(run, "right"),
            self._clustered.searchsorted(clustered + _NOISE_DRIFT, "right"),
        )
        low = self._starts[first] * (1 + _HAIR) or eps / 2
        high = self._starts[beyond] * (1 - _HAIR) if beyond < len(self._starts) else 2 * eps
        return float(min(low, eps)), float(max(high, eps))

    def shorten(self, eps: float, leeway: float, unit: float) -> float:
        """The shortest decimal, in `unit`, that gives the same result and is within `leeway` of `eps`."""
        low, high = self.around(eps)
        low, high = max(low, eps * (1 - leeway)), min(high, eps * (1 + leeway))
        for short in short_decimals(eps, unit):
            tied = np.ptp(self._starts.searchsorted([short * (1 - _HAIR), short * (1 + _HAIR)]))
            if low <= short <= high and not tied:
                return short
        return eps


def short_decimals(eps: float, unit: float) -> Iterator[float]:
    """Values on either side of `eps` that have one significant digit in `unit`, then two, and so on."""
    for digits in range(9):
        step = 10.0 ** (math.floor(math.log10(eps * unit)) - digits)
        for nudge in (0, -step, step):
            yield float(f"{eps * unit + nudge:.{digits}e}") / unit
