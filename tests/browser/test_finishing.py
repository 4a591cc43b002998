"""From clusters to finished work: selecting, naming, and every way out of the app."""

import io
import json
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from dbscan_explorer.charts.theme import LIGHT
from dbscan_explorer.home import HOME
from tests.browser.test_screens import STILL

PENGUINS = HOME / "sample_data" / "penguins.csv"
WIDTH = "graph._fullLayout.xaxis.range[1] - graph._fullLayout.xaxis.range[0]"
HOSTILE = "![i](bait.png) <img src=bait> <b>b</b> **m** %{x} $1$ :smile:"
MARKUP = "img[src*='bait'], a[href*='bait'], b:text-is('b'), strong:text-is('m'), .katex"


@pytest.fixture
def penguins(visit):
    visitor = visit()
    visitor.sees("2 clusters")
    visitor.upload(PENGUINS)
    visitor.sees("2 skipped")
    for axis, column in enumerate(["bill_length_mm", "bill_depth_mm"]):
        visitor.component(f"axis-{axis}").locator("select").select_option(column)
        expect(visitor.component("scatter").locator(f".{'xy'[axis]}title")).to_have_text(column)
    # The search has chosen a smallest size, and gives the fringe to the clusters.
    visitor.enter("size value", 1)
    visitor.component("assign").get_by_role("button", name="None").click()
    visitor.tune(eps=1, min_points=8)
    shows(visitor, "At ε 1 and min_points 8: 2 clusters")
    return visitor


def shows(visitor, text):
    expect(visitor.page.get_by_text(text).first).to_be_visible()


def select_in_table(visitor, place):
    table = visitor.page.locator("[class*=st-key-clusters--] canvas").first
    expect(visitor.component("tables-outdated")).to_have_count(0)
    visitor.rests()
    table.scroll_into_view_if_needed()
    expect(table.locator("tbody tr").nth(place)).to_be_attached()
    surface, spot = (
        visitor.page.locator("[class*=st-key-clusters--] .dvn-scroller"),
        {"x": 160, "y": 50 + 30 * place},
    )
    # The grid takes a click only once it has been drawn with the pointer over it.
    surface.hover(position=spot)
    visitor.page.evaluate("new Promise(done => requestAnimationFrame(() => requestIdleCallback(done)))")
    surface.click(position=spot)


def give_name(visitor, target, name, panel="explore"):
    box = visitor.page.locator(f".st-key-{panel}").get_by_label(re.compile(f"^Name for {target}"))
    box.fill(name)
    box.press("Enter")


def download(visitor, title):
    return visitor.download(re.compile(f"^(download )?(Download )?{title}$"))


def open_file(visit, folder, data):
    (folder / "report.html").write_bytes(data)
    report = visit(url=(folder / "report.html").as_uri(), offline=True).page
    expect(report.locator(".scatterlayer .point").first).to_be_visible()
    return report


def warns(visitor):
    """Whether a reload is met by the browser's question, which is then answered with "stay"."""
    with visitor.page.expect_event("dialog") as asked:
        visitor.page.once("dialog", lambda dialog: dialog.dismiss())
        visitor.page.evaluate("setTimeout(() => location.reload())")
    return asked.value.type == "beforeunload"


def test_penguins_from_upload_to_named_clusters_in_every_format(penguins, visit, tmp_path):
    page, whole = penguins.page, penguins.plotly(WIDTH)
    select_in_table(penguins, 1)
    for part in (
        penguins.component("close-up"),
        page.get_by_text("123 rows of cluster 1, the most typical first"),
    ):
        expect(part).to_be_in_viewport(ratio=1)
    expect(page.get_by_test_id("stDataFrame").last).to_be_in_viewport(ratio=0.9)
    for component in ("scatter", "close-up"):
        assert penguins.plotly(WIDTH, component) < whole
        assert (
            penguins.plotly("graph.data.filter(t => t.opacity == 1).flatMap(t => t.text).length", component)
            == 123
        )
    give_name(penguins, "cluster 1", "Gentoo", "close-up")
    penguins.sees("1 Gentoo", "close-up")
    select_in_table(penguins, 0)
    give_name(penguins, "cluster 0", "Adelie", "close-up")
    penguins.sees("0 Adelie", "scatter")

    page.locator(".st-key-close-up").get_by_role("button", name="✕").click()
    expect(penguins.component("close-up")).to_have_count(0)
    expect(penguins.points()).to_have_count(342)
    page.locator(".st-key-explore").get_by_role("button", name="Lasso").click()
    penguins.sees("Draw round points", "note")
    penguins.status.scroll_into_view_if_needed()
    corners = [(48.25, 17.55), (56.5, 17.55), (56.5, 21.2), (48.25, 21.2)]
    penguins.drag(*(penguins.on_chart(*corner) for corner in corners))
    give_name(penguins, r"the \d+ rows selected", "Chinstrap")
    penguins.sees("Chinstrap", "scatter")
    penguins.tune(eps=0.5)

    penguins.go("Export")
    shows(penguins, "penguins.csv: ε 0.5 ·")
    rows = pd.read_csv(io.BytesIO(download(penguins, "CSV")))
    pd.testing.assert_frame_equal(rows.iloc[:, :8], pd.read_csv(PENGUINS))
    lassoed = rows["bill_length_mm"].between(48.25, 56.5) & rows["bill_depth_mm"].between(17.55, 21.2)
    assert (rows["label"] == "Chinstrap").equals(lassoed)
    assert set(rows["species"][rows["label"] == "Gentoo"]) == {"Gentoo"}
    assert f"{rows['cluster'].max() + 1:.0f} clusters" in page.locator(".st-key-export-headline").inner_text()
    ours = ["cluster", "point_type", "label", "body_mass_g"]
    for title, read in [("Excel", partial(pd.read_excel, engine="openpyxl")), ("Parquet", pd.read_parquet)]:
        pd.testing.assert_frame_equal(read(io.BytesIO(download(penguins, title)))[ours], rows[ours])
    report = open_file(visit, tmp_path, download(penguins, "HTML report"))
    expect(report.locator(".wide")).to_contain_text("Gentoo")
    expect(report.locator("#plot")).to_contain_text("Gentoo")

    recipe = download(penguins, "Save the recipe")
    penguins.go("Explore")
    penguins.sees("ε 0.5 ·")
    penguins.sees("Gentoo", "scatter")
    penguins.tune(eps=2)
    penguins.go("Export")
    shows(penguins, "penguins.csv: ε 2 ·")
    pickers = page.locator("input[type=file]")
    pickers.first.set_input_files({"name": "recipe.json", "mimeType": "application/json", "buffer": recipe})
    shows(penguins, "penguins.csv: ε 0.5 ·")
    pickers.last.set_input_files(PENGUINS)
    again = pd.read_csv(io.BytesIO(download(penguins, "New rows as CSV")))
    core = rows["point_type"] == "core"
    assert again[core][["cluster", "label"]].equals(rows[core][["cluster", "label"]])


def test_the_browser_warns_on_every_page_until_the_names_are_exported(penguins):
    page = penguins.page
    page.mouse.click(*penguins.on_chart(46.1, 13.2))
    give_name(penguins, "cluster 1", "Gentoo")
    expect(page.locator("body")).to_have_attribute("data-unexported-names", "true")
    assert warns(penguins)
    for title in ("Tune", "Learn", "Export"):
        penguins.go(title)
        page.wait_for_url(re.compile(title.lower()))
        assert warns(penguins)
    download(penguins, "Excel")
    expect(page.locator("body")).to_have_attribute("data-unexported-names", "false")
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog), dialog.accept()))
    page.reload()
    assert asked == []


@pytest.mark.parametrize("sample", ["Palmer penguins", "World cities"])
def test_the_chart_saves_its_markers_or_its_image_as_png(visit, sample):
    visitor = visit()
    visitor.source("Sample")
    visitor.sees("2 skipped")
    if sample == "World cities":
        visitor.select("Sample", sample)
        expect(visitor.component("scatter").locator(".imagelayer image")).to_have_count(2)  # land, points
    visitor.rests()
    visitor.component("scatter").hover()
    pixels = np.asarray(Image.open(io.BytesIO(visitor.download(re.compile("png", re.I)))).convert("RGB"))
    for colour in LIGHT.clusters[:2]:
        assert (pixels == ImageColor.getrgb(colour)).all(axis=2).sum() > 200


def test_nothing_is_compressed_for_a_browser_on_this_machine(profile, server):
    response = profile.request.get(f"{server.url}/explorer/ui/panel.js", headers={"Accept-Encoding": "gzip"})
    assert response.ok and "content-encoding" not in response.headers


def test_inside_a_cluster_on_the_globe_and_back(visit):
    visitor = visit("/export")
    shows(visitor, "All 1,000 rows")
    visitor.go("Explore")
    visitor.rests()
    places = [
        (60 + town + spot / 100 + fix / 1e5, 25) for town in (0, 1) for spot in (0, 1) for fix in (0, 1, 2)
    ]
    visitor.upload("fixes.csv", pd.DataFrame(places, columns=["lat", "lon"]).to_csv(index=False).encode())
    visitor.sees("Helsinki", "scatter")
    visitor.tune(eps="5 km", min_points=3)
    shows(visitor, "At ε 5 km and min_points 3: 2 clusters")
    select_in_table(visitor, 1)
    visitor.page.locator(".st-key-close-up").get_by_role("button", name="Go inside").click()
    visitor.sees("6 of 12 rows: inside cluster 1 at ε 5 km", "rows-kept")
    expect(visitor.status).to_be_in_viewport()
    visitor.tune(eps="10 m", min_points=2)
    visitor.go("Export")
    features = json.loads(download(visitor, "GeoJSON"))["features"]
    centres = [f["geometry"]["coordinates"] for f in features if f["properties"]["kind"] == "centre"]
    assert np.round(centres, 5).tolist() == [[25, 61.00001], [25, 61.01001]]
    visitor.go("Explore")
    visitor.component("come-back").get_by_role("button").click()
    visitor.sees("ε 5 km · 2 clusters")
    expect(visitor.page.get_by_label("min_points value")).to_have_value("3")


def test_the_users_text_stays_text_everywhere(visit, tmp_path):
    visitor = visit()
    page, column, file = visitor.page, f"x {HOSTILE}", "![i](bait.png) <b>b<b> **m** %{x}.csv"

    def stays_text(place, text=HOSTILE):
        expect(place).to_contain_text(text)
        expect(place.page.locator(MARKUP)).to_have_count(0)

    table = pd.DataFrame({column: [0.1, 0.6, 1.1, 9.1, 9.6, 30.2], "y": [1.5, 2.5, 1.6, 9.5, 9.7, 5.1]})
    data = table.assign(note=HOSTILE).to_csv(index=False).encode()
    sidebar, main = page.get_by_test_id("stSidebar"), page.get_by_test_id("stMain")
    visitor.upload(file, data)
    stays_text(sidebar, file)
    stays_text(page.get_by_test_id("stMultiSelect").first)
    stays_text(visitor.component("scatter").locator(".xtitle"))
    visitor.select("Scaling", "Tolerances")
    tolerance = sidebar.get_by_test_id("stTextInput").filter(visible=True).first
    stays_text(tolerance)
    tolerance.locator("input").fill(HOSTILE)
    tolerance.locator("input").press("Enter")
    stays_text(page.locator(".st-key-problem-tolerance-0"), f'not "{HOSTILE}')
    visitor.select("Scaling", "None")
    visitor.sees("any one column", "reach")
    # A list of options closes when the sidebar scrolls, so the window is made tall enough for it not to.
    page.set_viewport_size({"width": 1366, "height": 1400})
    sidebar.get_by_text("Weights and rows").click()
    for label, typed, option in [
        ("Keep only some rows, by", "note", "note"),
        ("Values to keep", "img", HOSTILE),
    ]:
        box = sidebar.get_by_role("combobox", name=label)
        visitor.rests()
        page.wait_for_function(STILL)
        box.click()
        box.press_sequentially(typed)
        page.get_by_role("option", name=option).click()
    page.keyboard.press("Escape")
    stays_text(visitor.component("rows-kept"))
    stays_text(page.locator(".st-key-small-filter-0"))
    visitor.enter("epsilon value", "1 <b>b</b> **m**")
    stays_text(visitor.component("refusal"), "<b>b</b> **m**")
    visitor.tune(eps=2, min_points=2)

    name = "<b>b</b> %{x} **m** </script>"
    shows(visitor, "At ε 2 and min_points 2")
    select_in_table(visitor, 0)
    give_name(visitor, "cluster 0", name, "close-up")
    stays_text(visitor.component("scatter"), f"0 {name}")
    stays_text(page.locator("[class*=st-key-clusters--]"), name)
    stays_text(page.get_by_test_id("stDataFrame").last)
    page.get_by_label("colour", exact=True).select_option("your names")
    stays_text(visitor.component("scatter").locator(".legend"), name[:18])
    page.get_by_label("colour", exact=True).select_option("note")
    stays_text(visitor.component("scatter").locator(".legend"), HOSTILE[:18])
    stays_text(visitor.component("legend"), HOSTILE[:12])
    visitor.status.scroll_into_view_if_needed()
    page.mouse.move(*visitor.on_chart(0.6, 2.5))
    stays_text(visitor.component("scatter").locator(".hovertext"), f"named {name}")
    stays_text(visitor.component("scatter").locator(".hovertext"), f"note: {HOSTILE[:50]}")
    page.get_by_text("Known classes", exact=True).click()
    stays_text(page.locator(".st-key-small-listing"), "Rows by cluster")
    stays_text(page.get_by_test_id("stDataFrame"))

    visitor.go("Export")
    stays_text(main, f"{file}: ε 2")
    stays_text(page.get_by_test_id("stCode"))
    recipe = {"version": 1, "space": {"columns": [HOSTILE]}, "min_points": 2, "eps": 1}
    payload = {"name": file, "mimeType": "text/plain", "buffer": json.dumps(recipe).encode()}
    page.locator("input[type=file]").first.set_input_files(payload)
    stays_text(visitor.component("notice"), f'no column "{HOSTILE}')
    page.locator("input[type=file]").last.set_input_files(payload | {"buffer": data})
    stays_text(page.locator(".st-key-small-new-rows-remarks"), file)
    report = open_file(visit, tmp_path, download(visitor, "HTML report"))
    for part, text in [
        ("h1", file),
        (".xtitle", HOSTILE),
        ("#plot", name),
        (".wide", name),
        (".wide", HOSTILE),
    ]:
        stays_text(report.locator(part), text)

    visitor.go("Explore")
    visitor.source("Sample")
    stays_text(sidebar, f"You named 3 rows of {file}")
    assert [request for request in visitor.requests if "bait" in request] == []
