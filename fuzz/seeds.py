"""The first inputs and the dictionaries, taken from the project's tests, samples and source."""

import ast
import subprocess
import sys
import zlib
from pathlib import Path

ROOT = Path(__file__).parents[1]
WORK = ROOT / ".fuzz"
MOST_BYTES = 4096  # of an input. Longer ones are slower, and reach little more of the code.
_LONGEST_WORD = 40
_RECORDED = WORK / "files"


def literals(*patterns: str) -> list[bytes]:
    """The strings and bytes that are written out in these Python files."""
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_bytes())))
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    texts = (value.encode(errors="replace") if isinstance(value, str) else value for value in values)
    return sorted({text for text in texts if isinstance(text, bytes) and 0 < len(text) <= MOST_BYTES})


def words(*patterns: str) -> list[bytes]:
    return [text for text in literals(*patterns) if len(text) <= _LONGEST_WORD]


def files(*tests: str) -> list[bytes]:
    """The small files that these modules of tests/tables read."""
    if not _RECORDED.exists():
        command = ["pytest", "-q", "-p", __name__, "tests/tables", "--ignore=tests/tables/test_strain.py"]
        subprocess.run([sys.executable, "-m", *command], cwd=ROOT, check=True)
    return [path.read_bytes() for test in tests for path in _RECORDED.glob(f"test_{test}/*")]


def samples() -> list[bytes]:
    return [b"".join(path.read_bytes().splitlines(True)[:8]) for path in ROOT.glob("sample_data/*.csv")]


def save(folder: Path, data: bytes) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / f"{zlib.crc32(data):08x}").write_bytes(data)
    return path


def pytest_runtest_setup(item):
    """As a plugin of pytest, this module keeps each small file that a test reads."""
    from dbscan_explorer.tables import source
    from dbscan_explorer.tables.formats import shapefile

    def load(given):
        if len(data := source.load(given)) <= MOST_BYTES:
            save(_RECORDED / item.path.stem, data)
        return data

    shapefile.load = load
