"""Every setting beside every other. A new setting gets a line in SETTINGS, and both tests then draw it."""

import io
import itertools
import random
import re

import numpy as np
import pandas as pd
import pytest

from dbscan_explorer import cluster, recipe_file
from dbscan_explorer.api.options import OPTIONS
from dbscan_explorer.cli import main
from dbscan_explorer.data.sources import Upload
from dbscan_explorer.exports import FORMATS, export
from dbscan_explorer.features.methods.registry import METHODS
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.lessons.syllabus import SCREENS
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.recipe import RowFilter
from dbscan_explorer.result import run
from dbscan_explorer.snippets import LANGUAGES, script_with_data
from dbscan_explorer.state.actions import Open, SetCourse, SetView, Several, TurnTo, Visit
from dbscan_explorer.state.analysis import Analysis
from dbscan_explorer.state.dataset import CHARTS, Dataset
from dbscan_explorer.state.project import open_project, save_project
from dbscan_explorer.summary import listings
from dbscan_explorer.ui.live.panel import Panel
from dbscan_explorer.ui.pages.explore.live_chart import live_chart
from dbscan_explorer.ui.pages.learn.lesson_panel import lesson_view
from dbscan_explorer.ui.pages.tune.tune_panel import tune_view
from dbscan_explorer.ui.session import Session
from tests.app.steps import act, settled, tab
from tests.choosing import PARAMETERS, Set

# By name: the options of `cluster`, and the same choice as the app's controls make it.
SETTINGS = {
    "columns": ({"columns": "a,b,hour"}, {"columns": ("a", "b", "hour")}),
    "scale": ({"scale": "robust"}, {"scaling": "robust"}),
    "metric": ({"metric": "manhattan"}, {"metric": "manhattan"}),
    "sky": (
        {"columns": "b,a", "metric": "angular", "reduce": "none"},
        {"columns": ("b", "a"), "metric": "angular", "reduction": "none"},
    ),
    "motions": (
        {"columns": "b,a,c", "metric": "angular"},
        {"columns": ("b", "a", "c"), "metric": "angular"},
    ),
    "tolerance": (
        {"tolerance": ["a=1.5", "b=20"]},
        {"columns": ("a", "b"), "scaling": "tolerance", "tolerances": (("a", 1.5), ("b", 20.0))},
    ),
    "weights": ({"weights": "count"}, {"weights": "count"}),
    "codes": ({"keep_codes": True}, {"missing_codes": ()}),
    "keep": ({"keep": "site=north"}, {"filters": (RowFilter("site", ("north",)),)}),
    "range": ({"range": "a=-5..14"}, {"filters": (RowFilter("a", None, -5.0, 14.0),)}),
    "normal": ({"normal": "hour=0..16"}, {"normal": RowFilter("hour", None, 0.0, 16.0)}),
    "every": ({"every": 2}, {"every": 2}),
    "within": ({"within": "hour=9"}, {"within": (("hour", 9.0),)}),
    "by": ({"by": "site"}, {"by": ("site",)}),
    "unit": ({"unit": "a=cm"}, {"units": (("a", "cm"),)}),
    "reduce": ({"reduce": "pca", "reduced_columns": 2}, {"reduction": "pca", "reduced_columns": 2}),
    "eps": ({"eps": 0.6, "scale": "standard"}, {"scaling": "standard", "eps": 0.6}),
    "log": (
        {"columns": "a,b,hour", "log": "hour=2"},
        {"columns": ("a", "b", "hour"), "logs": (("hour", 2.0),), "projection": ()},
    ),
    "project": (
        {"project": ["a=1,0", "b=0.5,2"], "scale": "standard", "metric": "euclidean", "reduce": "none"},
        {"columns": ("a", "b"), "scaling": "standard", "metric": "euclidean", "reduction": "none"}
        | {"projection": (("a", (1.0, 0.0)), ("b", (0.5, 2.0)))},
    ),
    "far": ({"far": "a=0.13"}, {"far_values": (("a", 0.13),), "projection": ()}),
    "stat": ({"stat": ["a=max", "site=share:north"]}, {"stats": (("a", "max"), ("site", "share:north"))}),
    "compare": (
        {"by": "site", "compare": "site"},
        {"by": ("site",), "compare": "site", "filters": ()},
    ),
    "min_points": ({"min_points": 7}, {"min_points": 7}),
    "size": ({"min_cluster_size": 30}, {"min_cluster_size": 30}),
    "fringe": ({"assign": "fringe"}, {"assign": "fringe"}),
    "kmeans": ({"count": 4}, {"method": "kmeans", "count": 4}),
    "hdbscan": ({"method": "hdbscan"}, {"method": "hdbscan"}),
    "stops": (
        {"stops": 0.2, "time": "hour", "by": "site"},
        {"method": "stops", "by": ("site",), "normal": None, "time": "hour", "stops": 0.2},
    ),
    "leaf": ({"method": "hdbscan", "selection": "leaf"}, {"method": "hdbscan", "selection": "leaf"}),
}
_FOR_MAPS = ("geojson", "gpkg")
_BAD = {"problem", "fault", "differing", "refusal"}
_OWN_DATA = next(at for at, (_, scene) in enumerate(SCREENS) if scene.source is None)


def _table():
    random = np.random.default_rng(0)
    centres = np.repeat([[0, 0, 0], [10, 150, 0], [20, 0, 9]], [70, 50, 20], axis=0)
    frame = pd.DataFrame(
        (centres + random.normal(size=centres.shape) * [1, 12, 1]).round(2), columns=[*"abc"]
    )
    frame.loc[[3, 90], "c"] = -999
    frame["hour"] = random.uniform(0, 24, len(frame)).round(2)
    frame["count"] = random.integers(1, 4, len(frame))
    frame["site"] = random.choice(["north", "south"], len(frame), p=[0.7, 0.3])
    return Upload("table.csv", frame.to_csv(index=False).encode())


FILE = _table()


def go_together(names):
    """Whether no two of them give one thing different values, and the method takes every parameter."""
    pairs = itertools.combinations((SETTINGS[name][1] for name in names), 2)
    values = merged(names, 1)
    if not all(map(METHODS[values.get("method", "dbscan")].takes, PARAMETERS & values.keys())):
        return False
    return all(one[key] == other[key] for one, other in pairs for key in one.keys() & other.keys())


def drawn(size, count, seed):
    possible = list(filter(go_together, itertools.combinations(SETTINGS, size)))
    random.Random(seed).shuffle(possible)
    with_each = (next(names for names in possible if name in names) for name in SETTINGS)
    return list(dict.fromkeys([*with_each, *possible]))[:count]


def merged(names, side):
    return {key: value for name in names for key, value in SETTINGS[name][side].items()}


def choose(tab, names):
    tab.dispatch(Several(Open(Dataset.open(FILE)), Set(**merged(names, 1))))


def on_page(tab, page, view, *events):
    tab.dispatch(Visit(page))
    shown = settled(Panel(tab, view), *events, on_screen=True)
    assert not [shown[name]["text"] for name in _BAD & shown.keys() if shown[name]["text"]]
    return shown


def read_xlsx(file):
    return pd.read_excel(file, engine="openpyxl")


def count_in(text):
    return int(re.search(r"(\d+) (cluster|part|stop)", text)[1])


def test_every_option_is_among_the_settings():
    covered = {option for options, _ in SETTINGS.values() for option in options}
    assert covered == {name for name, option in OPTIONS.items() if option.record is not ReadOptions}


@pytest.mark.parametrize("names", drawn(2, 24, seed=0), ids="+".join)
def test_a_pair_of_settings_gives_the_same_counts_everywhere(names):
    tab = Session()
    choose(tab, names)
    result = tab.wait_for_result()
    found, dataset = result.clustering, tab.state.dataset
    counts = f"{found.n_clusters} {result.noun}s?" + (
        f" · {found.n_noise} noise" if result.method.by_density else ""
    )

    for chart in CHARTS:
        tab.dispatch(SetView(chart=chart, picked=0, more=True, colour_by_scores=chart == "tree"))
        assert re.search(counts, on_page(tab, "Explore", live_chart)["status"]["text"])
    assert re.search(counts, on_page(tab, "Tune", tune_view)["status"]["text"])

    for kind in listings.kinds_for(result):
        rows = listings.listing(
            result, kind, "site" if kind == listings.CLASSES else "hour", dataset.names
        ).rows
        expected = {listings.CLUSTERS: found.n_clusters, listings.NOISE: found.n_noise}
        assert rows.num_rows == expected.get(kind, rows.num_rows)

    labels = dict(zip(all_rows(result.features).rows, result.all_labels.labels, strict=True))
    assert [labels[row] for row in result.features.rows] == found.labels.tolist()
    files = {name: export(result, name, scores=name == "csv") for name in FORMATS if name not in _FOR_MAPS}
    for name, read in {"csv": pd.read_csv, "xlsx": read_xlsx, "parquet": pd.read_parquet}.items():
        assert read(io.BytesIO(files[name]))["cluster"].dropna().to_dict() == labels
    assert re.search(f"{found.n_clusters} (cluster|part|stop)", files["html"].decode())
    for language in LANGUAGES:
        assert script_with_data(result, language, FILE).code
    assert open_project(save_project(dataset, result.recipe)).recipe == result.recipe
    saved = recipe_file.from_json(recipe_file.to_json(result.recipe))
    assert run(dataset.table, saved).clustering.labels.tolist() == found.labels.tolist()

    tab.dispatch(Several(Visit("Learn"), TurnTo(tab.state.course.turn_to(_OWN_DATA))))
    on_page(tab, "Learn", lesson_view)
    tab.dispatch(SetCourse(player=tab.state.course.player.paused_at(10**9)))
    lesson = on_page(tab, "Learn", lesson_view)
    words = " ".join(part["text"] for part in lesson.values() if part["kind"] == "text")
    assert ("Explore" in words and ("may differ" in words or "left out" in words)) or (
        count_in(lesson["status"]["text"]) == found.n_clusters
    )

    for card in on_page(tab, "Explore", live_chart).get("suggestions", {}).get("buttons", []):
        state = tab.state
        shown = on_page(tab, "Explore", live_chart, ("suggestions", "press", card["value"]))
        assert card["label"] == "Columns as they are" or count_in(shown["status"]["text"]) == count_in(
            card["label"]
        )
        tab.state = state


@pytest.mark.parametrize("names", drawn(3, 8, seed=1), ids="+".join)
def test_streamlits_part_of_every_page_opens(app, names):
    choose(tab(app), names)
    tab(app).wait_for_result()
    for page in ("explore", "tune", "learn", "export"):
        assert not app.switch_page(f"pages/{page}/page.py").run().exception
    act(app, Visit("Explore"))
    assert tab(app).state.screen.notice == ""


@pytest.mark.parametrize("names", [(), *drawn(1, 99, 0), *drawn(2, 20, 2), *drawn(4, 20, 3)], ids="+".join)
def test_the_same_choices_give_one_recipe_in_the_app_on_the_command_line_and_in_python(names, tmp_path):
    options, (file, saved) = merged(names, 0), (tmp_path / name for name in ("table.csv", "recipe.json"))
    file.write_bytes(FILE.data)
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, values in options.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    main(["cluster", str(file), *flags, "-o", str(tmp_path / "out.csv"), "--save-recipe", str(saved)])
    tab = Session()
    choose(tab, names)
    in_the_app = tab.wait_for(Analysis.final_recipe)
    assert in_the_app == cluster(file, **options).recipe == recipe_file.from_json(saved.read_bytes())
