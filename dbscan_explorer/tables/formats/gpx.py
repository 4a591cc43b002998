"""Reads the waypoints, routes and tracks of GPX, with the values that devices add to each point."""

import re
from dataclasses import replace
from typing import Any
from xml.parsers import expat

from dbscan_core.parallel import checkpoint
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.formats.records import Records
from dbscan_explorer.tables.grid import RawGrid, free_name
from dbscan_explorer.tables.source import encoding_remark, to_utf8
from dbscan_explorer.tables.typed import typed_grid

_POINTS = {"wpt": "waypoint", "rtept": "route", "trkpt": "track"}
_DECLARED_ENCODING = re.compile(rb"""(?i)\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_CHUNK_BYTES = 2**18
_MEMORY_PER_BYTE = 5  # each value of about 25 bytes becomes a Python string in a list


def is_gpx(data: bytes) -> bool:
    head = data[: 2**16].replace(b"\0", b"")  # UTF-16 has a NUL beside each ASCII letter
    starts_as_xml = re.match(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<", head)
    return bool(starts_as_xml and re.search(rb"<(?:\w+:)?gpx[\s>]", head))


def read_gpx(data: bytes, options: ReadOptions) -> RawGrid:
    limits.check_memory(_MEMORY_PER_BYTE * len(data))
    # A declaration that reads as ASCII is not in UTF-16, though .NET often says so.
    declared = _DECLARED_ENCODING.match(data)
    encoding = declared[1].decode().lower().replace("utf-16", "utf-8") if declared else None
    data, encoding = to_utf8(data, options.encoding or encoding)
    points, parser = _Points(options.older_rules), expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartElementHandler = points.start
    parser.EndElementHandler = points.end
    parser.CharacterDataHandler = points.text.append
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
    try:
        for start in range(data.index(b"<"), len(data), _CHUNK_BYTES):
            checkpoint("Reading", start / len(data))
            parser.Parse(data[start : start + _CHUNK_BYTES], start + _CHUNK_BYTES >= len(data))
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"The GPX file is damaged or cut off in line {parser.ErrorLineNumber:,}.") from error
    if not points.records.count:
        raise InputError("The GPX file has no waypoints, routes or tracks.")
    table = points.records.table()
    return typed_grid(
        table,
        replace(options, decimal="."),
        "GPX" if not encoding or encoding.startswith("utf") else f"{encoding_remark(data, encoding)}, GPX",
        units=["m" if name == "ele" else "" for name in table.column_names],
        place_columns=("latitude", "longitude"),
        not_features=("segment",),
    )


def _refuse_declaration(*_: object) -> None:
    raise InputError("The GPX file declares XML entities, which are never expanded. Take out its DOCTYPE.")


class _Points:
    """Takes the parser's events, and adds a record as each point ends."""

    def __init__(self, joins_namesakes: bool) -> None:
        self.records = Records()
        self.text: list[str] = []
        self._open: list[str] = []
        self._point: dict[str, Any] | None = None
        self._line: dict[str, Any] = {}  # what the points of the open track or route share
        self._lines = 0
        self._joins_namesakes, self._names = joins_namesakes, set[str]()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        self._open.append(tag)
        self.text.clear()
        limits.check_nesting(len(self._open))
        if self._point is not None:
            return
        if tag in _POINTS:
            self._point = {"latitude": attributes.get("lat"), "longitude": attributes.get("lon")}
        elif tag in ("trk", "rte"):
            self._lines += 1
            self._line = {"track": f"track {self._lines}"}
        elif tag == "trkseg":
            self._line["segment"] = self._line.get("segment", 0) + 1

    def end(self, _: str) -> None:
        tag, text = self._open.pop(), "".join(self.text).strip()
        self.text.clear()
        if self._point is None:
            if tag in ("trk", "rte"):
                self._names.add(self._line.get("track", ""))
                self._line = {}
            elif tag == "name" and text and self._open[-1:] in (["trk"], ["rte"]):
                self._line["track"] = text if self._joins_namesakes else free_name(text, self._names)
        elif tag in _POINTS and set(self._open).isdisjoint(_POINTS):
            self.records.add(self._point | {"kind": _POINTS[tag]} | self._line)
            self._point = None
        elif text:
            is_own = self._open[-1] in _POINTS or tag not in (*self._point, "type", "text")
            self._point.setdefault(tag if is_own else f"{self._open[-1]}.{tag}", text)
