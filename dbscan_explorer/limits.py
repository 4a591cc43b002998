"""The stated limits. Input past one is refused before the work that it would cost."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from dbscan_explorer.errors import InputError

MAX_FILE_BYTES = 2**30
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000
MAX_VECTOR_VALUES = 4_096
MAX_NESTING = 32
MAX_MIN_POINTS = 1_000  # without weights; with them min_points is a total of any size
MAX_VALUE = 1e150  # beyond it, squares overflow


def check_min_points(min_points: int, weighted: bool) -> None:
    if min_points > MAX_MIN_POINTS and not weighted:
        raise InputError(f"min_points is {min_points:,}; without weights the limit is {MAX_MIN_POINTS:,}.")


# At its peak, reading holds a file's bytes, its cells and their values, which are each about as large.
_MEMORY_PER_BYTE = 3
_allowance: ContextVar[tuple[int, Callable[[int], None]] | None] = ContextVar("allowance", default=None)


@contextmanager
def memory_allowance(size: int, claim: Callable[[int], None] = lambda _: None) -> Iterator[None]:
    """Reading in the block is refused as soon as it is seen to need more than `size` bytes of memory.

    `claim` is called with each amount that fits in `size`, and may raise to refuse it too.
    """
    token = _allowance.set((max(size, 0), claim))
    try:
        yield
    finally:
        _allowance.reset(token)


def allowed_memory() -> int | None:
    return allowance[0] if (allowance := _allowance.get()) else None


def check_memory(needed: int, what: str = "Reading the file") -> None:
    if allowance := _allowance.get():
        free, claim = allowance
        if needed > free:
            raise InputError(
                f"{what} needs more than the {free / 2**20:,.0f} MB of memory that is free for it. "
                "Keep fewer rows or columns."
            )
        claim(needed)


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"The file is larger than the limit of {MAX_FILE_BYTES / 2**30:g} GB. "
            "Keep fewer rows or columns, or save it as Parquet."
        )
    check_memory(_MEMORY_PER_BYTE * size)


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The file unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} GB. "
            "Keep fewer rows or columns."
        )
    check_memory(_MEMORY_PER_BYTE * size)


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(
            f"The file is nested deeper than the limit of {MAX_NESTING} levels. Flatten it first."
        )


def check_vector(values: int) -> None:
    if values > MAX_VECTOR_VALUES:
        raise InputError(
            f"A row has {values:,} values, and the limit for a vector is {MAX_VECTOR_VALUES:,}. Keep fewer."
        )


def check_shape(rows: int = 0, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"The table has more than the limit of {MAX_ROWS:,} rows. Keep a sample of them.")
    if columns > MAX_COLUMNS:
        raise InputError(f"The table has more than the limit of {MAX_COLUMNS:,} columns. Keep fewer of them.")


def check_lines(lines: int) -> None:
    """Refuse a text with too many lines before it is parsed, allowing some extra for titles and comments."""
    check_shape(rows=lines - 10_000)
