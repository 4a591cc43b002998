"""The columns that are likely to set a limit or the groups. They are offered, and never assumed."""

from dbscan_explorer.features.columns import kind_of, sample_of
from dbscan_explorer.features.units import name_without_unit
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.place_names import words_of

_TIME_WORDS = {"time", "timestamp", "ts", "epoch", "frame"}
_GROUP_WORDS = {"id", "uuid", "identifier", "vehicle", "van", "truck", "taxi", "bus", "vessel", "mmsi"}
_GROUP_WORDS |= {"device", "user", "driver", "trip", "track", "animal", "individual", "subject", "patient"}
_GROUP_WORDS |= {"cell", "roi", "fov", "image", "sample", "well", "channel", "file"}
_GROUP_WORDS |= {"group", "site", "station", "aircraft", "icao24", "ship"}
_ROWS_COUNTED = 2_000


def likely_times(table: Table) -> list[str]:
    """The columns of dates and times, and then those of numbers with a name such as "frame"."""
    kinds = {column: kind_of(table, column) for column in table.frame.columns}
    named = [c for c, kind in kinds.items() if kind == "number" and _is_named_time(c)]
    return [column for column, kind in kinds.items() if kind in ("date", "time")] + named


def _is_named_time(column: str) -> bool:
    # A capital T is more often a temperature.
    return name_without_unit(column) == "t" or not _TIME_WORDS.isdisjoint(words_of(column))


def likely_groups(table: Table) -> list[str]:
    """The column of file names in joined tables, and then columns named like an id whose values repeat."""
    found = [table.file_column] if table.file_column else []
    rows = sample_of(len(table.frame), _ROWS_COUNTED)
    for column in table.frame.columns:
        words = [word for word in words_of(column) if word not in ("name", "no", "nr", "number")]
        if column not in found and {column.lower(), *words[-1:]} & _GROUP_WORDS:
            cells = table.frame[column].take(rows).dropna()
            # In a sample of a long table, even large groups show few repeats.
            most = len(cells) * (0.5 if len(rows) == len(table.frame) else 0.95)
            if 1 < cells.nunique() <= most:
                found.append(column)
    return found
