"""Running a function in another process, so that it cannot hold the GIL while the app's visitors wait.

`multiprocessing` would not do: it imports `__main__` again, which in the app is whichever page ran last.
"""

import atexit
import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, nullcontext, suppress
from typing import Any, TypeVar

import psutil

from dbscan_core.parallel import THREADS, Watcher, checkpoint, watching
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError

T = TypeVar("T")

# A child takes about a second to start. Work shorter than this is not worth that wait.
LONG_SECONDS = 0.5
_POLL_SECONDS = 0.05
# Each child holds its own copy of the libraries. Two more than the cores let short jobs pass long ones.
_turns = threading.Semaphore(THREADS + 2)
# The server sets this. A script or the command line keeps nobody waiting, so it needs no child.
has_visitors = threading.Event()


def run_in_child(function: Callable[..., T], *arguments: Any, seconds: float, isolated: bool = False) -> T:
    """`function(*arguments)`, in a process of its own if the app is serving and the work is long.

    Either way its checkpoints report progress and can cancel it, and its exceptions reach the caller. A child
    that outgrows the caller's `limits.memory_allowance` is stopped.

    Parameters
    ----------
    function : callable
        Defined at the top of a module. It, its arguments and its result must be fit for pickle.
    *arguments
    seconds : float
        Roughly how long it will hold the interpreter's lock.
    isolated : bool, default False
        Use a child in any case, since the work may crash its process or change it for good.

    Examples
    --------
    >>> run_in_child(sorted, [3, 1, 2], seconds=0)
    [1, 2, 3]
    """
    if not isolated and (seconds < LONG_SECONDS or not has_visitors.is_set()):
        return function(*arguments)
    while not _turns.acquire(timeout=_POLL_SECONDS):
        checkpoint("Waiting for other visitors' work")
    try:
        with closing(Child()) as child:
            return child.call(_in_background, limits.allowed_memory(), function, arguments)
    finally:
        _turns.release()


def _in_background(allowance: int | None, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))
    with nullcontext() if allowance is None else limits.memory_allowance(allowance):
        return function(*arguments)


class Child:
    """A Python process that runs functions on request. It ends with this one, and leaves no file behind."""

    def __init__(self) -> None:
        self.folder = tempfile.mkdtemp(prefix="dbscan-explorer-")
        self.process = psutil.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()", self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "TMPDIR": self.folder},
            # Ctrl-C is for the parent to act on. The first option says so on Unix, the second on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._pipes = threading.Lock()  # a call that was interrupted still takes its own reply
        self._progress: tuple[str | None, float | None] = (None, None)
        # The process that does the work, and its memory when that began. In a virtual environment on Windows,
        # `self.process` is only a launcher.
        self._worker: tuple[int, int] | None = None
        atexit.register(self.close)

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        outcome = Future[T]()

        def exchange() -> None:
            try:
                with self._pipes:
                    outcome.set_result(self._exchange((function, arguments)))
            except Exception as error:
                outcome.set_exception(error)

        # The thread is not from a pool, since Python would wait for a pool's threads after Ctrl-C.
        threading.Thread(target=exchange, daemon=True).start()
        while not wait([outcome], _POLL_SECONDS).done:
            checkpoint(*self._progress)
            if self._worker:
                pid, idle_bytes = self._worker
                with suppress(psutil.Error):
                    limits.check_memory(psutil.Process(pid).memory_info().rss - idle_bytes, "This work")
        return outcome.result()

    def _exchange(self, request: object) -> Any:
        try:
            pickle.dump(request, self.process.stdin, protocol=5)
            self.process.stdin.flush()
            while (message := pickle.load(self.process.stdout))[0] == "progress":
                _, self._worker, self._progress = message
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise InputError(
                "The work ended before it was done, perhaps for lack of memory. Use fewer rows or columns."
            ) from error
        kind, value = message
        if kind == "error":
            raise value
        return value

    def close(self) -> None:
        atexit.unregister(self.close)
        stop_descendants(self.process)
        with suppress(psutil.Error):
            self.process.kill()
        with self._pipes, suppress(OSError), self.process:  # which closes the pipes, and waits for the end
            pass
        shutil.rmtree(self.folder, ignore_errors=True)


def stop_descendants(process: psutil.Process) -> None:
    with suppress(psutil.Error):
        for descendant in process.children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()


def _serve() -> None:
    """The child's main loop: run each function that the parent sends, and send back progress and result."""
    folder, requests, sending = sys.argv.pop(), queue.SimpleQueue[Any](), threading.Lock()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the replies
    # On Windows, loading SciPy hangs while a thread waits on standard input (NumPy's issue 24290).
    incoming = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def send(*message: Any) -> None:
        with sending, suppress(BrokenPipeError):
            pickle.dump(message, replies, protocol=5)
            replies.flush()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(incoming))
        except (EOFError, pickle.UnpicklingError):  # the parent is gone
            pass
        except Exception:
            traceback.print_exc()
        stop_descendants(psutil.Process())
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    def report(watcher: Watcher, worker: tuple[int, int]) -> None:
        while not watcher.cancelled:
            send("progress", worker, (watcher.stage or None, watcher.fraction))
            time.sleep(_POLL_SECONDS)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, arguments = requests.get()
        watcher, worker = Watcher(), (os.getpid(), psutil.Process().memory_info().rss)
        send("progress", worker, (None, None))  # at once, since the work may block the reporting thread
        threading.Thread(target=report, args=(watcher, worker), daemon=True).start()
        try:
            with watching(watcher):
                outcome: tuple[str, Any] = "value", function(*arguments)
        except Exception as error:
            if not isinstance(error, InputError):
                error.add_note(f"In the child process:\n{traceback.format_exc()}")
            outcome = "error", error
        watcher.cancel()
        send(*outcome)
