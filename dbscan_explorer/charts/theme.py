"""Colours and the parts of a layout that all charts share."""

import base64
import html
from dataclasses import dataclass
from typing import Any

import numpy as np

Figure = dict[str, Any]


@dataclass(frozen=True)
class Theme:
    background: str
    text: str
    grid: str  # see-through, since Plotly draws it over an image
    solid_grid: str
    noise: str
    clusters: tuple[str, ...]
    # The map, in colours so quiet that the points stand out.
    sea: str
    land: str
    coast: str
    border: str
    town: str


# Okabe and Ito's colours, then three of Paul Tol's; the dark theme lightens those too dark for it.
LIGHT = Theme(
    "#ffffff",
    "#31333f",
    "rgba(110, 120, 140, 0.16)",
    "#d8dbe2",
    "#858a93",
    ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933", "#882255"),
    sea="#dfeaf3",
    land="#fbfaf6",
    coast="#93a9bb",
    border="#b5aea3",
    town="#575c68",
)
DARK = Theme(
    "#0e1117",
    "#e6e8ee",
    "rgba(140, 150, 175, 0.18)",
    "#363c4b",
    "#8b909b",
    ("#2f8fd6", "#e69f00", "#00b386", "#d98cb8", "#9bd8f7", "#e8641b", "#8f7ff0", "#f0e442", "#c2447a"),
    sea="#0b1522",
    land="#20252e",
    coast="#4d5f76",
    border="#5a616e",
    town="#b0b6c3",
)
PALETTE_SIZE = len(LIGHT.clusters)
# Viridis without its darkest and lightest colours, which would vanish on a dark or a light page.
SEQUENTIAL = ("#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#e5d419")


def theme_for(dark: bool) -> Theme:
    return DARK if dark else LIGHT


def plain(text: object) -> str:
    """Escapes a user's text, since Plotly would interpret tags, entities, %{...} and $...$."""
    return html.escape(str(text), quote=False).replace("%", "&#37;").replace("$", "&#36;")


def halo(theme: Theme) -> str:
    """A text shadow that keeps a label legible on top of points."""
    return ", ".join(f"{x}px {y}px 1.5px {theme.background}" for x in (-1.5, 0, 1.5) for y in (-1.5, 0, 1.5))


def packed(values: np.ndarray) -> dict[str, str]:
    """An array in Plotly's binary form, which is far quicker to send than a list."""
    return {"dtype": "f8", "bdata": base64.b64encode(np.ascontiguousarray(values, "<f8").data).decode()}


def unpacked(array: dict[str, str]) -> np.ndarray:
    return np.frombuffer(base64.b64decode(array["bdata"]), "<f8")


def axis_layout(theme: Theme, title: str = "", **settings: Any) -> dict[str, Any]:
    heading = {"text": plain(title), "standoff": 6, "font": {"size": 13}}
    return {"type": "linear", "title": heading, "gridcolor": theme.grid, "zeroline": False, **settings}


def base_layout(theme: Theme, margin: dict[str, int], **settings: Any) -> dict[str, Any]:
    return {
        "paper_bgcolor": theme.background,
        "plot_bgcolor": theme.background,
        "font": {"family": "'Source Sans', 'Source Sans Pro', sans-serif", "color": theme.text, "size": 12},
        # Fixed margins: an image drawn in Python must know the plotting area to the pixel.
        "margin": {**margin, "autoexpand": False},
        "modebar": {"bgcolor": theme.background, "color": theme.noise, "activecolor": theme.text},
        "showlegend": False,
        **settings,
    }
