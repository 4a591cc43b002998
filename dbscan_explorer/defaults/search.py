"""The search for the columns, logs and projection in which an ordinary table's groups show."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dbscan_core import Survey, dbscan
from dbscan_core.suggestion.agreement import Reference
from dbscan_explorer.defaults import mixture
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.defaults.column_choice import MOST_GAPS
from dbscan_explorer.defaults.fitting import Fit, Target, closest_fit
from dbscan_explorer.defaults.space import FirstSpace, resolve_space, skewness
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import Features, prepare
from dbscan_explorer.features.columns import numbers_of, sample_of
from dbscan_explorer.features.geography import plane_axes
from dbscan_explorer.features.methods.centres import nearest_centres
from dbscan_explorer.features.units import unit_of
from dbscan_explorer.recipe import Recipe, Space
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import counted, list_of, quoted

_SAMPLE_ROWS, _FEWEST_ROWS = 2_000, 24
_MOST_COLUMNS, _MOST_TELLING = 200, 3  # that are searched at all, and that are taken alone
_SKEWED, _CURED = 0.75, 0.7  # the skewness from which a log is tried, and the share of it that may remain
# The adjusted Rand index that other columns, or a projection, must gain; and the least that is worth showing.
_FOR_COLUMNS, _FOR_PROJECTION, _LEAST_MERIT = 0.03, 0.08, 0.3
# With more noise, or holding over a smaller factor of ε, DBSCAN's clusters in the first space give way.
_MOST_NOISE, _STEADY = 0.25, 1.1
_GOOD_ENOUGH, _SAME_GROUPS = 0.95, 0.8  # agreements of those clusters with the likely groups
_CONVEX = 0.9  # the agreement of clusters with the nearest of their centres
_LABEL_LETTERS = 12
_OTHER_UNIT = 15  # clumps are seldom so much longer in z than in x and y, unless z has another unit


class Proposal(NamedTuple):
    recipe: Recipe
    label: str  # a few words on what it changes
    reasons: list[str]  # the first can stand alone
    clusters: int


class Search(NamedTuple):
    first: FirstSpace  # as it is without the search
    proposal: Proposal | None = None  # where one is better than DBSCAN in that space

    @property
    def proposed(self) -> FirstSpace:
        """The proposal's space, with the reasons for it."""
        assert self.proposal
        first, space = self.first, self.proposal.recipe.space
        why_scaled = first.scaling_reason if space.scaling == first.space.scaling else ""
        return FirstSpace(space, [" ".join(self.proposal.reasons), *first.notes], why_scaled, first.others)


def search(table: Table, choices: Choices) -> Search:
    """The first space, and any other in which groups show. Nothing that the `choices` fix is searched."""
    first = resolve_space(table, choices)
    space = first.space
    is_plain = space.metric == "euclidean" and not (space.constrained_columns or space.weights)
    if not (is_plain and choices.leaves_space_open and choices.leaves_method_open) or space.is_reduced:
        return Search(first)
    with suppress(InputError):  # the first space is refused too, in its own words
        # Places, coordinates and embeddings are scored as they are, and have defaults of their own.
        if space.scored and 1 < len(space.columns) <= _MOST_COLUMNS and space.scaling != "tolerance":
            return Search(first, _for_groups(table, space, choices))
        if not space.scored and choices.scaling is None and _is_bare_3d(table, space):
            return Search(first, _depth_in_another_unit(prepare(table, space), choices))
    return Search(first)


def _for_groups(table: Table, first: Space, choices: Choices) -> Proposal | None:
    """The best setting for the likely groups, unless DBSCAN in the first space does about as well."""
    wide = prepare(table, _wide_space(table, first, choices))
    known, groups = groups_in(wide)
    if groups is None:
        return None
    rows, target, merits = wide.rows[known], Target(groups, wide.points[known], choices.parameters.assign), {}
    agreement, finds_more = _compare_with_plain(prepare(table, first), rows, groups)
    if agreement >= _GOOD_ENOUGH or finds_more:
        return None
    for space, points, cost in _spaces(wide.space, wide.points[known], groups, choices):
        if fit := closest_fit(replace(wide, points=points), np.arange(len(points)), target):
            merits[space] = fit.merit - cost
    if max(merits.values(), default=0) <= max(agreement, _LEAST_MERIT):
        return None
    features = prepare(table, max(merits, key=merits.__getitem__))
    fit = closest_fit(features, features.rows.searchsorted(rows), target)
    return fit and _proposal(features, fit, first)


def _wide_space(table: Table, first: Space, choices: Choices) -> Space:
    """The columns that nearly every row has, with the skewed ones logged."""
    samples = {column: numbers_of(table, column, sample_of(len(table.frame))) for column in first.columns}
    full = tuple(column for column, values in samples.items() if np.isnan(values).mean() <= MOST_GAPS)
    columns, logs = full if choices.columns is None and len(full) > 1 else first.columns, []
    if choices.scaling is not None:
        return _only(first, columns)
    for column, values in samples.items():
        unusable = [value for name, value in (*first.far_values, *first.missing_codes) if name == column]
        values = values[np.isfinite(values) & ~np.isin(values, unusable)]
        if len(values) and values.min() >= 0 and (skew := skewness(values)) > _SKEWED:
            start = float(f"{values[values > 0].min() / (10 if values.min() else 1):.1g}")
            logs += [(column, start)] if abs(skewness(np.log1p(values / start))) < _CURED * skew else []
    return _only(replace(first, scaling="standard", common_unit=None, logs=tuple(logs)), columns)


def _only(space: Space, columns: tuple[str, ...]) -> Space:
    logs, far = (tuple(p for p in pairs if p[0] in columns) for pairs in (space.logs, space.far_values))
    return replace(space, columns=columns, logs=logs, far_values=far)


def groups_in(features: Features) -> tuple[np.ndarray, np.ndarray | None]:
    """A sample of the points, and their likely groups before any projection; None if all could be chance."""
    known = sample_of(len(features.rows), _SAMPLE_ROWS)
    for column, value in (pair for pair in features.space.far_values if pair[0] in features.columns):
        known = known[features.values[known, features.columns.index(column)] != value]
    if len(known) < _FEWEST_ROWS or features.values.shape[1] > _MOST_COLUMNS:
        return known, None
    known = known[np.lexsort(features.values[known].T)]  # so that the order of the rows changes nothing
    return known, mixture.likely_groups(features.scaler.apply(_without_steps(features.values[known])))


def _without_steps(values: np.ndarray) -> np.ndarray:
    """Rounded values are spread over their steps again, since a step is no gap."""
    gaps = (np.diff(np.unique(column)) for column in values.T)
    steps = [np.median(own) if len(own) > 1 else 0 for own in gaps]
    return values + np.random.default_rng(0).uniform(-0.5, 0.5, values.shape) * steps


def _spaces(
    wide: Space, points: np.ndarray, groups: np.ndarray, choices: Choices
) -> Iterator[tuple[Space, np.ndarray, float]]:
    """Spaces in which the groups may show, each with the sample's points there and its cost."""
    if len(wide.columns) <= _MOST_TELLING + 1:
        yield wide, points, 0
    if choices.columns is None:
        telling = mixture.telling_columns(points, groups, min(_MOST_TELLING, len(wide.columns) - 1))
        for some in (telling[:count] for count in range(2, len(telling) + 1)):
            names = tuple(wide.columns[at] for at in some)
            yield _only(wide, names), points[:, some], _FOR_COLUMNS
    if choices.reduction is None:
        weights = [tuple(float(f"{w:.3g}") for w in row) for row in mixture.discriminants(points, groups)]
        projection = tuple(zip(wide.columns, weights, strict=True))
        yield replace(wide, projection=projection), points @ np.array(weights), _FOR_PROJECTION


def _compare_with_plain(plain: Features, rows: np.ndarray, groups: np.ndarray) -> tuple[float, bool]:
    """How well DBSCAN in the first space finds the groups; and whether it finds what a mixture cannot."""
    is_there = np.isin(rows, plain.rows)
    if is_there.sum() < _FEWEST_ROWS:
        return 0, False
    points, labels = plain.points[plain.rows.searchsorted(rows[is_there])], np.full(len(rows), -1)
    first = Survey(points).dbscan()[0]
    labels[is_there] = own = dbscan(points, first.eps, first.min_points).labels
    agreement = Reference(groups).agreement(labels)
    is_mostly_clustered = first.clusters > 1 and first.noise_share <= _MOST_NOISE
    if points.shape[1] == 2:
        return agreement, first.clear or is_mostly_clustered
    if not is_mostly_clustered or first.eps_range[1] < _STEADY * first.eps_range[0]:
        return agreement, False
    members, theirs, own = points[own >= 0], groups[is_there][own >= 0], own[own >= 0]
    is_finer = first.clusters > groups.max() + 1 and Reference(theirs).agreement(own) < _SAME_GROUPS
    if is_finer:
        return agreement, True
    along = members @ mixture.discriminants(members, own) if own.any() else members
    by_centres = nearest_centres(along, mixture.centres_of(along, own))[0]
    return agreement, Reference(own).agreement(by_centres) < _CONVEX


def _proposal(features: Features, fit: Fit, first: Space) -> Proposal:
    space, logged = features.space, list_of([quoted(column) for column, _ in features.space.logs])
    label = "with logs" if logged else "all columns"
    reasons = ["The clusters show in all the columns together."]
    if space.projection:
        label, count = "combined", counted(features.points.shape[1], "new column")
        reasons = [
            "The clusters show best once the columns are combined.",
            f"The columns are added up into {count}, as marks are into a grade, with the weights that part "
            "the clusters best.",
        ]
    elif len(space.columns) < len(first.columns):
        fits = max(map(len, space.columns)) <= _LABEL_LETTERS
        label = f"{list_of([*space.columns]) if fits else counted(len(space.columns), 'column')} only"
        reasons = [f"The clusters show best in {list_of([*map(quoted, space.columns)])} alone."]
    if logged:
        reasons += [f"The values in {logged} have a long tail of high ones, so their logs are compared."]
    if fit.method.assign == "fringe":
        reasons += ["Rows just outside the clusters are assigned to the nearest one."]
    return Proposal(fit.method.recipe(space, features.table.options), label, reasons, fit.clusters)


def _is_bare_3d(table: Table, space: Space) -> bool:
    is_bare = not (table.coordinates or any(unit_of(table, column) for column in space.columns))
    return is_bare and len(plane_axes(space.columns)) == len(space.columns) == 3


def _depth_in_another_unit(plain: Features, choices: Choices) -> Proposal | None:
    """Where the clumps in x and y are far longer in z, the setting under which they are round."""
    space, points = plain.space, plain.points
    # A patch is taken whole, since a sample would thin small clumps away.
    from_middle = np.abs(points[:, :2] - plain.median_point[:2]).max(axis=1)
    patch = points[from_middle <= np.quantile(from_middle, min(2 * _SAMPLE_ROWS / len(points), 1))]
    first = Survey(patch[:, :2]).dbscan()[0]
    clumps = dbscan(patch[:, :2], first.eps, first.min_points).labels
    if not first.clear or first.clusters < 2:
        return None
    offsets = (patch - mixture.centres_of(patch, clumps)[clumps])[clumps >= 0]
    across, deep = np.median(np.abs(offsets[:, :2])), np.median(np.abs(offsets[:, 2]))
    if not 0 < _OTHER_UNIT * across < deep:
        return None
    factor = float(f"{deep / across:.1g}")
    features = prepare(plain.table, replace(space, scaling="tolerance", tolerances=(1.0, 1.0, factor)))
    best = features.suggestions()[0]
    depth = quoted(space.columns[2])
    reason = f"The clumps are about {factor:g} times as long in {depth} as across, so {depth} seems to be in "
    reason += "another unit, and is divided by that."
    recipe = Recipe(features.space, best.min_points, best.eps, reading=plain.table.options)
    recipe = replace(recipe, assign=choices.parameters.assign or recipe.assign)
    return Proposal(recipe, f"{space.columns[2]} in another unit", [reason], best.clusters)
