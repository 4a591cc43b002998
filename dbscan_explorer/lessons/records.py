"""What a lesson is made of."""

from dataclasses import dataclass

from dbscan_explorer.data.sources import Source
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.hdbscan import Hdbscan
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.recipe import PLANE, Settings, Space

MOST_CENTRES = 9  # of K-means, each in a colour of its own


@dataclass(frozen=True)
class Scene:
    """One screen, which makes one point. Whatever `text` and `task` claim has a test.

    They stay on screen while the sliders move and other points are picked, so a claim names the settings
    and the point that it depends on.
    """

    name: str  # in links
    label: str
    text: str
    task: str
    source: Source | None = None  # None for the data on the Explore page
    eps: float = 1.0
    min_points: int = 5
    space: Space = PLANE
    picked: int | None = None  # the point whose neighbourhood is drawn
    beside: Space | None = None  # a second picture, of the same rows in this space
    k: int | None = None  # a second picture, by K-means
    curve: str | None = None  # "k-distance", "counts" or "tree"
    grows: bool = False  # the tree is shown only up to the current ε
    min_cluster_size: int | None = None  # with it, the method is HDBSCAN
    tolerances: tuple[float, float] | None = None  # drawn as a box round the picked point
    speed: int = 1  # steps a second
    shuffles: bool = False

    @property
    def method(self) -> Method:
        if self.min_cluster_size:
            return Hdbscan(self.min_cluster_size, self.min_points, self.eps)
        return Dbscan(self.eps, self.min_points)

    @property
    def settings(self) -> Settings:
        return Settings(self.space, method=self.method.name, **vars(self.method))


@dataclass(frozen=True)
class Lesson:
    name: str  # in links
    title: str
    scenes: tuple[Scene, ...]
