"""The names that a user gives to rows. They belong to the table's rows, so they outlast any setting."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa


@dataclass(frozen=True, eq=False)
class RowNames:
    """Immutable, so that undo is a list of earlier values."""

    codes: np.ndarray  # for each row of the table, a position in the vocabulary
    vocabulary: tuple[str, ...] = ("",)

    @classmethod
    def none(cls, rows: int) -> RowNames:
        return cls(np.zeros(rows, dtype=np.uint8))

    def assign(self, rows: np.ndarray, name: str) -> RowNames:
        """These rows of the table get `name`; "" takes theirs away."""
        name = name.strip()
        vocabulary = self.vocabulary if name in self.vocabulary else (*self.vocabulary, name)
        codes = self.codes.astype(np.min_scalar_type(len(vocabulary)))
        codes[rows] = vocabulary.index(name)
        return RowNames(codes, vocabulary)

    def texts(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The names of these rows of the table, "" for none."""
        return np.array(self.vocabulary, dtype=object)[self.codes[rows]]

    def of(self, rows: np.ndarray) -> RowNames:
        """The names of these rows alone, by their place among them."""
        return RowNames(self.codes[rows], self.vocabulary)

    def commonest(self, rows: np.ndarray) -> str:
        """The name that most of these rows have, "" for none."""
        return self.vocabulary[np.bincount(self.codes[rows], minlength=1).argmax()]

    def column(self) -> pa.Array:
        """Every row's name, null for none."""
        return pa.array([None, *self.vocabulary[1:]], pa.string()).take(self.codes)

    @cached_property
    def count(self) -> int:
        """How many rows have a name."""
        return int(np.count_nonzero(self.codes))

    def __bool__(self) -> bool:
        return self.count > 0
