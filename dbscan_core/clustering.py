"""The result of DBSCAN at one setting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dbscan_core.metrics import Flags, Ints

NOISE = -1


@dataclass(frozen=True, eq=False)
class Clustering:
    """A label for each row, -1 for noise. Clusters are numbered by their first core row."""

    labels: Ints
    is_core: Flags

    @cached_property
    def n_clusters(self) -> int:
        return int(self.labels.max(initial=NOISE)) + 1

    @cached_property
    def n_core(self) -> int:
        return int(np.count_nonzero(self.is_core))

    @cached_property
    def n_noise(self) -> int:
        return int(np.count_nonzero(self.labels == NOISE))

    @property
    def n_border(self) -> int:
        return len(self.labels) - self.n_core - self.n_noise
