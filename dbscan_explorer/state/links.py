"""The data, settings and view as the query of a link. docs/teaching.md describes the format.

A link of this version must open in every later release, so a field's name and meaning never change.
"""

import json
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, fields, replace
from functools import partial, reduce
from typing import Any, get_args, get_origin
from urllib.parse import urlencode

from dbscan_explorer.charts.over_time import SCORE
from dbscan_explorer.data.drawing import GARBLED, from_letters, to_letters
from dbscan_explorer.data.generators import FEWEST_POINTS, MOST_POINTS, SHAPES
from dbscan_explorer.data.sources import SAMPLES, Drawn, Generated, Sample, Source, Upload
from dbscan_explorer.defaults.space import resolve_space
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import width_of
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.methods.registry import METHODS, method_for, method_of
from dbscan_explorer.features.preparing import unreduced
from dbscan_explorer.limits import MAX_MIN_POINTS
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.recipe import Outcomes, Parameters, Recipe, Settings, Space
from dbscan_explorer.settings import checked_value, hints_of
from dbscan_explorer.state.choosing import KeptChoices
from dbscan_explorer.state.dataset import CHARTS, Dataset, View
from dbscan_explorer.state.jobs import make_room
from dbscan_explorer.wording import list_of

VERSION = 1
MOST_LETTERS = 16_000
# Each level of "inside" and each filter is a pass over all rows, made before the page can be drawn.
_MOST_ROW_PASSES = 3 * MOST_POINTS
_PASSES_A_LAYOUT = 20
_NEIGHBOURS_A_PASS = 30  # of a hierarchy, as in `ParameterMap.seconds`
_BYTES_A_GENERATED_ROW = 100
_LETTERS_QUOTED = 30
_JSON_TEXTS = '["'  # starts a list of names that is written as JSON, as it is where a name has a comma
_SPACE_ALWAYS = ("columns", "scaling", "metric")
VIEW_NAMES = {"kind": "view", "colour_by": "colour", "measure": "map", "colour_by_scores": "scores"} | {
    p: p for p in ("axes", "beside", "picked", "classes", "chart", "enlarged", "plotted")
}
_MEASURES = ("clusters", "noise_share", "stability", "agreement")

Fields = dict[str, Any]


def to_query(content: Fields) -> str:
    texts = {name: _to_text(value) for name, value in {"v": VERSION, **content}.items() if value is not None}
    return urlencode(texts, safe=",")


def is_private(source: Source) -> bool:
    """Then a link tells nothing of it, since even its settings name columns and values."""
    return isinstance(source, Upload) and not source.shared


def dataset_fields(dataset: Dataset, space: Space | None, recipe: Recipe | None) -> Fields:
    """`space` and `recipe` are the dataset's own, as far as they are known."""
    source = dataset.source
    if is_private(source):
        return {"upload": 1}
    content = source_fields(source)
    if space is None or not space.columns:
        return content
    # What the app chose is written too, since a later release may choose otherwise.
    values = asdict(space)
    unusual = {part.name for part in fields(Space) if values[part.name] != part.default}
    content |= {name: value for name, value in values.items() if name in _SPACE_ALWAYS or name in unusual}
    choices, view = dataset.kept.in_force(space), dataset.view
    if (method := recipe.method if recipe else choices.method) != method_for(space).name:
        content["method"] = method
    content |= vars(method_of(recipe).unusual_parameters if recipe else choices.parameters)
    content |= {key: vars(view)[n] for n, key in VIEW_NAMES.items() if vars(view)[n] != getattr(View, n)}
    content |= {name: getattr(dataset.kept.choices, name) or None for name in hints_of(Outcomes)}
    if pinned := view.pinned_in(space):
        own = {"method": pinned.method, **vars(method_of(pinned).unusual_parameters)}
        content |= {f"pinned_{name}": value for name, value in own.items()}
    # A shared file can have thousands of columns, and the server would refuse such an address.
    if isinstance(source, Upload) and len(to_query(content)) > MOST_LETTERS:
        return source_fields(source) | {"too_long": True}
    return content


def source_fields(source: Source) -> Fields:
    if isinstance(source, Drawn):
        # The check comes first, so that a link which is cut short still has it.
        return {"check": checksum((letters := to_letters(source)).encode()), "drawn": letters}
    if isinstance(source, Upload):
        options = {n: value for n, value in vars(source.options).items() if value != getattr(ReadOptions, n)}
        return {"shared": source.shared, "read": options or None}
    return {"sample": source.name} if isinstance(source, Sample) else asdict(source)


def checksum(*parts: bytes) -> str:
    return f"{reduce(lambda so_far, part: zlib.crc32(part, so_far), parts, 0):08x}"


def _to_text(value: Any) -> str:
    if isinstance(value, tuple) and not isinstance(value[0], tuple | dict):
        text = ",".join(map(_to_text, value))
        if text.count(",") < len(value) and not text.startswith(_JSON_TEXTS):
            return text
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), default=lambda number: number.item())


def _from_text(text: str, hint: Any) -> Any:
    is_plain_list = get_origin(hint) is tuple and get_args(hint)[0] in (str, int, float)
    if is_plain_list and not text.startswith(_JSON_TEXTS):
        return [_from_text(item, get_args(hint)[0]) for item in text.split(",")]
    return text if hint in (str, str | None) else json.loads(text)


class Link:
    """A query being read. Whatever is refused, or never taken, ends up in the notice."""

    def __init__(self, query: Mapping[str, str]) -> None:
        self.given, self.used = dict(query), {"v"}
        self.unread = dict(query)
        self.reasons: list[str] = []
        if self.unread.pop("v", str(VERSION)) != str(VERSION):
            self.used.clear()
            self.give_up(f"This program reads links of version {VERSION}.")
        elif sum(len(name) + len(text) for name, text in query.items()) > MOST_LETTERS:
            self.give_up(f"A link can have at most {MOST_LETTERS:,} characters.")

    def take(self, name: str, hint: Any, allowed: Callable[[Any], bool] = lambda _: True) -> Any:
        """The field's value; None if it is absent, of the wrong type or not allowed."""
        if name not in self.unread:
            return None
        try:
            value = _from_text(self.unread.pop(name), hint)
            value = checked_value(value, hint, name)
        except (ValueError, RecursionError):  # from json.loads, or an InputError
            return None
        if value is None or not allowed(value):
            return None
        self.used.add(name)
        return value

    def refused(self, name: str) -> bool:
        return name in self.given and name not in self.used

    def give_up(self, reason: str = "", *taken: str) -> None:
        """Ignore the rest of the link, and these fields after all."""
        self.unread.clear()
        self.used.difference_update(taken)
        self.reasons += [reason] if reason else []

    def notice(self) -> str:
        ignored = [f"{_cut(name)}={_cut(text)}" for name, text in self.given.items() if name not in self.used]
        opening = [f"Ignored in this link: {list_of(ignored)}. Defaults stand in."] if ignored else []
        return " ".join([*opening, *(_cut(reason, 300) for reason in self.reasons)])


def _cut(text: str, most: int = _LETTERS_QUOTED) -> str:
    return " ".join(text[:most].split()) + ("…" if len(text) > most else "")


def read_dataset(
    link: Link, has_upload: bool = False, allowed: Callable[[Source], bool] = lambda _: True
) -> Dataset | None:
    """None where the link names no data that it may."""
    if link.take("upload", int) and not has_upload:
        remedy = "Upload the file, or ask the link's sender for it or for a saved project."
        link.reasons.append(f"This is not the link's data, since no link holds an uploaded file. {remedy}")
    source = read_source(link)
    if source is None:
        return None
    try:
        if not allowed(source):
            raise InputError("This lesson has its own data.")
        make_room(_BYTES_A_GENERATED_ROW * getattr(source, "size", 0), "The data of this link")
    except InputError as error:
        link.give_up(str(error), *source_fields(source))
        return None
    return with_settings(link, Dataset.open(source))


def read_shared(link: Link, file: Upload | None) -> Upload | None:
    """The server's `file`, to be read as the link says. None unless it is shared and the link names it."""
    if (named := link.take("shared", str)) is None:
        return None
    if not (file and file.shared and file.shared == named):
        link.give_up("This is not the link's data, since this server does not share that file.")
        return None
    if link.take("too_long", bool):
        link.reasons.append("The sender's settings were too long for a link. Ask for a saved project.")
    return replace(file, options=link.take("read", ReadOptions) or file.options)


def with_settings(link: Link, dataset: Dataset) -> Dataset:
    # A link with columns has all settings, so none of a shared project's may stay.
    if "columns" in link.unread and isinstance(dataset.source, Upload):
        dataset = replace(dataset, kept=KeptChoices(), view=View())
    return replace(read_settings(link, *_read_space(link, dataset)), edited=True)


def read_source(link: Link) -> Source | None:
    if name := link.take("sample", str, SAMPLES.__contains__):
        return Sample(name)
    check, letters = link.take("check", str), link.take("drawn", str)
    if letters is not None or check is not None:
        with suppress(InputError):
            # Older links have no check.
            if letters is not None and check in (None, checksum(letters.encode(errors="replace"))):
                return from_letters(letters)
        link.give_up(GARBLED, "drawn", "check")
    if shape := link.take("shape", str, SHAPES.__contains__):
        given = {
            "size": link.take("size", int, lambda size: FEWEST_POINTS <= size <= MOST_POINTS),
            "noise": link.take("noise", float, lambda noise: 0 <= noise <= 1),
            "seed": link.take("seed", int, lambda seed: 0 <= seed < 2**53),
        }
        return Generated(shape, **{part: value for part, value in given.items() if value is not None})
    return None


def _read_space(link: Link, dataset: Dataset) -> tuple[Dataset, Space, int]:
    """The dataset in the link's space, whole or not at all; that space; and the number of its points."""
    taken = {name: link.take(name, hint) for name, hint in hints_of(Space).items()}
    given = {name: value for name, value in taken.items() if value is not None}
    usual = resolve_space(dataset.table, dataset.kept.for_space).space
    space = Space(**given) if "columns" in given else replace(usual, **given)
    space = space if space.scaling == "tolerance" else replace(space, tolerances=())
    try:
        if any(map(link.refused, taken)):
            raise InputError("")
        if _passes(space) * max(len(dataset.table.frame), 50_000) > _MOST_ROW_PASSES:
            raise InputError("It has too many filters, or goes inside too many clusters, for this many rows.")
        if dataset.table.frame.empty and space == usual:  # a blank pad
            return dataset, space, 0
        points = len(unreduced(dataset.table, space).rows)
        return dataset if space == usual else dataset.adopt_space(space), space, points
    except InputError as error:
        # ε and the view mean nothing without their space.
        link.give_up(str(error), *given)
        return dataset, usual, 0


def _passes(space: Space) -> float:
    """The work of choosing the rows, in clusterings."""
    simple = len(space.conditions) + len(space.missing_codes)
    if space.inside is None:
        return simple / 10
    space.inside.check()
    outer = space.inside.space
    tree = min(space.inside.min_points, MAX_MIN_POINTS) / _NEIGHBOURS_A_PASS
    clustering = 1 + tree if method_for(outer, space.inside.method).selects_branches else 1
    return simple / 10 + clustering + (_PASSES_A_LAYOUT if outer.reduction == "umap" else 0) + _passes(outer)


def _read_parameters(link: Link, prefix: str, kind: type[Method], space: Space) -> Parameters:
    def fits(name: str, value: Any) -> bool:
        try:
            kind.check(Parameters(**{name: value}), space)
        except InputError:
            return False
        return name != "eps" or value == 0 or 1e-100 < value < 1e100

    hints = hints_of(Settings)
    taken = {n: link.take(prefix + n, hints[n], partial(fits, n)) for n in hints_of(Parameters)}
    if taken["count"]:  # as in a recipe, so that an older link keeps its parts
        taken["trims"] = bool(taken["trims"])
    return Parameters(**{name: value for name, value in taken.items() if kind.takes(name)})


def read_settings(link: Link, dataset: Dataset, space: Space, points: int) -> Dataset:
    """The method with its parameters, the pin and the view, for a dataset that is in this space."""
    kind = method_for(space, link.take("method", str, METHODS.__contains__) or dataset.kept.choices.method)
    parameters = _read_parameters(link, "", kind, space)
    if link.used & {*hints_of(Space), *hints_of(Settings)}:  # then the link's space holds, and none is sought
        dataset = replace(dataset, kept=replace(dataset.kept, searches=False))
        dataset = dataset.tune(space, kind.name, parameters)
    outcomes = {name: link.take(name, hint) for name, hint in hints_of(Outcomes).items()}
    dataset = dataset.reporting(replace(dataset.kept.choices, **{n: v for n, v in outcomes.items() if v}))
    before = set(link.used)
    kind = METHODS[link.take("pinned_method", str, METHODS.__contains__) or Recipe.method]
    pinned = None
    if method := kind.of(_read_parameters(link, "pinned_", kind, space), space):
        pinned = method.recipe(space, dataset.table.options)
    else:
        link.used = before
    columns, is_column = len(space.columns), dataset.table.frame.columns.__contains__
    kinds = ["columns", "time", "projection"]
    kinds += ["pca", "umap", "3d"] if width_of(dataset.table, space.columns) > 2 else []

    def are_axes(axes: tuple[int, ...]) -> bool:
        return columns > 2 and len(axes) == 3 == len({axis for axis in axes if 0 <= axis < columns})

    view = {
        "pinned": pinned,
        "kind": link.take("view", str, kinds.__contains__),
        "axes": link.take("axes", tuple[int, ...], are_axes),
        "plotted": link.take("plotted", str, lambda name: name == SCORE or is_column(name)),
        "colour_by": link.take("colour", str, is_column),
        "measure": link.take("map", str, _MEASURES.__contains__),
        "classes": link.take("classes", str, is_column),
        "colour_by_scores": link.take("scores", bool),
        "chart": link.take("chart", str, CHARTS.__contains__),
        "enlarged": link.take("enlarged", bool),
        "beside": link.take("beside", bool),
        "picked": link.take("picked", int, lambda point: 0 <= point < points),
    }
    if view["axes"] not in (None, View.axes):
        view["kind"] = view["kind"] or "columns"
    given = {part: value for part, value in view.items() if value is not None}
    return replace(dataset, view=replace(dataset.view, **given))
