"""The command line's process: its standard streams, signals and a quick start."""

import atexit
import errno
import gc
import io
import os
import re
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from dbscan_explorer.errors import InputError
from dbscan_explorer.limits import MAX_FILE_BYTES

STANDARD_STREAM = Path("-")
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)
_QUIET_SECONDS = 1.0  # a shorter job shows no progress


def fill_closed_streams() -> None:
    """Opens the null device for each closed stream, or the next file opened would receive its messages."""
    for stream in (sys.stdin, sys.stdout):
        if stream is None:
            os.open(os.devnull, os.O_RDWR)
    if sys.stderr is None:  # `print` would fall back on standard output, among the rows
        sys.stderr = Path(os.devnull).open("w", errors="replace")  # noqa: SIM115


def write_utf8() -> None:
    """Windows would write to a pipe or a file in a code page that has no ε. A terminal keeps its encoding."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def say(*lines: str | None) -> None:
    """Prints the lines of the summary that are not empty, without any control characters from a file."""
    for line in filter(None, lines):
        _tell(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line).encode(errors="backslashreplace").decode() + "\n")


def _tell(text: str) -> None:
    try:
        print(text, end="", file=sys.stderr, flush=True)
    except OSError:  # nobody reads the summary, which is no reason to give up the work
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Sends a broken stream to the null device, or Python would report an error when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def standard_input() -> bytes:
    if sys.stdin is None:
        raise InputError("Standard input is closed. Name a file instead of -.")
    try:
        return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Standard input cannot be read: {error.strerror}.") from error


def print_bytes(data: bytes) -> None:
    if sys.stdout is None:
        raise InputError("The output cannot be written: standard output is closed.")
    try:
        rest = memoryview(data)
        while rest:  # an unbuffered stream may take only a part
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()
    except OSError as error:
        _discard(sys.stdout)
        if error.errno not in _CLOSED_PIPE:  # a reader such as `head` may stop early
            raise InputError(f"The output cannot be written: {error.strerror}.") from error


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Runs the garbage collector rarely. On a small file, it would take a fifth of the time."""
    before = gc.get_threshold()
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def stopping_at_once() -> Iterator[None]:
    """Ctrl-C ends the process even inside a native call. Only for work that leaves nothing to clean up."""
    before = signal.getsignal(signal.SIGINT)
    if before is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


class _Stopped(BaseException):
    """Carries a signal's number out through the blocks that clean up."""


@contextmanager
def cleaning_up_first() -> Iterator[None]:
    """A signal to stop unwinds the block, so that its unfinished files are removed, and then takes effect."""
    # A signal that is ignored, as SIGHUP is under nohup, stays ignored.
    numbers = [number for number in _STOP_SIGNALS if signal.getsignal(number) is signal.SIG_DFL]

    def handle_all(handler: Any) -> None:
        for number in numbers:
            signal.signal(number, handler)

    def stop(number: int, _frame: object) -> None:
        handle_all(signal.SIG_IGN)  # a second signal must not interrupt the clean-up
        raise _Stopped(number)

    try:
        handle_all(stop)
        yield
    except _Stopped as stopped:
        handle_all(signal.SIG_DFL)
        signal.raise_signal(stopped.args[0])
        raise
    finally:
        handle_all(signal.SIG_DFL)


@contextmanager
def showing_progress(describe: Callable[[], str]) -> Iterator[None]:
    """Keeps one line of a terminal up to date while the block runs, and then wipes it."""
    finished, started = threading.Event(), time.monotonic()

    def draw() -> None:
        width = shutil.get_terminal_size().columns - 1
        if finished.wait(_QUIET_SECONDS) or not sys.stderr.isatty():
            return
        while not finished.is_set():
            line = f"{describe()} ({time.monotonic() - started:.0f} s; Ctrl-C stops)"
            _tell(f"\r{line:{width}.{width}}")
            finished.wait(0.2)
        _tell(f"\r{'':{width}}\r")

    painter = threading.Thread(target=draw, daemon=True)
    painter.start()
    try:
        yield
    finally:
        finished.set()
        painter.join()
