"""Chooses the file that a script reads, and has the script written in the language asked for."""

from collections.abc import Callable, Sequence
from os import PathLike
from textwrap import wrap
from typing import NamedTuple

from dbscan_explorer.data.sources import Source
from dbscan_explorer.errors import InputError
from dbscan_explorer.result import Result
from dbscan_explorer.snippets.caveats import caveat_of
from dbscan_explorer.snippets.data import ScriptData, named_data, offered_data, plain_data
from dbscan_explorer.snippets.plan import plan_of
from dbscan_explorer.snippets.points import needs_points, on_its_points
from dbscan_explorer.snippets.python import package_code, python_code
from dbscan_explorer.snippets.r import r_code
from dbscan_explorer.wording import quoted

LANGUAGES = {"python": "Python, this package", "scikit-learn": "Python, scikit-learn", "r": "R, dbscan"}


class Script(NamedTuple):
    code: str
    caveat: str  # how its result may differ from the app's, if it can
    file: str  # the name of the one file that it reads
    data: Callable[[], bytes]  # makes that file


def snippet(
    result: Result, language: str, file: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None
) -> str:
    """A script that reads `file`, by default the table's name, and leaves `table` with a cluster column.

    Where pandas or R would not read the file as this package did, the script has this package read it.
    A script that may not give the same labels or scores says so in its first comment.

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
    return code_and_caveat(result, language, [file] if isinstance(file, str | PathLike) else file or [])[0]


def code_and_caveat(result: Result, language: str, files: Sequence[str | PathLike[str]]) -> tuple[str, str]:
    """The text of `snippet`, and the sentences of `Script.caveat`."""
    data, space = named_data(result, language, files), result.recipe.space
    if language in ("scikit-learn", "r") and needs_points(result.features.table, space):
        if language == "r":
            raise InputError(
                "R cannot reduce columns or read a column of vectors. Take the script from the Export page, "
                "which offers the points beside it, or use one for Python."
            )
        data = data._replace(reader="package", points_of=space)
        return _code(result, on_its_points(result), language, data)
    return _code(result, result, language, data)


def script_with_data(result: Result, language: str, source: Source) -> Script:
    """A script and the one file that it reads: the user's own if it can read that, or else a new one."""
    restated = result
    if language != "python" and needs_points(result.features.table, result.recipe.space):
        restated = on_its_points(result)
        comment = "This file holds the points as the app scaled and reduced them. The Export page offers it."
        data, make = plain_data(restated.features.table, "points", comment)
    else:
        data, make = offered_data(result, language, source)
    return Script(*_code(result, restated, language, data), data.files[0], make)


def _code(result: Result, restated: Result, language: str, data: ScriptData) -> tuple[str, str]:
    if language not in LANGUAGES:
        raise InputError(f"There is no language {quoted(str(language))}. There are {', '.join(LANGUAGES)}.")
    if language == "python":
        return package_code(result.recipe, data), ""
    plan = plan_of(restated, data)
    caveat = caveat_of(result, plan)
    comment = "".join(f"# {line}\n" for line in wrap(caveat, 98, break_on_hyphens=False))
    return comment + (r_code if language == "r" else python_code)(plan), caveat
