"""Draws the gallery's pictures, then photographs the app for the README and the guides. It needs Chromium.

Run it from the repository's root: `python -m docs.make_pictures`.
"""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from dbscan_explorer.charts.over_time import SCORE, over_time, with_all_rows
from dbscan_explorer.charts.theme import DARK
from dbscan_explorer.charts.thumbnail import sample_codes, thumbnail
from dbscan_explorer.state.actions import Open
from dbscan_explorer.state.examples import EXAMPLES
from dbscan_explorer.state.tab import Tab
from dbscan_explorer.ui.sidebar.source import PICTURES
from tests.browser.driver import Visitor, chromium, running_app

DOCS = Path(__file__).parent
# A guide's picture, its example, and words that show once that example's clusters are described.
GUIDES = {
    "segments": ("customers", "high income"),
    "stops": ("vans", "minutes"),
    "topics": ("messages", "ε"),
    "faults": ("pump", "high"),
    "biologist": ("localisations", "cell "),
}
_DRAG_FRAMES, _FRAME_MS, _PAUSE_MS = 24, 180, 1200
_ANIMATION_WIDTH = 760
_SETTLING_MS = 1500


def draw_gallery() -> None:
    for name, example in EXAMPLES.items():
        tab = Tab()
        tab.dispatch(Open(example.open()))
        features, analysis = tab.wait_for_result().features, tab.analysis(patience=600)
        coloured = analysis.coloured(features)
        assert coloured
        # The dark theme's colours show on a light page too.
        projection = analysis.projection(features)
        if features.space.normal:
            projection, coloured = over_time(features, SCORE), with_all_rows(coloured)
        picture = thumbnail(projection, sample_codes(coloured), DARK)
        picture.save(PICTURES / f"{name}.png", optimize=True)


def _photo(take: Callable[[], bytes]) -> Image.Image:
    return Image.open(io.BytesIO(take())).convert("RGB")


def _few_colours(picture: Image.Image) -> Image.Image:
    return picture.quantize(64, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


def _save(visitor: Visitor, path: Path) -> None:
    visitor.page.mouse.move(900, 20)  # over the header, where nothing lights up
    visitor.page.wait_for_timeout(_SETTLING_MS)
    _photo(visitor.page.screenshot).save(path, optimize=True)


def _described(visitor: Visitor, words: str) -> None:
    visitor.sees(words, "cluster-cards")
    visitor.sees("scikit-learn", "cross-check")
    if visitor.component("suggested").count():  # stops have none
        expect(visitor.page.locator('[data-component="suggestions"] [style*="url"]').first).to_be_attached()


def film_the_drag(visitor: Visitor) -> None:
    """From specks to one lump and back, starting and ending on the suggested ε."""
    page, slider = visitor.page, visitor.page.get_by_role("slider", name="epsilon")
    start = float(slider.evaluate("range => (range.value - range.min) / (range.max - range.min)"))
    turns = np.interp(np.linspace(0, 3, _DRAG_FRAMES), range(4), [start, 0.12, 0.72, start])
    frames = []
    page.mouse.move(*visitor.on_slider(start))
    page.mouse.down()
    for share in turns:
        page.mouse.move(*visitor.on_slider(share))
        page.wait_for_timeout(_FRAME_MS)
        frame = _photo(lambda: page.screenshot(clip=visitor.component("middle").bounding_box()))
        frame.thumbnail((_ANIMATION_WIDTH, _ANIMATION_WIDTH), Image.Resampling.LANCZOS)
        frames.append(_few_colours(frame))
    page.mouse.up()
    durations = [_PAUSE_MS] + [_FRAME_MS] * (len(frames) - 1)
    frames[0].save(DOCS / "drag.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)


def photograph() -> None:
    (DOCS / "pictures").mkdir(exist_ok=True)
    with running_app() as server, chromium() as browser:
        visitor = Visitor(browser, server.url)
        _described(visitor, "Cluster 0")
        _save(visitor, DOCS / "explore.png")
        film_the_drag(visitor)
        for guide, (example, words) in GUIDES.items():
            visitor.example(EXAMPLES[example].title)
            _described(visitor, words)
            _save(visitor, DOCS / "pictures" / f"{guide}.png")
        visitor.page.goto(f"{server.url}/learn?lesson=tree&scene=cut")
        expect(visitor.component("tree").locator("image")).to_be_attached()
        _save(visitor, DOCS / "pictures" / "teaching.png")


if __name__ == "__main__":
    draw_gallery()
    photograph()
