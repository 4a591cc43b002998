"""The options of `cluster` and of the command line, parsed into `Choices`."""

from collections.abc import Callable
from dataclasses import replace

from dbscan_explorer.api import values
from dbscan_explorer.api.options import Options, listed
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.defaults.resolving import Resolved, resolve
from dbscan_explorer.defaults.space import resolve_space, tolerated_columns
from dbscan_explorer.defaults.tracks import times_of_fixes, track_columns
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.kmeans import Kmeans
from dbscan_explorer.features.methods.registry import METHODS, method_for
from dbscan_explorer.features.methods.stops import Stops
from dbscan_explorer.features.reach import dominance_sentence
from dbscan_explorer.features.units import measured_as, parse_span, parse_tolerance, split_quantity
from dbscan_explorer.recipe import Parameters, Settings, Space
from dbscan_explorer.result import Result
from dbscan_explorer.settings import given_in
from dbscan_explorer.summary.describe import unreachable_sentence
from dbscan_explorer.summary.groups import conditions_of
from dbscan_explorer.summary.statistics import checked
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.columns import OPEN_ORDER
from dbscan_explorer.tables.conditions import CONDITION

_NO_CLUSTERS = "No clear clusters"  # where a suggestion says this, parts are offered

OnPoints = Callable[[Features], None]


def result_for(table: Table, options: Options, on_points: OnPoints | None = None) -> tuple[Result, list[str]]:
    """The clusters, and sentences on what was chosen, left out or skipped."""
    recipe, features, notes, reason, _ = resolve_options(table, options, on_points)
    result, unfit = Result.of(features, recipe), ""
    try:
        if recipe.compare:
            conditions_of(result)
    except InputError as error:
        if options["compare"] is not None or options["condition"]:
            raise
        unfit = f"The recipe's comparison is left out. {error}"
    warnings = dominance_sentence(features), unreachable_sentence(features), unfit
    return result, list(filter(None, [*notes, reason, *warnings]))


def resolve_options(table: Table, options: Options, on_points: OnPoints | None = None) -> Resolved:
    def check(features: Features) -> None:
        _check_for_space(features.space, choices, options)
        if on_points:
            on_points(features)

    choices = choices_in(table, options)
    resolved = resolve(table, choices, check)
    if _NO_CLUSTERS not in resolved.reason:
        return resolved
    return resolved._replace(reason=f"{resolved.reason} {offer_of_parts(options)}")


def offer_of_parts(options: Options) -> str:
    return f"To split the rows into parts all the same, use {options.spelled('method', Kmeans.name)}."


def choices_in(table: Table, options: Options) -> Choices:
    choices = Choices.of(options.recipe) if options.recipe else _choices_of_space(table, options)
    choices = _with_outcomes(table, choices, options)
    implied = Kmeans.name if options["count"] else choices.method if options["stops"] is None else Stops.name
    saved, method = choices.parameters, options["method"] or implied
    if method and method != choices.method:  # the other parameters mean something else to another method
        saved = Parameters(min_points=saved.min_points if METHODS[method].takes("min_points") else None)
    given = {name: options[name] for name in options.given_for(Settings) if name not in ("method", "eps")}
    typed_eps = None if options["eps"] is None else values.as_text(options["eps"])
    choices = replace(choices, method=method, parameters=saved | Parameters(**given), typed_eps=typed_eps)
    return _on_tracks(table, choices, options) if method and METHODS[method].on_tracks else choices


def _with_outcomes(table: Table, choices: Choices, options: Options) -> Choices:
    stats = values.pairs(table, options, "stat")
    asked = [(name, str(kind)) for name, kinds in stats for kind in listed(kinds)]
    choices = replace(choices, stats=tuple(checked(table, *pair) for pair in asked) or choices.stats)
    if options["condition"] and not table.file_column:
        raise InputError(
            f"{options.spelled('condition')} sorts several files by their names, and this is one."
        )
    if options["compare"] is None and not options["condition"]:
        return choices
    column = CONDITION if options["compare"] is None else values.column(table, options["compare"])
    by = (table.file_column,) if choices.by is None and table.file_column else choices.by
    if not by:
        raise InputError(
            f"A comparison needs groups, such as cells. Name their column with {options.spelled('by')}."
        )
    return replace(choices, compare=column, by=by)


def _on_tracks(table: Table, choices: Choices, options: Options) -> Choices:
    """The choices with the time and vehicle columns, and with the shortest stay in that time's numbers."""
    if (time := choices.time or next(iter(times_of_fixes(table)), None)) is None:
        doubts = [note for note in table.notes.values() if OPEN_ORDER in note]
        raise InputError(doubts[0] if doubts else f"Name the column of times with {options.spelled('time')}.")
    picks_by = options["by"] is None and not options.recipe
    if picks_by or choices.time is None:
        columns = resolve_space(table, replace(choices, time=time)).space.columns
        if found := track_columns(table, choices.time, columns):
            time, choices = found.time, replace(choices, by=found.by if picks_by else choices.by)
    typed, stay = values.as_text(options["stops"]), choices.parameters.stops
    time, units = measured_as(table, choices.units, time, typed or "1s")
    if options["stops"] is not None:
        stay = parse_span(table, units, time, typed, "The shortest stay")
    return replace(choices, time=time, units=units, parameters=replace(choices.parameters, stops=stay))


def _choices_of_space(table: Table, options: Options) -> Choices:
    units, scale, has_eps = values.units(table, options), options["scale"], options["eps"] is not None
    typed, units = values.differences(table, options, "tolerance", units)
    tolerances = {column: parse_tolerance(table, column, text, units) for column, text in typed.items()}
    columns = None if options["columns"] is None else values.columns(table, options["columns"])
    if tolerances:
        _check_tolerances(options)
        columns, scale = list(tolerated_columns(columns, tolerances)), scale or "tolerance"
    if (weights := options["weights"]) is not None and str(weights):  # "" turns off a file's own weights
        weights = values.column(table, weights)
    logs, projection, far = (values.numbers(table, options, name) for name in ("log", "project", "far"))
    columns = columns if columns is not None or not projection else [name for name, _ in projection]
    groups = [name for by in listed(options["by"]) for name in values.columns(table, by)]
    spans, units = values.differences(table, options, "within", units)
    if len(normal := values.ranges(table, options, "normal")) > 1:
        raise InputError(f"{options.spelled('normal')} takes one column.")
    return Choices(
        columns=None if columns is None else tuple(columns),
        # An ε given alone is one ε in the data's own units, which a scaling or a reduction would not keep.
        method=Settings.method if has_eps else None,
        scaling=scale or ("none" if has_eps else None),
        reduction=options["reduce"] or ("none" if has_eps else None),
        reduced_columns=options["reduced_columns"] or Choices.reduced_columns,
        metric=options["metric"],
        tolerances=tuple(tolerances.items()),
        weights=weights,
        missing_codes=() if options["keep_codes"] else None,
        filters=tuple(values.row_filters(table, options)),
        every=options["every"] or Choices.every,
        within=tuple((name, parse_span(table, units, name, text)) for name, text in spans.items()),
        by=None if options["by"] is None else tuple(dict.fromkeys(groups)),
        logs=tuple((name, numbers[0]) for name, numbers in logs),
        projection=projection,
        far_values=tuple((name, value) for name, some in far for value in some) or None,
        units=units,
        normal=normal[0] if normal else None,
        time=None if options["time"] is None else values.column(table, options["time"]),
    )


def _check_tolerances(options: Options) -> None:
    tolerance, minmax = options.spelled("tolerance"), options.spelled("scale", "minmax")
    if options["scale"] not in (None, "minmax", "tolerance"):
        raise InputError(
            f"{tolerance} is a scaling of its own. Leave out {options.spelled('scale')}, or use {minmax}."
        )
    if options["scale"] == "minmax" and options["eps"] is not None:
        raise InputError(
            f"With {minmax} the tolerances set ε, so leave out {options.spelled('eps')} or {tolerance}."
        )


def _check_for_space(space: Space, choices: Choices, options: Options) -> None:
    """Refuse options that turn out to be mistyped or ambiguous, once the space is known."""
    for name in [*given_in(choices.parameters), *(["eps"] if choices.typed_eps else [])]:
        if not method_for(space, choices.method).takes(name):
            taker = next(method.name for method in METHODS.values() if method.takes(name))
            raise InputError(f"{options.spelled(name)} needs {options.spelled('method', taker)}.")
    if space.distance.on_globe and choices.metric is None and choices.typed_eps not in (None, "0", "0.0"):
        number, unit = split_quantity(str(choices.typed_eps), "ε")
        if not unit:
            raise InputError(
                f"On latitude and longitude, an ε of {number:g} could be metres or degrees. For metres on "
                f"the globe write {options.spelled('eps', f'{number:g}m')}; for degrees in a plane add "
                f"{options.spelled('metric', 'euclidean')}."
            )
