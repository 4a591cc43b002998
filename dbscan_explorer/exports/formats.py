"""The formats that a result can be written in, their writers, and the names of the files."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd
import pyarrow as pa

from dbscan_explorer import tables
from dbscan_explorer.errors import InputError
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.clusters import cluster_table
from dbscan_explorer.summary.conditions import comparison_table
from dbscan_explorer.summary.describe import counts_sentence, settings_of
from dbscan_explorer.summary.geometry import credit_for
from dbscan_explorer.summary.groups import group_table, is_compared
from dbscan_explorer.summary.places import place_table
from dbscan_explorer.tables.writing import local_times
from dbscan_explorer.tables.zones import with_offsets_spelled
from dbscan_explorer.wording import list_of, quoted

if TYPE_CHECKING:
    from dbscan_explorer.charts.projection import Projection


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
    "gpkg": OutputFormat("GeoPackage", "application/geopackage+sqlite3"),
    "html": OutputFormat("HTML report", "text/html"),
}
ROW_WRITERS: dict[str, Callable[..., bytes]] = {
    "csv": tables.to_csv,
    "excel.csv": partial(tables.to_csv, byte_order_mark=True),
    "xlsx": tables.to_xlsx,
    "parquet": tables.to_parquet,
}
NOT_ON_A_MAP = "GeoJSON and GeoPackage need latitude and longitude, clustered by the haversine distance."
_MOST_STEM_LETTERS = 50


def file_name(table: tables.Table, purpose: str, ending: str) -> str:
    """A name such as "penguins-clusters.csv". It is safe on any system, and never that of the input."""
    stem = re.sub(r"(?i)(\.[a-z]{2,7})?(\.gz)?$", "", table.name, count=1)
    stem = "-".join(re.findall(r"\w+", stem))[:_MOST_STEM_LETTERS].strip("-")
    return f"{stem or 'data'}-{purpose}.{ending}"


def export(
    result: Result,
    format_name: str,
    names: RowNames | None = None,
    scores: bool = False,
    points: bool = False,
    colours: bytes = b"",
    verbatim: bool = False,
    projection: "Projection | None" = None,
) -> bytes:
    """Write a result as a file.

    Parameters
    ----------
    result : Result
    format_name : {"csv", "excel.csv", "xlsx", "parquet", "geojson", "gpkg", "html"}
        "excel.csv" is CSV with a byte-order mark, which Excel needs to show accents.
    names : RowNames, optional
        Names of rows, which become the column "label".
    scores : bool, default False
        Add each row's outlier score, its nearest cluster and the distance to that.
    points : bool, default False
        In GeoJSON, add every clustered row as a point.
    colours : bytes, optional
        In the report, each cluster's place in the palette. The app gives the colours that it shows.
    verbatim : bool, default False
        In CSV, change no cell: put no apostrophe before text such as "@ann", and keep decimal commas.
    projection : Projection, optional
        In the report, the view of the picture. The app gives the one on screen.

    Returns
    -------
    bytes

    Examples
    --------
    >>> export(result, "csv").decode().splitlines()[:2]
    ['x,kind,cluster,point_type', '0,a,0,core']
    """
    if format_name not in FORMATS:
        raise InputError(f"There is no format {quoted(str(format_name))}. There are {', '.join(FORMATS)}.")
    # Shapely and Plotly load slowly, so only the formats that need them import them.
    if format_name in ("geojson", "gpkg") and not result.recipe.space.distance.on_globe:
        raise InputError(NOT_ON_A_MAP)
    if format_name == "gpkg":
        from dbscan_explorer.exports.layers import to_geopackage

        return to_geopackage(result, names, result.columns(names, scores))
    if format_name == "geojson":
        from dbscan_explorer.exports.geojson import to_geojson

        return to_geojson(result, names, points=points)
    if format_name == "html":
        from dbscan_explorer.exports.report import to_html

        return to_html(result, names, colours, projection)
    table, added = result.features.table, result.columns(names, scores)
    if format_name == "xlsx":
        clocks = {title: pa.array(own.dt.tz_localize(None)) for title, own in local_times(table).items()}
        return tables.to_xlsx(table, clocks | added, _further_sheets(result, names))
    write = ROW_WRITERS[format_name]
    return write(table, added, verbatim=verbatim) if format_name.endswith("csv") else write(table, added)


def _further_sheets(result: Result, names: RowNames | None) -> dict[str, tables.Table]:
    settings = {"file": result.features.table.name, **settings_of(result), "result": counts_sentence(result)}
    frames = {
        "Clusters": cluster_table(result, names),
        **({"Places": place_table(result, names)} if result.method.on_tracks else {}),
        **({"Groups": group_table(result)} if result.features.groups else {}),
        **({"Comparison": comparison_table(result)} if is_compared(result) else {}),
        "Settings": pd.DataFrame(settings.items(), columns=["setting", "value"]),
    }
    return {title: as_table(_with_clock_times(frame)) for title, frame in frames.items()}


def _with_clock_times(frame: pd.DataFrame) -> pd.DataFrame:
    """A sheet holds a time with a zone as text, so each is repeated as a date that Excel can count with."""
    zoned = frame.select_dtypes("datetimetz").items()
    return frame.assign(**{f"{name} ({own.dt.tz})": own.dt.tz_localize(None) for name, own in zoned})


def export_table(frame: pd.DataFrame, format_name: str) -> bytes:
    """Write a table of results, such as `cluster_table` or `group_table` gives, as a file.

    Parameters
    ----------
    frame : pandas.DataFrame
    format_name : {"csv", "excel.csv", "xlsx", "parquet"}

    Returns
    -------
    bytes

    Examples
    --------
    >>> from dbscan_explorer.summary import cluster_table
    >>> export_table(cluster_table(result)[["cluster", "size"]], "csv")
    b'cluster,size\\n0,3\\n1,2\\n'
    """
    if format_name not in ROW_WRITERS:
        raise InputError("A table is written as .csv, .xlsx or .parquet.")
    frame = _with_clock_times(frame) if format_name == "xlsx" else frame
    return ROW_WRITERS[format_name](as_table(frame), {})


def as_table(frame: pd.DataFrame) -> tables.Table:
    """A Table with only `cells`, so that the writers take the values as they are. It may have no rows."""
    frame = frame.assign(credit=credit) if (credit := credit_for(frame)) else frame
    cells = pa.table(
        [pa.array(with_offsets_spelled(column)) for _, column in frame.items()], names=[*map(str, frame)]
    )
    return tables.Table("", pd.DataFrame(), cells, tables.ReadOptions(), "")


def clash_sentence(table: tables.Table, added: dict[str, pa.Array]) -> str | None:
    """A note for the user if an added column is renamed because the table already has its name."""
    _, renamed = tables.with_columns(table, added)
    if not renamed:
        return None
    theirs, ours = ([quoted(name) for name in side] for side in (renamed, renamed.values()))
    return f"The table already has {list_of(theirs)}, so the result is in {list_of(ours)}."
