"""Which columns are an embedding: a column of long vectors, or many numbered columns."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from dbscan_explorer.features.columns import kind_of, numbers_of, sample_of
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.typed import SHORTEST_VECTOR

AS_EMBEDDING = {"scaling": "none", "metric": "cosine", "reduction": "umap"}
_ROWS_MEASURED = 200
_ROUNDING = 0.01  # a length of 1 can be off by this much when the values are saved with three decimals


def first_vector(table: Table, taken: Iterable[str | None]) -> str | None:
    """The first column of vectors. One named as an embedding is preferred, since others may be token ids."""
    names = [name for name in table.vectors if name not in taken and name not in table.not_features]
    return min(names, key=lambda name: not re.search("emb|vec", name.lower()), default=None)


def numbered_columns(table: Table, columns: Iterable[str]) -> list[str]:
    """The largest set of numeric columns whose names differ only in digits, if enough to be a vector."""
    families: dict[str, list[str]] = {}
    for column in columns:
        families.setdefault(re.sub(r"\d+", "0", column), []).append(column)
    largest = max(families.values(), key=len, default=[])
    numbers = [column for column in largest if kind_of(table, column) == "number"]
    return numbers if len(numbers) >= SHORTEST_VECTOR else []


def unit_length_columns(table: Table, columns: Sequence[str]) -> list[str]:
    """The numbered columns, if their rows have length 1. Spectra and pixels do not."""
    family, rows = numbered_columns(table, columns), sample_of(len(table.frame), _ROWS_MEASURED)
    values = np.array([numbers_of(table, column, rows) for column in family]).clip(-2, 2)
    # The first column may be an id, since a table saved without names has all its columns numbered.
    for start in (0, 1) if family else ():
        lengths = np.linalg.norm(values[start:], axis=0)
        if (lengths > 0).any() and (np.abs(lengths[lengths > 0] - 1) < _ROUNDING).all():
            return family[start:]
    return []
