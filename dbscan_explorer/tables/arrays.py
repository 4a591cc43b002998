"""Small helpers over Arrow arrays of text."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.parallel import run_chunks

_SAMPLE_CELLS = 400
_ROWS_WORTH_THREADS = 50_000
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def flags(truths: pa.Array) -> np.ndarray:
    """Arrow's truth values as NumPy's, with null as False."""
    return truths.fill_null(False).to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Which cells match `pattern` from start to end."""
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def blanked(cells: pa.Array, where: np.ndarray) -> pa.Array:
    return pc.if_else(where, None, cells) if where.any() else cells


def without(text: pa.Array, words: Collection[str]) -> pa.Array:
    """The cells, with null for each that is one of the `words`."""
    if (pc.min(pc.binary_length(text)).as_py() or 0) > max(len(word.encode()) for word in words):
        return text
    return blanked(text, flags(pc.is_in(text, pa.array(words, pa.string()))))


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
    job: Callable[[_Item], _Result], items: Sequence[_Item], rows: int, stage: str | None
) -> list[_Result]:
    """`job` for each item, in parallel if the table is large. That pays because Arrow releases the GIL."""
    results: dict[int, _Result] = {}

    def run(start: int, stop: int) -> None:
        results.update(enumerate(map(job, items[start:stop]), start))

    run_chunks(run, len(items), 1 if rows >= _ROWS_WORTH_THREADS else max(len(items), 1), stage)
    return [results[index] for index in range(len(items))]


def bytes_of(text: pa.Array) -> np.ndarray:
    """The bytes of all cells, end to end. One pass over them is far quicker than a search of each cell."""
    _, offsets, codes = text.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]] if codes else (0, 0)
    return np.frombuffer(codes or b"", np.uint8)[start:end]


def holds_any(text: pa.Array, characters: str) -> bool:
    codes = bytes_of(text)
    return any((codes == code).any() for code in characters.encode())


def trimmed(text: pa.Array) -> pa.Array:
    """The cells without white space around them. Most columns have none, and are then not copied."""
    codes = bytes_of(text)
    if not len(codes) or (codes.min() > ord(" ") and codes.max() < 128):
        return text
    short = pc.utf8_trim_whitespace(text)
    return text if short.equals(text) else short
