import gzip
import io
import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from small_tables import blobs, labels_of, result_of, table_of

from dbscan_explorer import cluster
from dbscan_explorer.cli import main
from dbscan_explorer.data.sources import Drawn, Generated, Sample, Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.home import HOME
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.recipe import Inside, Recipe, RowFilter, Space
from dbscan_explorer.result import run
from dbscan_explorer.snippets import script_with_data, snippet
from dbscan_explorer.tables import read_like, read_table, stack_tables, to_csv

ODD = "hö\\he'\"); stop('{x}') # `$(x)` 😀"
ROWS = 240
X, Y = blobs(ROWS).round(1).T
FRAME = pd.DataFrame(
    {
        "x": np.where(np.arange(ROWS) % 50 == 1, np.nan, X),
        "y": np.where(np.arange(ROWS) % 60 == 2, -200, Y),
        "w": np.arange(ROWS) % 3,
        "site": np.resize(["=a", "é", "c", ""], ROWS),
        "at": pd.Timestamp("2024-03-01") + pd.to_timedelta((X * 600).round(), "s"),
    }
)
FRAME.loc[5, ["x", "y"]] = 0
CSV = FRAME.to_csv(index=False)
CODES = (("y", -200.0),)
FILTERS = (RowFilter("site", ("=a", "é", "")), RowFilter("w", ("1", "2")), RowFilter("y", high=8.0))
SPACES = {
    "ties": ("xy", 0.5, {}),
    "standard": ("xy", 0.15, {"scaling": "standard", "weights": "w"}),
    "log": ("xy", 0.1, {"scaling": "log", "metric": "manhattan"}),
    "cosine": ("xy", 0.0002, {"metric": "cosine"}),
    "sphere": ("xy", 60_000, {"metric": "haversine", "weights": "w"}),
    "sky": ("xy", 0.55, {"metric": "angular"}),
    "sky within": ("xy", 0.55, {"metric": "angular", "by": ("site",)}),
    "times": (["at", "y"], 1, {"scaling": "tolerance", "tolerances": (300.0, 0.5), "metric": "chebyshev"}),
    "no fix": ("xy", 60_000, {"metric": "haversine", "skip_origin": True}),
    "sample": ("xy", 0.9, {"every": 2}),
    "filters": ("xy", 0.9, {"filters": FILTERS}),
    "inside": ("x", 0.05, {"scaling": "minmax", "inside": Inside(Space(("x", "y"), "robust"), 4, 0.2, 1)}),
}
# File -> its content, and whether a usual CSV reader can take it.
FILES = {
    "european.csv": ("Survey\n" + FRAME.to_csv(index=False, sep=";", decimal=","), True),
    "spaced.csv": (CSV.replace(",", ", "), True),
    "spare.csv": (CSV.replace("\n", ",\n").replace(",\n", "\n", 1), True),
    "marked.csv": ("\ufeff" + CSV, True),
    "totals.csv": (CSV + "\n,,5,Total,\n", False),
    "comments.csv": (CSV.replace("\n0.0,0.0", "\n# checked\n0.0,0.0"), False),
    "money.csv": (FRAME.assign(y=[f"${y}" for y in Y + 20]).to_csv(index=False), False),
    "it's $(odd).tsv": (FRAME.to_csv(index=False, sep="\t"), False),
}


def python_labels(code):
    variables = {}
    exec(code, variables)
    return [
        None if label is pd.NA else label
        for label in variables["table"].filter(regex=r"^cluster(_2)?$").iloc[:, -1]
    ]


def r_labels(code):
    Path("script.R").write_text(code + 'writeLines(paste(table[[ncol(table)]] - 1), "labels.txt")\n')
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["Rscript", "script.R"], check=True, env=os.environ | {"PATH": path, "LC_ALL": "C.UTF-8"})
    return [None if line == "NA" else int(line) for line in Path("labels.txt").read_text().split()]


@pytest.fixture(params=["python", "scikit-learn", pytest.param("r", marks=pytest.mark.rlang)])
def language(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.param


def labels_by(code, language):
    return (r_labels if language == "r" else python_labels)(code)


@pytest.fixture
def reproduces(language):
    def check(result, file=None):
        assert result.clustering.n_clusters and result.clustering.n_noise
        assert labels_by(snippet(result, language, file), language) == labels_of(result)

    return check


@pytest.fixture
def stands_alone(language):
    """Runs the script of the Export page in an empty folder, with the one file that the page offers."""

    def check(result, source):
        script = script_with_data(result, language, source)
        assert language == "python" or not re.search("dbscan.(explorer|core)", script.code)
        Path(script.file).write_bytes(script.data())
        assert result.clustering.n_clusters and result.clustering.n_noise
        assert labels_by(script.code, language) == labels_of(result)
        return script.file

    return check


def saved(name, text, options=ReadOptions()):  # noqa: B008
    Path(name).write_text(text, encoding=options.encoding or "utf-8")
    return read_table(name, options)


@pytest.mark.parametrize("case", SPACES)
def test_every_kind_of_space(reproduces, case):
    columns, eps, space = SPACES[case]
    result = result_of(saved("plain.csv", CSV), columns, eps, 4, missing_codes=CODES, **space)
    assert "dbscan_explorer" not in snippet(result, "scikit-learn")
    reproduces(result)


@pytest.mark.parametrize(
    "options",
    [
        {"eps": 0.15, "scale": "standard", "weights": "w", "by": "site", "min_cluster_size": 5},
        {"eps": "60km", "metric": "haversine", "assign": "fringe"},
        {"eps": 0.5, "within": "at=5min", "metric": "manhattan"},
        {"method": "hdbscan", "min_cluster_size": 10, "assign": "fringe"},
        {"method": "kmeans", "count": 2, "min_points": None, "by": "site"},
        {"eps": 0.1, "columns": "x,w", "reduce": "pca", "reduced_columns": 1},
    ],
    ids=lambda options: "+".join(options),
)
def test_rows_outside_the_normal_period_get_labels_and_scores(language, options):
    source = Upload("plain.csv", FRAME.assign(step=range(ROWS)).to_csv(index=False).encode())
    Path(source.name).write_bytes(source.data)
    found = cluster(source.name, **{"columns": "x,y", "min_points": 4, "normal": "step=50..200", **options})
    script = script_with_data(found.result, language, source)
    Path(script.file).write_bytes(script.data())
    saves = "write.csv(table, 'out.csv')\n" if language == "r" else "table.to_csv('out.csv')\n"
    assert labels_by(script.code + saves, language) == labels_of(found.result)
    expected = pytest.approx(found.scores["outlier_score"].tolist(), nan_ok=True, abs=1e-6)
    assert pd.read_csv("out.csv")["outlier_score"].tolist() == expected


@pytest.mark.filterwarnings("ignore:Length of header")
@pytest.mark.parametrize("name", FILES)
def test_every_kind_of_file(reproduces, name):
    text, is_plain = FILES[name]
    result = result_of(saved(name, text), "xy", 0.6, 4, filters=FILTERS[:1])
    assert ("dbscan_explorer" not in snippet(result, "scikit-learn")) == is_plain
    reproduces(result)


def test_reading_options_and_times_of_day(reproduces):
    days, clock = FRAME["at"].dt.strftime("%d/%m/%Y"), FRAME["at"].dt.strftime("%H:%M:%S")
    text = FRAME.assign(day=days, clock=clock).to_csv(index=False)
    table = saved("old.csv", text, ReadOptions(encoding="cp1252", missing=("-200",), date_order="dmy"))
    space = {"scaling": "tolerance", "tolerances": (1.0, 300.0, 0.5)}
    reproduces(result_of(table, ["day", "clock", "y"], 1, 4, **space))


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%d %b %Y %H:%M"])
def test_times_that_are_said_to_be_in_utc(language, form):
    Path("t.csv").write_text(FRAME.to_csv(index=False, date_format=form), "utf-8")
    options = {"utc": True, "time_zone": "+09:00", "range": "at=2024-03-01 09:10..", "within": "at=20min"}
    found = cluster("t.csv", columns="x,y", eps=0.3, min_points=4, **options)
    assert (
        found.labels.count()
        == ((FRAME["at"] >= "2024-03-01 00:10") & FRAME.x.notna() & (FRAME.y > -200)).sum()
    )
    assert labels_by(snippet(found.result, language, ["t.csv"]), language) == labels_of(found.result)


def test_a_file_without_names(reproduces):
    table = saved("bare.csv", FRAME[["x", "y"]].to_csv(index=False, header=False))
    reproduces(result_of(table, table.frame.columns, 0.5, 4))


def test_a_workbook(reproduces):
    FRAME.drop(columns="site").to_excel("book.xlsx", sheet_name="-my sheet", index=False, startrow=2)
    reproduces(result_of(read_table("book.xlsx"), "xy", 0.5, 4))


@pytest.mark.parametrize("name", [ODD, ODD.replace('"', ""), "cluster", "=1+1"])
def test_odd_names_stay_names(reproduces, name):
    table = saved("odd.csv", FRAME.rename(columns={"x": name}).to_csv(index=False))
    reproduces(result_of(table, [name, "y"], 0.5, 4))


def test_generated_data_is_read_from_its_export(reproduces):
    result = result_of(table_of(x=X, y=Y), "xy", 0.5, 4)
    Path("data.csv").write_bytes(to_csv(result.features.table, {}))
    reproduces(result)


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


XYZ = "".join(f"{x} {y} 0\n" for x, y in zip(X, Y, strict=True))
PLY = "ply\nformat ascii 1.0\nelement vertex 240\n" + "".join(f"property float {c}\n" for c in "xyz")
POINTS = [
    {"type": "Feature", "properties": {}, "geometry": {"type": "Point", "coordinates": [x, y]}}
    for x, y in zip(X, Y, strict=True)
]
QUOTED = 'note, "x", "y"\n' + "".join(
    f'{row}, "{x}", "{y}"\n' for row, (x, y) in enumerate(zip(X, Y, strict=True))
)
# File -> its content, and whether pandas and R get the file itself.
UPLOADS = {
    "plain.csv": (lambda: CSV, True),
    "packed.csv.gz": (lambda: gzip.compress(CSV.encode()), True),
    "packed.csv": (lambda: gzip.compress(CSV.encode()), False),
    "quoted.csv": (lambda: QUOTED, True),
    "broken name.csv": (lambda: CSV.replace("x,y", '"x\r\nho\u0308he",y', 1), True),
    "repeated.csv": (lambda: CSV.replace("x,y,w", "x,y, x", 1), False),
    "inches.csv": (
        lambda: CSV.replace(",c,", ',5" c,').replace("x,", "=x,", 1).replace(",y", ",$y$", 1),
        None,
    ),
    "Pasted cells": (lambda: FRAME.to_csv(index=False, sep="\t"), False),
    "wide.tsv": (lambda: FRAME.to_csv(index=False, sep="\t").encode("utf-16"), False),
    "book.xlsx": (lambda: written(lambda file: FRAME.to_excel(file, index=False)), False),
    "typed.parquet": (FRAME.to_parquet, False),
    "records.json": (lambda: FRAME.to_json(orient="records", date_format="iso"), False),
    "array.npy": (lambda: written(lambda file: np.save(file, np.column_stack([X, Y]))), False),
    "cloud.ply": (lambda: PLY + "end_header\n" + XYZ, False),
    "points.geojson": (lambda: json.dumps({"type": "FeatureCollection", "features": POINTS}), False),
    "wkt.csv": (
        lambda: "geometry\n" + "".join(f"POINT ({x} {y})\n" for x, y in zip(X, Y, strict=True)),
        False,
    ),
}


@pytest.mark.parametrize("name", UPLOADS)
def test_every_upload_stands_alone(stands_alone, language, name):
    make, is_own = UPLOADS[name]
    data = make()
    source = Upload(name, data.encode() if isinstance(data, str) else data)
    table = source.table()
    if table.places:
        result = result_of(table, table.places[0][:2], 60_000, 4, metric="haversine")
    else:
        result = result_of(table, table.frame.columns[name == "quoted.csv" :][:2], 0.5, 4)
    file = stands_alone(result, source)
    assert language == "python" or is_own is None or (file == name) == is_own


@pytest.mark.parametrize("source", [Generated(size=200), Drawn.of(blobs(200))], ids=["generated", "drawn"])
def test_made_up_points_stand_alone(stands_alone, source):
    result = result_of(source.table(), "xy", 0.06, 4, scaling="minmax")
    stands_alone(result, source)


def test_a_sample_stands_alone(stands_alone):
    table = Sample("penguins").table()
    columns = table.frame.select_dtypes("number").columns[:2]
    stands_alone(result_of(table, columns, 0.3, 4, scaling="standard", by=("sex",)), Sample("penguins"))


@pytest.mark.parametrize("is_offered", [True, False])
def test_joined_files(stands_alone, reproduces, language, is_offered):
    texts = {"a.csv": CSV, "b.csv": FRAME.to_csv(index=False, sep=";", decimal=",")}
    first = read_table(CSV.encode(), name="a.csv")
    table = stack_tables([first, read_like(texts["b.csv"].encode(), first, name="b.csv")])
    result = result_of(table, "xy", 0.9, 3, by=("file",), within=(("at", 300.0),), filters=FILTERS[:1])
    if is_offered:
        stands_alone(result, Upload("a.csv", CSV.encode()))
    elif language == "r":
        with pytest.raises(InputError, match="Join the files first"):
            snippet(result, language, list(texts))
    else:
        for name, text in texts.items():
            Path(name).write_text(text, encoding="utf-8")
        reproduces(result, list(texts))


def test_groups_and_filters_go_by_values_and_not_by_their_spelling(stands_alone):
    spelled = FRAME.assign(w=np.resize(["1", "1.0", "2", "NA"], ROWS), site=np.resize(["a", "NA", "b"], ROWS))
    source = Upload("spelled.csv", spelled.to_csv(index=False).encode())
    space = {"by": ("w",), "filters": (RowFilter("site", ("a", "")),)}
    stands_alone(result_of(source.table(), "xy", 0.9, 3, **space), source)


def test_columns_in_different_units(reproduces):
    table = saved("units.csv", pd.DataFrame({"x (mm)": X * 10, "y (cm)": Y}).to_csv(index=False))
    reproduces(result_of(table, table.frame.columns, 5, 4, common_unit="mm"))


EPS = {"euclidean": 0.9, "manhattan": 1.2, "chebyshev": 0.8, "cosine": 0.002, "haversine": 100_000}
LIMITED = {"by": ("site",), "within": (("at", 300.0),), "weights": "w", "missing_codes": CODES}
# With no ties but those of core distances, and copies of a row.
UNROUNDED = FRAME.assign(x=blobs(ROWS)[:, 0], y=blobs(ROWS)[:, 1]).iloc[[*range(ROWS), *[7] * 9]]


@pytest.mark.parametrize("metric", EPS)
def test_limits_groups_and_a_smallest_size(reproduces, metric):
    recipe = Recipe(Space(("x", "y"), metric=metric, **LIMITED), 3, EPS[metric], min_cluster_size=5)
    table = saved("plain.csv", CSV)
    result = run(table, recipe)
    assert (
        result.clustering.n_clusters < run(table, replace(recipe, min_cluster_size=1)).clustering.n_clusters
    )
    reproduces(result)


@pytest.mark.parametrize(
    ("metric", "limited"), [("euclidean", {}), ("manhattan", LIMITED), ("cosine", {}), ("haversine", LIMITED)]
)
@pytest.mark.parametrize(
    "settings",
    [
        {"assign": "fringe"},
        {"assign": "all"},
        {"assign": "fringe", "method": "hdbscan", "min_cluster_size": 5, "selection": "leaf", "eps": 0.0},
        {"method": "kmeans", "count": 3},
    ],
    ids=["fringe", "all", "hdbscan", "kmeans"],
)
def test_assigned_rows_and_parts(language, metric, limited, settings):
    recipe = Recipe(Space(("x", "y"), metric=metric, **limited), 6, EPS[metric] / 2)
    result = run(saved("plain.csv", UNROUNDED.to_csv(index=False)), replace(recipe, **settings))
    assert "count" in settings or len(result.clustering.assigned)
    assert labels_by(snippet(result, language), language) == labels_of(result)


def test_inside_a_part(reproduces):
    inside = Inside(Space(("x", "y")), 1, 0.0, 0, method="kmeans", count=4)
    reproduces(run(saved("plain.csv", CSV), Recipe(Space(("x", "y"), inside=inside), 5, 0.5)))


def test_a_limit_of_zero(reproduces):
    reproduces(result_of(saved("plain.csv", CSV), "xy", 0.9, 3, within=(("w", 0.0),)))


@pytest.mark.parametrize(
    ("space", "settings"),
    [
        *(({"metric": metric, **LIMITED}, {}) for metric in EPS),
        ({"weights": "w"}, {"selection": "leaf"}),
        ({}, {"selection": "leaf", "eps": 0.7}),
        ({"metric": "haversine"}, {"eps": 70_000.0, "min_cluster_size": 2, "min_points": 1}),
    ],
)
def test_hdbscan_with_every_setting(reproduces, space, settings):
    settings = {"min_points": 3, "eps": 0.0, "method": "hdbscan", "min_cluster_size": 5} | settings
    result = run(
        saved("plain.csv", UNROUNDED.to_csv(index=False)), Recipe(Space(("x", "y"), **space), **settings)
    )
    assert result.method.title == "HDBSCAN"
    reproduces(result)


@pytest.mark.parametrize("step", [1, 0.25, 0.1])
def test_hdbscan_on_a_grid_keeps_our_rule_for_ties(reproduces, step):
    grid = pd.DataFrame((blobs(600) / step).round() * step, columns=["x", "y"])
    recipe = Recipe(Space(("x", "y")), 8, 0.0, method="hdbscan", min_cluster_size=8)
    reproduces(run(saved("grid.csv", grid.to_csv(index=False)), recipe))


def test_hdbscan_where_the_librarys_own_finds_other_clusters(reproduces):
    text = pd.DataFrame(make_blobs(300, random_state=0)[0], columns=["x", "y"]).to_csv(index=False)
    recipe = Recipe(Space(("x", "y")), 5, 0.0, method="hdbscan", min_cluster_size=5)
    result = run(saved("blobs.csv", text), recipe)
    assert sorted(np.bincount(result.clustering.labels + 1)[1:]) == [6, 66, 157]
    assert not snippet(result, "scikit-learn").startswith("#")
    reproduces(result)


def test_hdbscan_where_rounding_decides_the_splits(reproduces):
    grid = pd.DataFrame(blobs(400).round(1), columns=["x", "y"])
    recipe = Recipe(Space(("x", "y")), 3, 0.0, method="hdbscan", min_cluster_size=3, selection="leaf")
    result = run(saved("grid.csv", grid.to_csv(index=False)), recipe)
    assert re.search(r"\(0\.\d+, \[\d+, ", snippet(result, "scikit-learn"))  # several rows to grow from
    reproduces(result)


@pytest.mark.parametrize(
    ("last", "options", "words"),
    [
        (0.6, {"assign": "all"}, "may not give the app's labels.* 1 row "),
        (0.61, {"assign": "all"}, None),
        (0.6, {"eps": 0.4, "normal": "step=0..5"}, "may not give the app's labels.* 1 row "),
        (0.61, {"eps": 0.4, "normal": "step=0..5"}, None),
        (0.61, {"normal": "step=0..5", "weights": "w"}, "will not give the app's outlier scores.* sample"),
    ],
)
def test_a_script_says_first_when_it_may_differ(last, options, words, tmp_path, capsys):
    frame = pd.DataFrame({"x": [0, 0.1, 0.2, 1, 1.1, 1.2, last], "step": range(7), "w": 500})
    frame.to_csv(file := tmp_path / "line.csv", index=False)
    options = {"columns": "x", "scale": "none", "eps": 0.1, "min_points": 2} | options
    result, source = cluster(file, **options).result, Upload(file.name, file.read_bytes())
    assert not script_with_data(result, "python", source).caveat
    for language in ("scikit-learn", "r"):
        script = script_with_data(result, language, source)
        assert re.search(f"{words}.*Python, this package", script.caveat) if words else not script.caveat
        assert script.code.startswith("# This script") == bool(words)
    main(["cluster", str(file), "--code=r", *(f"--{k.replace('_', '-')}={v}" for k, v in options.items())])
    assert ("This script" in capsys.readouterr().err) == bool(words)


@pytest.mark.rlang
def test_copies_of_a_row_do_not_mislead_r(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = saved("plain.csv", UNROUNDED.to_csv(index=False))
    result = run(table, Recipe(Space(("x", "y")), 10, 0.0, method="hdbscan", min_cluster_size=10))
    assert r_labels(snippet(result, "r")) == labels_of(result)


def test_inside_a_cluster_of_hdbscan_where_dbscan_stands_in(reproduces):
    inside = Inside(Space(("x", "y")), 5, 0.0, 1, method="hdbscan", min_cluster_size=15)
    recipe = Recipe(Space(("x", "y"), inside=inside), 5, 0.0, method="hdbscan", min_cluster_size=40)
    result = run(saved("plain.csv", UNROUNDED.to_csv(index=False)), recipe)
    assert result.remark
    reproduces(result)


@pytest.mark.parametrize(("metric", "eps"), [("euclidean", 0.5e-200), ("cosine", 0.0002)])
def test_tiny_values(reproduces, metric, eps):
    table = saved("tiny.csv", (FRAME[["x", "y"]] * 1e-200).to_csv(index=False))
    reproduces(result_of(table, "xy", eps, 4, metric=metric))


@pytest.mark.parametrize(("reduction", "eps"), [("none", 0.016), ("pca", 0.03)])
def test_vectors_and_reductions(reduction, eps, language, stands_alone, reproduces):
    vectors = [*(blobs(ROWS - 1, 40) + 3).tolist(), None]
    Path("v.parquet").write_bytes(data := FRAME.assign(vector=vectors).to_parquet())
    space = {"metric": "cosine", "reduction": reduction, "filters": FILTERS[:1], "weights": "w"}
    result = result_of(read_table("v.parquet"), ["vector"], eps, 4, **space)
    stands_alone(result, Upload("v.parquet", data))
    if language == "r":
        with pytest.raises(InputError, match="Export page"):
            snippet(result, language)
    else:
        reproduces(result)


@pytest.mark.parametrize(
    "options",
    [
        {"by": "van", "range": "time=..2025-03-04 09:00"},
        {"by": "", "keep": "van=van 2", "metric": "manhattan"},
    ],
)
def test_stops_on_shuffled_fixes_whose_offsets_differ(options, reproduces):
    fixes = pd.read_csv(HOME / "sample_data" / "vans_asleep.csv", parse_dates=["time"])[::2]
    zones = np.resize(["Europe/Paris", "America/St_Johns"], len(fixes))
    fixes["time"] = [
        at.tz_localize("UTC").tz_convert(zone) for at, zone in zip(fixes["time"], zones, strict=True)
    ]
    fixes.sample(frac=1, random_state=0).to_csv("fixes.csv", index=False)
    reproduces(
        cluster("fixes.csv", stops="1min", eps=0.001 if "keep" in options else "50m", **options).result
    )
