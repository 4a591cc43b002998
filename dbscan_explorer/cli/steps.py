"""The steps that the commands share, with their progress and their summary on standard error.

Outputs are checked before the work, and then all written or none.
"""

import os
import shutil
import stat
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TextIO

from dbscan_core import estimate_seconds
from dbscan_core.parallel import Watcher, checkpoint, watching
from dbscan_explorer.api.inputs import read_files
from dbscan_explorer.api.options import OPTIONS, Options
from dbscan_explorer.cli import terminal
from dbscan_explorer.cli.terminal import STANDARD_STREAM, print_bytes, say
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import Features
from dbscan_explorer.tables import Table, stack_tables

_LONG_SECONDS = 120


def options_of(arguments: Namespace) -> Options:
    return Options({name: getattr(arguments, name, None) for name in [*OPTIONS, "recipe"]}, as_flags=True)


def read_input(paths: Sequence[Path], options: Options, first: Table | None = None) -> Table:
    with working("Reading"):
        files = [terminal.standard_input() if path == STANDARD_STREAM else path for path in paths]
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

    with watching(watcher), terminal.showing_progress(progress):
        checkpoint(stage)
        yield


def check_paths(inputs: Sequence[Path], targets: Sequence[Path]) -> None:
    if inputs.count(STANDARD_STREAM) > 1:
        raise InputError("Standard input can be read only once, but - is named twice.")
    if targets.count(STANDARD_STREAM) > 1:
        raise InputError("Only one output can go to standard output. Name a file for the rows with -o.")
    taken = {_identity(path, sys.stdin) for path in inputs}
    for path in targets:
        name = "The file behind standard output" if path == STANDARD_STREAM else path
        if (identity := _identity(path, sys.stdout)) and identity in taken:
            raise InputError(f"{name} is an input, or is named twice. Choose another name for the output.")
        if path != STANDARD_STREAM and not os.path.isdir(_real(path).parent):  # noqa: PTH112 (it never raises)
            raise InputError(f"{path} cannot be written: there is no folder {path.parent}.")
        taken.add(identity)


def deliver(outputs: Mapping[Path, Iterable[bytes]]) -> None:
    """Write each output as its pieces are made. No file is replaced until all of them are complete."""
    files = [path for path in outputs if path != STANDARD_STREAM]
    with terminal.cleaning_up_first(), ExitStack() as drafts:
        with working("Writing"):
            for path in files:
                drafts.enter_context(_drafted(path, outputs[path]))
        for piece in outputs.get(STANDARD_STREAM, ()):  # it comes last, because it cannot be taken back
            print_bytes(piece)
    for path in files:
        say(f"Wrote {path}.")


@contextmanager
def _drafted(path: Path, pieces: Iterable[bytes]) -> Iterator[None]:
    """Write the pieces beside `path`, and put them in its place if the block succeeds."""
    draft = _real(path).parent / f".{os.urandom(8).hex()}.part"
    try:
        mode = None
        with suppress(FileNotFoundError):
            mode = path.stat().st_mode  # `exists` would hide a loop of links
        if mode and not stat.S_ISREG(mode):  # a pipe or a device must not be replaced
            with path.open("wb") as file:
                file.writelines(pieces)
            yield
            return
        if mode and not (mode & 0o222 and os.access(path, os.W_OK)):
            raise InputError(f"{path} is read-only. Choose another name for the output.")
        with draft.open("xb") as file:
            if mode:
                path.open("ab").close()  # on Windows this fails for a file that is open in a spreadsheet
                shutil.copymode(path, draft)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        yield
        draft.replace(_real(path))
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises on a loop of links


def _identity(path: Path, stream: TextIO | None) -> object:
    """A value that is equal for all names of one file, "-" included. None for a pipe or device."""
    try:
        found = os.fstat(stream.fileno() if stream else -1) if path == STANDARD_STREAM else path.stat()
    except OSError:
        return None if path == STANDARD_STREAM else _real(path)
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
