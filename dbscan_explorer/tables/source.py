"""From a path or an upload to unpacked bytes, and from those to UTF-8."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa

from dbscan_core.parallel import Cancelled, checkpoint
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.tables.arrays import try_cast
from dbscan_explorer.wording import quoted

CHUNK_BYTES = 2**24
_GZIP_CHUNK_BYTES = 2**18
_KEPT_BYTES = 2**27
_JUDGED_BYTES, _JUDGED_LINES = 200_000, 5_000
# On names of columns, chardet's confidence was 0.005 at most for signs alone, as in µm and °C, and 0.014 or
# more for one word of another language. Without evidence, the encoding of Western Windows is the likeliest.
_LEAST_CONFIDENCE = 0.007
_LETTERS_THEN_SIGNS = (rb"[\xc3-\xe1\xe3-\xff]", rb"[\xc2\xe2]")  # by their first byte in UTF-8
_BETWEEN_WORDS = rb"[^\w\x80-\xff]"
PathOrBytes = str | PathLike[str] | bytes


def load(source: PathOrBytes) -> bytes:
    data = source if isinstance(source, bytes) else _read_file(Path(source))
    limits.check_file_size(len(data))
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data)
    if not data or data.isspace():
        raise InputError("The file is empty.")
    return data


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str | None]:
    """The text as UTF-8 without a byte-order mark, and the encoding that it came in, or None for no text."""
    is_utf8 = _is_utf8(data)
    encoding = encoding or _likely_encoding(data.rstrip(b"\0"), is_utf8)  # a data logger may pad with NULs
    if encoding is None:
        return data, None
    # A recipe made on plain ASCII should still fit the next file, which may have an accent.
    encoding = "utf-8" if encoding == "ascii" else encoding.lower()
    try:
        # Most files are UTF-8 already, and a copy would be as large as the file.
        utf8 = data if is_utf8 and encoding in ("utf-8", "utf-8-sig") else data.decode(encoding).encode()
        return utf8.removeprefix(codecs.BOM_UTF8).rstrip(b"\0"), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line:,} is not {encoding} text. Set another encoding.") from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{quoted(encoding)} is not a known encoding. Try utf-8 or cp1252.") from error


def _is_utf8(data: bytes) -> bool:
    cell = [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)]  # with no copy
    return try_cast(pa.Array.from_buffers(pa.large_binary(), 1, cell), pa.large_string()) is not None


def _likely_encoding(data: bytes, is_utf8: bool) -> str | None:
    # UTF-16, ISO 2022 and binary data can be valid UTF-8 too, but they have control characters.
    if is_utf8 and not re.search(rb"[\0-\x08\x0e-\x1f]", data[:_JUDGED_BYTES]):
        return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    import chardet  # its models take 26 MB, and most files are UTF-8

    found = chardet.detect_all(data, ignore_threshold=True, max_bytes=len(data), compat_names=False)
    fitting = [each["encoding"] for each in found if each["encoding"]]
    if is_utf8 or not fitting or fitting[0].startswith("utf"):
        return found[0]["encoding"]
    # Among rows of numbers a few accents would count for nothing, so only the words with one are judged.
    lines = islice((line for line in io.BytesIO(data) if not line.isascii()), _JUDGED_LINES)
    words = dict.fromkeys(re.findall(rb"[@-\xff]+", b"".join(lines)[:_JUDGED_BYTES]))
    accented = b"".join(word + b"," for word in words if not word.isascii())
    best = chardet.detect(accented, compat_names=False, include_encodings=fitting, no_match_encoding=None)
    if best["confidence"] < _LEAST_CONFIDENCE and "cp1252" in fitting:
        return "cp1252"
    return best["encoding"] or fitting[0]


def encoding_remark(utf8: bytes, encoding: str) -> str:
    """The encoding's name. A wrong guess shows only in words beyond ASCII, so one of them is quoted."""
    if codecs.lookup(encoding).name.startswith("utf") or utf8.isascii():
        return encoding
    start = next(filter(None, (re.search(lead, utf8) for lead in _LETTERS_THEN_SIGNS))).start()
    before = re.split(_BETWEEN_WORDS, utf8[max(start - 20, 0) : start])[-1]
    word = before + re.split(_BETWEEN_WORDS, utf8[start : start + 30])[0]
    return f"{encoding} (as in {quoted(word.decode(errors='ignore'))})"


def valid_utf8(text: str) -> str:
    """The text with "?" for each lone surrogate, which a path or JSON may hold and Arrow refuses."""
    return text.encode(errors="replace").decode()


def damaged(what: str) -> InputError:
    return InputError(f"The {what} file is damaged or cut off. Save or download it again.")


@contextmanager
def refusing(refusal: InputError, *causes: type[BaseException]) -> Iterator[None]:
    """Raise `refusal` in place of any of the `causes`, with which a parser meets a damaged file."""
    try:
        yield
    except (InputError, Cancelled, KeyboardInterrupt, SystemExit):
        raise
    except causes as error:
        raise refusal from error


def _read_file(path: Path) -> bytes:
    try:
        limits.check_file_size(path.stat().st_size)
        with path.open("rb") as file:
            # A pipe reports no size.
            return file.read() if path.is_file() else file.read(limits.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def _gunzip(data: bytes) -> bytes:
    # The size that the last four bytes state is of no use: in a file that was cut off they are noise.
    unpacked, size, lines = io.BytesIO(), 0, 0
    for chunk in _unpacked_chunks(data):
        size += len(chunk)
        lines += chunk.count(b"\n") if b"\n" in chunk else 0
        limits.check_unpacked_size(size)
        limits.check_lines(lines)
        # A large file is only measured at first, so that refusing it takes no memory.
        if size <= _KEPT_BYTES:
            unpacked.write(chunk)
    if size > _KEPT_BYTES:
        unpacked.seek(0)
        unpacked.writelines(_unpacked_chunks(data))
    return unpacked.getvalue()


def _unpacked_chunks(data: bytes) -> Iterator[bytes]:
    packed = io.BytesIO(data)
    with refusing(damaged("gzip"), OSError, EOFError, zlib.error), gzip.GzipFile(fileobj=packed) as file:
        while chunk := file.read(_GZIP_CHUNK_BYTES):
            checkpoint("Unpacking", packed.tell() / len(data))
            yield chunk
