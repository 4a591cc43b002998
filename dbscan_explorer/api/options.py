"""The options of `cluster`, whether they come as keywords or from the command line."""

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, get_args

from dbscan_explorer.errors import InputError
from dbscan_explorer.names import RowNames
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.recipe import Outcomes, Recipe, Settings, Space
from dbscan_explorer.settings import Setting, check_limits, declared, hints_of
from dbscan_explorer.wording import quoted


class Option(NamedTuple):
    record: type
    field: str
    setting: Setting
    usage: str  # such as "--keep COLUMN=A,B..."

    @property
    def flag(self) -> str:
        return self.usage.partition(" ")[0]

    @property
    def keyword(self) -> str:
        return self.flag.removeprefix("--").replace("-", "_")

    @property
    def is_whole_number(self) -> bool:
        hint = hints_of(self.record)[self.field]
        return int in (hint, *get_args(hint))


OPTIONS = {
    (option := Option(record, part.name, declared(part), usage)).keyword: option
    for record in (Settings, Space, Outcomes, ReadOptions)
    for part in fields(record)
    for usage in declared(part).options
}
_NO_TEXTS = ("missing", "condition", "older_rules", "utc")
_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " "}


class Options:
    """What the user gave, checked as far as that is possible without the table.

    Parameters
    ----------
    given : mapping
        By the keywords of `cluster`. None stands for an option that was left out.
    as_flags : bool
        Whether messages spell options as the command line does.
    """

    def __init__(self, given: Mapping[str, Any], as_flags: bool = False) -> None:
        if unknown := given.keys() - {*OPTIONS, "recipe"}:
            raise TypeError(f"There is no option {min(unknown)!r}. There are recipe, {', '.join(OPTIONS)}.")
        self.as_flags = as_flags
        self.names: RowNames | None = None  # of the rows, once the data has turned out to be a project
        self.values = {
            name: self._checked(OPTIONS[name], value)
            for name, value in given.items()
            if name in OPTIONS and value is not None and value is not False
        }
        self.recipe = _recipe_of(given.get("recipe"))
        if self.recipe and (fixed := self.given_for(Space)):
            raise InputError(
                f"{self.spelled(fixed[0])} cannot go with {self.spelled('recipe')}. "
                "Only the method, its parameters and the reading options change a recipe."
            )

    def adopt_project(self, recipe: Recipe | None, names: RowNames) -> None:
        """A project's recipe counts as given, unless another was."""
        if fixed := self.given_for(ReadOptions) + (self.given_for(Space) if recipe else []):
            raise InputError(
                f"{self.spelled(fixed[0])} cannot go with a project. Only the method's options can."
            )
        self.recipe, self.names = self.recipe or recipe, names

    def __getitem__(self, keyword: str) -> Any:
        return self.values.get(keyword)

    def given_for(self, record: type) -> list[str]:
        return [name for name in self.values if OPTIONS[name].record is record]

    def spelled(self, keyword: str, value: str = "") -> str:
        """An option as this user would type it."""
        if self.as_flags:
            return f"--{keyword.replace('_', '-')} {value}".strip()
        return f'{keyword}="{value}"' if value else f"`{keyword}`"

    def reading(self, with_recipe: bool = True) -> ReadOptions:
        """The reading options that were given, over those of any recipe."""
        base = self.recipe.reading if self.recipe and with_recipe else ReadOptions()
        given = {name: self[name] for name in self.given_for(ReadOptions)}
        given["missing"] = (*base.missing, *map(str, listed(self["missing"])))
        if isinstance(rules := self["condition"], Mapping):
            rules = [f"{name}={pattern}" for name, pattern in rules.items()]
        given["condition"] = tuple(map(str, listed(rules or base.condition)))
        if "separator" in given:
            given["separator"] = _SEPARATORS.get(self["separator"], self["separator"])
        return replace(base, **given)

    def _checked(self, option: Option, value: Any) -> Any:
        name = self.spelled(option.keyword)
        if option.is_whole_number:
            is_whole = isinstance(value, Real) and value is not True and value % 1 == 0
            if not (is_whole or (isinstance(value, str) and value.isdecimal() and len(value) < 100)):
                raise InputError(f"{name} must be a whole number, not {quoted(str(value))}.")
            if (value := int(value)) >= 2**63:
                raise InputError(f"{name} is too large.")
        elif option.field in ("older_rules", "utc") and value is not True:
            raise InputError(f"{name} must be True or False, not {quoted(str(value))}.")
        elif option.record is ReadOptions and option.field not in _NO_TEXTS and not isinstance(value, str):
            raise InputError(f"{name} must be text, not {quoted(str(value))}.")
        for text in listed(value) if isinstance(value, str | list | tuple) else ():
            if isinstance(text, str) and text.encode(errors="replace").decode() != text:
                raise InputError(f"The value of {name} is not valid UTF-8 text.")
        check_limits(option.record, {option.field: value})
        return value


def listed(value: Any) -> list[Any]:
    """The items of an option that takes one value or several."""
    if value is None:
        return []
    return [value] if isinstance(value, str) or not hasattr(value, "__iter__") else list(value)


def _recipe_of(recipe: Any) -> Recipe | None:
    if recipe is None:
        return None
    # These bring pandas with them, which `--help` should not wait for.
    from dbscan_explorer import recipe_file
    from dbscan_explorer.features.methods.registry import check_settings

    if isinstance(recipe, Recipe):
        check_settings(recipe)
        return recipe
    if isinstance(recipe, Mapping):
        try:
            text = json.dumps({"version": recipe_file.VERSION, **recipe}, default=lambda v: v.tolist())
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError("A recipe can hold only texts, numbers, lists and dicts.") from error
        return recipe_file.from_json(text)
    if not isinstance(recipe, str | PathLike):
        raise InputError(f"A recipe is a Recipe, a dict or a path, not of the type {type(recipe).__name__}.")
    if "\0" in str(recipe):
        raise InputError("The recipe's path holds a NUL character, which no file's name can.")
    try:
        with Path(recipe).open("rb") as file:
            return recipe_file.from_json(file.read(recipe_file.MOST_BYTES + 1))
    except OSError as error:
        raise InputError(f"The recipe {recipe} cannot be read: {error.strerror}.") from error
