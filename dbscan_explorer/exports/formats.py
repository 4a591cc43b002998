"""The formats that a result can be written in, and the names of the files."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

import pyarrow as pa

from dbscan_explorer import tables
from dbscan_explorer.errors import InputError
from dbscan_explorer.wording import quoted


class OutputFormat(NamedTuple):
    title: str
    mime: str


# A format's name is also its file extension.
FORMATS = {
    "csv": OutputFormat("CSV", "text/csv"),
    "excel.csv": OutputFormat("CSV for Excel", "text/csv"),
    "xlsx": OutputFormat("Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "parquet": OutputFormat("Parquet", "application/vnd.apache.parquet"),
    "geojson": OutputFormat("GeoJSON", "application/geo+json"),
    "html": OutputFormat("HTML report", "text/html"),
}
ROW_WRITERS: dict[str, Callable[[tables.Table, dict[str, pa.Array]], bytes]] = {
    "csv": tables.to_csv,
    "excel.csv": partial(tables.to_csv, byte_order_mark=True),
    "xlsx": tables.to_xlsx,
    "parquet": tables.to_parquet,
}
NOT_ON_A_MAP = "GeoJSON needs latitude and longitude, clustered by the haversine distance."
_MOST_STEM_LETTERS = 50


def file_name(table: tables.Table, purpose: str, ending: str) -> str:
    """A name such as "penguins-clusters.csv". It is safe on any system, and never that of the input."""
    stem = re.sub(r"(?i)(\.[a-z]{2,7})?(\.gz)?$", "", table.name, count=1)
    stem = "-".join(re.findall(r"\w+", stem))[:_MOST_STEM_LETTERS].strip("-")
    return f"{stem or 'data'}-{purpose}.{ending}"


def format_of(path: PurePath) -> str:
    name = path.suffix.lower().removeprefix(".")
    if name not in FORMATS:
        endings = ", ".join(f".{name}" for name in FORMATS if "." not in name)
        raise InputError(f"The output's name, {quoted(path.name)}, must end in one of {endings}.")
    return name
