"""Which map tiles cover a view. Only the browser ever loads them, and only once the user has agreed."""

import math
import re
from dataclasses import dataclass
from typing import Any

from dbscan_explorer.charts.canvas import Canvas, image_over
from dbscan_explorer.charts.theme import plain

_TILE_PX = 256
_DEEPEST_ZOOM = 19  # the deepest that OpenStreetMap serves


@dataclass(frozen=True)
class Provider:
    address: str  # with {z}, {x} and {y}
    credit: str  # in Plotly's markup

    @property
    def host(self) -> str:
        return re.split(r"[/?]", self.address.split("//", 1)[-1])[0].rpartition("@")[2]


OPEN_STREET_MAP = Provider(
    "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
    '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors',
)


def provider_of(option: str | None) -> Provider | None:
    """From the value of --tiles: "none", or an address, which may be followed by # and the credit to show."""
    if option is None:
        return OPEN_STREET_MAP
    if option.lower() in ("none", ""):
        return None
    address, _, credit = option.replace("{s}", "a").replace("{r}", "").partition("#")
    host = Provider(address, "").host
    if f".{host}".endswith(".openstreetmap.org"):  # its terms ask for this credit
        return Provider(address, OPEN_STREET_MAP.credit)
    return Provider(address, plain(credit or f"Tiles from {host}"))


def tiles(canvas: Canvas, provider: Provider) -> list[dict[str, Any]]:
    """Only the tiles in view, at one zoom level, as OpenStreetMap's usage policy asks."""
    left, right, bottom, top = canvas.window
    zoom = min(max(round(math.log2(360 / (right - left) * canvas.width / _TILE_PX)), 0), _DEEPEST_ZOOM)
    # In the map's coordinates, the world of tiles is the square from -180 to 180.
    count, side = 2**zoom, 360 / 2**zoom
    left, right = max(left, -720), min(right, 720)
    overlap = (right - left) / canvas.width / 2  # tiles overlap by half a pixel, or seams would show
    found = []
    for row in range(max(math.floor((180 - top) / side), 0), min(math.ceil((180 - bottom) / side), count)):
        for column in range(math.floor((left + 180) / side), math.ceil((right + 180) / side)):
            address = provider.address
            for name, number in {"{z}": zoom, "{x}": column % count, "{y}": row}.items():
                address = address.replace(name, str(number))
            west, north = column * side - 180, 180 - row * side
            found.append(image_over(address, (west, west + side + overlap, north - side - overlap, north)))
    return found
