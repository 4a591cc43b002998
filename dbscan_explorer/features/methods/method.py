"""What every clustering method tells the rest of the program, so that none of it asks which one is in use."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import MISSING, dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from dbscan_core import Clustering, Hierarchy
from dbscan_core.cluster_tree import ClusterTree, Selection
from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.methods.assigning import assign_noise, nearest_among
from dbscan_explorer.features.points import Features
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.features.units import eps_unit
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.recipe import Parameters, Recipe, Settings, Space
from dbscan_explorer.settings import check_limits, given_in
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import counted

tree_of = remembered(ClusterTree)  # it is built on first use, and lives as long as the hierarchy


class Control(NamedTuple):
    """The slider for one parameter, or a list to choose from if it has `options`."""

    parameter: str
    label: str
    hint: str = ""
    least: int | None = None  # where its slider starts; an ε that may be 0 is then off
    options: tuple[tuple[str, str], ...] = ()  # each value, with its words


MIN_POINTS = Control("min_points", "min_points", "within ε, itself included")


@dataclass(frozen=True, eq=False)
class Labels(Clustering):
    method: Method  # as applied, since another method may stand in for the one that was asked for
    eps: np.ndarray  # each cluster's own, in the user's units
    selection: Selection | None = None  # where the clusters are branches of the cluster tree
    before: Labels | None = None  # where noise was assigned, the clusters as they were found
    limits: np.ndarray | None = None  # and for each, the radius within which it took rows in
    centres: np.ndarray | None = None  # where each row belongs to the nearest, in the space of `embed`

    @property
    def unassigned(self) -> Labels:
        return self.before or self

    @cached_property
    def sizes(self) -> np.ndarray:
        """Each cluster's count of rows. Do not write to it."""
        return np.bincount(self.labels + 1)[1:]

    @cached_property
    def assigned(self) -> np.ndarray:
        """The points that were noise, and were then given a cluster."""
        return np.flatnonzero(self.labels != self.before.labels) if self.before else np.empty(0, np.int64)

    @property
    def n_border(self) -> int:
        return super().n_border - len(self.assigned)


class Method(ABC):
    """A method with its parameters: a frozen dataclass whose fields are among those of `Parameters`."""

    eps: float
    min_points: int
    min_cluster_size: int
    assign: str = "none"

    __dataclass_fields__: ClassVar[dict[str, Any]]
    name: ClassVar[str]  # in recipes and options
    title: ClassVar[str]
    purpose: ClassVar[str]
    # The first two are always on show, and are the axes of the map on Tune. The rest are under "More".
    controls: ClassVar[tuple[Control, ...]]
    new_rows_join: ClassVar[str]  # completes "Each takes the cluster of the nearest …"
    # Whether the result is one straight cut through the cluster tree, so that charts can follow ε.
    has_one_eps: ClassVar[bool]
    selects_branches: ClassVar[bool] = False  # whether each cluster is a branch of that tree, with its own ε
    by_density: ClassVar[bool] = True  # whether there are core points and a tree at all
    has_noise: ClassVar[bool] = True
    on_tracks: ClassVar[bool] = False  # whether it takes rows in order of time, and its clusters have places
    noun: ClassVar[str] = "cluster"  # what users read for the rows that share a label
    greatest: ClassVar[str] = "largest"  # the word for those that are listed first
    caveat: ClassVar[str] = ""  # what a reader must not conclude from them

    @classmethod
    def takes(cls, parameter: str) -> bool:
        return parameter in cls.__dataclass_fields__

    @classmethod
    def of(cls, given: Parameters, space: Space) -> Self | None:
        """The method with these parameters, or None if one that has no default is left open."""
        own = {name: value for name, value in given_in(given).items() if cls.takes(name)}
        is_complete = all(part.name in own or part.default is not MISSING for part in fields(cls))
        return cls(**own) if is_complete else None

    @classmethod
    def check(cls, given: Parameters, space: Space) -> None:
        check_limits(Settings, vars(given))
        limits.check_min_points(given.min_points or 1, space.weights is not None)
        may_be_off = any(control.parameter == "eps" and control.least == 0 for control in cls.controls)
        if given.eps is not None and not (0 < given.eps < math.inf or (given.eps == 0 and may_be_off)):
            raise InputError(f'"eps" must be above 0, not {given.eps:g}.')

    @classmethod
    @abstractmethod
    def suggested(cls, features: Features, given: Parameters, quick: bool) -> tuple[Parameters, str]:
        """Values for what `given` leaves open, and a sentence on why. A `quick` choice uses a sample."""

    @classmethod
    @abstractmethod
    def eps_sentence(cls, features: Features, eps: float | None) -> str:
        """What ε means under this method, to stand under the sliders."""

    @abstractmethod
    def _label(self, features: Features, hierarchy: Hierarchy | None) -> Labels: ...

    @abstractmethod
    def headline(self, unit: str) -> str:
        """The parameters other than min_points, in a few words."""

    @abstractmethod
    def settings(self, features: Features) -> dict[str, str]:
        """The parameters in words, by name. Those that are not in use have no words."""

    @abstractmethod
    def sentences_for_a_paper(self, features: Features) -> str: ...

    @property
    def is_plain_cut(self) -> bool:
        """Whether the hierarchy alone gives the counts, without any row being labelled."""
        return False

    @property
    def branch_size(self) -> int:
        """The smallest branch of the cluster tree that is drawn."""
        return max(self.min_cluster_size, 2)

    @property
    def parameters(self) -> Parameters:
        return Parameters(**vars(self))

    @property
    def unusual_parameters(self) -> Parameters:
        """Those that differ from the method's defaults."""
        own = vars(self)
        return Parameters(**{p.name: own[p.name] for p in fields(self) if own[p.name] != p.default})

    @property
    def _neighbourhood(self) -> str:
        points = counted(self.min_points, "point")
        return f"a minimum of {points} per neighbourhood (the point itself included)"

    def label(self, features: Features, hierarchy: Hierarchy | None = None) -> Labels:
        """A hierarchy at the same min_points makes it quicker."""
        self.check(self.parameters, features.space)
        with features.refusing(self.min_points):
            found = self._label(features, hierarchy)
        if self.assign == "none" or not found.n_clusters:
            return found
        labels, radii = assign_noise(features, found.labels, found.eps, self.assign)
        return replace(found, labels=labels, before=found, limits=radii)

    def sources(self, features: Features, found: Labels, new: Features) -> np.ndarray:
        """For each new point, the clustered point whose cluster it joins, or -1."""
        core, radius = np.flatnonzero(found.is_core), float(features.radius(self.eps))
        return nearest_among(features, core, new, np.arange(len(new.points)), radius)[0]

    def recipe(self, space: Space, reading: ReadOptions) -> Recipe:
        # Every recipe has these two, also where the method does not.
        own: dict[str, Any] = dict(vars(self), min_points=self.min_points, eps=self.eps)
        return Recipe(space, method=self.name, reading=reading, **own)

    def describe(self, table: Table, space: Space, joint: str = ", ") -> str:
        return f"{self.headline(eps_unit(table, space))}{joint}min_points {self.min_points:,}"

    @property
    def on_map(self) -> tuple[float, int]:
        """The values of the first two controls, which are this setting's place on the map of Tune."""
        return getattr(self, self.controls[0].parameter), self.min_points

    def moved_to(self, across: float, min_points: int) -> Self:
        """The setting at another place on that map."""
        first = {self.controls[0].parameter: across if self.has_one_eps else int(across)}
        return replace(self, **first, min_points=min_points)

    def thinned(self, share: float) -> Self:
        """For a share of the rows, where the same density has fewer neighbours besides the point itself."""
        min_points = 1 + round(share * (self.min_points - 1))
        return replace(self, min_points=min_points, min_cluster_size=round(share * self.min_cluster_size))
