"""The drawing pad: strokes become points."""

import base64
import re

import numpy as np

from dbscan_explorer.data.sources import Drawn
from dbscan_explorer.errors import InputError

WIDTH, HEIGHT = 15, 10
MOST_DRAWN = 2000
FIRST_EPS, FIRST_MIN_POINTS = 0.6, 5
ERASER_RADIUS = 0.7
# How far the pointer travels between two dabs of each tool. A dab is one use of the tool at one spot.
SPACINGS = {"spray": 0.25, "point": 0.25, "erase": 0.1}
_SPRAY_SPREAD, _SPRAY_FIRST, _SPRAY_NEXT = 0.25, 12, 4
GARBLED = "The drawing is cut short or garbled."
_HUNDREDTHS = (100 * WIDTH + 1, 100 * HEIGHT + 1)


Point = tuple[float, float]


def stroke(drawn: Drawn, tool: str, start: Point | None, to: Point) -> tuple[Drawn, Point]:
    """The drawing after a move of the pointer, and its last dab. A new stroke has no `start`."""
    end, spacing = np.clip(to, -WIDTH, 2 * WIDTH), SPACINGS[tool]
    dabs, count = end[None], _SPRAY_FIRST
    if start is not None:  # evenly spaced, however fast the pointer moves
        length, count = np.hypot(*(end - start)), _SPRAY_NEXT
        dabs = start + np.outer(np.arange(1, length // spacing + 1) * spacing / (length or 1), end - start)
    points, random = drawn.array, np.random.default_rng(len(drawn.points))
    for dab in dabs:
        if tool == "erase":
            points = points[np.hypot(*(points - dab).T) > ERASER_RADIUS]
        else:
            new = random.normal(dab, _SPRAY_SPREAD, (count, 2)) if tool == "spray" else dab[None]
            points = np.vstack([points, new[((new >= 0) & (new <= (WIDTH, HEIGHT))).all(axis=1)]])
    x, y = dabs[-1].tolist() if len(dabs) else start or to
    return drawn if len(points[:MOST_DRAWN]) == len(drawn.points) else Drawn.of(points[:MOST_DRAWN]), (x, y)


def to_letters(drawn: Drawn) -> str:
    """Four letters a point, so that a whole drawing fits in a link."""
    numbers = np.ravel_multi_index(tuple((100 * drawn.array).round().astype(int).T), _HUNDREDTHS)
    return base64.urlsafe_b64encode(b"".join(number.to_bytes(3) for number in numbers.tolist())).decode()


def from_letters(letters: str) -> Drawn:
    if re.fullmatch(rf"([\w-]{{4}}){{0,{MOST_DRAWN}}}", letters, re.ASCII):
        data = np.frombuffer(base64.urlsafe_b64decode(letters), np.uint8)
        numbers = data.reshape(-1, 3) @ np.array([2**16, 2**8, 1])
        if (numbers < np.prod(_HUNDREDTHS)).all():
            return Drawn.of(np.column_stack(np.unravel_index(numbers, _HUNDREDTHS)) / 100)
    raise InputError(GARBLED)
