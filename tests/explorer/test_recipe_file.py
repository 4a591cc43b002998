import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from small_tables import labels_of

from dbscan_explorer.errors import InputError
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.recipe_file import from_json, to_json
from dbscan_explorer.result import run
from dbscan_explorer.tables import read_table

STORED = (Path(__file__).parent / "fixtures" / "recipe_version_1.json").read_bytes()
DATA = """site;höhe;weight;count
a;160;60,5;2
b;170;62;1
c;160;60;5
a;161;-200;5
a;162;none given;5
a;165;70;1
a;165;120;5
a;300;60;5
""".encode()
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2,
    0.5,
    1e-320,
    1e308,
    10**400,
    float("nan"),
    float("inf"),
    [],
    {},
    [[]],
    [0],
]
ODD_VALUES += ["", "\0", "\ud800", ",", "site", "count", "haversine", "cosine", "log", "utf-16", ["site"]]


def test_a_stored_version_1_recipe_still_gives_its_labels():
    recipe = from_json(STORED)
    assert labels_of(run(read_table(DATA, recipe.reading), recipe)) == [
        0,
        0,
        None,
        None,
        None,
        -1,
        None,
        None,
    ]


def test_round_trip_keeps_every_digit_and_takes_numpy_numbers():
    recipe = replace(from_json(STORED), eps=np.float64(0.1) + 0.2, min_points=np.int64(4))
    assert from_json(to_json(recipe)) == recipe


def test_settings_with_a_default_may_be_left_out():
    text = '{"version": 1, "space": {"columns": ["x"]}, "min_points": 2, "eps": 1}'
    assert from_json(text) == from_json(text.encode("utf-8-sig")) == Recipe(Space(("x",)), 2, 1.0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2"),
        ('"version": 1,', "", "no recipe"),
        ('"eps": 1.0,', "", 'lacks "eps"'),
        ('"eps": 1.0', '"eps": NaN', '"eps" must be a finite number'),
        ('"eps": 20.0', '"eps": 0', '"eps" must be above 0'),
        ('"min_points": 3', '"min_points": true', '"min_points" must be a whole number'),
        ('"high": 100.0', '"hihg": 100.0', r'"space.filters\[1\].hihg"'),
        ('"chebyshev"', '"taxi"', "taxi"),
        ("[10.0, 1.5]", "[10.0]", "one tolerance for each"),
        ("[10.0, 1.5]", "[10.0, 1.5", "not valid JSON.*line"),
    ],
)
def test_mistakes_are_named(old, new, message):
    with pytest.raises(InputError, match=message):
        from_json(STORED.decode().replace(old, new))


@pytest.mark.parametrize("data", [b"", b"\xff\x00\x01", b"[" * 100_000, b"1" * 9_000, b" " * 2**21], ids=len)
def test_what_is_no_recipe_is_refused(data):
    with pytest.raises(InputError, match="recipe"):
        from_json(data)


def test_endless_nesting_is_refused():
    space = {"columns": ["x"]}
    for _ in range(200):
        space = {"columns": ["x"], "inside": {"space": space, "eps": 1, "min_points": 1, "cluster": 0}}
    with pytest.raises(InputError, match="more than 20 times"):
        from_json(json.dumps({"version": 1, "space": space, "eps": 1, "min_points": 1}))


def places_in(content):
    for key in list(content) if isinstance(content, dict) else range(len(content)):
        yield content, key
        if isinstance(content[key], dict | list):
            yield from places_in(content[key])


def test_a_damaged_recipe_gives_a_result_or_a_clear_message():
    chance, outcomes = random.Random(0), set()
    for _ in range(600):
        content = json.loads(STORED)
        parent, key = chance.choice(list(places_in(content)))
        parent[key] = chance.choice(ODD_VALUES)
        if chance.random() < 0.1:
            del parent[key]
        try:
            recipe = from_json(json.dumps(content))
            outcomes.add(len(labels_of(run(read_table(DATA, recipe.reading), recipe))) > 0)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
