"""The query of a link. An input is its fields as a JSON object, so that they can be changed one by one."""

import json
from urllib.parse import parse_qsl

from dbscan_explorer.state.course import Course
from dbscan_explorer.state.links import Link, read_dataset
from fuzz import seeds as found
from tests.choosing import link_to

WORDS = found.words(
    "dbscan_explorer/state/links.py",
    "dbscan_explorer/state/course.py",
    "dbscan_explorer/recipe.py",
    "tests/explorer/test_links.py",
)
_MOST_POINTS = 1000  # more only take longer
_FULL = {
    "sample": "penguins",
    "columns": "bill_length_mm,bill_depth_mm,body_mass_g",
    "scaling": "tolerance",
    "tolerances": "2,0.5,4",
    "missing_codes": [["year", -999]],
    "filters": [{"column": "island", "values": ["Dream"]}, {"column": "year", "low": 2008}],
    "inside": {"space": {"columns": ["year"]}, "min_points": 2, "eps": 1, "cluster": 0},
    "within": [["year", 1]],
    "by": "sex",
    "units": [["year", "m"]],
    **{"eps": 1, "min_points": 4, "pinned_eps": 2, "pinned_min_points": 3, "method": "hdbscan"},
    **{"view": "3d", "axes": "2,0,1", "colour": "species", "picked": 3, "map": "stability"},
}


def seeds() -> list[bytes]:
    texts = found.literals("tests/explorer/test_links.py", "tests/explorer/test_course.py")
    queries = [dict(parse_qsl(text.decode())) for text in texts if b"=" in text]
    return [json.dumps(query).encode() for query in (_FULL, *queries)]


def run(data: bytes) -> None:
    try:
        query = {name: v if isinstance(v, str) else json.dumps(v) for name, v in json.loads(data).items()}
    except (ValueError, RecursionError, AttributeError):
        query = dict(parse_qsl(data.decode(errors="replace"), keep_blank_values=True))
    if query.get("sample") == "world_cities" or Link(query).take("size", int, _MOST_POINTS.__lt__):
        return
    link = Link(query)
    if "lesson" in query:
        Course().follow(link, False)
    elif dataset := read_dataset(link):
        link_to(dataset)
    link.notice()
