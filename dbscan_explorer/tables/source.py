"""From a path or an upload to unpacked bytes, and from those to UTF-8."""

import gzip
import io
import zlib
from os import PathLike
from pathlib import Path

import chardet

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.wording import quoted

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
ENCODINGS = (*_UNICODE, "cp1250", "cp1251", "cp1252", "cp932", "cp949", "gb18030")
CHUNK_BYTES = 2**24
_GZIP_CHUNK_BYTES = 2**18
_KEPT_BYTES = 2**27
_BEST_GZIP_RATIO = 1032


def load(source: str | PathLike[str] | bytes) -> bytes:
    data = source if isinstance(source, bytes) else _read_file(Path(source))
    limits.check_file_size(len(data))
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data)
    if not data or data.isspace():
        raise InputError("The file is empty.")
    return data


def to_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 without a byte-order mark, and the encoding that it came in."""
    if encoding is None:
        found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data), compat_names=False)
        encoding = found["encoding"]
    if encoding is None:
        raise InputError(
            "This is not a table in a known format: CSV or other text, ARFF, a workbook or Parquet."
        )
    # A recipe made on plain ASCII should still fit the next file, which may have an accent.
    encoding = "utf-8" if encoding == "ascii" else encoding.lower()
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"Line {line:,} is not {encoding} text. Set another encoding.") from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{quoted(encoding)} is not a known encoding. Try utf-8 or cp1252.") from error


def _read_file(path: Path) -> bytes:
    try:
        limits.check_file_size(path.stat().st_size)
        with path.open("rb") as file:
            # A pipe reports no size.
            return file.read() if path.is_file() else file.read(limits.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def _gunzip(data: bytes) -> bytes:
    # The last four bytes state the size, but modulo 4 GB, and in a file that was cut off they are noise.
    stated = int.from_bytes(data[-4:], "little")
    if stated <= len(data) * _BEST_GZIP_RATIO:
        limits.check_unpacked_size(stated)
    chunks, size, lines = [], 0, 0
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while chunk := file.read(_GZIP_CHUNK_BYTES):
                size += len(chunk)
                lines += chunk.count(b"\n") if b"\n" in chunk else 0
                limits.check_unpacked_size(size)
                limits.check_lines(lines)
                # A large file is only measured at first, so that refusing it takes no memory.
                if size <= _KEPT_BYTES:
                    chunks.append(chunk)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("The gzip file is damaged or cut off. Download or pack it again.") from error
    return b"".join(chunks) if size <= _KEPT_BYTES else gzip.decompress(data)
