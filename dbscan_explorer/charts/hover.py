"""What hovering over a point says about its row."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.method import Labels
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import POINT_TYPES, point_types
from dbscan_explorer.summary.columns import telling_columns
from dbscan_explorer.wording import shortened

_MOST_COLUMNS = 10
_MOST_LETTERS, _MOST_LETTERS_OF_TEXT = 50, 280
_LINE = r".{1,60}(?: |$)|.{60}"  # it ends at a space, if there is one


def row_texts(features: Features, points: np.ndarray) -> pa.Array:
    """The row's number and its cells as they came: any free text, the clustered columns, and the others."""
    rows, table, columns = features.rows[points], features.table, telling_columns(features)
    parts = [pc.binary_join_element_wise("row ", pa.array(rows + 1).cast(pa.string()), "")]
    first = [*filter(None, [columns.text]), *features.space.columns[: _MOST_COLUMNS - 2]]
    vectors = {*table.vectors, *(features.space.columns if columns.is_embedding else ())}
    names = [name for name in dict.fromkeys([*first, *table.cells.column_names]) if name not in vectors]
    for name in names[:_MOST_COLUMNS]:
        # A single row is sliced out, since `take` would first join all the chunks of a long column.
        column = table.cells_of(name)
        own = column.slice(rows[0], 1) if len(rows) == 1 else column.take(rows)
        most = _MOST_LETTERS_OF_TEXT if name == columns.text else _MOST_LETTERS
        whole = _as_text(own).fill_null("")
        ending = pc.if_else(pc.greater(pc.utf8_length(whole), most), "…", "")
        texts = pc.utf8_slice_codeunits(whole, 0, most)
        texts = pc.binary_join_element_wise(f"{shortened(name, _MOST_LETTERS)}: ", texts, ending, "")
        if name == columns.text:
            texts = pc.replace_substring_regex(texts, r"\s+", " ")
            texts = pc.utf8_rtrim_whitespace(pc.replace_substring_regex(texts, _LINE, "\\0\n"))
        parts.append(texts)
    return pc.binary_join_element_wise(*parts, "\n")


def _as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:  # Parquet's lists, records and bytes
        return pa.chunked_array([[str(cell) for cell in cells.to_pylist()]], pa.string())


@dataclass(frozen=True)
class HoverTexts:
    """Gives points their hover texts. It is a value, so that it can be part of a picture's cache key."""

    features: Features
    clustering: Labels | None = None
    names: RowNames | None = None

    def __call__(self, points: np.ndarray) -> list[str]:
        rows: list[str] = row_texts(self.features, points).to_pylist()
        if self.names:
            named = zip(rows, self.names.texts(self.features.rows[points]), strict=True)
            lines = ((row.partition("\n"), f", named {name}" if name else "") for row, name in named)
            rows = [number + name + end + cells for (number, end, cells), name in lines]
        if (found := self.clustering) is None:
            return rows
        kinds = zip(found.labels[points].tolist(), point_types(found)[points].tolist(), rows, strict=True)
        return [
            f"noise, {row}" if label < 0 else f"{found.method.noun} {label}, {POINT_TYPES[kind]}, {row}"
            for label, kind, row in kinds
        ]
