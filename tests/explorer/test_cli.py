import csv
import json
import shlex
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from small_tables import PEOPLE

from dbscan_explorer.cli import main, terminal

PITFALLS = json.loads((Path(__file__).parent / "fixtures" / "pitfalls.json").read_text())
GROUPS = "0 0 0 0 1 1 1 1 -1"
ROOT = Path(__file__).parents[2]
PROGRAM = (
    f"import sys; sys.path.insert(0, {str(ROOT)!r}); from dbscan_explorer.cli import main; code = main()"
)


@pytest.fixture
def cluster(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({**PEOPLE, "team": list("aaaabbbbc")}).to_csv("people.csv", index=False)
    Path("places.csv").write_text("lon,lat\n10,60\n10.0015,60\n10,60.0015\n")

    def run(arguments):
        code = main(["cluster", *shlex.split(arguments)])
        out, err = capsys.readouterr()
        labels = " ".join(row.get("cluster") or "_" for row in csv.DictReader(out.splitlines()))
        return SimpleNamespace(code=code, out=out, err=err, labels=labels)

    return run


def start(*arguments, then="sys.exit(code)"):
    command = [sys.executable, "-c", f"{PROGRAM}; {then}", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@pytest.mark.parametrize("case", PITFALLS, ids=lambda case: case["name"])
def test_pitfalls(cluster, case):
    Path("table.csv").write_text("\n".join(case["lines"]) + "\n")
    done = cluster(f"table.csv {case['options']}")
    if "refusal_names" in case:
        assert (done.code, done.out) == (1, "")
        assert case["refusal_names"] in done.err.splitlines()[-1].lower()
    else:
        assert done.labels == case["clusters"]


@pytest.mark.parametrize(
    ("arguments", "labels", "told"),
    [
        ("people.csv --min-points 2", GROUPS, "Standard scaling"),
        ("people.csv --eps 3 --min-points 2 --check", GROUPS, "same as scikit-learn"),
        (
            "people.csv --tolerance height_cm=0.1m --tolerance 'weight_kg=1 kg' --min-points 2",
            GROUPS,
            "10.0 cm",
        ),
        (
            "people.csv --scale minmax --tolerance height_cm=10 --tolerance weight_kg=1 --min-points 2",
            GROUPS,
            "eps: 0.476846 (up to 10.0 cm, or 19.1 kg)",
        ),
        ("people.csv --eps 3 --min-points 2 --keep team=b,c", "_ _ _ _ 0 0 0 0 -1", "team is one of b and c"),
        ("people.csv --eps 3 --min-points 2 --range weight_kg=60..", "0 0 _ 0 1 1 1 1 _", "from 60 kg"),
        ("people.csv --eps 3 --min-points 2 --missing 42", "0 0 0 0 1 1 1 1 _", '"weight_kg"'),
        ("people.csv --eps 3 --min-points 1 --min-cluster-size 2", GROUPS, "2 clusters"),
        ("people.csv --eps 99 --min-points 2 --by team", GROUPS, "2 clusters"),
        ("people.csv --eps 99 --min-points 2 --within weight_kg=3kg", GROUPS, "2 clusters"),
        (
            "people.csv --method hdbscan --eps 0 --min-points 2 --min-cluster-size 9",
            "-1 " * 8 + "-1",
            "never splits",
        ),
        ("places.csv --eps 0.1km --min-points 2", "0 0 -1", "eps: 100 m"),
        ("places.csv --eps 0.0015 --min-points 2 --metric euclidean", "0 0 0", "distance: euclidean"),
    ],
)
def test_options(cluster, arguments, labels, told):
    done = cluster(arguments)
    assert done.labels == labels and told in done.err


def test_with_no_option_the_choices_are_printed_and_give_the_same_rows(cluster):
    done = cluster("people.csv")
    chosen = dict(line.split(" (")[0].split(": ", 1) for line in done.err.splitlines() if ": " in line)
    options = f"--scale {chosen['scaling']} --eps {chosen['eps']} --min-points {chosen['min_points']}"
    assert cluster(f"people.csv {options}").out == done.out != ""


def test_names_may_hold_commas_and_equals_signs(cluster):
    Path("odd.csv").write_text('"a,b",c=d\n0,0\n1,9\n')
    assert cluster("""odd.csv --columns '"a,b", c=d' --eps 1 --min-points 2""").labels == "-1 -1"
    assert cluster("odd.csv --columns a,b --eps 1 --min-points 2").labels == "0 0"
    assert cluster("odd.csv --tolerance c=d=9 --min-points 2").labels == "0 0"


def test_a_name_may_be_typed_without_its_unit_while_only_one_column_fits(cluster):
    Path("odd.csv").write_text("Height (cm),mass (g),mass (kg)\n0,0,0\n1,9,9\n")
    assert cluster("odd.csv --columns height --eps 1 --min-points 2").labels == "0 0"
    assert 'no column "mass"' in cluster("odd.csv --columns mass").err


def test_control_characters_do_not_reach_the_terminal(cluster):
    pd.DataFrame({"a\x1b[2J": [0.5, 9]}).to_parquet("odd.parquet")
    done = cluster("odd.parquet --eps 1 --min-points 2")
    assert "[2J" in done.err and "\x1b" not in done.err


def test_a_recipe_replays_to_the_same_bytes(cluster):
    first = cluster("people.csv --keep team=a,b --missing 59 --save-recipe r.json")
    assert cluster("people.csv --recipe r.json").out == first.out != ""
    assert cluster("people.csv --recipe r.json --eps 99 --min-points 1").labels == "0 0 _ 0 0 0 0 0 _"
    assert 'no column "height_cm"' in cluster("places.csv --recipe r.json").err
    assert "--scale cannot go with --recipe" in cluster("people.csv --recipe r.json --scale log").err


def test_new_rows(cluster):
    Path("new.csv").write_text("weight_kg;height_cm\n80,5;181\n10;10\n")
    assert cluster("people.csv --eps 3 --min-points 2 --new-rows new.csv").labels == "1 -1"


def test_new_rows_are_read_as_the_first_file_was(cluster):
    Path("first.csv").write_text("x;kind\n1,25;a\n1,5;b\n")
    Path("new.csv").write_text("x;kind\n1,250;c\n")
    done = cluster("first.csv --eps 1 --min-points 2 --new-rows new.csv")
    assert done.labels == "0" and 'decimal mark as in "first.csv"' in done.err


def test_new_rows_in_another_unit_are_converted_aloud(cluster):
    Path("first.csv").write_text("mass\n1 kg\n1.1 kg\n")
    Path("new.csv").write_text("mass\n1000 g\n1 g\n")
    done = cluster("first.csv --eps 0.2 --min-points 2 --new-rows new.csv")
    assert done.labels == "0 -1" and "from g to kg" in done.err


def test_apostrophes_are_told_or_left_out(cluster):
    Path("a.csv").write_text("Friends\n1,2\nx,who\n0,@ann\n1,+44 20\n")
    told = cluster("a.csv --skip-lines 2 --eps 1 --min-points 2")
    assert "0,'@ann" in told.out and "before 2 cells" in told.err
    verbatim = cluster("a.csv --skip-lines 2 --eps 1 --min-points 2 --verbatim")
    assert "0,@ann" in verbatim.out and "apostrophe" not in verbatim.err


def test_a_recipe_opens_the_file_whose_reading_it_settles(cluster):
    Path("odd.csv").write_text("a;b\n0;1,001\n1;1,001\n9;1,001\n")
    assert cluster("odd.csv --eps 1 --min-points 2").code == 1
    assert cluster("odd.csv --eps 1 --min-points 2 --decimal , --save-recipe r.json").code == 0
    assert cluster("odd.csv --recipe r.json").labels == "0 0 -1"


def test_several_files_can_be_clustered_by_file_and_replayed(cluster):
    Path("a.csv").write_text("x,y\n0,0\n1,0\n")
    Path("b.csv").write_text("y;x\n0;0,5\n0;1\n")
    first = cluster("a.csv --eps 1 b.csv --min-points 2 --by file --save-recipe r.json")
    assert first.labels == "0 0 1 1" and first.out.startswith("x,y,file,cluster,point_type\n")
    assert cluster("a.csv b.csv --recipe r.json").out == first.out
    exec(cluster("a.csv b.csv --recipe r.json --code python").out, script := {})
    assert script["table"]["cluster"].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("c.csv", pd.read_csv),
        ("c.xlsx", partial(pd.read_excel, engine="openpyxl")),
        ("c.parquet", pd.read_parquet),
    ],
)
@pytest.mark.parametrize(("eps", "sizes"), [(3, [4, 4]), (0.01, [])])
def test_the_table_of_clusters(cluster, name, read, eps, sizes):
    assert cluster(f"people.csv --eps {eps} --min-points 3 --clusters {name}").code == 0
    assert read(name)["size"].tolist() == sizes


def test_a_workbook_has_the_sheets_that_the_app_writes(cluster):
    assert cluster("people.csv --eps 3 --min-points 3 -o out.xlsx").code == 0
    sheets = pd.read_excel("out.xlsx", sheet_name=None, engine="openpyxl")
    assert list(sheets)[1:] == ["Clusters", "Settings"] and sheets["Clusters"]["size"].tolist() == [4, 4]


def test_the_weights_that_a_file_declares_can_be_turned_off(cluster):
    Path("w.arff").write_text("@relation w\n@attribute x numeric\n@data\n0, {3}\n9, {1}\n")
    assert cluster("w.arff --eps 1 --min-points 2").labels == "0 -1"
    assert cluster("w.arff --columns x --eps 1 --min-points 2 --weights ''").labels == "-1 -1"


def test_the_table_of_groups(cluster):
    done = cluster("people.csv --eps 3 --min-points 2 --by team -o rows.csv --groups -")
    assert [line[:5] for line in done.out.splitlines()] == ["group", "a,4,1", "b,4,1", "c,1,0"]


def test_scores_and_the_byte_order_mark_come_only_when_asked_for(cluster):
    header = "height_cm,weight_kg,team,cluster,point_type"
    assert cluster("people.csv --eps 3 --min-points 2").out.splitlines()[0] == header
    done = cluster("people.csv --eps 3 --min-points 2 --scores --bom --clusters c.csv")
    assert done.out.splitlines()[0] == f"\ufeff{header},outlier_score,nearest_cluster,distance_to_cluster"
    assert Path("c.csv").read_bytes().startswith(b"\xef\xbb\xbfcluster,")


@pytest.mark.parametrize(
    "arguments",
    [
        "people.csv",
        "people.csv --min-points 1 --min-cluster-size 3",
        "people.csv --method hdbscan",
        "places.csv",
    ],
)
def test_the_first_suggestion_is_what_cluster_gives(cluster, capsys, arguments):
    assert main(["suggest", *arguments.split()]) == 0
    out, err = capsys.readouterr()
    first = dict(zip(*(line.split()[:4] for line in out.splitlines()[:2]), strict=True))
    done = cluster(f"{arguments} {err.splitlines()[-1].partition(': ')[2]}")
    assert done.out == cluster(arguments).out != ""
    assert f"{first['clusters']} cluster" in done.err and f"({first['noise']})" in done.err


def test_read_prints_long_vectors_in_full(cluster, capsys):
    vector = [number / 4 for number in range(40)]
    pd.DataFrame({"id": [1, 2], "v": [vector, None]}).to_parquet("v.parquet")
    pd.DataFrame({"id": [1, 2], "v": [str(vector), None]}).to_csv("v.csv", index=False)
    for file in ("v.parquet", "v.csv"):
        assert main(["read", file]) == 0
        full, blank = csv.DictReader(capsys.readouterr().out.splitlines())
        assert (json.loads(full["v"]), blank["v"]) == (vector, "")


@pytest.mark.parametrize("options", ["", "--eps 1e-323 --min-points 2", "--scale standard"])
@pytest.mark.filterwarnings("error")
def test_the_smallest_numbers_give_a_report(cluster, options):
    Path("tiny.csv").write_text("x,y\n" + "".join(f"{x}e-323,{x % 3}e-323\n" for x in range(9)))
    done = cluster(f"tiny.csv {options} -o out.html")
    assert done.code == 0 and Path("out.html").exists()


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("o.CSV", b"lon,"),
        ("o.xlsx", b"PK"),
        ("o.parquet", b"PAR1"),
        ("o.geojson", b"{"),
        ("o.html", b"<!DOC"),
    ],
)
def test_the_extension_picks_the_format(cluster, name, opening):
    assert cluster(f"places.csv --eps 100m --min-points 2 -o {name}").out == ""
    assert Path(name).read_bytes().startswith(opening)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nothing.csv", "nothing.csv"),
        ("people.csv -o people.csv", "is an input"),
        ("people.csv -o out.csv --save-recipe ./out.csv", "named twice"),
        ("people.csv -o out.pdf", ".xlsx"),
        ("people.csv -o missing/out.csv --save-recipe r.json", "no folder"),
        ("people.csv -o out.geojson --save-recipe r.json", "latitude"),
        ("people.csv --recipe people.csv", "not valid JSON"),
        ("people.csv --recipe nothing.json", "nothing.json"),
        ("people.csv --eps 0", "above 0"),
        ("people.csv --eps 2km", "2km"),
        ("people.csv --min-points 1001", "1,000"),
        ("people.csv --metric taxi", "manhattan"),
        ("people.csv --columns team", "holds text"),
        ("people.csv --columns ,", "at least one"),
        ("people.csv --tolerance height_cm", "COLUMN=VALUE"),
        ("people.csv --tolerance height_cm=1 --columns height_cm,weight_kg", '"weight_kg" has no tolerance'),
        ("people.csv --tolerance height_cm=1 --scale log", "--scale"),
        ("people.csv --range height_cm=5", "LOW..HIGH"),
        ("people.csv --keep team=z", "No row is left"),
        ("people.csv --clusters c.html", "--clusters writes .csv"),
        ("people.csv --groups g.csv", "--by"),
        ("people.csv --clusters -", "Only one output"),
        ("people.csv --scores -o out.html", "--scores writes .csv"),
        ("people.csv --bom -o out.xlsx", "--bom is for CSV"),
        ("people.csv --selection leaf", "--method hdbscan"),
        ("people.csv places.csv", "same columns"),
        ("- --new-rows -", "only once"),
        ("people.csv -o " + "n" * 300 + ".csv --save-recipe r.json", "cannot be written"),
        *((f"people.csv --{name} team=\udcff", "UTF-8") for name in ("keep", "unit", "sheet", "eps")),
    ],
)
def test_refusals_are_clear_and_touch_no_file(cluster, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = cluster(arguments)
    assert (done.code, done.out) == (1, "") and message in done.err.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_apps_options_reach_the_server(monkeypatch):
    calls = []
    monkeypatch.setattr("dbscan_explorer.cli.serve.serve", lambda options: calls.append(vars(options)))
    assert main(shlex.split("a.csv --port 9000 --no-browser --max-upload 80")) == 0
    expected = {"files": [Path("a.csv")], "port": 9000, "host": None, "browser": False}
    assert len(calls) == 1 and calls[0].items() >= (expected | {"max_upload_mb": 80}).items()


def test_standard_input_is_clustered_without_the_slow_libraries():
    slow = "{'sklearn', 'plotly', 'streamlit', 'xlsxwriter', 'scipy.spatial'}"
    process = start("cluster", "-", "--eps=1", "--min-points=2", then=f"print({slow} & sys.modules.keys())")
    out, _ = process.communicate(b"x\n1.50\n2\n")
    assert out.decode().splitlines() == ["x,cluster,point_type", "1.50,0,core", "2,0,core", "set()"]


def test_a_closed_pipe_ends_quietly():
    process = start("read", "-")
    process.stdout.close()
    process.stdout = None  # on Windows, communicate would still read it
    _, err = process.communicate(b"x\n1\n2\n")
    assert process.returncode == 0 and b"rror" not in err


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_the_work_without_a_traceback(cluster):
    # Tests that a shell runs in the background ignore Ctrl-C, and would pass that on.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with start("cluster", "people.csv", "--eps=3", "--min-points=2", "--new-rows=-") as process:
        signal.signal(signal.SIGINT, before)
        process.stderr.readline()  # it has started, and will wait for the new rows
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT
        assert b"Traceback" not in process.stderr.read()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    described, others = threading.Event(), set(threading.enumerate())
    with terminal.showing_progress(lambda: described.set() or "Clustering 40%"):
        while not described.wait(0.01) and set(threading.enumerate()) - others:
            pass  # until the thread that draws has begun a line, or has ended without one
    assert ("Clustering 40%" in capsys.readouterr().err) == is_terminal


@pytest.mark.parametrize("arguments", ["cluster --help", "cluster - --columns ε"])
def test_help_and_messages_keep_their_letters_under_a_code_page(arguments, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    process = start(*arguments.split())
    said = b"".join(process.communicate(b"x\n1\n2\n")).decode()
    assert "ε" in said and "Traceback" not in said
