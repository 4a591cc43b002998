"""The lessons, in the order of the class. Their names and their scenes' names stand in saved links."""

from dataclasses import replace
from typing import Any

from dbscan_explorer.data.drawing import FIRST_EPS, FIRST_MIN_POINTS
from dbscan_explorer.data.sources import Drawn, Generated, Sample
from dbscan_explorer.lessons.points import BRIDGE, STAR, TWO_GROUPS, TWO_WINGS
from dbscan_explorer.lessons.records import Lesson, Scene
from dbscan_explorer.recipe import PLANE, Space

_SMALL: dict[str, Any] = {"source": TWO_GROUPS, "eps": 1.2, "min_points": 4}
_RING = Generated("ring", 500, 0.04, 0)
_STRAYS_AND_BLOBS = Generated("blobs", 400, 0.08, 0)
_UNEQUAL = Generated("densities", 300, 0.0, 0)
# With this seed and min_points 15, the whole tree has no branches but those of the three groups.
_THREE_BRANCHES = replace(_UNEQUAL, seed=195)
_PEOPLE: dict[str, Any] = {"source": Sample("people"), "min_points": 4, "picked": 52}
_IN_CM, _IN_METRES = Space(("height (cm)", "weight (kg)")), Space(("height (m)", "weight (kg)"))
_STAR: dict[str, Any] = {"source": STAR, "eps": 1.0, "min_points": 3, "picked": 0}

# fmt: off
NEIGHBOURHOODS = Lesson("neighbourhoods", "Neighbourhoods", (
    Scene("core", "Core",
        "DBSCAN looks for crowds. Round each point it draws a circle of radius ε and counts the points "
        "inside, the point itself included.\nWith at least min_points inside, it is a core point.",
        "Move ε, and count the points in the circle. When does the marked point stop being core?",
        **_SMALL, picked=5),
    Scene("border", "Border",
        "A point with too few in its circle is not core. But if one of them is a core point, "
        "that is enough to join its cluster.\nSuch a point is a border point.",
        "At ε = 1.2 and min_points 4, row 15 is a border point. What becomes of it at min_points 5?",
        **_SMALL, picked=14),
    Scene("noise", "Noise",
        "A neighbour is not enough, unless it is a core point.\nA point with no core point in its "
        "circle is noise. It belongs to no cluster.",
        "At ε = 1.2, set min_points to 2: row 24 and its neighbour are a cluster. Then click other points.",
        **_SMALL, picked=23),
    Scene("density", "Chains",
        "Core points in each other's circles link up into one cluster, however far the chain runs.\n"
        "So min_points is a density, not a cluster size. "
        "At ε = 1.2 and min_points 4, the long cluster has 15 points.",
        "At ε = 1.2, raise min_points to 7. Both clusters vanish, though each has at least 7 points.",
        **_SMALL, picked=8),
))

ALGORITHM = Lesson("algorithm", "The algorithm, step by step", (
    Scene("small", "27 points",
        "Points are visited in the order of their rows. A cluster spreads from one core point through a "
        "queue.",
        "Press Play. At ε = 1.2 and min_points 4, point 1 is noise at first, and later a border point.",
        **_SMALL),
    Scene("ring", "500 points",
        "A cluster grows wherever the crowd leads it, and is complete before the next one starts.",
        "Press Play. At ε = 0.6 and min_points 5, the queue travels round the ring.",
        _RING, 0.6, speed=30),
    Scene("own", "Your data",
        "The same steps, on the data and settings that you have on the Explore page.",
        "Drag the step slider to the end: the clusters are those of the Explore page.",
        speed=30),
))

SHAPES = Lesson("shapes", "A ring around a blob", (
    Scene("ring", "Ring",
        "K-means gives each point to the nearest of k centres, so it can cut only along straight lines.\n"
        "DBSCAN follows the crowd. At ε = 0.6 and min_points 5, it finds the ring and the blob, and sets "
        "the strays aside as noise.",
        "Move k. K-means never makes the ring a part of its own.",
        _RING, 0.6, k=2),
    Scene("moons", "Moons",
        "No straight line parts these two moons, so with k = 2, K-means gives each a piece of the other.\n"
        "DBSCAN needs only an ε that holds each moon together, and does not span the gap.",
        "Raise ε until it spans the gap and the moons become one.",
        Generated("moons", 400, 0.0, 0), 0.5, k=2),
    Scene("spirals", "Spirals",
        "A cluster does not need a middle. At ε = 0.6 and min_points 5, each arm is one chain of close "
        "neighbours, and DBSCAN follows it to its end.",
        "With min_points 5, lower ε to 0.25. The chains break where they are thinnest.",
        Generated("spirals", 500, 0.0, 0), 0.6, k=2),
    Scene("count", "Ask for six",
        "Now the other way round. Six vans must share these customers, and K-means gives six groups on "
        "request.\nDBSCAN cannot be told how many to find. At ε = 0.7 and min_points 5, it sees four.",
        "With min_points 5, type 0.265 for ε. DBSCAN finds six, but over a tenth of the points are noise.",
        Generated("blobs", 400, 0.0, 0), 0.7, k=6),
))

CHOOSING = Lesson("epsilon", "Choosing ε", (
    Scene("k-distance", "The k-distance curve",
        "A point's k-distance is the least ε that makes it core. The curve shows how many points are core "
        "at each ε.\nIt climbs steeply through the crowds, and bends where only strays are left.",
        "Drag the line to the bend. With min_points 5 it is near ε = 0.5, which gives four clusters.",
        _STRAYS_AND_BLOBS, 0.2, curve="k-distance"),
    Scene("plateau", "The count of clusters",
        "Too small an ε gives fragments and noise. Too large an ε gives one lump.\nIn between the count "
        "holds still: with min_points 5, four clusters from 0.35 to 1.15. Trust an answer that lasts.",
        "Drag the line along the flat stretch, then off each end of it.",
        _STRAYS_AND_BLOBS, 0.7, curve="counts"),
))

UNITS = Lesson("units", "Different units", (
    Scene("raw", "cm or metres",
        "The same people, and the same ε. At ε = 5 and min_points 4, there are four groups with height in "
        "cm.\nIn metres there are two: everyone is within 5 metres of everyone's height, so only weight "
        "counts.",
        "Move ε. In metres, no value brings the four groups back.",
        **_PEOPLE, eps=5, space=_IN_METRES, beside=_IN_CM),
    Scene("scaled", "Scaling",
        "Standard scaling divides each column by its own spread, so the unit cancels out.\nBoth pictures "
        "now show the same groups. But ε is now in neither cm nor kg.",
        "Move ε. The two pictures always agree.",
        **_PEOPLE, eps=0.4, space=replace(_IN_METRES, scaling="standard"),
        beside=replace(_IN_CM, scaling="standard")),
    Scene("diagonal", "The diagonal recipe",
        "Say that close means 5 cm and 3 kg: the dashed box. A common recipe scales each column from 0 to 1, "
        "and takes the box's half diagonal as ε, here 0.1356.\nThat ε reaches further than we asked: "
        "over 9 kg.",
        "Lower ε until the reach is 3 kg. It then falls short in height: under 2 cm.",
        **_PEOPLE, eps=0.1356, space=replace(_IN_CM, scaling="minmax"), tolerances=(5, 3)),
    Scene("tolerances", "Tolerances",
        "Tolerances say it directly. Divide height by 5 cm and weight by 3 kg, and ask that both "
        "differences be at most ε.\nAt ε = 1, the neighbourhood is exactly the box we meant.",
        "Set ε to 2. Both tolerances double, to 10 cm and 6 kg.",
        **_PEOPLE, eps=1, space=Space(_IN_CM.columns, "tolerance", "chebyshev", (5.0, 3.0)),
        tolerances=(5, 3)),
))

DISTANCE = Lesson("distance", "Distance", (
    Scene("euclidean", "Circle",
        "“Within ε” depends on how distance is measured. Euclidean distance is the straight line, so the "
        "neighbourhood is a circle.\nAt ε = 1, the centre reaches six of the eight arms.",
        "Set ε to 1.3, and the centre reaches the last two arms as well.",
        **_STAR),
    Scene("manhattan", "Diamond",
        "Manhattan distance adds the steps across and up, as in a grid of streets. The neighbourhood is a "
        "diamond.\nDiagonal steps cost more, so at ε = 1 the centre reaches only four arms.",
        "How large must ε be for the centre to reach all eight arms? Try 1.3, then 1.8.",
        **_STAR, space=replace(PLANE, metric="manhattan")),
    Scene("chebyshev", "Square",
        "Chebyshev distance is the larger of the two steps, across or up. The neighbourhood is a square.\n"
        "At ε = 1, the centre now reaches all eight arms.",
        "Set ε to 0.7. The centre then reaches just two arms, and both are diagonal.",
        **_STAR, space=replace(PLANE, metric="chebyshev")),
))

FAILURES = Lesson("failures", "Where it fails", (
    Scene("densities", "Unequal densities",
        "There are three groups here: two tight and one loose. One ε must serve them all.\n"
        "At ε = 0.2 and min_points 5, DBSCAN tells the tight groups apart, and calls the loose one noise.",
        "Raise ε until the loose group is one cluster. By then the tight ones have merged.",
        _UNEQUAL, 0.2),
    Scene("bridge", "A thin bridge",
        "One chain of core points is enough to join two crowds.\nAt ε = 0.7 and min_points 3, eight points "
        "in a row make these two groups a single cluster.",
        "At ε = 0.7, raise min_points to 5. The bridge is too thin for that, and the groups part.",
        BRIDGE, 0.7, 3),
    Scene("order", "The order of the rows",
        "A border point that two clusters reach goes to whichever is found first."
        "\nThe numbers are the rows. Core points and noise never depend on their order.",
        "At ε = 1 and min_points 4, both clusters reach the middle point. Shuffle, and it can change sides.",
        TWO_WINGS, 1.0, 4, picked=12, shuffles=True),
))

TREE = Lesson("tree", "One ε for each cluster", (
    Scene("grow", "The tree grows",
        "As ε grows, clusters appear, take in points and merge. Draw each as a branch, as wide as its "
        "points, and you get the cluster tree.",
        "Drag ε from left to right. With min_points 15, the tight groups merge before the loose one appears.",
        _THREE_BRANCHES, 0.1, 15, curve="tree", grows=True),
    Scene("cut", "One straight cut",
        "DBSCAN is one straight cut through this tree: each branch that the line crosses is a cluster.",
        "Drag the line. With min_points 15 it never crosses all three branches, so no ε finds all three.",
        _THREE_BRANCHES, 0.2, 15, curve="tree"),
    Scene("own", "Each at its own ε",
        "HDBSCAN cuts each branch at its own ε. It prefers branches that hold many points at a small ε, so "
        "it finds all three groups.\nIn place of ε it asks how small a cluster may be.",
        "With min_points 15, move the size from 15 to 90, and the clusters stay.",
        _THREE_BRANCHES, 0.0, 15, curve="tree", min_cluster_size=30),
))

DRAWING = Lesson("draw", "Draw your own data", (
    Scene("pad", "Pad",
        "Click or drag on the pad to add points. They are clustered as you draw.",
        "Spray two clouds. Join them with a line of single points, then erase a piece of it.",
        Drawn(), FIRST_EPS, FIRST_MIN_POINTS),
))

# fmt: on
LESSONS = (NEIGHBOURHOODS, ALGORITHM, SHAPES, CHOOSING, UNITS, DISTANCE, FAILURES, TREE, DRAWING)
SCREENS = tuple((lesson, scene) for lesson in LESSONS for scene in lesson.scenes)
