"""`dbscan-explorer suggest`: the settings that the app would offer, as a table."""

import csv
import io
import shlex
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from dbscan_core import Suggestion
from dbscan_explorer.api.choices import choices_in, resolve_options
from dbscan_explorer.api.options import OPTIONS, Options
from dbscan_explorer.cli.steps import check_paths, options_of, read_input, warn_if_slow, working
from dbscan_explorer.cli.terminal import STANDARD_STREAM, print_bytes, say
from dbscan_explorer.defaults.space import resolve_space
from dbscan_explorer.features import Features, prepare
from dbscan_explorer.features.methods.dbscan import Dbscan, suggestions_at_size
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.methods.registry import method_for, method_of
from dbscan_explorer.features.units import format_eps
from dbscan_explorer.result import Result
from dbscan_explorer.settings import given_in
from dbscan_explorer.wording import list_of

Row = dict[str, str]


def run(arguments: Namespace) -> None:
    check_paths(arguments.files, [STANDARD_STREAM])
    options = options_of(arguments)
    table = read_input(arguments.files, options)
    with working("Choosing the parameters"):
        recipe, features, notes, why, found = resolve_options(table, options, warn_if_slow)
        proposed = []
        if found and found.proposal:
            proposed = [_row_of_result(Result.of(features, recipe), found.proposal.reasons[0], options)]
            features, recipe = prepare(table, found.first.space), replace(recipe, method=Dbscan.name)
        if method_of(recipe).has_one_eps:
            suggestions = suggestions_at_size(features, choices_in(table, options).parameters)
            rows = [_row(features, each, options) for each in suggestions]
            notes += ("The noise is counted before it is assigned.",) if options["assign"] else ()
            if better := suggestions[0].hdbscan:
                notes += (
                    f"No single ε finds all the groups: --method hdbscan gives {better.clusters:,} clusters.",
                )
        else:
            rows = [_row_of_result(Result.of(features, recipe), why, options)]
    rows = [*proposed, *rows]
    say(*notes, f"columns: {list_of(list(features.space.columns), most=40)}")
    added = [row.pop("options") for row in rows]
    print_bytes(_aligned(rows).encode())
    for number, words in enumerate(added[1:], 2):
        say(f"For row {number}: {words}")
    if added[0]:
        say(f"For the first row, run `dbscan-explorer cluster` with the same options and: {added[0]}")


def _row(features: Features, suggestion: Suggestion, options: Options) -> Row:
    eps, low, high = (format_eps(eps, features.eps_unit) for eps in (suggestion.eps, *suggestion.eps_range))
    return {
        "eps": eps.replace(" ", ""),
        "min_points": str(suggestion.min_points),
        "clusters": str(suggestion.clusters),
        "noise": f"{suggestion.noise_share:.1%}",
        "holds for ε": "not known" if low == high else f"{low} to {high}",
        "why": suggestion.reason,
        "options": _to_add(features, Dbscan(suggestion.eps, suggestion.min_points), options),
    }


def _row_of_result(result: Result, why: str, options: Options) -> Row:
    parameters, found = given_in(method_of(result.recipe).unusual_parameters), result.clustering
    return {
        **{name: str(value) for name, value in parameters.items() if name in OPTIONS},
        f"{result.noun}s": str(found.n_clusters),
        "noise": f"{found.n_noise / len(found.labels):.1%}" if result.method.by_density else "",
        "why": f"{why} {result.remark}".strip(),
        "options": _to_add(result.features, method_of(result.recipe), options),
    }


def _to_add(features: Features, method: Method, options: Options) -> str:
    """The options that give this setting. Alone, --eps would switch off the scaling and the reduction."""
    space = features.space
    if options["tolerance"] and options["scale"] == "minmax":
        return ""  # they set ε themselves
    words: list[tuple[str, object]] = []
    if not options.recipe:
        if space.columns != resolve_space(features.table, choices_in(features.table, options)).space.columns:
            words += [("columns", _listed(space.columns))]
        if space.scaling == "tolerance":
            steps = zip(space.columns, space.tolerances, strict=True)
            words += [("metric", space.metric), *(("tolerance", f"{c}={step:g}") for c, step in steps)]
        words += [("scale", space.scaling), ("reduce", space.reduction)]
        words += [("far", f"{column}={value!r}") for column, value in space.far_values]
        words += [("log", f"{column}={start:g}") for column, start in space.logs]
        words += [("project", f"{column}={_listed(weights)}") for column, weights in space.projection]
    parameters = given_in(method.unusual_parameters) | {"eps": _typed_eps(method.eps, features)}
    words += [("method", method.name)] if method.name != method_for(space).name else []
    words += [(name, value) for name, value in parameters.items() if value and name in OPTIONS]
    new = [
        (name, str(value))
        for name, value in words
        if not options[name] and value not in ("none", "tolerance")
    ]
    return " ".join(options.spelled(name, shlex.quote(value)) for name, value in new)


def _typed_eps(eps: float, features: Features) -> str:
    return format_eps(eps, features.eps_unit).replace(" ", "") if eps else ""


def _listed(items: Sequence[object]) -> str:
    """As an option takes several items, with quotes round any that holds a comma."""
    csv.writer(line := io.StringIO(), lineterminator="").writerow(items)
    return line.getvalue()


def _aligned(rows: list[Row]) -> str:
    names = [name for name in dict.fromkeys(chain(*rows)) if any(row.get(name) for row in rows)]
    names.sort(key=lambda name: (name == "why", name == "holds for ε", name in ("clusters", "noise")))
    lines = [names, *([row.get(name, "") for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)
