"""From a path or an upload to unpacked bytes, and from those to UTF-8."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import chardet

from dbscan_core.parallel import Cancelled, checkpoint
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.wording import quoted

CHUNK_BYTES = 2**24
_GZIP_CHUNK_BYTES = 2**18
_KEPT_BYTES = 2**27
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
    if encoding is None:
        # A data logger that preallocates its file leaves NULs after the text.
        encoding = chardet.detect(data.rstrip(b"\0"), max_bytes=len(data), compat_names=False)["encoding"]
    if encoding is None:
        return data, None
    # A recipe made on plain ASCII should still fit the next file, which may have an accent.
    encoding = "utf-8" if encoding == "ascii" else encoding.lower()
    try:
        text = data.decode(encoding)
        # Most files are UTF-8 already, and a copy would be as large as the file.
        utf8 = data if encoding in ("utf-8", "utf-8-sig") else text.encode()
        return utf8.removeprefix(codecs.BOM_UTF8).rstrip(b"\0"), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line:,} is not {encoding} text. Set another encoding.") from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{quoted(encoding)} is not a known encoding. Try utf-8 or cp1252.") from error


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
    if "\0" in str(path):
        raise InputError("The file cannot be read: its path holds a NUL character.")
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
