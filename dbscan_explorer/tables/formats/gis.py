"""Reads a layer of a GeoPackage, a shapefile, KML or KMZ, with GDAL.

GDAL picks a driver by a file's content, and some drivers follow paths and addresses. So it runs in a process
of its own that has only the drivers for these formats, on copies in an empty folder.
"""

import io
import re
import shutil
import sqlite3
import tempfile
import warnings
import zipfile
import zlib
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

import pyarrow as pa

from dbscan_explorer import limits
from dbscan_explorer.child_process import run_in_child
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.formats.shapefile import PARTS, check_parts, part_in
from dbscan_explorer.tables.grid import RawGrid, free_name, unique_names
from dbscan_explorer.tables.source import damaged
from dbscan_explorer.tables.systems import names_a_file
from dbscan_explorer.tables.typed import typed_grid
from dbscan_explorer.wording import quoted

_DRIVERS = {"GPKG", "ESRI Shapefile", "LIBKML", "KML"}
_TITLES = {".gpkg": "GeoPackage", ".shp": "shapefile", ".kml": "KML"}
_KML_START = re.compile(rb"(?s)(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(?:<[?!].*?)?<(?:\w+:)?kml[\s>]")
# GDAL gives every placemark these fields, which say how Google Earth draws it.
_KML_LOOKS = {"altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon"}
_NO_ROWS = "The file has no layer with rows. Links, views and pictures in it are not read."
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def is_gis(data: bytes) -> bool:
    return bool(_ending_of(data) or _members(data))


def read_gis(data: bytes, options: ReadOptions) -> RawGrid:
    if part := part_in(data):
        check_parts({part})
    return run_in_child(read_in_this_process, data, options, seconds=0, isolated=True)


def _ending_of(data: bytes) -> str:
    if data.startswith(b"SQLite format 3\0"):
        return ".gpkg"
    return ".kml" if _KML_START.match(data[:4096].replace(b"\0", b"")) else part_in(data)


def _members(data: bytes) -> dict[PurePosixPath, zipfile.ZipInfo]:
    """The files of these formats in a zip archive. macOS adds a hidden twin of each."""
    with suppress(*_ZIP_ERRORS):
        members = zipfile.ZipFile(io.BytesIO(data)).infolist() if data.startswith(b"PK") else []
        paths = {PurePosixPath(member.filename): member for member in members}
        return {p: m for p, m in paths.items() if p.suffix.lower() in (*_TITLES, *PARTS) and p.name[0] != "."}
    return {}


def read_in_this_process(data: bytes, options: ReadOptions) -> RawGrid:
    """Takes GDAL's other drivers away from the process for good."""
    import pyogrio

    if others := pyogrio.list_drivers().keys() - _DRIVERS:
        pyogrio.set_gdal_config_options({"GDAL_SKIP": ",".join(others), "LIBKML_EXTERNAL_STYLE": False})
        pyogrio._ogr._register_drivers()
    assert pyogrio.list_drivers().keys() <= _DRIVERS
    with tempfile.TemporaryDirectory(prefix="dbscan-explorer-") as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # GDAL's warnings name the copies
        try:
            return _read_layer(_copies(data, Path(folder)), options)
        except InputError:
            raise
        except (*_ZIP_ERRORS, sqlite3.Error, pa.ArrowException) as error:  # GDAL's are RuntimeErrors
            if "no container element" in str(error):
                raise InputError(_NO_ROWS) from error
            raise damaged(_TITLES.get(_ending_of(data), "zipped GIS")) from error


def _copies(data: bytes, folder: Path) -> dict[Path, str]:
    """The files to open, each with its name in the archive. No name from the archive is used as a path."""
    if ending := _ending_of(data):
        (folder / f"0{ending}").write_bytes(data)
        return {folder / f"0{ending}": ""}
    members, stems = _members(data), dict[str, int]()
    limits.check_unpacked_size(sum(member.file_size for member in members.values()))
    archive, names = zipfile.ZipFile(io.BytesIO(data)), {}
    for path, member in members.items():
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack unbounded
            raise InputError("The zip archive is packed in an unusual way. Unpack it first.")
        number = stems.setdefault(str(path.with_suffix("")).lower(), len(stems))
        names[copy := folder / f"{number}{path.suffix.lower()}"] = path.stem
        with archive.open(member) as packed, copy.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    opened = {copy: name for copy, name in names.items() if copy.suffix in _TITLES}
    for stem in {copy.stem for copy in opened if copy.suffix == ".shp"} if opened else {"0"}:
        check_parts({copy.suffix for copy in names if copy.stem == stem})
    return opened


def _disarm(path: Path) -> None:
    """Leaves nothing in the file that could name another one."""
    definitions = ""
    if path.suffix == ".gpkg":
        with closing(sqlite3.connect(path)) as database, database:
            # Views, triggers and virtual tables are programs.
            database.execute("PRAGMA writable_schema = ON")
            database.execute("DELETE FROM sqlite_master WHERE sql NOT LIKE 'CREATE TABLE %' AND sql NOT NULL")
        with closing(sqlite3.connect(path)) as database:
            if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'gpkg_contents'").fetchall():
                raise InputError("This SQLite database is no GeoPackage. Save its table as CSV or Parquet.")
            definitions = str(database.execute("SELECT * FROM gpkg_spatial_ref_sys").fetchall())
    elif path.with_suffix(".prj").exists():
        definitions = path.with_suffix(".prj").read_text("latin-1")
    if names_a_file(definitions):
        raise InputError("The coordinate system refers to another file. Save the layer in an EPSG system.")


def _read_layer(files: dict[Path, str], options: ReadOptions) -> RawGrid:
    import pyogrio

    found = []
    for path, stem in files.items():
        _disarm(path)
        for index, (name, kind) in enumerate(pyogrio.list_layers(path)):
            size = pyogrio.read_info(path, index, force_feature_count=True)["features"]
            found.append((stem or "layer" if name == path.stem else name, path, index, kind, size))
    layers = dict(zip(unique_names(name for name, *_ in found), found, strict=True))
    if not any(size for *_, size in found):
        raise InputError(_NO_ROWS)
    if options.sheet is not None and options.sheet not in layers:
        raise InputError(f"There is no layer {quoted(options.sheet)}, only {', '.join(map(quoted, layers))}.")
    name = options.sheet or max(layers, key=lambda name: (layers[name][3] is not None, layers[name][4]))
    _, path, index, kind, size = layers[name]
    limits.check_shape(rows=size)
    table, system = _rows(path, index, kind, options.encoding)
    remark = _TITLES[path.suffix] + (f", layer {quoted(name)} of {len(layers)}" if len(layers) > 1 else "")
    remark += " that names no coordinate system" if kind and not system else ""
    geometries = {table.column_names[-1]: system} if kind else {}
    # A single layer is often named after its file, and a recipe should fit the next file too.
    options = replace(options, sheet=name if len(layers) > 1 else None)
    return typed_grid(table, options, remark, sheets=tuple(layers), geometries=geometries)


def _rows(path: Path, layer: int, kind: str | None, encoding: str | None) -> tuple[pa.Table, str]:
    """The layer with its shapes last, and its system."""
    import pyogrio

    # Old shapefiles state no encoding, and are mostly in that of Windows.
    for each in [None] if path.suffix != ".shp" else [encoding] if encoding else [None, "cp1252"]:
        with suppress(UnicodeError, pa.ArrowInvalid):
            table, system = _columns(path, layer, each)
            break
    else:
        raise InputError("The text cannot be read in this encoding. Set another.")
    if path.suffix == ".kml":
        filled = (name for name in table.column_names if table[name].null_count < len(table))
        table = table.select([name for name in filled if name not in _KML_LOOKS])
    if kind:
        shapes = pa.array(pyogrio.raw.read(path, layer, columns=[])[2], pa.binary())  # curves become lines
        names = [*table.column_names, free_name("geometry", {*table.column_names})]
        table = pa.table([*table.columns, shapes], names=names)
    return table, system


def _columns(path: Path, layer: int, encoding: str | None) -> tuple[pa.Table, str]:
    import pyogrio

    batches, size = [], 0
    with pyogrio.open_arrow(path, layer, encoding, read_geometry=False, use_pyarrow=True) as (about, reader):
        for batch in reader:
            limits.check_unpacked_size(size := size + batch.nbytes)
            batch.validate(full=True)
            batches.append(batch)
        return pa.Table.from_batches(batches, reader.schema), about["crs"] or ""
