"""Finds the columns that are coordinates, missing GPS fixes in them, and tables of distances."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import kind_of, numbers_of, sample_of
from dbscan_explorer.features.conversion import is_length, symbol_of
from dbscan_explorer.features.geography import axis_families, latitude_longitude
from dbscan_explorer.features.units import name_without_unit, unit_of
from dbscan_explorer.tables import Table

_POSITION_WORDS = {"pos", "position", "coord", "coords", "coordinate", "coordinates", "coordinata", "loc"}
_POSITION_WORDS |= {"coordenada", "coordonnee", "coordonnée", "koordinate", "koord", "location", "point"}
_POSITION_WORDS |= {"centroid", "center", "centre", "global", "local", "world", "map", "spatial", "utm"}
_POSITION_WORDS |= {"lambert", "easting", "px", "pix", "pixel", "corrected", "pc", "kpc"}
_QUANTITY_WORDS = {"err", "error", "sigma", "std", "sd", "var", "precision", "uncertainty", "accuracy", "acc"}
_QUANTITY_WORDS |= {"vel", "velocity", "speed", "accel", "size", "width", "length", "dim", "min", "max"}
_QUANTITY_WORDS |= {"delta", "shift", "drift", "offset", "displacement", "normal", "scale"}
_QUANTITY_WORDS |= {"psf", "resolution"}
# Any two quantities may be called x and y, but no site is a hundred times longer than wide.
_MOST_ELONGATION = 100
# The x, y and z of a diamond are sizes: they rise with each other, and with its weight and price.
_RISES_WITH = 0.85
_ROWS_CORRELATED = 1_000
# Rows at (0, 0) are missing fixes if no other is within this many degrees. The nearest land is
# 5 degrees away, but rounded values pile up on any grid point, so they need a wider gap.
_AWAY, _AWAY_IF_ROUNDED = 0.1, 10
_MATRIX_ROWS_CHECKED = 200
# Sky coordinates as Gaia, VizieR, SDSS and Source Extractor name them, in lower case and without punctuation.
_FRAME = "(?:icrs|j?2000|deg)"
_RIGHT_ASCENSION = f"(?:ra|rightascension){_FRAME}?|alpha{_FRAME}"
_DECLINATION = f"(?:de|decl?|declination){_FRAME}?|delta{_FRAME}"
_ASTROMETRY = ("parallax|plx", "pmra(?:cosdec)?", "pmdec?")


def place_among(table: Table, columns: Sequence[str]) -> tuple[str, str] | None:
    """Latitude and longitude, by what the reader found or else by name."""
    known = [place[:2] for place in table.places if {*place[:2]} <= {*columns}]
    return known[0] if known else latitude_longitude(columns)


def coordinates_among(
    table: Table, samples: Mapping[str, np.ndarray], varied: Sequence[str]
) -> tuple[str, ...]:
    """x, y and perhaps z, or nothing. `varied` are the columns that are neither ids nor codes."""
    if len(declared := [column for column in table.coordinates if column in samples]) > 1:
        return tuple(declared)
    # Units are stated one by one, so a stated unit may reveal coordinates but never rules them out.
    return max((_named_axes(each, samples, varied) for each in (table.as_read, table) if each), key=len)


def _named_axes(table: Table, samples: Mapping[str, np.ndarray], varied: Sequence[str]) -> tuple[str, ...]:
    families = axis_families(list(samples))
    others = [column for column in varied if all(column not in axes for axes in families.values())]
    for words, axes in families.items():
        units = [unit_of(table, column) for column in axes]
        if _QUANTITY_WORDS.intersection(words) or not _go_together(*units[:2]):
            continue
        if len(axes) == 3 and not (
            _go_together(units[0], units[2]) and _is_filled(samples[axes[2]]) and _varies(samples[axes[2]])
        ):
            axes = axes[:2]
        is_told = is_length(units[0]) or symbol_of(units[0]) in ("px", "NM") or _POSITION_WORDS & {*words}
        is_bare = not words and not units[0]
        if all(_is_filled(samples[column]) for column in axes) and (
            is_told or (is_bare and _lie_in_a_space(axes, others, samples, varied))
        ):
            return axes
    return ()


def sky_among(samples: Mapping[str, np.ndarray]) -> tuple[str, ...]:
    """Right ascension and declination, then any parallax and proper motions, which a star cluster shares."""
    filled = [column for column, sample in samples.items() if _is_filled(sample)]
    names = {column: _bare_name(column) for column in filled}
    ascension, declination, *astrometry = (
        next((column for column, name in names.items() if re.fullmatch(pattern, name)), None)
        for pattern in (_RIGHT_ASCENSION, _DECLINATION, *_ASTROMETRY)
    )
    if not ascension or not declination:
        return ()
    if (np.abs(samples[ascension]) > 360).any() or (np.abs(samples[declination]) > 90).any():
        return ()
    return ascension, declination, *filter(None, astrometry)


def sky_position(table: Table, columns: Sequence[str]) -> tuple[str, ...]:
    """Right ascension and declination among the columns, if they are there and in degrees."""
    numeric = [column for column in columns if column in table.frame and kind_of(table, column) == "number"]
    named = [c for c in numeric if re.fullmatch(f"{_RIGHT_ASCENSION}|{_DECLINATION}", _bare_name(c))]
    found = sky_among({column: numbers_of(table, column) for column in named})
    return found if all(symbol_of(unit_of(table, column)) in ("", "deg") for column in found) else ()


def _bare_name(column: str) -> str:
    return re.sub(r"[\W_]", "", name_without_unit(column).lower())


def _go_together(one: str, other: str) -> bool:
    return symbol_of(one) == symbol_of(other) or (is_length(one) and is_length(other))


def _is_filled(sample: np.ndarray) -> bool:
    return bool(2 * np.isfinite(sample).sum() >= max(len(sample), 1))


def _varies(sample: np.ndarray) -> bool:
    return bool(np.nanmin(sample) < np.nanmax(sample))


def is_elongated(x: np.ndarray, y: np.ndarray) -> bool:
    finite = (values[np.abs(values) < 1e100] for values in (x, y))
    narrow, wide = sorted(np.ptp(values) if len(values) else 0 for values in finite)
    return bool(wide > _MOST_ELONGATION * narrow > 0)


def _lie_in_a_space(
    axes: tuple[str, ...], others: list[str], samples: Mapping[str, np.ndarray], varied: Sequence[str]
) -> bool:
    """Whether columns that are called just x and y are coordinates, by their values."""
    if len(axes) == 2 and is_elongated(samples[axes[0]], samples[axes[1]]):
        return False
    if not others:
        return True
    if not {*axes[:2]} <= {*varied} or axes[0].isupper() != axes[1].isupper():
        return False
    rows = sample_of(len(samples[axes[0]]), _ROWS_CORRELATED)
    ranks = pd.DataFrame({column: samples[column][rows] for column in [*axes, *others]}).rank()
    with np.errstate(all="ignore"):
        rises = ranks.corrwith(ranks[axes[0]]) > _RISES_WITH if len(rows) >= 20 else None
    return rises is None or not (rises[list(axes)].all() and rises[others].sum() >= 2)


def has_missing_fixes(table: Table, place: Sequence[str]) -> bool:
    """Whether several rows are at exactly (0, 0), away from all others."""
    latitude, longitude = (numbers_of(table, column) for column in place)
    at_zero = (latitude == 0) & (longitude == 0)
    if np.count_nonzero(at_zero) < 2:
        return False
    rest = np.abs(np.column_stack([latitude, longitude])[~at_zero])
    rest = rest[(rest <= 360).all(axis=1)]
    is_rounded = np.array_equal(rest, rest.round(1))
    return len(rest) > 0 and bool(rest.max(axis=1).min() > (_AWAY_IF_ROUNDED if is_rounded else _AWAY))


def refuse_distance_matrix(table: Table) -> None:
    """Refuses a square, symmetric table with a zero diagonal. One triangle of it may be blank."""
    rows = len(table.frame)
    numeric = [column for column in table.frame.columns if kind_of(table, column) == "number"]
    # A first row or column of numbers may be the items' names.
    size = min(rows, len(numeric))
    picked = sample_of(size, _MATRIX_ROWS_CHECKED)
    squares = []
    if size and max(rows, len(numeric)) <= size + 1:
        squares.append(np.array([numbers_of(table, numeric[i - size], picked - size) for i in picked]))
    picked = sample_of(rows, _MATRIX_ROWS_CHECKED)
    squares += [m[np.ix_(picked, picked)] for m in table.vectors.values() if m.shape[1] == rows]
    if any(map(_holds_distances, squares)):
        raise InputError(
            "This table is a distance matrix: it is square and symmetric, with zeros on its diagonal. "
            "Its columns are not measurements. Open the table that the distances were worked out from, "
            'with one row a point. In Python, dbscan_core.DBSCAN(metric="precomputed") takes the matrix.'
        )


def _holds_distances(square: np.ndarray) -> bool:
    whole = np.where(np.isnan(square), square.T, square)
    if len(whole) < 3 or not np.isfinite(whole).all() or whole.max() <= 0:
        return False
    rounding = 1e-6 * whole.max()
    is_symmetric = whole.min() >= -rounding and np.allclose(whole, whole.T, rtol=1e-4, atol=rounding)
    return bool(is_symmetric and whole.diagonal().max() <= rounding)
