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
        "This point has 6 in its circle. Make ε smaller until it is no longer core.",
        **_SMALL, picked=5),
    Scene("border", "Border",
        "This point has only 2 in its circle, so it is not core. But one of them is a core point, and "
        "that is enough to join its cluster.\nSuch a point is a border point.",
        "Raise min_points to 5. Its neighbour is no longer core: what becomes of this point?",
        **_SMALL, picked=14),
    Scene("noise", "Noise",
        "This point has a neighbour too, but neither of them is core.\nA point with no core point in its "
        "circle is noise. It belongs to no cluster.",
        "Lower min_points to 2, and the pair is a cluster. Then click on other points.",
        **_SMALL, picked=23),
    Scene("density", "Chains",
        "Core points in each other's circles link up into one cluster, however far the chain runs.\n"
        "So min_points is a density, not a cluster size. It is 4 here, and the long cluster has 15 points.",
        "Raise min_points to 7. Both clusters vanish, though each has at least 7 points.",
        **_SMALL, picked=8),
))

ALGORITHM = Lesson("algorithm", "The algorithm, step by step", (
    Scene("small", "27 points",
        "Points are visited in the order of their rows. A cluster spreads from one core point through a "
        "queue.",
        "Press Play, and watch point 1. It is noise at first, and later becomes a border point.",
        **_SMALL),
    Scene("ring", "500 points",
        "A cluster grows wherever the crowd leads it, and is complete before the next one starts.",
        "Press Play, and watch the queue travel round the ring.",
        _RING, 0.6, speed=30),
    Scene("own", "Your data",
        "The same steps, on the data and settings that you have on the Explore page.",
        "Drag the step slider to the end: the clusters are those of the Explore page.",
        speed=30),
))

SHAPES = Lesson("shapes", "A ring around a blob", (
    Scene("ring", "Ring",
        "K-means gives each point to the nearest of k centres, so it cuts along straight lines, through "
        "ring and blob alike.\nDBSCAN follows the crowd, and sets the strays aside as noise.",
        "Move k. The ring is never a cluster of its own.",
        _RING, 0.6, k=2),
    Scene("moons", "Moons",
        "No straight line parts these two moons, so K-means gives each a piece of the other.\n"
        "DBSCAN needs only a gap wider than ε between them.",
        "Raise ε until it spans the gap and the moons become one.",
        Generated("moons", 400, 0.0, 0), 0.5, k=2),
    Scene("spirals", "Spirals",
        "A cluster does not need a middle. Each arm is one chain of close neighbours, and DBSCAN "
        "follows it to its end.",
        "Lower ε to 0.25. The chains break where they are thinnest.",
        Generated("spirals", 500, 0.0, 0), 0.6, k=2),
    Scene("count", "Ask for six",
        "Now the other way round. Six vans must share these customers, and K-means gives six groups on "
        "request.\nDBSCAN cannot be told how many to find. It sees four crowds.",
        "Get six from DBSCAN by moving ε. It always costs over a tenth of the points, as noise.",
        Generated("blobs", 400, 0.0, 0), 0.7, k=6),
))

CHOOSING = Lesson("epsilon", "Choosing ε", (
    Scene("k-distance", "The k-distance curve",
        "A point's k-distance is the least ε that makes it core. The curve shows how many points are core "
        "at each ε.\nIt climbs steeply through the crowds, and bends where only strays are left.",
        "Drag the line to the bend, near ε = 0.5. The fragments join into four clusters.",
        _STRAYS_AND_BLOBS, 0.2, curve="k-distance"),
    Scene("plateau", "The count of clusters",
        "Too small an ε gives fragments and noise. Too large an ε gives one lump.\nIn between the count "
        "holds still: four clusters, from 0.35 to 1.15. Trust an answer that lasts.",
        "Drag the line along the flat stretch, then off each end of it.",
        _STRAYS_AND_BLOBS, 0.7, curve="counts"),
))

UNITS = Lesson("units", "Different units", (
    Scene("raw", "cm or metres",
        "The same people, and the same ε. With height in cm there are four groups.\nIn metres there are "
        "two: everyone is within 5 metres of everyone's height, so only weight counts.",
        "Move ε. In metres, no value brings the four groups back.",
        **_PEOPLE, eps=5, space=_IN_METRES, beside=_IN_CM),
    Scene("scaled", "Scaling",
        "Standard scaling divides each column by its own spread, so the unit cancels out.\nBoth pictures "
        "now show the same four groups. But ε is now in neither cm nor kg.",
        "Move ε. The two pictures always agree.",
        **_PEOPLE, eps=0.4, space=replace(_IN_METRES, scaling="standard"),
        beside=replace(_IN_CM, scaling="standard")),
    Scene("diagonal", "The diagonal recipe",
        "Say that close means 5 cm and 3 kg: the dashed box. A common recipe scales each column from 0 to 1, "
        "and takes the box's half diagonal as ε.\nThat reaches further than we asked: over 9 kg.",
        "Lower ε until the reach is 3 kg. Now it falls short in height: under 2 cm.",
        **_PEOPLE, eps=0.1356, space=replace(_IN_CM, scaling="minmax"), tolerances=(5, 3)),
    Scene("tolerances", "Tolerances",
        "Tolerances say it directly. Divide height by 5 cm and weight by 3 kg, and ask that both "
        "differences be at most ε = 1.\nThe neighbourhood is now exactly the box we meant.",
        "Set ε to 2. Both tolerances double, to 10 cm and 6 kg.",
        **_PEOPLE, eps=1, space=Space(_IN_CM.columns, "tolerance", "chebyshev", (5.0, 3.0)),
        tolerances=(5, 3)),
))

DISTANCE = Lesson("distance", "Distance", (
    Scene("euclidean", "Circle",
        "“Within ε” depends on how distance is measured. Euclidean distance is the straight line, so the "
        "neighbourhood is a circle.\nFrom the centre it reaches six of the eight arms.",
        "Raise ε to 1.3, and the last two arms join.",
        **_STAR),
    Scene("manhattan", "Diamond",
        "Manhattan distance adds the steps across and up, as in a grid of streets. The neighbourhood is a "
        "diamond.\nDiagonal steps cost more, so it reaches only four arms.",
        "How large must ε be now to take in all eight? Try 1.3, then 1.8.",
        **_STAR, space=replace(PLANE, metric="manhattan")),
    Scene("chebyshev", "Square",
        "Chebyshev distance is the larger of the two steps, across or up. The neighbourhood is a square.\n"
        "The same points and the same ε now give all eight arms, and no noise.",
        "Lower ε to 0.7. Now it reaches just two arms, and both are diagonal.",
        **_STAR, space=replace(PLANE, metric="chebyshev")),
))

FAILURES = Lesson("failures", "Where it fails", (
    Scene("densities", "Unequal densities",
        "There are three groups here: two tight and one loose. One ε must serve them all.\nThis ε tells the "
        "tight groups apart, and calls the loose one noise.",
        "Raise ε until the loose group is one cluster. By then the tight ones have merged.",
        _UNEQUAL, 0.2),
    Scene("bridge", "A thin bridge",
        "One chain of core points is enough to join two crowds.\nEight points in a row make these two "
        "groups a single cluster.",
        "Raise min_points to 5. The bridge is too thin for that, and the groups part.",
        BRIDGE, 0.7, 3),
    Scene("order", "The order of the rows",
        "The middle point is a border point that both clusters reach. It goes to whichever is found first."
        "\nThe numbers are the rows. Core points and noise never depend on their order.",
        "Shuffle the rows, and watch the middle point change sides.",
        TWO_WINGS, 1.0, 4, picked=12, shuffles=True),
))

TREE = Lesson("tree", "One ε for each cluster", (
    Scene("grow", "The tree grows",
        "As ε grows, clusters appear, take in points and merge. Draw each as a branch, as wide as its "
        "points, and you get the cluster tree.",
        "Drag ε to the right. The two tight groups appear first, and merge before the loose one appears.",
        _THREE_BRANCHES, 0.1, 15, curve="tree", grows=True),
    Scene("cut", "One straight cut",
        "DBSCAN is one straight cut through this tree: each branch that the line crosses is a cluster.",
        "Drag the line. No position crosses all three branches, so no ε finds the three groups.",
        _THREE_BRANCHES, 0.2, 15, curve="tree"),
    Scene("own", "Each at its own ε",
        "HDBSCAN cuts each branch at its own ε. It keeps the branches that last longest, and finds all "
        "three groups.\nIn place of ε it asks how small a cluster may be.",
        "Move the size from 15 to 90, and nothing changes.",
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
