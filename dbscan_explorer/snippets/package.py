"""The script that uses this package: the recipe, and one call."""

from dataclasses import fields, is_dataclass, replace

import numpy as np

from dbscan_explorer.recipe import Recipe
from dbscan_explorer.snippets.data import ScriptData

_LINE_LENGTH = 100


def package_code(recipe: Recipe, data: ScriptData) -> str:
    classes: set[str] = set()
    literal = literal_of(replace(recipe, reading=data.options), classes)
    files = data.files[0] if len(data.files) == 1 else list(data.files)
    lines = [
        "from dbscan_explorer import cluster",
        f"from dbscan_explorer.recipe import {', '.join(sorted(classes))}",
        "",
        f"recipe = {literal}",
        *([f"# {data.comment}"] if data.comment else []),
        f"result = cluster({files!r}, recipe=recipe)",
        "table = result.frame  # noise is cluster -1, and a skipped row has no cluster",
        "print(result)",
    ]
    return "\n".join(lines) + "\n"


def literal_of(value: object, classes: set[str]) -> str:
    """Python source for a value, without fields at their default. Adds the classes it names to `classes`."""
    if is_dataclass(value):
        classes.add(type(value).__name__)
        given = [(part.name, getattr(value, part.name), part.default) for part in fields(value)]
        items = [f"{name}={literal_of(item, classes)}" for name, item, default in given if item != default]
        return type(value).__name__ + _in_brackets(items, "")
    if isinstance(value, tuple):
        return _in_brackets([literal_of(item, classes) for item in value], "," if len(value) == 1 else "")
    if isinstance(value, float) and not np.isfinite(value):
        return f"float('{value}')"
    return repr(value.item() if isinstance(value, np.generic) else value)


def _in_brackets(items: list[str], end: str) -> str:
    line = f"({', '.join(items)}{end})"
    if len(line) <= _LINE_LENGTH - 20 and "\n" not in line:  # leaves room for a keyword and its indent
        return line
    return "(" + "".join(f"\n{item}," for item in items).replace("\n", "\n    ") + "\n)"
