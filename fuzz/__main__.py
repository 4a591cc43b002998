"""`python -m fuzz [TARGET...]` fuzzes each target in a process of its own, and fails if it finds a fault."""

import argparse
import importlib
import logging
import operator
import os
import pkgutil
import subprocess
import sys
import traceback
from collections.abc import Callable
from functools import partial

import atheris

from fuzz import mutation, seeds, targets

_MOST_MEGABYTES = 2048
_SECONDS_AN_INPUT = 60  # on the clock, so it must allow for a busy machine
_NAMES = [module.name for module in pkgutil.iter_modules(targets.__path__)]
_COMPARISONS = operator.lt, operator.le, operator.eq, operator.ne, operator.gt, operator.ge  # CPython's order
_TRACED_TYPES = {int, str, bytes}


class Faults(logging.Handler):
    """Keeps the first input for each line that fails, so that one fault does not hide the others."""

    def __init__(self, name: str) -> None:
        super().__init__(logging.ERROR)
        self.folder, self.data, self.seen = seeds.WORK / name / "faults", b"", set()

    def add(self, error: BaseException) -> None:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [(frame.filename, frame.lineno) for frame in frames if "site-packages" not in frame.filename]
        if (where := (type(error), *lines[-1:])) not in self.seen:
            self.seen.add(where)
            print("FAULT on", seeds.save(self.folder, self.data), file=sys.stderr)
            traceback.print_exception(error)

    def emit(self, record: logging.LogRecord) -> None:
        """The app logs a bug and carries on."""
        self.add(record.exc_info[1] if record.exc_info else RuntimeError(record.getMessage()))


def _with_kernels() -> list[str]:
    """Numba cannot compile a function that atheris has instrumented."""
    paths = (path for path in seeds.ROOT.glob("dbscan_explorer/**/*.py") if b"@kernel" in path.read_bytes())
    names = (".".join(path.relative_to(seeds.ROOT).with_suffix("").parts) for path in paths)
    return [name.removesuffix(".__init__") for name in names]


def _compare(trace: Callable[..., bool], left: object, right: object, kind: int, *place: object) -> object:
    """Atheris never frees the result of a comparison that it traces, and that of arrays is a whole array."""
    if type(left) in _TRACED_TYPES and type(right) in _TRACED_TYPES:
        return trace(left, right, kind, *place)
    return _COMPARISONS[kind](left, right)


def fuzz(name: str, seconds: int) -> None:
    """Does not return: libFuzzer ends the process."""
    os.environ["DBSCAN_EXPLORER_MEMORY_GB"] = "0.5"  # by default the app may keep far more than the cap
    with atheris.instrument_imports(include=["dbscan_explorer"], exclude=_with_kernels()):
        from dbscan_explorer.errors import InputError

        target = importlib.import_module(f"fuzz.targets.{name}")
    work, faults = seeds.WORK / name, Faults(name)
    logging.getLogger("dbscan_explorer").addHandler(faults)
    for seed in target.seeds():
        seeds.save(work / "corpus", seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in target.WORDS)
    (work / "words").write_text("".join(f'"{word}"\n' for word in escaped))

    def run(data: bytes) -> None:
        if not isinstance(atheris._trace_cmp, partial):  # atheris sets it when the fuzzing begins
            atheris._trace_cmp = partial(_compare, atheris._trace_cmp)
        faults.data = data
        try:
            target.run(data)
        except InputError as error:
            str(error).encode()  # it must be fit to show
        except Exception as error:
            faults.add(error)

    options = {
        "max_total_time": seconds,
        "max_len": seeds.MOST_BYTES,
        "rss_limit_mb": _MOST_MEGABYTES,
        "timeout": _SECONDS_AN_INPUT,
        "dict": work / "words",
        "artifact_prefix": f"{work}/",
        "print_final_stats": 1,
    }
    arguments = [name, str(work / "corpus"), *(f"-{key}={value}" for key, value in options.items())]
    words = [word.decode(errors="replace") for word in target.WORDS]
    atheris.Setup(arguments, run, custom_mutator=partial(mutation.mutated, words))
    atheris.Fuzz()


def passes(name: str, seconds: int) -> bool:
    (log := seeds.WORK / name / "log").parent.mkdir(parents=True, exist_ok=True)
    before = os.times()
    with log.open("wb") as file:
        command = [sys.executable, "-m", "fuzz", "--child", f"--seconds={seconds}", name]
        status = subprocess.run(command, stdout=file, stderr=file, check=False).returncode
    after, text = os.times(), log.read_text(errors="replace")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    runs = "".join(text.partition("number_of_executed_units:")[2].split()[:1]) or "no"
    faults = text.count("FAULT on") + bool(status)
    print(f"{name}: {runs} inputs in {after.elapsed - before.elapsed:.0f} s ({cpu:.0f} s of CPU), ", end="")
    print(f"{faults} faults: see {log}" if faults else "no faults", flush=True)
    return not faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", default=_NAMES, metavar="TARGET", help=", ".join(_NAMES))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.child:
        fuzz(given.names[0], given.seconds)
    sys.exit(sum(not passes(name, given.seconds) for name in given.names))
