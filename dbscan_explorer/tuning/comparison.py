"""What became of the clusters of one setting at another."""

from dataclasses import dataclass

import numpy as np

from dbscan_core import Clustering
from dbscan_explorer.summary.overlap import Overlaps, overlaps
from dbscan_explorer.wording import counted, list_of

_MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class Comparison:
    """How the clusters differ between two settings. In each array of clusters, the largest come first."""

    links: Overlaps  # clusters before and after that share a row which is core in either; largest first
    split: np.ndarray  # clusters before, with several links
    merged: np.ndarray  # clusters after, with several links
    fallen: np.ndarray  # clusters before, with none
    new: np.ndarray  # clusters after, with none
    heirs: np.ndarray  # for each cluster before, the one after where each is the other's main part; or -1
    changed: np.ndarray  # a mask of the rows that the next three count
    to_noise: int
    from_noise: int
    moved: int

    @property
    def nbytes(self) -> int:
        return self.changed.nbytes + self.heirs.nbytes + 3 * self.links.rows.nbytes

    def cluster_sentences(self) -> list[str]:
        before, after, _ = self.links
        splits = [f"{c} → {_listed(after[before == c])}" for c in self.split[:_MOST_NAMED]]
        merges = [f"{_listed(before[after == c])} → {c}" for c in self.merged[:_MOST_NAMED]]
        told = [
            ("Split", _first_of(splits, len(self.split))),
            ("Merged", _first_of(merges, len(self.merged))),
            ("Fell to noise", _listed(self.fallen, 8)),
            ("New", _listed(self.new, 8)),
        ]
        return [f"{what}: {which}." for what, which in told if which]

    def row_sentence(self, noun: str = "cluster") -> str:
        counts = {
            "fell to noise": self.to_noise,
            "left the noise": self.from_noise,
            f"changed {noun}": self.moved,
        }
        parts = [f"{counted(count, 'row')} {what}" for what, count in counts.items() if count]
        return f"{list_of(parts)}." if parts else f"No row changed {noun}."


def compare(before: Clustering, after: Clustering) -> Comparison:
    # A mere border point that changes sides splits and merges nothing.
    core = before.is_core | after.is_core
    links = _between_clusters(overlaps(before.labels[core], after.labels[core]))
    every = overlaps(before.labels, after.labels)
    split, fallen = _by_links(links.first, np.bincount(every.first + 1, every.rows)[1:])
    merged, new = _by_links(links.second, np.bincount(every.second + 1, every.rows)[1:])

    # The pairs come largest first, so a cluster's first pair is its main part.
    pairs, heirs = _between_clusters(every), np.full(before.n_clusters, -1)
    main_before, main_after = (np.unique(labels, return_index=True)[1] for labels in pairs[:2])
    mutual = np.intersect1d(main_before, main_after)
    heirs[pairs.first[mutual]] = pairs.second[mutual]
    # Noise, the label -1, takes the last entry; a cluster without an heir matches no label.
    expected = np.append(np.where(heirs < 0, -2, heirs), -1)
    changed = expected[before.labels] != after.labels
    to_noise = int(every.rows[(every.first >= 0) & (every.second < 0)].sum())
    from_noise = int(every.rows[(every.first < 0) & (every.second >= 0)].sum())
    moved = int(np.count_nonzero(changed)) - to_noise - from_noise
    return Comparison(links, split, merged, fallen, new, heirs, changed, to_noise, from_noise, moved)


def matching_colours(comparison: Comparison, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The colours `before`, changed so that a cluster that lives on has one colour in both pictures."""
    heirs, (parts, wholes, _) = comparison.heirs, comparison.links
    colours, kept = before.copy(), np.flatnonzero(heirs >= 0)
    colours[kept] = after[heirs[kept]]
    # A cluster that was absorbed must still differ from the one that absorbed it.
    given_up = after.copy()
    given_up[heirs[kept]] = before[kept]
    clash = (heirs[parts] < 0) & (colours[parts] == after[wholes])
    colours[parts[clash]] = given_up[wholes[clash]]
    return colours


def _between_clusters(pairs: Overlaps) -> Overlaps:
    order = np.argsort(-pairs.rows, kind="stable")
    order = order[(pairs.first[order] >= 0) & (pairs.second[order] >= 0)]
    return Overlaps(*(part[order] for part in pairs))


def _by_links(linked: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The clusters with several links, and those with none."""
    order = np.argsort(-sizes, kind="stable")
    links = np.bincount(linked, minlength=len(sizes))[order]
    return order[links > 1], order[links == 0]


def _listed(clusters: np.ndarray, most: int = _MOST_NAMED) -> str:
    return list_of([str(cluster) for cluster in clusters.tolist()], most)


def _first_of(told: list[str], count: int) -> str:
    return "; ".join(told) + (f"; {count - len(told):,} more" if count > len(told) else "")
