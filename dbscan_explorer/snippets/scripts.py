"""Chooses the file that a script reads, and has the script written in the language asked for."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import NamedTuple

from dbscan_explorer.data.sources import Source
from dbscan_explorer.errors import InputError
from dbscan_explorer.result import Result
from dbscan_explorer.snippets.data import ScriptData, named_data, offered_data, plain_data
from dbscan_explorer.snippets.plan import plan_of
from dbscan_explorer.snippets.points import needs_points, on_its_points
from dbscan_explorer.snippets.python import package_code, python_code
from dbscan_explorer.snippets.r import r_code
from dbscan_explorer.wording import quoted

LANGUAGES = {"python": "Python, this package", "scikit-learn": "Python, scikit-learn", "r": "R, dbscan"}


class Script(NamedTuple):
    code: str
    file: str  # the name of the one file that it reads
    data: Callable[[], bytes]  # makes that file


def snippet(
    result: Result, language: str, file: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None
) -> str:
    """A script that reads `file`, by default the table's name, and leaves `table` with a cluster column.

    Where pandas or R would not read the file as this package did, the script has this package read it.

    Parameters
    ----------
    result : Result
    language : {"python", "scikit-learn", "r"}
    file : path, or the paths of files that were joined, optional

    Returns
    -------
    str

    Examples
    --------
    >>> snippet(result, "r").splitlines()[0]
    'library(dbscan)'
    """
    files = [file] if isinstance(file, str | PathLike) else file or []
    data, space = named_data(result, language, files), result.recipe.space
    if language in ("scikit-learn", "r") and needs_points(result.features.table, space):
        if language == "r":
            raise InputError(
                "R cannot reduce columns or read a column of vectors. Take the script from the Export page, "
                "which offers the points beside it, or use one for Python."
            )
        result, data = on_its_points(result), data._replace(reader="package", points_of=space)
    return _code(result, language, data)


def script_with_data(result: Result, language: str, source: Source) -> Script:
    """A script and the one file that it reads: the user's own if it can read that, or else a new one."""
    if language != "python" and needs_points(result.features.table, result.recipe.space):
        result = on_its_points(result)
        comment = "This file holds the points as the app scaled and reduced them. The Export page offers it."
        data, make = plain_data(result.features.table, "points", comment)
    else:
        data, make = offered_data(result, language, source)
    return Script(_code(result, language, data), data.files[0], make)


def _code(result: Result, language: str, data: ScriptData) -> str:
    if language not in LANGUAGES:
        raise InputError(f"There is no language {quoted(str(language))}. There are {', '.join(LANGUAGES)}.")
    if language == "python":
        return package_code(result.recipe, data)
    return (r_code if language == "r" else python_code)(plan_of(result, data))
