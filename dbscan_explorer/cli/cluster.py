"""`dbscan-explorer cluster`: the result is computed first, and each file is then written as it is made."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from dbscan_explorer import recipe_file
from dbscan_explorer.api.choices import offer_of_parts, result_for
from dbscan_explorer.api.options import Options
from dbscan_explorer.cli.steps import check_paths, deliver, options_of, read_input, warn_if_slow, working
from dbscan_explorer.cli.terminal import STANDARD_STREAM, say
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports.formats import FORMATS, ROW_WRITERS, as_table, clash_sentence, export
from dbscan_explorer.features import Features
from dbscan_explorer.new_rows import assign_new_rows, new_rows_sentence
from dbscan_explorer.result import Result
from dbscan_explorer.summary import cluster_table
from dbscan_explorer.summary.conditions import comparison_sentences
from dbscan_explorer.summary.describe import counts_sentence, settings_of
from dbscan_explorer.summary.groups import group_table
from dbscan_explorer.summary.places import place_table
from dbscan_explorer.summary.statistics import chosen, statistic_sentence
from dbscan_explorer.summary.verdict import NONE, verdict
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.writing import apostrophe_sentence, csv_pieces
from dbscan_explorer.wording import quoted

_TABLES = {"clusters": cluster_table, "places": place_table}


def run(arguments: Namespace) -> None:
    target = arguments.output or STANDARD_STREAM
    summaries = {option: path for option in (*_TABLES, "groups") if (path := getattr(arguments, option))}
    options = options_of(arguments)
    _check_outputs(arguments, target, summaries)
    result = _cluster(arguments, options)
    outputs: dict[Path, Iterable[bytes]] = {}
    if arguments.save_recipe:
        outputs[arguments.save_recipe] = [recipe_file.to_json(result.recipe).encode()]
    with working("Describing the clusters"):
        for option, path in summaries.items():
            frame = _TABLES[option](result, options.names) if option in _TABLES else group_table(result)
            outputs[path] = _rows(arguments, path, as_table(frame), {})
    if arguments.code:
        outputs[target] = [_script(result, arguments, options)]
    elif arguments.new_rows:
        outputs[target] = _rows(arguments, target, *_new_rows(result, arguments, options))
    else:
        outputs[target] = _labelled(result, arguments, options, target)
    deliver(outputs)


def _later(write: Callable[..., bytes], *arguments: Any) -> Iterator[bytes]:
    """A workbook is put together in temporary files, so it waits until a signal would clean up first."""
    yield write(*arguments)


def _labelled(result: Result, arguments: Namespace, options: Options, path: Path) -> Iterator[bytes]:
    if _format_of(path) in ROW_WRITERS:
        with working("Labelling the rows"):
            added = result.columns(options.names, scores=arguments.scores)
        say(clash_sentence(result.features.table, added))
        if _format_of(path) != "xlsx":  # a workbook gets further sheets
            return _rows(arguments, path, result.features.table, added)
    return _later(export, result, _format_of(path), options.names, arguments.scores)


def _rows(arguments: Namespace, path: Path, table: Table, added: dict[str, pa.Array]) -> Iterator[bytes]:
    if _format_of(path) != "csv":
        return _later(ROW_WRITERS[_format_of(path)], table, added)
    if not arguments.verbatim and (sentence := apostrophe_sentence(table, added)):
        say(f"{sentence} --verbatim leaves it out.")
    return csv_pieces(table, added, byte_order_mark=arguments.bom, verbatim=arguments.verbatim)


def _script(result: Result, arguments: Namespace, options: Options) -> bytes:
    from dbscan_explorer.snippets.scripts import code_and_caveat  # most runs write no script

    if options.names is not None:
        raise InputError(
            "--code writes a script for a table. Give it the table and a --recipe, not a project."
        )
    files = [] if STANDARD_STREAM in arguments.files else arguments.files
    code, caveat = code_and_caveat(result, arguments.code, files)
    say(caveat)
    return code.encode(errors="backslashreplace")


def _format_of(path: Path) -> str:
    name = "csv" if path == STANDARD_STREAM else path.suffix.lower().removeprefix(".")
    if name not in FORMATS:
        endings = ", ".join(f".{name}" for name in FORMATS if "." not in name)
        raise InputError(f"The output's name, {quoted(path.name)}, must end in one of {endings}.")
    return name


def _check_outputs(arguments: Namespace, target: Path, summaries: dict[str, Path]) -> None:
    """Refuses before the work."""
    inputs = [*arguments.files, arguments.new_rows, arguments.recipe]
    targets = [target, *summaries.values(), arguments.save_recipe]
    check_paths([*filter(None, inputs)], [*filter(None, targets)])
    for_rows = {option: target for option in ("new_rows", "scores") if getattr(arguments, option)}
    for option, path in (summaries | for_rows).items():
        if path != STANDARD_STREAM and path.suffix.lower()[1:] not in ROW_WRITERS:
            raise InputError(f"--{option.replace('_', '-')} writes .csv, .xlsx or .parquet, not {path.name}.")
    formats = [*map(_format_of, [*summaries.values(), *([] if arguments.code else [target])])]
    if arguments.code and arguments.scores:
        raise InputError("--scores cannot go with --code, which writes a script and no rows.")
    for option in ("bom", "verbatim"):
        if getattr(arguments, option) and "csv" not in formats:
            raise InputError(f"--{option} is for CSV, and no output is CSV.")
    if arguments.code and STANDARD_STREAM in arguments.files and len(arguments.files) > 1:
        raise InputError("A script cannot join standard input with other files. Save it as a file first.")


def _cluster(arguments: Namespace, options: Options) -> Result:
    def on_points(features: Features) -> None:
        if arguments.groups and not features.groups:  # known only now, since a project brings its own
            raise InputError("--groups needs groups. Name the column that holds them with --by.")
        warn_if_slow(features)

    table = read_input(arguments.files, options)
    with working("Clustering"):
        result, notes = result_for(table, options, on_points)
    if verdict(result).title == NONE and (offer := offer_of_parts(options)) not in " ".join(notes):
        notes.append(offer)
    said = f" {verdict(result).reason}"  # which the line on the method must not repeat
    settings = [f"{setting}: {value.replace(said, '')}" for setting, value in settings_of(result).items()]
    outcomes = [*(statistic_sentence(result, each) for each in chosen(result)), *comparison_sentences(result)]
    say(verdict(result).sentence, *outcomes, *notes, *settings, counts_sentence(result))
    if arguments.check:
        from dbscan_explorer.diagnostics.crosscheck import cross_check  # scikit-learn takes a second to load

        say(f"Check: {cross_check(result).sentence}")
    return result


def _new_rows(result: Result, arguments: Namespace, options: Options) -> tuple[Table, dict[str, pa.Array]]:
    """The table of new rows, and the columns to add to it."""
    table = read_input([arguments.new_rows], options, result.features.table)
    with working("Labelling the new rows"):
        added, conversions = assign_new_rows(result, table, options.names, scores=True)
    say(conversions, new_rows_sentence(added, result.noun), clash_sentence(table, added))
    return table, added
