"""The column "condition" of joined files, which the files' names decide."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from glob import escape
from pathlib import PurePath

import pyarrow as pa

from dbscan_explorer.errors import InputError
from dbscan_explorer.tables.place_names import words_of
from dbscan_explorer.tables.table import Table, frame_of
from dbscan_explorer.wording import list_of, quoted

CONDITION = "condition"
_CONTROLS = {"control", "ctrl", "ctl", "untreated", "vehicle", "dmso", "mock", "wt", "baseline", "before"}


def with_conditions(table: Table, rules: Sequence[str]) -> Table:
    """Each rule is NAME=GLOB. They replace any earlier ones, and a file that none matches gets a blank."""
    if table.file_column is None or not (rules or table.options.condition):
        return table
    files, named = table.values(table.file_column).dictionary_encode(), dict[str, str]()
    names = files.dictionary.to_pylist()
    for rule in rules:
        name, _, glob = (part.strip() for part in rule.partition("="))
        if not (name and glob):
            raise InputError(f"A condition is NAME=GLOB, as in treated=*drug*, not {quoted(rule)}.")
        if not (own := [file for file in names if file == glob or fnmatchcase(file.lower(), glob.lower())]):
            raise InputError(
                f"No file's name matches {quoted(glob)}. There are {list_of([*map(quoted, names)])}."
            )
        if twice := [file for file in own if named.setdefault(file, name) != name]:
            raise InputError(
                f"File {quoted(twice[0])} is in both {quoted(named[twice[0]])} and {quoted(name)}."
            )
    frame, cells = table.frame, table.cells
    if table.options.condition:
        frame, cells = frame.drop(columns=CONDITION), cells.drop_columns(CONDITION)
    elif CONDITION in frame:
        raise InputError(f"The files have a column {quoted(CONDITION)} already. Compare by that one.")
    if rules:
        column = pa.array([*map(named.get, names)], pa.string()).take(files.indices)
        frame, cells = frame.join(frame_of({CONDITION: column})), cells.append_column(CONDITION, column)
    return replace(table, frame=frame, cells=cells, options=replace(table.options, condition=tuple(rules)))


def likely_rules(names: Sequence[str]) -> tuple[str, ...]:
    """Rules for files whose names differ only in numbers within a condition, as ctrl_1 and ctrl_2 do."""
    # The last number is tried alone first, since an earlier one may be a dose.
    for numbers in (r"\d+(?=\D*$)", r"\d+"):
        stems = [re.sub(numbers, "\0", PurePath(name).stem) for name in names]
        words = {stem: re.findall(r"[^\W_]+", stem) for stem in stems}
        if 1 < len(words) <= len(names) / 2:
            shared = set.intersection(*map(set, words.values()))
            titles = {
                stem: " ".join(w for w in own if w not in shared) or "other" for stem, own in words.items()
            }
            ordered = sorted(titles, key=lambda stem: control_first(titles[stem]))
            return tuple(
                f"{titles[stem]}={'[0-9]*'.join(map(escape, stem.split(chr(0))))}.*" for stem in ordered
            )
    return ()


def control_first(name: str) -> tuple[bool, str]:
    return _CONTROLS.isdisjoint(words_of(name)), name
