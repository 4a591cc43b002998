"""A dataset's results, stage by stage. Each is None until it is ready."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar

from dbscan_core import Suggestion
from dbscan_explorer.charts.projection import Projection, kinds_of_view
from dbscan_explorer.charts.sweep import Coloured, Sweep
from dbscan_explorer.defaults import FirstSpace
from dbscan_explorer.defaults.choices import Choices, with_outcomes
from dbscan_explorer.defaults.search import Search
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.methods.registry import method_for, method_of
from dbscan_explorer.lessons.replay import MOST_REPLAYED, Replay
from dbscan_explorer.recipe import Parameters, Recipe, Space
from dbscan_explorer.result import Result
from dbscan_explorer.state import stages
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.jobs import Cache, Key, Stage, TooBig
from dbscan_explorer.tuning.tracks import EpsTrack

T = TypeVar("T")

# A result that comes within this many seconds is waited for: one picture is calmer than two.
PATIENCE = 0.4
LONG_JOB_SECONDS = 60
# Up to this many rows × columns × min_points, a hierarchy is so quick that no single fit need stand in.
_QUICK_HIERARCHY = 400_000
_PROVISIONAL_FROM = 150_000  # rows × columns, from which a suggestion takes over half a second
_MOST_SURVEY_BYTES = 800 * 2**20  # a larger survey is let go once it has given its suggestions


def _once(find: Callable[["Analysis"], T]) -> Callable[["Analysis"], T]:
    """Python 3.11's `cached_property` has one lock for all instances, so all tabs would wait with one."""

    @wraps(find)
    def ask(analysis: "Analysis") -> T:
        if find not in analysis.found:
            analysis.found[find] = find(analysis)
        return analysis.found[find]

    return ask


class Analysis:
    """One look at a dataset. What it has found stays the same for as long as it lives, as for one frame."""

    def __init__(self, dataset: Dataset, cache: Cache, patience: float = PATIENCE) -> None:
        self.dataset, self.cache, self.patience = dataset, cache, patience
        self.found: dict[object, Any] = {}
        self.sweep_was_refused = False
        self.is_provisional = False  # the recipe comes from a sample, and one from all rows will follow

    def get(self, stage: Stage[Key, T], *key: Key.args, **unused: Key.kwargs) -> T | None:
        """The stage's result, if it is there or comes soon enough."""
        return self.cache.job(stage, *key, **unused).result(self.patience)

    @property
    @_once
    def search(self) -> Search | None:
        kept = self.dataset.kept
        stage = stages.SEARCH if kept.searches else stages.SPACE
        return self.get(stage, self.dataset.table, kept.for_space)

    @property
    def proposed(self) -> Method | None:
        """The search's setting, where its space is in force."""
        proposal = self.search and self.search.proposal
        return method_of(proposal.recipe) if proposal and self.dataset.kept.takes_proposal else None

    @property
    @_once
    def first(self) -> FirstSpace | None:
        """The space, with the reasons for what the app chose."""
        return self.search and (self.search.proposed if self.proposed else self.search.first)

    @property
    def space(self) -> Space:
        """It is known wherever there are `features`."""
        assert self.first
        return self.first.space

    @property
    @_once
    def choices(self) -> Choices:
        return self.dataset.kept.in_force(self.space, proposed=self.proposed)

    @property
    def method(self) -> type[Method]:
        return method_for(self.space, self.choices.method)

    @property
    def parameters(self) -> Parameters:
        """Those of the recipe or, until there is one, those that the user has set."""
        return method_of(self.recipe).parameters if self.recipe else self.choices.parameters

    @property
    @_once
    def recipe(self) -> Recipe | None:
        return with_outcomes(found, self.dataset.kept.choices) if (found := self._bare_recipe()) else None

    def _bare_recipe(self) -> Recipe | None:
        if self.first is None:
            return None
        if method := self.method.of(self.choices.parameters, self.space):
            return method.recipe(self.space, self.dataset.table.options)
        if (features := self.features()) is None or self.waits_for_go_ahead(features):
            return None
        if self.method.on_tracks:  # it needs no survey
            chosen = self.get(stages.PARAMETERS, features, self.choices, False)
            return chosen.recipe if chosen else None
        sampled = None
        # The settings for a layout are quick to choose on all rows.
        is_slow = features.points.size > _PROVISIONAL_FROM and not features.is_layout
        exact = self.cache.job_if(False, stages.PARAMETERS, features, self.choices, False)
        if is_slow and not (exact and exact.done.is_set()):
            sampled = self.get(stages.PROVISIONAL_PARAMETERS, features, self.choices, True)
            if sampled is None:
                return None
        found = self._from_survey(stages.PARAMETERS, features, self.choices, 0 if sampled else self.patience)
        self.is_provisional = bool(sampled and not found)
        found = found or sampled
        return found.recipe if found else None

    def _from_survey(
        self, stage: Stage[..., T], features: Features, given: Hashable, patience: float
    ) -> T | None:
        """The survey goes first, so that the budget counts it. Where it would not fit, a sample must do."""
        try:
            is_ready = self.cache.has(stage, features, given, False)
            if not (is_ready or self.cache.job(stages.SURVEY, features).result(patience)):
                return None
        except TooBig:
            return self.cache.job(stage, features, given, True).result(patience)
        return self.cache.job(stage, features, given, False).result(patience)

    def features(self) -> Features | None:
        """While a reduction waits for the user's go-ahead, these are the points without it."""
        if self.first is None:
            return None
        table, space, cache = self.dataset.table, self.space, self.cache
        if cache.key_of(stages.FEATURES) != (table, space.without_reduction):
            cache.stop(*cache.jobs.keys() - {stages.SPACE, stages.SEARCH})
        features = self.get(stages.FEATURES, table, space.without_reduction)
        reduced = cache.key_of(stages.REDUCED)
        if (reduced or space.is_reduced) and reduced != (features, space):
            cache.stop(*cache.jobs.keys() - {stages.SPACE, stages.SEARCH, stages.FEATURES})
        if features is None or not space.is_reduced:
            return features
        if not cache.has(stages.REDUCED, features, space) and self.waits_for_go_ahead(features):
            return features
        return self.get(stages.REDUCED, features, space)

    def projection(self, features: Features) -> Projection:
        """The first view depends on the points alone, so it holds still as ε moves."""
        kinds, paused = kinds_of_view(features), self.waits_for_go_ahead(features)
        kind, axes = self.dataset.view.kind, self.dataset.view.axes_among(len(features.columns))
        if kind not in kinds:
            kind = kinds[0]
            if "umap" in kinds and not paused:
                kind, axes = self.get(stages.FIRST_VIEW, features, self.proposed) or (kind, axes)
        if kind != "umap":
            self.cache.stop(stages.LAYOUT)
            return self.cache.quick(stages.PROJECTION, features, kind, axes)
        layout = None if paused else self.get(stages.LAYOUT, features, kind)
        return layout or self.cache.quick(stages.PROJECTION, features, "pca", axes)

    def seconds_needed(self, features: Features) -> float:
        return self.cache.quick(stages.SECONDS, features, self.space)

    def waits_for_go_ahead(self, features: Features) -> bool:
        if self.dataset.view.go_ahead is None:
            return self.seconds_needed(features) > LONG_JOB_SECONDS
        return not self.dataset.view.go_ahead

    def on_slider(self, track: EpsTrack | None, held: bool) -> EpsTrack | None:
        """The track, wide enough for the current ε. It holds still while the slider is held."""
        key, eps = (self.dataset.table, self.space), self.parameters.eps
        if held and (before := self.cache.latest("track", key, None)):
            return before
        return self.cache.latest("track", key, track.including(eps) if track and eps else track)

    @property
    def size_under_dbscan(self) -> int:
        choices = self.dataset.kept.in_force(self.space, Dbscan.name, self.proposed)
        return choices.parameters.min_cluster_size or 1

    def suggestions(self, features: Features) -> tuple[Suggestion, ...]:
        """They are for DBSCAN, and count its clusters at the smallest size that a click on one would keep."""
        # Without a final recipe, the same work is under way.
        if self.recipe is None or self.is_provisional or self.method.on_tracks:
            return ()
        given = Parameters(min_cluster_size=self.size_under_dbscan)
        found = self._from_survey(stages.SUGGESTIONS, features, given, 0)
        survey = self.cache.jobs.get(stages.SURVEY)
        if found and survey and survey.nbytes > _MOST_SURVEY_BYTES and not self.cache.running():
            self.cache.stop(stages.SURVEY)
        # The search has found groups here, by a test that sees more than DBSCAN's own.
        return tuple(each for each in found or () if each.clusters > 1 or not self.proposed)

    def sweep(self, features: Features, min_points: int, held: bool = False) -> Sweep | None:
        """None too where it would not fit in memory: the slider then runs on single fits."""
        if not self.method.by_density:
            return None
        quick = _is_quick(features, min_points)
        if held and not quick and not self.cache.has(stages.SWEEP, features, min_points):
            self.cache.stop(stages.SWEEP)
            return None
        try:
            return self.cache.job(stages.SWEEP, features, min_points).result(self.patience if quick else 0)
        except TooBig:
            self.sweep_was_refused = True
            return None

    def coloured(self, features: Features, held: bool = False) -> Coloured | None:
        """The clustering at the current settings."""
        if (recipe := self.recipe) is None:
            return None
        if self.method.selects_branches:
            return self._recoloured(self._from_the_tree(features, recipe))
        if not self.method.by_density:
            return self._recoloured(self.get(stages.FIT, features, recipe))
        # Until a single fit has put a picture up, the hierarchy would only take cores from it.
        if sweep := self.sweep(features, recipe.min_points, held=True):
            self.cache.stop(stages.FIT)
            return self.cache.quick(stages.CUT, sweep, recipe)
        if _is_quick(features, recipe.min_points) and not self.sweep_was_refused:
            return None
        if coloured := self.get(stages.FIT, features, recipe):
            self.sweep(features, recipe.min_points, held or self.is_provisional)
        return coloured

    def _recoloured(self, found: Coloured | None) -> Coloured | None:
        return found and self.cache.quick(stages.RECOLOURED, found, self.dataset.view.earlier_colours)

    def _from_the_tree(self, features: Features, recipe: Recipe) -> Coloured | None:
        sweep = self.get(stages.SWEEP, features, recipe.min_points)
        if sweep is None or (tree := self.get(stages.TREE, sweep)) is None:
            return None
        # DBSCAN may have to stand in, and its ε is too slow to choose while the picture is drawn.
        may_not_split = recipe.eps or tree.largest_split < max(recipe.min_cluster_size, 2)
        given = Parameters(min_points=recipe.min_points)
        if may_not_split and not self._from_survey(stages.STAND_IN_EPS, features, given, self.patience):
            return None
        return self.cache.quick(stages.CUT, sweep, recipe)

    def final(self) -> Coloured | None:
        """All stages in one call, for pages that need only the labels and their colours."""
        features = self.features()
        coloured = self.coloured(features) if features and not self.waits_for_go_ahead(features) else None
        return None if self.is_provisional else coloured

    def final_recipe(self) -> Recipe | None:
        return self.recipe if self.recipe and not self.is_provisional else None

    def result(self) -> Result | None:
        return coloured.result if (coloured := self.final()) else None

    def replay(self, features: Features) -> Replay | None:
        if len(features.points) > MOST_REPLAYED or (recipe := self.recipe) is None:
            return None
        return self.get(stages.REPLAY, features, recipe.eps, recipe.min_points)


def _is_quick(features: Features, min_points: int) -> bool:
    return features.points.size * (min_points if features.weights is None else 50) <= _QUICK_HIERARCHY
