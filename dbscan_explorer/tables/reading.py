"""From a file or its bytes to a Table."""

from dataclasses import replace
from pathlib import Path

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.tables.assembly import assembled
from dbscan_explorer.tables.dates import DATE_ORDERS
from dbscan_explorer.tables.formats.registry import read_grid
from dbscan_explorer.tables.formats.shapefile import load_whole
from dbscan_explorer.tables.grid import RawGrid, unique_names
from dbscan_explorer.tables.source import PathOrBytes, valid_utf8
from dbscan_explorer.tables.table import Table
from dbscan_explorer.tables.tidy import tidy
from dbscan_explorer.wording import quoted

DETECT = ReadOptions()


def read_table(source: PathOrBytes, options: ReadOptions = DETECT, name: str | None = None) -> Table:
    """Read a file, given by its path or its content. The content decides the format, not the name.

    Parameters
    ----------
    source : path or bytes
    options : ReadOptions, optional
        The separator, the decimal mark and the like. Whatever is left out is detected.
    name : str, optional
        What messages call the table. By default it is the file's name.

    Returns
    -------
    Table
        The values are in its `frame`, and its `summary` says how they were read.

    Raises
    ------
    InputError
        If the file cannot be read, or could be read in two ways. The message names the cause.

    Examples
    --------
    >>> table = read_table(b"item;mass (kg)\\na;1,5\\nb;2,25\\n")
    >>> table.frame["mass (kg)"].tolist(), table.units
    ([1.5, 2.25], {'mass (kg)': 'kg'})
    """
    _check(options)
    return assembled(_name_of(source, name), _tidied(read_grid(load_whole(source), options)))


def read_like(
    source: PathOrBytes, first: Table, options: ReadOptions = DETECT, name: str | None = None
) -> Table:
    """Read a second file, and let the first settle what the second leaves open.

    The first's decimal mark, date order, sheet and missing-value codes carry over, but never against what
    the second plainly shows. Its header row, separator and encoding do if they bring back more of its
    columns. The summary says what was carried over.

    Parameters
    ----------
    source : path or bytes
    first : Table
    options : ReadOptions
        What the user set for the second file, which overrules the first.
    name : str, optional

    Examples
    --------
    >>> first = read_table(b"item;kg\\na;1,5\\nb;2,25\\n")
    >>> read_like(b"item;kg\\nc;1,250\\n", first).frame["kg"].tolist()
    [1.25]
    """
    _check(options)
    codes = tuple(code for code in first.options.missing if code not in options.missing)
    zone, utc = options.time_zone or first.options.time_zone, options.utc or first.options.utc
    options = replace(options, missing=(*options.missing, *codes), time_zone=zone, utc=utc)
    grid, carried = _closest_grid(load_whole(source), first, options)
    if codes:
        carried.append("missing-value codes")
    return assembled(_name_of(source, name), grid, first, carried)


def _name_of(source: PathOrBytes, name: str | None) -> str:
    return valid_utf8(name or ("table" if isinstance(source, bytes) else Path(source).name))


def _tidied(grid: RawGrid) -> RawGrid:
    if not grid.columns or (grid.is_tidy and not len(grid.lines)):
        raise InputError("There are no rows of data.")
    grid = grid if grid.is_tidy else tidy(grid)
    limits.check_shape(rows=len(grid.lines))
    return grid


def _closest_grid(data: bytes, first: Table, options: ReadOptions) -> tuple[RawGrid, list[str]]:
    """The reading that has most of the first table's columns, and the options taken from that table."""
    wanted = set(first.cells.column_names)
    found: list[tuple[int, RawGrid, list[str]]] = []
    errors: dict[tuple[str, ...], InputError] = {}
    layout = ("sheet", "skip_lines", "header_row", "separator", "encoding")
    for fields in (("sheet",), (), ("encoding",), layout):
        taken = {name: getattr(first.options, name) for name in fields if getattr(options, name) is None}
        taken = {name: value for name, value in taken.items() if value is not None}
        is_tried = any(replace(grid.options, **taken) == grid.options for _, grid, _ in found)
        if fields and (not taken or is_tried):
            continue
        try:
            grid = _tidied(read_grid(data, replace(options, **taken)))
        except InputError as error:
            errors[fields] = error
            continue
        applied = [name for name in taken if name != "sheet" or len(grid.sheets) > 1]
        names = set(unique_names(grid.names))
        found.append((len(names & wanted), grid, [name.replace("_", " ") for name in applied]))
        if names >= wanted or names <= wanted:
            break
    if not found:
        raise errors[()]
    return max(found, key=lambda each: each[0])[1:]


def _check(options: ReadOptions) -> None:
    separator = options.separator
    if separator is not None and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0'):
        raise InputError(
            f"The separator must be one plain character such as ; or a tab, not {quoted(separator)}."
        )
    texts = "".join([options.sheet or "", options.encoding or "", options.time_zone or "", *options.missing])
    if valid_utf8(texts) != texts:
        raise InputError(
            "The sheet, the encoding, the time zone and the missing-value codes must be valid UTF-8 text."
        )
    if options.decimal not in (None, ".", ","):
        raise InputError("The decimal mark must be a point or a comma.")
    if options.date_order not in (None, *DATE_ORDERS):
        raise InputError(f"The date order must be one of {', '.join(DATE_ORDERS)}.")
    if not 0 <= (options.skip_lines or 0) <= limits.MAX_ROWS:
        raise InputError(f"The number of lines to skip must be from 0 to {limits.MAX_ROWS:,}.")
    if not 0 <= (options.header_row or 0) <= limits.MAX_ROWS:
        raise InputError(
            "The header row must be a line of the file, counted from 1, or 0 where there is none."
        )
