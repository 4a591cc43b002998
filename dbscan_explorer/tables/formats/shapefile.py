"""A shapefile is several files. They are packed into one zip archive, so that it reads as any other file."""

import io
import os
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.tables.source import PathOrBytes, load, valid_utf8

_NEEDED = {".shp": "the shapes", ".shx": "their index", ".dbf": "the columns"}
PARTS = (*_NEEDED, ".prj", ".cpg")
_COMPANIONS = r"(?i)\.(shx|dbf|prj|cpg|qix|qpj|qmd|sbn|sbx|fix|shp\.xml)$"
_DBF_START = re.compile(rb"(?s)[\x03\x30\x83\x8b].[\x01-\x0c][\x01-\x1f].{8}\0\0")  # a version and a date


def part_in(data: bytes) -> str:
    """The ending of the part that these bytes are, if any."""
    if data.startswith(b"\0\0\x27\x0a"):
        return ".shx" if data[100:104] == b"\0\0\0\x32" else ".shp"  # where the first shape starts
    return ".dbf" if _DBF_START.match(data) else ""


def check_parts(endings: set[str]) -> None:
    if missing := [f"the {ending} with {what}" for ending, what in _NEEDED.items() if ending not in endings]:
        raise InputError(
            f"A shapefile is several files, and this one lacks {' and '.join(missing)}. "
            "Open them together or as a zip archive, with the .prj that names the coordinate system."
        )


def _shapefile_of(name: str, names: Sequence[str]) -> str | None:
    """The .shp among the `names` that this file accompanies."""
    wanted = re.sub(_COMPANIONS, ".shp", name).lower()
    return None if wanted == name.lower() else next((each for each in names if each.lower() == wanted), None)


def joined(files: Sequence[tuple[str, bytes]]) -> list[tuple[str, bytes]]:
    """The files, with each shapefile as one."""
    names = [name for name, _ in files]
    owners = [_shapefile_of(name, names) for name in names]
    kept = []
    for (name, data), owner in zip(files, owners, strict=True):
        if parts := [file for file, its in zip(files, owners, strict=True) if its == name]:
            kept.append((name, _zipped([(name, data), *parts])))
        elif owner is None:
            kept.append((name, data))
    return kept


def without_companions(files: Sequence[PathOrBytes]) -> list[PathOrBytes]:
    """The files, but for the paths that a .shp among them brings along."""
    names = ["" if isinstance(file, bytes) else os.fspath(file) for file in files]
    return [file for file, name in zip(files, names, strict=True) if not _shapefile_of(name, names)]


def load_whole(source: PathOrBytes) -> bytes:
    """A file's bytes. The path of a shapefile's part, or of its folder, brings all of its parts."""
    if isinstance(source, bytes):
        return load(source)
    path, parts = Path(source), []
    with suppress(OSError):  # `load` says what is wrong
        if path.is_dir():
            parts = [each for each in path.iterdir() if each.suffix.lower() in PARTS]
        elif path.suffix.lower() in _NEEDED and path.is_file() and part_in(load(path)):
            parts = [path.with_suffix(ending) for part in PARTS for ending in (part, part.upper())]
        parts = [each for each in parts if each.is_file() and each.stat().st_size]
        limits.check_unpacked_size(sum(each.stat().st_size for each in parts))
    return _zipped([(each.name, load(each)) for each in sorted(parts)]) if parts else load(source)


def _zipped(files: list[tuple[str, bytes]]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in dict(files).items():
            archive.writestr(zipfile.ZipInfo(valid_utf8(name)), data)
    return packed.getvalue()
