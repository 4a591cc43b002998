"""Every result that the app computes from a tab's state, and keeps in the tab's cache."""

from __future__ import annotations

import secrets
from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING

from dbscan_core import Hierarchy, Suggestion, Survey
from dbscan_core.cluster_tree import ClusterTree
from dbscan_core.quality import Quality, quality
from dbscan_explorer import result
from dbscan_explorer.charts.first_view import first_view
from dbscan_explorer.charts.outlines import ClusterOutlines
from dbscan_explorer.charts.over_time import with_all_rows
from dbscan_explorer.charts.projection import Projection, project, quick_view
from dbscan_explorer.charts.sweep import Sweep, single_fit
from dbscan_explorer.charts.thumbnail import codes_for, recoloured
from dbscan_explorer.charts.timeline import Timeline, Times
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.defaults.resolving import resolve_parameters
from dbscan_explorer.defaults.search import Search, search
from dbscan_explorer.defaults.space import resolve_space
from dbscan_explorer.defaults.tracks import track_columns
from dbscan_explorer.diagnostics.advice import Advice, advise, near_copies, with_parts
from dbscan_explorer.exports import offers
from dbscan_explorer.exports.files import File
from dbscan_explorer.features import Features, prepare
from dbscan_explorer.features.columns import common_values, width_of
from dbscan_explorer.features.methods.dbscan import suggestions_at_size
from dbscan_explorer.features.methods.kmeans import silhouettes
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.preparing import reduced, seconds_needed, unreduced
from dbscan_explorer.features.reach import dominance_sentence
from dbscan_explorer.features.scoring import outlier_scores
from dbscan_explorer.lessons.replay import Replay
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.result import Result
from dbscan_explorer.snippets import script_with_data
from dbscan_explorer.state.jobs import Stage
from dbscan_explorer.state.reading import READING_FACTOR, Reading
from dbscan_explorer.state.selection import SelectedPoints
from dbscan_explorer.summary import listings
from dbscan_explorer.summary.episodes import episodes_of
from dbscan_explorer.summary.overview import cluster_details, overview
from dbscan_explorer.summary.stability import Stability, stability
from dbscan_explorer.summary.texts import matching_points
from dbscan_explorer.tables import Table
from dbscan_explorer.tuning.classes import agreement
from dbscan_explorer.tuning.comparison import compare
from dbscan_explorer.tuning.counts import counts_along, stops_along
from dbscan_explorer.tuning.parameter_map import ParameterMap
from dbscan_explorer.tuning.tracks import eps_track

if TYPE_CHECKING:
    from dbscan_explorer.diagnostics.crosscheck import CrossCheck

_TREE_BYTES = 80  # a row, while the tree is built
_RESAMPLING_SECONDS = 2.0  # no longer, since other tabs' background jobs wait for the resampling
_LAYOUT_BYTES = 2_000  # a row, while UMAP runs


def _features_bytes(table: Table, space: Space) -> int:
    return 3 * 8 * len(table.frame) * (width_of(table, space.columns) + 1)


def _reduction_bytes(features: Features, space: Space) -> int:
    layout = _LAYOUT_BYTES * len(features.points) if space.reduction == "umap" else 0
    return 5 * features.points.nbytes + layout


def _sweep_bytes(features: Features, min_points: int) -> int:
    return Hierarchy.bytes_needed(len(features.points), features.points.shape[1], min_points)


def _fit_bytes(features: Features, recipe: Recipe | None = None) -> int:
    return 4 * features.points.nbytes + 48 * len(features.points)


def _advice(
    found: Result, sweep: Sweep | None, suggestions: tuple[Suggestion, ...], is_proposed: bool
) -> Advice | None:
    if is_proposed:  # the search's own setting explains itself
        return with_parts(None, found)
    features = found.features
    advice = near_copies(features) or advise(found, sweep.hierarchy if sweep else None, suggestions)
    if advice is None and (sentence := dominance_sentence(features)):
        standard = replace(features.space, scaling="standard")
        advice = Advice(sentence, "Use standard scaling", space=standard, method=found.recipe.method)
    return with_parts(advice, found)


def _cross_check(found: Result) -> CrossCheck:
    from dbscan_explorer.diagnostics.crosscheck import cross_check  # scikit-learn takes a second to load

    return cross_check(found)


def _score(found: Result) -> Quality:
    features, labels = found.features, found.clustering.labels
    return quality(features.points, labels, features.metric, constraints=features.constraints)


def _stability(found: Result) -> Stability:
    return stability(found, _RESAMPLING_SECONDS)


def _unsearched(table: Table, choices: Choices) -> Search:
    return Search(resolve_space(table, choices))


def _first_view(features: Features, proposed: Method | None) -> tuple[str, tuple[int, ...]]:
    return first_view(features, proposed.label(features).labels if proposed else None)


def _thumbnails(
    features: Features, settings: tuple[tuple[Space, Method | None], ...]
) -> list[tuple[bytes, Projection | None]]:
    """Each one's codes, with its own view if it is in another space. No method means the app's own choice."""
    found = []
    for space, method in settings:
        own = features if space == features.space else prepare(features.table, space)
        chosen = method.recipe(space, own.table.options) if method else None
        recipe = chosen or resolve_parameters(own, Choices()).recipe
        view = None if own is features else project(own, quick_view(own))
        found.append((codes_for(own, recipe), view))
    return found


def _matches(features: Features, words: str) -> SelectedPoints:
    return SelectedPoints(matching_points(features, words))


READ = Stage(Reading.read, "Reading the file", Reading.needs)
SPACE = Stage(_unsearched, "Choosing the rows and columns", keep=True)
SEARCH = Stage(search, "Looking for groups", keep=True)
FEATURES: Stage[[Table, Space], Features] = Stage(
    unreduced, "Preparing the columns", _features_bytes, keep=True
)
REDUCED: Stage[[Features, Space], Features] = Stage(
    reduced, "Reducing the columns", _reduction_bytes, keep=True
)
FIRST_VIEW = Stage(_first_view, "Choosing the view", keep=True)
LAYOUT = Stage(project, "Drawing the UMAP view", lambda features, *_: 5 * features.points.nbytes, keep=True)
TRACK = Stage(eps_track, "Measuring the data", keep=True)
SURVEY: Stage[[Features], Survey] = Stage(
    Features.survey, "Choosing the parameters", lambda features: Survey.bytes_needed(*features.points.shape)
)
SUGGESTIONS = Stage(suggestions_at_size, "Choosing ε", keep=True)
STAND_IN_EPS = replace(SUGGESTIONS)  # at the user's min_points
PARAMETERS = Stage(resolve_parameters, "Choosing the parameters", keep=True)
PROVISIONAL_PARAMETERS = replace(PARAMETERS)
SWEEP = Stage(Sweep.build, "Preparing every ε", _sweep_bytes, keep=True)
TREE: Stage[[Sweep], ClusterTree] = Stage(
    Sweep.tree, "Building the cluster tree", lambda sweep: _TREE_BYTES * len(sweep.features.points)
)
FIT = Stage(single_fit, "Clustering", _fit_bytes)
DRAWING = Stage(result.run, "Clustering")
OUTLINES = Stage(ClusterOutlines.of, "Drawing the outlines", page="Explore")
TIMELINE = Stage(Timeline.of, "Drawing the timeline", page="Explore")
COUNTS = Stage(counts_along, "Counting the clusters at every ε", page="Explore")
SILHOUETTES = Stage(silhouettes, "Trying each number of parts", keep=True)
STOP_COUNTS = Stage(stops_along, "Counting the stops at every ε", keep=True, background=True)
MATCHES = Stage(_matches, "Searching the texts", page="Explore")
OUTLIER_SCORES = Stage(outlier_scores, "Scoring the outliers", _fit_bytes, keep=True)
EPISODES = Stage(episodes_of, "Scoring the outliers", _fit_bytes, keep=True)
ALL_ROWS_COLOURED = Stage(with_all_rows, "Labelling the other rows", page="Explore")
REPLAY = Stage(Replay, "Running the algorithm")

# Quick enough to need no job.
CUT = Stage(Sweep.at)
RECOLOURED = Stage(recoloured)
PROJECTION = Stage(project)
SECONDS = Stage(seconds_needed)
TRACKS = Stage(track_columns)
TIMES = Stage(Times.of)
ZOOM_KEY: Stage[[Hashable], str] = Stage(lambda _: secrets.token_hex(4))
COMMON_VALUES = Stage(common_values)
MAP = Stage(ParameterMap)

ADVICE = Stage(_advice, "Looking for advice", background=True)
CROSS_CHECK = Stage(_cross_check, "Cross-checking", background=True)
LISTING = Stage(listings.listing, "Listing the rows", page="Explore", background=True)
MEMBERS = Stage(listings.members, "Listing the rows", page="Explore", background=True)
OVERVIEW = Stage(overview, "Describing the clusters", page="Explore", background=True)
CLUSTER_DETAILS = Stage(cluster_details, "Describing the cluster", page="Explore", background=True)
STABILITY = Stage(_stability, "Resampling", page="Explore", background=True)
THUMBNAILS = Stage(
    _thumbnails,
    "Drawing the suggestions",
    lambda features, settings: _fit_bytes(features),
    keep=True,
    background=True,
)

MAP_ROWS = Stage(ParameterMap.fill, "The map of every row", ParameterMap.bytes_needed, page="Tune")
PINNED = Stage(single_fit, "Clustering the pinned setting", _fit_bytes, keep=True, page="Tune")
COMPARISON = Stage(compare, "Comparing", lambda before, after: 40 * len(before.labels), page="Tune")
SCORE = Stage(_score, "Scoring", page="Tune", background=True)
PINNED_SCORE = replace(SCORE)
AGREEMENT = Stage(agreement, "Scoring", page="Tune", background=True)
PINNED_AGREEMENT = replace(AGREEMENT)

OFFER = Stage(offers.offer, "Checking the formats", page="Export")
CODE = Stage(script_with_data, "Writing the code", page="Export")
NEW_ROWS = Stage(
    offers.new_rows_offer,
    "Labelling the new rows",
    lambda file, result, names: READING_FACTOR * len(file.data),
    page="Export",
)
SCORES = Stage(Result.scores, "Scoring the outliers", page="Export")
FILE = Stage(File.write, "Making the file", page="Export")
