"""Finds places in their usual forms, and adds them to a table's frame as latitude and longitude."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.parallel import checkpoint
from dbscan_explorer.tables import place_cells
from dbscan_explorer.tables.arrays import blanked, flags, matches, sample
from dbscan_explorer.tables.grid import free_name
from dbscan_explorer.tables.kinds import MISSING_WORDS
from dbscan_explorer.tables.place_names import GeoAxis, axes_in, axis_of, suggests_place, words_of
from dbscan_explorer.tables.table import Place, Table
from dbscan_explorer.tables.typed import as_text, is_number_list, is_text, longest_list
from dbscan_explorer.wording import counted, list_of, quoted

_LARGEST: dict[GeoAxis, int] = {"latitude": 90, "longitude": 360}  # some count longitudes east from 0 to 360
_SIDES: dict[GeoAxis, str] = {"latitude": "NS", "longitude": "EW"}
_MOST_OUT_OF_RANGE = 0.01  # a few mistyped points do not make a map a plane
_LONGEST_CELL = 500
_SAME_PLACE = 1e-4  # degrees: portals round the separate columns and the joined one differently


class _Found(NamedTuple):
    source: str
    axes: dict[str, np.ndarray]  # such as "latitude" or "x" -> values
    what: str  # what the cells hold, in words for the note
    filled: int  # how many cells hold anything
    is_longitude_first: bool = False
    keeps_name: bool = False  # the values replace the source column in the frame


def with_places(table: Table, geometries: dict[str, bool], first: Table | None) -> Table:
    """Add the places found in the cells. Where a pair's order is unclear, the `first` file's is used."""
    swapped = {first.derived[p.latitude] for p in first.places if p.is_longitude_first} if first else set()
    found = [*_single_axes(table)]
    for name in table.cells.column_names:
        checkpoint()
        is_free = all(each.source != name for each in found)
        if is_free and (points := _points(table, name, geometries.get(name), name in swapped)):
            if _is_known(table, points):
                table = replace(table, not_features=table.not_features | {name})
            else:
                found.append(points)
    named: dict[str, list[str]] = {"latitude": [], "longitude": []}
    for each in found:
        table, names = _with_found(table, each, found)
        if len(names) == 1:
            named[next(iter(each.axes))] += names
        elif "latitude" in each.axes:
            table = replace(table, places=(*table.places, Place(names[0], names[1], each.is_longitude_first)))
        else:
            table = replace(table, coordinates=table.coordinates or tuple(names))
    if len(named["latitude"]) == len(named["longitude"]):
        table = replace(table, places=(*table.places, *map(Place, named["latitude"], named["longitude"])))
    return table


def axes_of_points(x: np.ndarray, y: np.ndarray, z: np.ndarray, is_projected: bool) -> dict[str, np.ndarray]:
    """Latitude and longitude, unless the file or the values tell that the points are projected."""
    if is_projected or not _are_degrees(y, x):
        axes = {"x": x, "y": y, "z": z}
    else:
        axes = {"latitude": y, "longitude": x, "elevation": z}
    return dict(list(axes.items())[: 3 if np.isfinite(z).any() else 2])


def _are_degrees(latitudes: np.ndarray, longitudes: np.ndarray) -> bool:
    is_beyond = (abs(latitudes) > _LARGEST["latitude"]) | (abs(longitudes) > _LARGEST["longitude"])
    is_known = np.isfinite(latitudes) & np.isfinite(longitudes)
    return bool(is_beyond[is_known].sum() <= _MOST_OUT_OF_RANGE * is_known.sum())


def _with_found(table: Table, found: _Found, all_found: list[_Found]) -> tuple[Table, list[str]]:
    source, taken = found.source, set(table.frame.columns)
    sources = {each.source for each in all_found}
    is_shared = any(each is not found and each.axes.keys() & found.axes.keys() for each in all_found)
    is_shared |= any(name.lower() in found.axes or axis_of(name) in found.axes for name in taken - sources)
    stem = re.sub(r"(?i)[\W_]*e[67]$", "", source)
    if found.keeps_name:
        names = [source]
    elif axis_of(stem) in found.axes and len(found.axes) == 1:
        names = [free_name(stem, taken)]
    else:
        # "lat_lon latitude" would name both axes.
        words = [word for word in words_of(source) if not axes_in(word)]
        prefix = f"{' '.join(words) or 'point' if axes_in(source) else source} " if is_shared else ""
        names = [free_name(prefix + axis, taken) for axis in found.axes]
    values = dict(zip(names, found.axes.values(), strict=True))
    note = f"holds {found.what}, read as {'degrees' if found.keeps_name else list_of([*map(quoted, names)])}."
    if unread := found.filled - np.isfinite(values[names[0]]).sum():
        note += f" No place could be read from {counted(unread, 'cell')}."
    table = table.with_derived(source, values, note)
    if not found.keeps_name:
        table = replace(table, not_features=table.not_features | {source})
    return table, names


def _is_known(table: Table, found: _Found) -> bool:
    """Whether two columns of numbers hold these places already, as in files from open-data portals."""
    numbers = table.frame.select_dtypes("number")

    def has_column(axis: str) -> bool:
        values, rows = found.axes[axis], np.isfinite(found.axes[axis])
        columns = (numbers[name].to_numpy(float) for name in numbers if axis in (axis_of(name), name.lower()))
        return any(np.allclose(column[rows], values[rows], rtol=0, atol=_SAME_PLACE) for column in columns)

    return all(map(has_column, list(found.axes)[:2]))


def _filled(table: Table, cells: pa.Array) -> pa.Array:
    if pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type):
        return cells
    text = pc.utf8_trim_whitespace(as_text(cells))
    return blanked(text, flags(pc.is_in(text, pa.array([*MISSING_WORDS, *table.options.missing]))))


def _probe(table: Table, name: str) -> pa.Array | None:
    """Some cells of a column that was not read as plain numbers, if they could be places."""
    cells, kind = table.cells[name].chunk(0), table.frame[name].dtype.kind
    is_watts = table.units.get(name) == "W"
    if kind == "M" or (kind in "if" and name not in table.notes and not is_watts):
        return None
    if is_text(cells.type):
        probe = sample(blanked(cells, flags(pc.equal(cells, ""))))
        if not len(probe) or np.median(pc.binary_length(probe)) > _LONGEST_CELL:
            return None
    elif is_number_list(cells.type):
        probe = sample(cells)
        if longest_list(probe) not in (2, 3):
            return None
    elif pa.types.is_struct(cells.type) or "binary" in str(cells.type):
        probe = sample(cells)
    else:
        return None
    probe = _filled(table, probe).drop_null()
    has_digits = len(probe) and (not is_text(probe.type) or _most(matches(probe, r"(?s).*\d.*")))
    return probe if has_digits else None


def _most(truths: np.ndarray) -> bool:
    return bool(2 * truths.sum() > len(truths))


def _points(table: Table, name: str, is_projected: bool | None, was_longitude_first: bool) -> _Found | None:
    """The points in a column, if each cell has one. `is_projected` is None unless the format says."""
    if table.frame[name].dtype.kind in "if" or (probe := _probe(table, name)) is None:
        return None
    readers: list[Callable[[pa.Array], place_cells.CellPoints]] = [place_cells.read_wkb]
    if is_text(probe.type) and _most(matches(probe, r"(?is)\{.*|.*point.*")):
        readers = [place_cells.read_wkt, place_cells.read_geojson, place_cells.read_keyed]
        readers += [] if is_projected is None else [place_cells.read_native]
    for read in readers:
        if _most(np.isfinite(read(probe).x)):
            cells = _filled(table, table.cells[name].chunk(0))
            x, y, z, states_projection = read(cells)
            axes = axes_of_points(x, y, z, is_projected or states_projection)
            return _Found(name, axes, "points", len(cells) - cells.null_count)
    if not is_text(probe.type):
        return None
    is_named = suggests_place(name) and _most(matches(probe, r"(?s).*(?:\d[.°º]|\d,\d.*\d,\d).*"))
    if not is_named and not _most(matches(probe, r".*(?:[NS].*[EW]|[EW].*[NS]).*")):
        return None
    for spelling in place_cells.PAIR_SPELLINGS:
        one, other = place_cells.read_pairs(probe, spelling)
        is_lettered = (one.sides > 0) & (other.sides > 0) & matches(probe, ".*[.,°º].*")
        if _most(np.isfinite(one.degrees) & (is_named | is_lettered)):
            return _pairs(name, _filled(table, table.cells[name].chunk(0)), spelling, was_longitude_first)
    return None


def _pairs(name: str, cells: pa.Array, spelling: str, was_longitude_first: bool) -> _Found:
    one, other = place_cells.read_pairs(cells, spelling)
    a, b, filled = one.degrees, other.degrees, len(cells) - cells.null_count
    fits, fits_swapped = _are_degrees(a, b), _are_degrees(b, a)
    if not fits and not fits_swapped:
        return _Found(name, {"x": a, "y": b}, "pairs of numbers", filled)
    if fits != fits_swapped:
        is_swapped = fits_swapped
    elif len(axes_in(name)) == 2:
        is_swapped = axes_in(name)[0] == "longitude"
    else:
        is_swapped = was_longitude_first or "xy" in "".join(words_of(name))
    swaps = np.where(one.sides > 0, one.has("EW"), is_swapped)
    is_swapped = bool(_most(swaps[np.isfinite(a)]))
    axes = {"latitude": np.where(swaps, b, a), "longitude": np.where(swaps, a, b)}
    what = f"places with the {'longitude' if is_swapped else 'latitude'} first"
    return _Found(name, axes, what, filled, is_swapped)


def _single_axes(table: Table) -> Iterator[_Found]:
    """Columns with a latitude or a longitude in each cell, other than as a plain number of degrees."""
    names = table.cells.column_names
    unnamed: dict[GeoAxis, list[str]] = {"latitude": [], "longitude": []}
    is_told = False  # whether anything shows that 4.5N and 7.1W are degrees, not newtons and watts
    for name, following in zip(names, [*names[1:], None], strict=True):
        axis, probe = axis_of(name), _probe(table, name)
        if probe is None or not is_text(probe.type):
            if axis and table.frame[name].dtype.kind in "if":
                yield from _from_numbers(table, name, axis, following)
        elif axis:
            if _most(np.isfinite(place_cells.read_angles(probe).degrees)):
                yield _from_angles(table, name, axis, keeps_name=True)
        elif _most(matches(probe, r"(?i)(?:[NSEW].*[.,°º].*|.*[.,°º].*[NSEW])")):
            angles = place_cells.read_angles(probe)
            for each, sides in _SIDES.items():
                if _most(angles.has(sides) & (abs(angles.degrees) <= _LARGEST[each])):
                    unnamed[each].append(name)
                    is_told |= bool(angles.has("SE").any() or matches(probe, "[NW].*|.*[°º].*").any())
                    is_told |= suggests_place(name) or bool(re.fullmatch(r"(?i)[xy]|column_\d+", name))
    if is_told and all(unnamed.values()):
        for each, columns in unnamed.items():
            yield from (_from_angles(table, name, each, keeps_name=False) for name in columns)


def _from_angles(table: Table, name: str, axis: GeoAxis, keeps_name: bool) -> _Found:
    cells = _filled(table, table.cells[name].chunk(0))
    angles = place_cells.read_angles(cells)
    is_sound = ((angles.sides == 0) | angles.has(_SIDES[axis])) & (abs(angles.degrees) <= _LARGEST[axis])
    values = np.where(is_sound, angles.degrees, np.nan)
    return _Found(name, {axis: values}, f"{axis}s", len(cells) - cells.null_count, keeps_name=keeps_name)


def _from_numbers(table: Table, name: str, axis: GeoAxis, following: str | None) -> Iterator[_Found]:
    values = table.frame[name].to_numpy(float)
    known = values[np.isfinite(values)]
    if not len(known):
        return
    if (power := re.search(r"(?i)e([67])$", name)) and abs(known).max() > _LARGEST[axis]:
        degrees = values / 10 ** int(power[1])
        degrees[abs(degrees) > _LARGEST[axis]] = np.nan
        yield _Found(name, {axis: degrees}, f"degrees times 1e{power[1]}", len(known))
    elif following and known.min() >= 0 and known.max() <= _LARGEST[axis]:
        # The next column may hold the hemisphere. It gives its sign to degrees, not to minutes or seconds.
        letters = table.cells[following].chunk(0)
        is_degrees = {"m", "s", "min", "sec", "minutes", "seconds"}.isdisjoint(words_of(name))
        if is_text(letters.type) and is_degrees:
            is_negative = matches(letters, rf"\s*{_SIDES[axis][1]}\s*")
            if is_negative.any() and matches(letters, rf"\s*[{_SIDES[axis]}]\s*")[np.isfinite(values)].all():
                what = f"{axis}s with their hemisphere in {quoted(following)}"
                signed = np.where(is_negative, -values, values)
                yield _Found(name, {axis: signed}, what, len(known), keeps_name=True)
