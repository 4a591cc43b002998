"""How a setting is declared: once, as a field of a frozen dataclass.

Recipe files, links and the command line's options are all derived from these fields.
"""

import json
import sys
from collections.abc import Mapping
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from dbscan_explorer.errors import InputError
from dbscan_explorer.wording import quoted

_MOST_LEVELS = 20  # of clusters inside clusters
_KINDS = {str: "text", int: "a whole number", float: "a finite number", bool: "true or false"}
hints_of = cache(get_type_hints)


@dataclass(frozen=True)
class Setting:
    # The help for each option that sets it, by the option's usage. "..." after a usage lets it be repeated.
    options: Mapping[str, str]
    choices: tuple[str, ...] = ()
    least: int | None = None


def setting(options: Mapping[str, str], default: Any = MISSING, **limits: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(options, **limits)})


def declared(part: Field[Any]) -> Setting:
    return part.metadata.get("setting", Setting({}))


def given_in(record: Any) -> dict[str, Any]:
    """The record's fields that are not None."""
    return {name: value for name, value in vars(record).items() if value is not None}


def check_limits(record: Any, values: Mapping[str, Any] | None = None) -> None:
    """Refuse the record's own values, or else these, where they break what it declares."""
    for part in fields(record):
        value, limits = (vars(record) if values is None else values).get(part.name), declared(part)
        if value is not None and limits.choices and str(value) not in limits.choices:
            known = ", ".join(limits.choices)
            raise InputError(f"There is no {part.name} {quoted(str(value))}. There are {known}.")
        if value is not None and limits.least is not None and value < limits.least:
            raise InputError(f"{quoted(part.name)} must be at least {limits.least}, not {value}.")


def _record(content: object, schema: Any, path: str) -> Any:
    if not isinstance(content, dict):
        raise _wrong(path, "an object")
    if path.count("inside") > _MOST_LEVELS:
        raise InputError(f"The recipe goes inside a cluster more than {_MOST_LEVELS} times.")
    hints, prefix = hints_of(schema), f"{path}." if path else ""
    for key in content:
        if key not in hints:
            raise InputError(f"The recipe has a setting {json.dumps(prefix + key[:60])} that is not known.")
    for part in fields(schema):
        if part.name not in content and part.default is MISSING:
            raise InputError(f"The recipe lacks {quoted(prefix + part.name)}.")
    return schema(**{key: checked_value(value, hints[key], prefix + key) for key, value in content.items()})


def checked_value(value: Any, hint: Any, path: str) -> Any:
    """Parsed JSON as the type `hint`."""
    if get_origin(hint) is UnionType:  # always X | None
        return None if value is None else checked_value(value, get_args(hint)[0], path)
    if hint is Any:
        return value
    if get_origin(hint) is dict and isinstance(value, dict):
        return {key: checked_value(item, get_args(hint)[1], f"{path}.{key}") for key, item in value.items()}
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
    raise _wrong(path, _KINDS.get(hint, "an object"))


def _wrong(path: str, wanted: str) -> InputError:
    return InputError(f"In the recipe, {quoted(path)} must be {wanted}.")
