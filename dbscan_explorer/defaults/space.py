"""From the user's choices to a space: the columns, scaling and distance that a table opens with."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.defaults.column_choice import choose_columns, is_rising, is_scored, reason_against
from dbscan_explorer.defaults.coordinates import (
    coordinates_among,
    has_missing_fixes,
    is_elongated,
    place_among,
    refuse_distance_matrix,
    sky_among,
    sky_position,
)
from dbscan_explorer.defaults.embeddings import AS_EMBEDDING, first_vector, unit_length_columns
from dbscan_explorer.defaults.far_values import far_values_in
from dbscan_explorer.defaults.missing_codes import find_missing_codes
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import kind_of, numbers_of, sample_of, usable_columns, with_numbers
from dbscan_explorer.features.conversion import symbol_of
from dbscan_explorer.features.geography import latitude_by_name, plane_axes
from dbscan_explorer.features.groups import lookalike_notes
from dbscan_explorer.features.preparing import passing, rows_inside
from dbscan_explorer.features.units import (
    QUOTED_DIGITS,
    common_length_unit,
    format_number,
    measured_in,
    round_span,
    with_units,
)
from dbscan_explorer.limits import MAX_VALUE
from dbscan_explorer.metrics import METRICS, ON_GLOBE, ON_SKY
from dbscan_explorer.recipe import Space
from dbscan_explorer.settings import check_limits
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.place_names import words_of
from dbscan_explorer.wording import list_of, quoted

_MOST_FAR_NOTES = 5
_MOST_STRAY_DEGREES = 0.01  # a few typing errors or missing-value codes do not make a longitude
_EMBEDDINGS = {"pc", "pca", "umap", "tsne", "dim", "component", "emb", "embedding"}
# The fields of `Choices` that the app has a rule for.
_OPEN_TO_THE_APP = ["missing_codes", "skip_origin", "common_unit", "weights", "latitude"]
_OPEN_TO_THE_APP += ["reduction", "metric", "scaling", "columns", "scored", "far_values", "by"]
_NO_COLUMN_LEFT = "The limits, groups and weights would leave no column to cluster by."
_FLAT_SKY = "The sky is taken as flat, which fails near the poles and at 0h. Choose the angular distance."


@dataclass(frozen=True)
class FirstSpace:
    space: Space
    notes: list[str]  # plain sentences on what was left out or treated as missing
    scaling_reason: str  # "" where the scaling was given
    others: tuple[str, ...] = ()  # measurements that were left out only because coordinates are used alone


def first_space(
    table: Table,
    columns: Sequence[str] | None = None,
    scaling: str | None = None,
    metric: str | None = None,
    weights: str | None = None,
    tolerances: Mapping[str, float] | None = None,
    **given: Any,
) -> FirstSpace:
    """The space that a table opens in: what is given, and a sensible choice for the rest.

    Parameters
    ----------
    table : Table
    columns, scaling, metric, weights : optional
        As in `Space`. Whatever is None is chosen. `weights=""` turns off the weights that a file declares.
    tolerances : mapping, optional
        By column. They bring their own columns, scaling and distance.
    **given
        Any other field of `Choices`. Unless `reduction` is given, an embedding is reduced by UMAP.

    Returns
    -------
    FirstSpace
        The `space`, with sentences on what was chosen and why.

    Examples
    --------
    >>> from dbscan_explorer import read_table
    >>> first_space(read_table(b"id,lat,lon\\n1,60.1,24.9\\n2,60.2,25.0\\n")).space.metric
    'haversine'
    """
    if tolerances:
        columns, scaling = tolerated_columns(columns, tolerances), scaling or "tolerance"
    if "common_unit" in given:
        given["common_unit"] = given["common_unit"] or ""
    given["filters"], steps = tuple(given.get("filters", ())), tuple((tolerances or {}).items())
    named = None if columns is None else tuple(columns)
    choices = Choices(named, scaling=scaling, metric=metric, tolerances=steps, weights=weights, **given)
    return resolve_space(table, choices)


def resolve_space(whole: Table, choices: Choices) -> FirstSpace:
    """The first step of `resolve`. It is slow only inside a cluster, whose rows take a clustering to find."""
    check_limits(Space, vars(choices))
    table = with_numbers(with_units(whole, choices.units), choices.columns or ())
    codes = find_missing_codes(table) if choices.missing_codes is None else {}
    rows = sample_of(len(table.frame))
    if (conditions := choices.bare_space.conditions) or choices.inside:
        kept = np.flatnonzero(passing(rows_inside(whole, choices.inside), table, conditions))
        rows = kept[sample_of(len(kept))]

    def sample(column: str) -> np.ndarray:
        values = numbers_of(table, column, rows)
        return np.where(np.isin(values, codes.get(column, ())), np.nan, values)

    weights, notes = _weights(table, choices)
    taken = [weights, *choices.constrained_columns]
    if choices.normal and is_rising(table, choices.normal.column):  # or each later row would be odd by it
        taken.append(choices.normal.column)
    columns, is_embedding, others, left_out = _columns(table, choices, taken, sample)
    notes += left_out
    scaling, reason = choices.scaling, ""
    metric = choices.metric or (AS_EMBEDDING["metric"] if is_embedding else None)
    reduction = choices.reduction or (AS_EMBEDDING["reduction"] if is_embedding else Space.reduction)
    place = place_among(table, columns) if len(columns) == 2 else None
    sky = sky_position(table, columns)
    if metric is None and sky and _suits_the_sky(table, choices, columns, sky):
        metric = ON_SKY
    if metric is None:
        notes += [_FLAT_SKY] if sky else []
        on_sphere = place and scaling in (None, "none") and reduction == "none"
        metric = ON_GLOBE if on_sphere else "chebyshev" if scaling == "tolerance" else "euclidean"
    if METRICS[metric].on_globe and len(columns) == 2:
        columns = place = _latitude_first(table, columns, choices)
        notes += ["The haversine distance is for the Earth. For the sky, choose the angular."] if sky else []
    if METRICS[metric].on_sky:
        columns = list(dict.fromkeys([*sky, *columns]))
        if scaling is None and len(columns) == 2:
            scaling, reason = "none", "No scaling: distances are angles on the sky, in degrees."
    if scaling is None and table.vectors.keys() & columns:
        scaling, reason = "none", "No scaling: the values of a vector share one scale."
    far_values = choices.far_values
    if scaling is None:
        samples = {column: sample(column) for column in columns}
        if far_values is None and not (METRICS[metric].unscaled_because or _is_position(table, samples)):
            far_values = tuple((c, far) for c in columns for far in _far_values(table, c, samples[c], codes))
        for column, value in far_values or ():
            if column in samples:
                samples[column][samples[column] == value] = np.nan
        scaling, reason = _first_scaling(table, samples, metric)
    far_values = tuple(pair for pair in far_values or () if pair[0] in columns)
    notes += [_far_note(table, *pair) for pair in far_values[:_MOST_FAR_NOTES]]
    by = choices.by or ()
    if choices.by is None and metric != ON_GLOBE and _are_images(table, columns, sample):
        by = (str(table.file_column),)
        notes.append("The files' coordinates lie over each other, so each file is clustered separately.")
    elif choices.by is None and table.file_column:
        notes.append(pooling_note(table.file_column))
    skip_origin, common_unit, missing_codes = choices.skip_origin, choices.common_unit, choices.missing_codes
    if skip_origin is None:
        skip_origin = bool(missing_codes != () and place and has_missing_fixes(table, place))
    if common_unit is None and scaling == "none" and not METRICS[metric].on_globe:
        common_unit = common_length_unit(table, columns)
    if common_unit:
        notes.append(
            f"The columns are lengths in different units, so distances are measured in {common_unit}."
        )
    # Tolerances, the globe, the sky and directions say themselves what is far.
    has_own_ruler = scaling == "tolerance" or metric in (ON_GLOBE, ON_SKY) or METRICS[metric].by_direction
    scored = () if is_embedding or has_own_ruler else _scored(table, choices, columns, taken, sample)
    if missing_codes is None:
        used = dict.fromkeys([*columns, *scored, *taken, *(each.column for each in conditions)])
        missing_codes = tuple((name, code) for name in used if name in codes for code in codes[name])
    for code in dict.fromkeys(code for _, code in missing_codes):
        where = list_of([quoted(name) for name, its_code in missing_codes if its_code == code])
        notes.append(f"Treated {code:.10g} as missing in {where}: it lies far from the other values.")
    typed, tolerated = dict(choices.tolerances), columns if scaling == "tolerance" else ()
    space = replace(
        choices.bare_space,
        columns=tuple(columns),
        scaling=scaling,
        metric=metric,
        tolerances=tuple(typed[c] if c in typed else _first_tolerance(table, c) for c in tolerated),
        weights=weights,
        missing_codes=missing_codes,
        by=by,
        reduction=reduction,
        skip_origin=skip_origin,
        common_unit=common_unit or None,
        scored=scored,
        logs=tuple(pair for pair in choices.logs if pair[0] not in taken),
        projection=tuple(pair for pair in choices.projection if pair[0] not in taken),
        far_values=far_values,
    )
    return FirstSpace(space, notes + lookalike_notes(table, space), reason, others)


def pooling_note(file_column: str) -> str:
    remedy = f"choose {quoted(file_column)} with --by"
    return f"The files are pooled: to cluster each separately and get the Groups table, {remedy}."


def fewest_choices(table: Table, space: Space) -> Choices:
    """Choices that give this space, and leave to the app whatever it would choose in the same way."""
    choices, left_open = Choices.of_space(space), dict.fromkeys(_OPEN_TO_THE_APP, None)
    for names in (left_open, *({name: None} for name in left_open)):
        with suppress(InputError):
            fewer = replace(choices, **names)  # type: ignore[arg-type]
            if fewer != choices and resolve_space(table, fewer).space == space:
                choices = fewer
    return choices


def _columns(
    table: Table, choices: Choices, taken: list[str | None], sample: Callable[[str], np.ndarray]
) -> tuple[Sequence[str], bool, tuple[str, ...], list[str]]:
    """The columns, whether they are an embedding, the measurements that gave way to them, and notes."""
    # Numbered columns under a scaling or distance of the user's, or left as they are, are ordinary columns.
    are_ordinary = choices.scaling not in (None, "none") or choices.metric not in (None, "cosine")
    are_ordinary |= choices.scaling == choices.reduction == "none"
    if choices.columns is not None:
        columns = [column for column in choices.columns if column not in choices.constrained_columns]
        limited = [column for column in choices.columns if column not in columns]
        if limited and not columns:
            raise InputError(_NO_COLUMN_LEFT)
        embedding = [] if are_ordinary else unit_length_columns(table, columns)
        notes = _left_out(limited, "times, limits and groups take no part in the distance")
        return columns, bool(columns) and set(columns) <= {*embedding, *table.vectors}, (), notes
    refuse_distance_matrix(table)
    on_globe = choices.metric is not None and METRICS[choices.metric].on_globe
    if not on_globe and (vector := first_vector(table, taken)):
        embedding = [vector]
    else:
        free = [column for column in table.frame if column not in taken and column not in table.not_features]
        embedding = [] if are_ordinary else unit_length_columns(table, free)
    if embedding:
        unused = {*usable_columns(table), *table.vectors} - {*embedding, *taken}
        left_out = [column for column in table.frame if column in unused]
        return embedding, True, (), _left_out(left_out, "the embedding is used alone")
    samples = {column: sample(column) for column in usable_columns(table) if column not in taken}
    if usable_columns(table) and not samples:
        raise InputError(_NO_COLUMN_LEFT)
    measurements, others, notes = _first_columns(table, samples, on_globe)
    return measurements, False, others, notes


def _scored(
    table: Table,
    choices: Choices,
    columns: Sequence[str],
    taken: list[str | None],
    sample: Callable[[str], np.ndarray],
) -> tuple[str, ...]:
    """`Space.scored`, for the `columns` that the table opens with before any search."""
    if choices.scored is not None:
        return tuple(column for column in choices.scored if column in columns or column not in taken)
    if table.vectors.keys() & columns:
        return ()
    samples = {column: sample(column) for column in columns}
    positions = {*coordinates_among(table, samples, ()), *sky_among(samples)}
    if set(columns) <= positions or _are_coordinates(table, samples):
        return ()
    if choices.columns is not None:
        return tuple(columns)
    free = [column for column in usable_columns(table) if column not in taken]
    return tuple(column for column in free if is_scored(table, column, sample(column))) or tuple(columns)


def _suits_the_sky(table: Table, choices: Choices, columns: Sequence[str], sky: Sequence[str]) -> bool:
    """Whether nothing is chosen that takes right ascension and declination one by one."""
    is_reduced = choices.projection or choices.reduction not in (None, "none")
    is_logged = dict(choices.logs).keys() & {*sky}
    return not (is_reduced or is_logged or choices.scaling == "tolerance" or table.vectors.keys() & columns)


def _latitude_first(table: Table, columns: Sequence[str], choices: Choices) -> tuple[str, str]:
    latitude, is_order_given = choices.latitude, choices.columns is not None
    if latitude not in columns:
        latitude = latitude_of(table, columns, by_range=not is_order_given)
    if latitude is None and not is_order_given:
        raise InputError(
            f"Neither the names nor the values of {list_of([*map(quoted, columns)])} tell which is the "
            "latitude. Give the latitude and then the longitude with --columns."
        )
    return (columns[1], columns[0]) if latitude == columns[1] else (columns[0], columns[1])


def latitude_of(table: Table, columns: Sequence[str], by_range: bool) -> str | None:
    """Which of two columns is the latitude: by their names, or as the only one within 90 degrees."""
    place = place_among(table, columns) or sky_among({c: numbers_of(table, c) for c in columns})[::-1]
    if (named := place[0] if place else latitude_by_name(columns)) or not by_range:
        return named
    beyond = [(np.abs(numbers_of(table, column)) > 90).mean() > _MOST_STRAY_DEGREES for column in columns]
    # Where both are beyond, they are no degrees, and `prepare` says so.
    return columns[int(not beyond[1])] if any(beyond) else None


def _weights(table: Table, choices: Choices) -> tuple[str | None, list[str]]:
    """The chosen column of weights, or else the one that the file declares, with a note on that."""
    column = table.weights
    if choices.weights is not None or not column or column in (choices.columns or ()):
        return choices.weights or None, []
    values = numbers_of(table, column) if kind_of(table, column) == "number" else np.array([np.nan])
    if ((values >= 0) & (values == np.floor(values))).all():
        return column, [f"Each row counts as many times as its weight in {quoted(column)} says."]
    return None, [f"Every row counts once: the file's weights in {quoted(column)} are not all whole numbers."]


def _first_tolerance(table: Table, column: str) -> float:
    """A round number to start from, until the user gives their own."""
    values = numbers_of(table, column, sample_of(len(table.frame)))
    values = values[np.isfinite(values)]
    return round_span(table, column, values.std() / 4) or 1.0 if len(values) else 1.0


def tolerated_columns(columns: Sequence[str] | None, tolerances: Mapping[str, float]) -> Sequence[str]:
    """Tolerances that are given as options name the columns, and must agree with any that are named too."""
    if columns is None:
        return list(tolerances)
    for column in [*columns, *tolerances]:
        if column not in tolerances:
            raise InputError(f"Column {quoted(column)} has no tolerance. Give one for each chosen column.")
        if column not in columns:
            raise InputError(f"Column {quoted(column)} has a tolerance, but is not among the chosen columns.")
    return columns


def _first_columns(
    table: Table, samples: dict[str, np.ndarray], on_globe: bool
) -> tuple[Sequence[str], tuple[str, ...], list[str]]:
    """The columns, the measurements that gave way to coordinates, and notes on what was left out."""
    samples = {column: sample for column, sample in samples.items() if column not in table.dated.values()}
    reasons = {c: "the file stores it as an index or the like" for c in samples if c in table.not_features}
    reasons |= {c: "latitude and longitude are used alone" for c in table.coordinates if c in reasons}
    samples = {column: sample for column, sample in samples.items() if column not in reasons}
    filled = {column: sample for column, sample in samples.items() if np.isfinite(sample).any()}
    if not filled:
        raise InputError(
            "No column holds numbers, dates or times to cluster by. "
            "If one should, check the separator, the decimal mark and the header row."
        )
    numbers = {column: sample for column, sample in filled.items() if kind_of(table, column) == "number"}
    against = {column: reason_against(table, column, sample) for column, sample in samples.items()}
    varied = [column for column in numbers if not against[column]]
    place = place_among(table, list(numbers))
    columns: Sequence[str]
    sky = sky_among(numbers)[: 2 if on_globe else None]
    if columns := place or sky or coordinates_among(table, numbers, varied)[: 2 if on_globe else 3]:
        alone = f"{'latitude and longitude' if place else 'coordinates'} are used alone"
        reasons |= {column: alone for column in samples if column not in columns}
        others = tuple(column for column in varied if column not in columns)
    else:
        (columns, left_out), others = choose_columns(samples, against), ()
        reasons |= left_out
    notes = []
    for reason in dict.fromkeys(reasons.values()):
        notes += _left_out([column for column in reasons if reasons[column] == reason], reason)
    return columns, others, notes


def _left_out(columns: list[str], reason: str) -> list[str]:
    verb = "is" if len(columns) == 1 else "are"
    return [f"{list_of([*map(quoted, columns)])} {verb} left out, because {reason}."] if columns else []


def _first_scaling(table: Table, samples: dict[str, np.ndarray], metric: str) -> tuple[str, str]:
    if because := METRICS[metric].unscaled_because:
        return "none", f"No scaling: {because}."
    known = [np.clip(sample[np.isfinite(sample)], -1e100, 1e100) for sample in samples.values()]
    varying = [values for values in known if len(values) and values.min() < values.max()]
    units = {symbol_of(unit) or unit for unit in (measured_in(table, column) for column in samples)}
    mixed = len(units - {""}) > 1 or (len(units) > 1 and "s" in units)
    if _is_position(table, samples) or (not mixed and _are_coordinates(table, samples)):
        return "none", "No scaling: the columns are coordinates" + ("." if mixed else " in one unit.")
    if 2 * sum(map(_is_heavily_skewed, varying)) > len(varying):
        return "log", (
            "Log scaling: a few values are many times the usual ones. "
            "This changes which rows look odd: very small values now stand out as well as very large ones."
        )
    if len(varying) < 2:
        return "none", "No scaling: only one column varies."
    if len(units) == 1 and "" not in units:
        return "none", f"No scaling: every column is in {units.pop()}."
    if not mixed and _share_a_scale(list(samples), varying):
        return "none", "No scaling: the columns seem to share one scale."
    differ = "are in different units" if mixed else "seem to be in different units"
    return "standard", f"Standard scaling: the columns {differ}, so each is divided by its own spread."


def _is_position(table: Table, samples: dict[str, np.ndarray]) -> bool:
    is_sky = len(samples) == len(sky_among(samples)) == 2
    return is_sky or set(coordinates_among(table, samples, ())) == set(samples) != set()


def _are_images(table: Table, columns: Sequence[str], sample: Callable[[str], np.ndarray]) -> bool:
    """Whether the table joins files of coordinates, and the middles of two of them overlap."""
    plain = [column for column in columns if table.file_column and column not in table.vectors]
    if not (axes := list(coordinates_among(table, {column: sample(column) for column in plain}, ()))):
        return False
    by_file = table.frame[axes].groupby(table.frame[table.file_column], observed=True)
    lows, highs = (by_file.quantile(share).to_numpy(float) for share in (0.1, 0.9))
    overlap = ((lows[:, None] < highs) & (lows < highs[:, None]))[..., :2].all(axis=2)
    return bool(np.triu(overlap, 1).any())


def _far_values(
    table: Table, column: str, sample: np.ndarray, codes: Mapping[str, Sequence[float]]
) -> list[float]:
    if kind_of(table, column) != "number" or not np.isfinite(sample).any():
        return []
    values = numbers_of(table, column)
    values = values[(np.abs(values) < MAX_VALUE) & ~np.isin(values, codes.get(column, ()))]
    return far_values_in(values, np.nanmedian(sample)).tolist() if len(values) else []


def _far_note(table: Table, column: str, value: float) -> str:
    rows = np.flatnonzero(numbers_of(table, column) == value)
    where = (
        f"Row {rows[0] + 1:,}" if len(rows) else "No row"
    ) + f" has {format_number(value, QUOTED_DIGITS)}"
    return f"{where} in {quoted(column)}, far from the other values. It takes no part in setting the scale."


def _stems(columns: Sequence[str]) -> set[str]:
    """The names without their numbers: one stem for x1, x2, x3."""
    return {"".join(word for word in words_of(column) if not word.isdigit()) for column in columns}


def _are_coordinates(table: Table, samples: dict[str, np.ndarray]) -> bool:
    stems = _stems(list(samples))
    if len(stems) == 1 and stems <= _EMBEDDINGS:
        return True
    axes = place_among(table, list(samples)) or plane_axes(list(samples))
    if not axes or len(axes) < len(samples):
        return False
    return not is_elongated(samples[axes[0]], samples[axes[1]])


def skewness(values: np.ndarray) -> float:
    return float((((values - values.mean()) / (values.std() or 1)) ** 3).mean())


def _is_heavily_skewed(values: np.ndarray) -> bool:
    """A long right tail, of more than a few outliers, which the log would cure."""
    low, median, high = np.percentile(values, [5, 50, 95])
    if len(values) < 20 or low < 0 or high - median <= 2.5 * (median - low) or high < 3 * median:
        return False
    skew = skewness(values)
    return skew > 1.5 and skewness(np.log1p(np.abs(values))) < 0.6 * skew


def _share_a_scale(columns: list[str], samples: list[np.ndarray]) -> bool:
    spreads = [values.std() for values in samples]
    if max(spreads) > 4 * min(spreads):
        return False
    if len(_stems(columns)) == 1 or all(len(column) == 1 for column in columns):
        return True
    lows, highs = [values.min() for values in samples], [values.max() for values in samples]
    return bool(min(highs) - max(lows) >= 0.7 * (max(highs) - min(lows)))
