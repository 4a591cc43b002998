"""The names that a user gives to rows. They belong to the table's rows, so they outlast any setting."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from dbscan_explorer.wording import list_of

MOST_LETTERS = 100
NAMING_SHARE = 0.25  # of a cluster's rows; a name that fewer of them have does not name it


@dataclass(frozen=True, eq=False)
class RowNames:
    """Immutable, so that undo is a list of earlier values."""

    codes: np.ndarray  # for each row of the table, a position in the vocabulary
    corrected: np.ndarray  # a mask of the rows that were named by lasso or click, not with their cluster
    vocabulary: tuple[str, ...] = ("",)

    @classmethod
    def none(cls, rows: int) -> RowNames:
        return cls(np.zeros(rows, np.uint8), np.zeros(rows, bool))

    def assign(self, rows: np.ndarray, name: str, one_by_one: bool = False) -> RowNames:
        """These rows of the table get `name`; "" takes theirs away."""
        # A browser can send control characters and half of a surrogate pair, which no file can hold.
        fit = "".join(letter for letter in name[:MOST_LETTERS] if letter >= " " or letter.isspace())
        name = " ".join(fit.encode(errors="replace").decode().split())
        vocabulary = self.vocabulary if name in self.vocabulary else (*self.vocabulary, name)
        codes, corrected = self.codes.astype(np.min_scalar_type(len(vocabulary))), self.corrected.copy()
        codes[rows] = vocabulary.index(name)
        corrected[rows] |= one_by_one
        return self if np.array_equal(codes, self.codes) else RowNames(codes, corrected, vocabulary)

    def cluster_name(self, rows: np.ndarray) -> tuple[str, np.ndarray]:
        """The name of the cluster with these rows, and those of them that a new name would go to.

        Corrections keep their names. Where clusters with different names have merged, it has none.
        """
        own = rows if self.corrected[rows].all() else rows[~self.corrected[rows]]
        names = self._naming(own)
        return names[0] if len(names) == 1 else "", own

    def title(self, rows: np.ndarray) -> str:
        """What the cluster with these rows is called, such as "Adelie + Chinstrap"."""
        return " + ".join(self._naming(rows))

    def _naming(self, rows: np.ndarray) -> list[str]:
        """The common names among these rows, provided that most of the rows have one of them."""
        shares = self.shares(rows, NAMING_SHARE)
        return [*shares] if sum(shares.values()) > 0.5 else []

    def texts(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The names of these rows of the table, "" for none."""
        return np.array(self.vocabulary, dtype=object)[self.codes[rows]]

    def shares(self, rows: np.ndarray, least: float = 0) -> dict[str, float]:
        """The names among these rows, the commonest first, each with its share, which is `least` or more."""
        counts = np.bincount(self.codes[rows])
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= max(least * len(rows), 1))]
        return {self.vocabulary[code]: counts[code] / len(rows) for code in order if code}

    def mix(self, rows: np.ndarray, least: float = 0) -> str:
        """Such as "Gentoo" where all of these rows have that name, or else "Adelie (92%) and odd (8%)"."""
        shares = self.shares(rows, least).items()
        told = [name if part == 1 else f"{name} ({np.clip(part, 0.01, 0.99):.0%})" for name, part in shares]
        return list_of(told, most=3)

    def of(self, rows: np.ndarray) -> RowNames:
        """The names of these rows alone, by their index among them."""
        return RowNames(self.codes[rows], self.corrected[rows], self.vocabulary)

    def padded(self, count: int) -> RowNames:
        """For the same rows, perhaps with more after them."""
        more = (0, count - len(self.codes))
        if not more[1]:
            return self
        return RowNames(np.pad(self.codes, more), np.pad(self.corrected, more), self.vocabulary)

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + self.corrected.nbytes

    def column(self) -> pa.Array:
        """Every row's name, null for none."""
        return pa.array([None, *self.vocabulary[1:]], pa.string()).take(self.codes)

    @cached_property
    def count(self) -> int:
        """How many rows have a name."""
        return int(np.count_nonzero(self.codes))

    def __bool__(self) -> bool:
        return self.count > 0
