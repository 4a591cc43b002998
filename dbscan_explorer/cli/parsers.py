"""The options of the commands `cluster`, `read` and `suggest`."""

import argparse
from pathlib import Path
from typing import Any

from dbscan_explorer.api.options import OPTIONS
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.recipe import Outcomes, Settings, Space


def count(text: str) -> int:
    if not text.isdecimal() or len(text) > 18 or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)


def _table_parser(command: str, description: str, with_settings: bool = True) -> argparse.ArgumentParser:
    usage = "%(prog)s FILE... [options]"
    parser = argparse.ArgumentParser(f"dbscan-explorer {command}", usage, description, allow_abbrev=False)
    files = "the table, or several with the same columns; - reads standard input"
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=files)
    if with_settings:
        settings = _add_options(parser, "settings", Settings, Space, Outcomes)
        settings.add_argument("--recipe", type=Path, metavar="FILE", help="take them from a saved recipe")
    _add_options(parser, "reading the file", ReadOptions)
    return parser


def _add_options(parser: argparse.ArgumentParser, title: str, *records: type) -> argparse._ArgumentGroup:
    """Adds a group with the options that these dataclasses declare."""
    group = parser.add_argument_group(title)
    for option in (option for option in OPTIONS.values() if option.record in records):
        limits, value = option.setting, option.usage.removesuffix("...").partition(" ")[2]
        kind = count if limits.least else int if option.is_whole_number else str
        how: dict[str, Any] = {"action": "append" if option.usage.endswith("...") else "store"}
        how = how | {"metavar": value, "type": kind} if value else {"action": "store_true"}
        words = ": ".join(filter(None, [limits.options[option.usage], " ".join(limits.choices)]))
        group.add_argument(option.flag, help=words, **how)
    return group


def _read_parser() -> argparse.ArgumentParser:
    description = "Write FILE as it is understood: CSV with plain numbers and ISO dates."
    return _table_parser("read", description, with_settings=False)


def _suggest_parser() -> argparse.ArgumentParser:
    return _table_parser("suggest", "Print settings that suit FILE, the best first.")


def _cluster_parser() -> argparse.ArgumentParser:
    parser = _table_parser(
        "cluster",
        "Write every row of FILE with its cluster (-1 is noise) and its point_type. "
        "Settings that are left out are chosen as the app would, and printed on standard error.",
    )
    output = parser.add_argument_group("output")
    add = output.add_argument
    add("-o", "--output", type=Path, metavar="OUT", help=".csv .xlsx .parquet .geojson .gpkg .html")
    add("--clusters", type=Path, metavar="OUT", help="also write the table of clusters: .csv .xlsx .parquet")
    add("--groups", type=Path, metavar="OUT", help="with --by, also write the table of groups")
    add("--places", type=Path, metavar="OUT", help="with --stops, also write the table of places")
    add("--save-recipe", type=Path, metavar="FILE", help="save every setting as JSON")
    add("--bom", action="store_true", help="CSV for Excel: a byte-order mark, and the file's decimal commas")
    add("--verbatim", action="store_true", help="change no cell of CSV, even one that looks like a formula")
    add("--check", action="store_true", help="have scikit-learn check the result")
    add("--scores", action="store_true", help="add each row's outlier score and its nearest cluster")
    add = output.add_mutually_exclusive_group().add_argument
    add("--new-rows", type=Path, metavar="FILE", help="write this file's rows, labelled and scored")
    add("--code", choices=["python", "scikit-learn", "r"], help="write code that gives the same result")
    return parser


# Each command is the function `run` of the module with its name.
PARSERS = {"cluster": _cluster_parser, "read": _read_parser, "suggest": _suggest_parser}
