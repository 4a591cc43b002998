"""`dbscan-explorer suggest`: the settings that the app would offer, as a table."""

import shlex
from argparse import Namespace

from dbscan_core import Suggestion
from dbscan_explorer.api.choices import choices_in, resolve_options
from dbscan_explorer.api.options import OPTIONS, Options
from dbscan_explorer.cli.steps import check_paths, options_of, read_aloud, warn_if_slow, working
from dbscan_explorer.cli.terminal import STANDARD_STREAM, print_bytes, say
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.dbscan import suggestions_at_size
from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.features.units import format_eps
from dbscan_explorer.result import Result
from dbscan_explorer.settings import given_in
from dbscan_explorer.wording import list_of

Row = dict[str, str]


def run(arguments: Namespace) -> None:
    check_paths(arguments.files, [STANDARD_STREAM])
    options = options_of(arguments)
    table = read_aloud(arguments.files, options)
    with working("Choosing the parameters"):
        recipe, features, notes, why = resolve_options(table, options, warn_if_slow)
        if method_of(recipe).has_one_eps:
            suggestions = suggestions_at_size(features, choices_in(table, options).parameters)
            rows = [_row(features, each) for each in suggestions]
            notes += ("The noise is counted before it is assigned.",) if recipe.assign != "none" else ()
            if better := suggestions[0].hdbscan:
                notes += (
                    f"No single ε finds all the groups: --method hdbscan gives {better.clusters:,} clusters.",
                )
        else:
            rows = [_row_of_result(Result.of(features, recipe), why)]
    for line in [*notes, f"columns: {list_of(list(features.space.columns), most=40)}"]:
        say(line)
    print_bytes(_aligned(rows).encode())
    if added := _options_to_add(features, options, rows[0]):
        say(f"For the first row, run `dbscan-explorer cluster` with the same options and: {added}")


def _row(features: Features, suggestion: Suggestion) -> Row:
    eps, low, high = (format_eps(eps, features.eps_unit) for eps in (suggestion.eps, *suggestion.eps_range))
    return {
        "eps": eps.replace(" ", ""),
        "min_points": str(suggestion.min_points),
        "clusters": str(suggestion.clusters),
        "noise": f"{suggestion.noise_share:.1%}",
        "holds for ε": "not known" if low == high else f"{low} to {high}",
        "why": suggestion.reason,
    }


def _row_of_result(result: Result, why: str) -> Row:
    parameters, found = given_in(method_of(result.recipe).unusual_parameters), result.clustering
    return {
        **{name: str(value) for name, value in parameters.items() if name in OPTIONS},
        f"{result.noun}s": str(found.n_clusters),
        "noise": f"{found.n_noise / len(found.labels):.1%}" if result.method.by_density else "",
        "why": f"{why} {result.remark}".strip(),
    }


def _options_to_add(features: Features, options: Options, row: Row) -> str:
    """Given alone, --eps would switch off the scaling and the reduction that it was suggested for."""
    space = features.space
    if options["tolerance"] and options["scale"] == "minmax":
        return ""  # they set ε themselves
    chosen = {} if options.recipe else {"scale": space.scaling, "reduce": space.reduction}
    words = {
        name: value for name, value in chosen.items() if value not in ("none", "tolerance", options[name])
    }
    words |= {name: value for name, value in row.items() if name in OPTIONS and value}
    return " ".join(options.spelled(name, shlex.quote(value)) for name, value in words.items())


def _aligned(rows: list[Row]) -> str:
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [names, *([row[name] for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)
