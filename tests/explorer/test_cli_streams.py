"""Closed streams, signals and failed writes: exit 0 means all was written, and a failure leaves nothing."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from dbscan_explorer.cli import main
from dbscan_explorer.tables import writing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX streams and signals")
TABLE = "x\n1\n2\n"
ROWS = "x,cluster,point_type\n1,0,core\n2,0,core\n"
SETTINGS = ["--eps=1", "--min-points=2"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(TABLE)


def files():
    return {path.name: path.read_text() for path in Path().iterdir() if path.is_file()}


def cluster(arguments):
    return main(["cluster", *arguments.split(), *SETTINGS])


def in_a_process(arguments, redirection="", prelude="", **streams):
    program = f"import sys\nfrom dbscan_explorer.cli import main\n{prelude}\nsys.exit(main())"
    command = [sys.executable, "-c", program, "cluster", *arguments.split(), *SETTINGS]
    return subprocess.run(
        ["sh", "-c", f'exec "$@" {redirection}', "sh", *command],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "TMPDIR": str(Path.cwd())},
        text=True,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
    )


def test_files_are_written_though_nobody_reads_the_streams():
    reader, writer = os.pipe()
    os.close(reader)
    done = in_a_process("in.csv -o out.csv --clusters -", stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 0 and files() == {"in.csv": TABLE, "out.csv": ROWS}


def test_with_standard_error_closed_the_rows_are_clean():
    done = in_a_process("in.csv", "2>&- <&-")
    assert (done.returncode, done.stdout) == (0, ROWS)


@pytest.mark.parametrize(("stream", "file"), [("stdin", "-"), ("stdout", "in.csv")])
def test_a_closed_stream_that_is_needed_gets_one_line(capsys, monkeypatch, stream, file):
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)
        assert cluster(f"{file} --save-recipe r.json") == 1
    assert "is closed" in capsys.readouterr().err.splitlines()[-1] and files() == {"in.csv": TABLE}


@pytest.mark.parametrize(
    ("stream", "mode", "arguments"), [("stdin", "r", "- -o in.csv"), ("stdout", "a", "in.csv")]
)
def test_an_input_is_not_overwritten_through_a_stream(capsys, monkeypatch, stream, mode, arguments):
    with Path("in.csv").open(mode) as file, monkeypatch.context() as patch:
        patch.setattr(sys, stream, file)
        assert cluster(arguments) == 1
    assert "is an input" in capsys.readouterr().err and files() == {"in.csv": TABLE}


def test_an_input_is_not_overwritten_through_a_link(capsys):
    Path("link.csv").symlink_to("in.csv")
    assert cluster("in.csv -o link.csv") == 1
    assert "is an input" in capsys.readouterr().err and Path("in.csv").read_text() == TABLE


def test_a_file_is_written_whole_or_not_at_all(capsys, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    Path("out.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", fail)
    assert cluster("in.csv -o out.csv") == 1 and "No space left" in capsys.readouterr().err
    assert files() == {"in.csv": TABLE, "out.csv": "old"}


def test_rows_are_written_before_the_later_ones_are_made(capsys, monkeypatch):
    written = []
    monkeypatch.setattr(writing, "_ROWS_A_BATCH", 1)
    monkeypatch.setattr(writing, "THREADS", 1)
    monkeypatch.setattr(writing, "checkpoint", lambda *_: written.append(capsys.readouterr().out))
    assert cluster("in.csv") == 0
    assert [*written, capsys.readouterr().out] == ROWS.splitlines(keepends=True)


def test_when_the_last_output_fails_the_others_are_as_they_were(capsys):
    Path("r.json").write_text("earlier")
    Path("out.csv").write_text("kept")
    Path("out.csv").chmod(0o444)
    before, arguments = files(), "in.csv --save-recipe r.json --clusters c.csv -o out.csv"
    assert cluster(arguments) == 1 and files() == before
    assert "read-only" in (told := capsys.readouterr().err) and "Wrote" not in told
    Path("out.csv").chmod(0o644)
    assert cluster(arguments) == 0 and files().keys() == {"in.csv", "r.json", "c.csv", "out.csv"}


@pytest.mark.parametrize(
    "arguments", ["loop.csv", "in.csv -o loop.csv --save-recipe r.json", "in.csv --recipe loop.csv"]
)
def test_a_loop_of_links_gets_one_line(capsys, arguments):
    Path("loop.csv").symlink_to("loop.csv")
    assert cluster(arguments) == 1 and "loop.csv" in capsys.readouterr().err.splitlines()[-1]
    assert files() == {"in.csv": TABLE} and Path("loop.csv").is_symlink()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize(
    "options", ["-o \udcff.html", "--code python", "--code r", "--save-recipe \udcff.json"]
)
def test_file_names_need_not_be_utf_8(capsys, options):
    Path("in.csv").rename("\udcff.csv")
    assert cluster(f"\udcff.csv {options}") == 0


def test_a_limit_on_file_size_leaves_nothing():
    Path("in.csv").write_text(table := "x\n" + "1\n" * 3_000)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    done = in_a_process("in.csv -o out.xlsx --save-recipe r.json", prelude=limit)
    assert done.returncode == 1 and done.stderr.splitlines()[-1].startswith("error: The workbook")
    assert "Traceback" not in done.stderr and files() == {"in.csv": table}


@pytest.mark.parametrize(
    ("name", "module", "output"),
    [("SIGTERM", "xlsx", "o.xlsx"), ("SIGHUP", "writing", "o.csv"), ("SIGINT", "xlsx", "o.xlsx")],
)
def test_a_signal_while_writing_leaves_nothing(name, module, output):
    prelude = (
        f"import os, signal\nfrom dbscan_explorer.tables import {module} as writer\n"
        f"signal.signal(signal.{name}, signal.SIG_DFL)\n"
        f"writer.checkpoint = lambda *_: len(os.listdir()) > {1 + (module == 'writing')} "
        f"and signal.raise_signal(signal.{name})"
    )
    done = in_a_process(f"in.csv -o {output} --save-recipe r.json", prelude=prelude)
    assert done.returncode == -getattr(signal, name) and "Traceback" not in done.stderr
    assert list(Path().iterdir()) == [Path("in.csv")]
