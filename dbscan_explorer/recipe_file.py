"""A Recipe as JSON. The dataclasses in recipe.py are the schema; docs/recipes.md describes it."""

import codecs
import json
from dataclasses import asdict

from dbscan_explorer.errors import InputError
from dbscan_explorer.features.methods.registry import check_settings
from dbscan_explorer.recipe import Recipe
from dbscan_explorer.settings import checked_value

VERSION = 1
MOST_BYTES = 2**20


def to_json(recipe: Recipe) -> str:
    """Write a recipe as the JSON that `from_json` and `--recipe` read.

    Parameters
    ----------
    recipe : Recipe

    Returns
    -------
    str

    Examples
    --------
    >>> from dbscan_explorer.recipe import Space
    >>> json.loads(to_json(Recipe(Space(("x", "y")), min_points=5, eps=0.3)))["eps"]
    0.3
    """
    content = {"version": VERSION, **asdict(recipe)}
    return json.dumps(content, indent=2, ensure_ascii=False, default=lambda number: number.item()) + "\n"


def from_json(data: str | bytes) -> Recipe:
    """Read a recipe that this release or an earlier one has saved.

    Parameters
    ----------
    data : str or bytes
        The JSON, at most 1 MB.

    Returns
    -------
    Recipe

    Raises
    ------
    InputError
        If a key is unknown or missing, or its value cannot be used. The message names the key.

    Examples
    --------
    >>> from_json('{"version": 1, "space": {"columns": ["x"]}, "min_points": 5, "eps": 0.3}').space.metric
    'euclidean'
    """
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
    _migrate(content)
    recipe = checked_value(content, Recipe, "")
    check_settings(recipe)
    return recipe


def _migrate(settings: object) -> None:
    """A recipe of 0.2.0 lacks the keys for rules that have changed since. It keeps those of its time."""
    migrate_reading(settings)
    while isinstance(settings, dict):
        if settings.get("method") == "hdbscan":
            settings.setdefault("stand_in_keeps_size", False)
        space = settings.get("space")
        if isinstance(space, dict) and space.get("by"):
            space.setdefault("exact_groups", True)
        settings = space.get("inside") if isinstance(space, dict) else None


def migrate_reading(content: object) -> None:
    reading = content.get("reading") if isinstance(content, dict) else None
    if isinstance(reading, dict) and "date_order" in reading:  # one that was saved has every key of its time
        reading.setdefault("older_rules", True)


def is_recipe(data: bytes) -> bool:
    """Whether a file is meant as a recipe, and so is no table, even if it is damaged or cut off."""
    if len(data) > MOST_BYTES or not data.lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith(b"{"):
        return False
    return all(key in data for key in (b'"version"', b'"space"', b'"columns"'))
