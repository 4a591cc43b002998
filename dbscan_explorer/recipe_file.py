"""A Recipe as JSON. The dataclasses in recipe.py are the schema; docs/recipes.md describes it."""

from __future__ import annotations

import json
import sys
from dataclasses import MISSING, asdict, fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from dbscan_explorer.errors import InputError
from dbscan_explorer.features import check_space
from dbscan_explorer.recipe import Inside, Recipe
from dbscan_explorer.wording import quoted

VERSION = 1
MOST_BYTES = 2**20
_MOST_LEVELS = 20  # of clusters inside clusters
_KINDS = {str: "text", int: "a whole number", float: "a finite number", bool: "true or false"}


def to_json(recipe: Recipe) -> str:
    content = {"version": VERSION, **asdict(recipe)}
    return json.dumps(content, indent=2, ensure_ascii=False, default=lambda number: number.item()) + "\n"


def from_json(data: str | bytes) -> Recipe:
    if len(data) > MOST_BYTES:
        raise InputError(f"This is no recipe: a recipe is a JSON file of at most {MOST_BYTES >> 20} MB.")
    try:
        content = json.loads(data)
    except json.JSONDecodeError as error:
        raise InputError(f"The recipe is not valid JSON: {error}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError("The recipe is not valid JSON.") from error
    if not isinstance(content, dict) or type(version := content.pop("version", None)) is not int:
        raise InputError('This JSON is no recipe: it has no "version" number.')
    if version != VERSION:
        raise InputError(f"The recipe has version {version}, and this program reads version {VERSION}.")
    recipe = _record(content, Recipe, "")
    check_settings(recipe)
    return recipe


def _record(content: object, schema: Any, path: str) -> Any:
    if not isinstance(content, dict):
        raise _wrong(path, "an object")
    if path.count("inside") > _MOST_LEVELS:
        raise InputError(f"The recipe goes inside a cluster more than {_MOST_LEVELS} times.")
    hints, prefix = get_type_hints(schema), f"{path}." if path else ""
    for key in content:
        if key not in hints:
            raise InputError(f"The recipe has a setting {json.dumps(prefix + key[:60])} that is not known.")
    for field in fields(schema):
        if field.name not in content and field.default is MISSING:
            raise InputError(f"The recipe lacks {quoted(prefix + field.name)}.")
    return schema(**{key: checked_value(value, hints[key], prefix + key) for key, value in content.items()})


def checked_value(value: Any, hint: Any, path: str) -> Any:
    """Parsed JSON as the type `hint`."""
    if get_origin(hint) is UnionType:  # always X | None
        return None if value is None else checked_value(value, get_args(hint)[0], path)
    if is_dataclass(hint):
        return _record(value, hint, path)
    if get_origin(hint) is tuple:
        if not isinstance(value, list):
            raise _wrong(path, "a list")
        hints = get_args(hint)
        if hints[-1] is ...:
            hints = hints[:1] * len(value)
        if len(value) != len(hints):
            raise _wrong(path, f"a list of {len(hints)}")
        return tuple(checked_value(item, hints[at], f"{path}[{at}]") for at, item in enumerate(value))
    if hint is float and type(value) in (int, float) and abs(value) <= sys.float_info.max:
        return float(value)
    if hint in (int, bool) and type(value) is hint and abs(value) < 2**63:
        return value
    # JSON can spell half of a surrogate pair, which is no text.
    if hint is str and type(value) is str and value.encode(errors="replace").decode() == value:
        return value
    raise _wrong(path, _KINDS[hint])


def check_settings(step: Recipe | Inside) -> None:
    if step.eps <= 0:
        raise _wrong("eps", "above 0")
    if step.min_points < 1:
        raise _wrong("min_points", "at least 1")
    if isinstance(step, Inside) and step.cluster < 0:
        raise _wrong("cluster", "at least 0")
    check_space(step.space)
    if step.space.inside is not None:
        check_settings(step.space.inside)


def _wrong(path: str, wanted: str) -> InputError:
    return InputError(f"In the recipe, {quoted(path)} must be {wanted}.")
