"""The steps that the commands share, with their progress and their summary on standard error."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dbscan_core import estimate_seconds
from dbscan_core.parallel import Watcher, checkpoint, watching
from dbscan_explorer.api.inputs import read_files
from dbscan_explorer.api.options import OPTIONS, Options
from dbscan_explorer.cli.terminal import STANDARD_STREAM, say, showing_progress, standard_input
from dbscan_explorer.features import Features
from dbscan_explorer.tables import Table, stack_tables

_LONG_SECONDS = 120


def options_of(arguments: Namespace) -> Options:
    return Options({name: getattr(arguments, name, None) for name in [*OPTIONS, "recipe"]}, as_flags=True)


def read_aloud(paths: Sequence[Path], options: Options, first: Table | None = None) -> Table:
    with working("Reading"):
        files = [standard_input() if path == STANDARD_STREAM else path for path in paths]
        tables = read_files(files, options, first)
        table = stack_tables(tables)
    for each in dict.fromkeys([*tables, table]):
        say(f"{each.name}: {each.summary}")
    return table


def warn_if_slow(features: Features) -> None:
    (rows, columns), metric = features.points.shape, features.metric
    # The estimate from the shape alone is the higher one, and costs no trial search.
    with features.refusing(None):
        if all(
            estimate_seconds(rows, columns, metric, points=p) > _LONG_SECONDS for p in (None, features.points)
        ):
            say(f"{rows:,} rows of {columns:,} columns may take minutes. Try fewer --columns, or --every 7.")


@contextmanager
def working(stage: str) -> Iterator[None]:
    watcher = Watcher()

    def progress() -> str:
        return watcher.stage + (f" {watcher.fraction:.0%}" if watcher.fraction else "")

    with watching(watcher), showing_progress(progress):
        checkpoint(stage)
        yield
