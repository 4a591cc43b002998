"""Small helpers over Arrow arrays of text."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.parallel import run_chunks

_SAMPLE_CELLS = 400
_ROWS_WORTH_THREADS = 50_000
_Result = TypeVar("_Result")


def flags(truths: pa.Array) -> np.ndarray:
    """Arrow's truth values as NumPy's, with null as False."""
    return truths.fill_null(False).to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Which cells match `pattern` from start to end."""
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def blanked(cells: pa.Array, where: np.ndarray) -> pa.Array:
    return pc.if_else(where, None, cells) if where.any() else cells


def sample(cells: pa.Array) -> pa.Array:
    """Some filled cells from all over a column, to find out cheaply what is worth trying on the rest."""
    filled = cells.drop_null()
    if len(filled) <= _SAMPLE_CELLS:
        return filled
    return filled.take(np.linspace(0, len(filled) - 1, _SAMPLE_CELLS).astype(np.int64))


def try_cast(text: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        # Arrow builds an error message for every cell that fails, so a few cells are tried first.
        text[:_SAMPLE_CELLS].cast(kind)
        return text.cast(kind)
    except pa.ArrowInvalid:
        return None


def map_on_threads(
    job: Callable[[int], _Result], items: range, rows: int, stage: str | None
) -> list[_Result]:
    """`job` for each item, in parallel if the table is large. That pays because Arrow releases the GIL."""
    results: dict[int, _Result] = {}

    def run(start: int, stop: int) -> None:
        results.update((item, job(item)) for item in items[start:stop])

    run_chunks(run, len(items), 1 if rows >= _ROWS_WORTH_THREADS else max(len(items), 1), stage)
    return [results[item] for item in items]


def trimmed(text: pa.Array) -> pa.Array:
    """The cells without white space around them. Most columns have none, and are then not copied."""
    codes = np.frombuffer(text.buffers()[2] or b"", np.uint8)
    if not len(codes) or (codes.min() > ord(" ") and codes.max() < 128):
        return text
    short = pc.utf8_trim_whitespace(text)
    return text if short.equals(text) else short
