"""Finds places in their usual forms, and adds them to a table's frame as latitude and longitude."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.parallel import checkpoint
from dbscan_explorer.tables import place_cells
from dbscan_explorer.tables.arrays import matches, sample, without
from dbscan_explorer.tables.grid import free_name
from dbscan_explorer.tables.kinds import MISSING_WORDS
from dbscan_explorer.tables.place_names import GeoAxis, axes_in, axis_of, suggests_place, words_of
from dbscan_explorer.tables.shapes import Shapes, look_like_shapes, read_shapes
from dbscan_explorer.tables.systems import WGS84, code_of, crs_of, has_x_and_y, system_of_code, to_degrees
from dbscan_explorer.tables.table import Geometry, Place, Table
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
    # Centroids and converted points are named last, so that they take no name that a stored recipe uses.
    is_worked_out: bool = False
    stem: str = ""  # what the names start with, if they replace points that were read from the same cells


def with_places(table: Table, geometries: dict[str, str], first: Table | None) -> Table:
    """Add the places found in the cells. Where a pair's order is unclear, the `first` file's is used."""
    swapped = {first.derived[p.latitude] for p in first.places if p.is_longitude_first} if first else set()
    found = [*_single_axes(table)]
    for name in table.cells.column_names:
        checkpoint()
        if any(each.source == name for each in found) or table.frame[name].dtype.kind in "ifM":
            continue
        if name in geometries or _holds_shapes(table.cells[name].chunk(0)):
            table, own = _with_shapes(table, name, geometries.get(name))
        else:
            own = [*filter(None, [_points(table, name, name in swapped)])]
        table = replace(table, not_features=table.not_features | {each.source for each in own})
        found += [each for each in own if not _is_known(table, each)]
    named: dict[str, list[str]] = {"latitude": [], "longitude": []}
    for each in sorted(found, key=lambda each: each.is_worked_out):
        rivals = [other for other in found if other.is_worked_out == each.is_worked_out]
        table, names = _with_found(table, each, rivals)
        if len(names) == 1:
            named[next(iter(each.axes))] += names
        elif "latitude" in each.axes:
            place = Place(names[0], names[1], each.is_longitude_first)
            table = replace(table, places=(place, *table.places) if each.stem else (*table.places, place))
            if each.is_worked_out:  # x and y are the same places again
                table = replace(table, not_features=table.not_features | {*table.coordinates[:2]})
        elif each.stem or not table.coordinates:
            table = replace(table, coordinates=tuple(names))
    if len(named["latitude"]) == len(named["longitude"]):
        table = replace(table, places=(*table.places, *map(Place, named["latitude"], named["longitude"])))
    return table


def axes_of_points(xyz: np.ndarray, is_projected: bool) -> dict[str, np.ndarray]:
    """Latitude and longitude, unless the file or the values tell that the points are projected."""
    x, y, z = xyz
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
    elif found.stem:
        names = [free_name(f"{found.stem} {axis}", taken) for axis in found.axes]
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
        names = (name for name in numbers if axis in (axis_of(name), name.lower().removeprefix("geometry ")))
        columns = (numbers[name].to_numpy(float) for name in names)
        return any(np.allclose(column[rows], values[rows], rtol=0, atol=_SAME_PLACE) for column in columns)

    return all(map(has_column, list(found.axes)[:2]))


def _filled(table: Table, cells: pa.Array) -> pa.Array:
    return without(pc.utf8_trim_whitespace(as_text(cells)), [*MISSING_WORDS, *table.options.missing])


def _probe(table: Table, name: str) -> pa.Array | None:
    """Some cells of a column that was not read as plain numbers, if they could be places."""
    cells, kind = table.cells[name].chunk(0), table.frame[name].dtype.kind
    is_watts = table.units.get(name) == "W"
    if kind == "M" or (kind in "if" and name not in table.notes and not is_watts):
        return None
    if is_text(cells.type):
        probe = sample(without(cells, [""]))
        if not len(probe) or np.median(pc.binary_length(probe)) > _LONGEST_CELL:
            return None
    elif is_number_list(cells.type):
        probe = sample(cells)
        if longest_list(probe) not in (2, 3):
            return None
    elif pa.types.is_struct(cells.type):
        probe = sample(cells)
    else:
        return None
    probe = _filled(table, probe).drop_null()
    return probe if _most(matches(probe, r"(?s).*\d.*")) else None


def _most(truths: np.ndarray) -> bool:
    return bool(2 * truths.sum() > len(truths))


def _holds_shapes(cells: pa.Array) -> bool:
    if pa.types.is_struct(cells.type) or is_text(cells.type):
        probe = as_text(sample(without(cells, [""]) if is_text(cells.type) else cells))
        return _most(look_like_shapes(without(probe, MISSING_WORDS).drop_null()))
    return cells.type in (pa.binary(), pa.large_binary()) and _most(look_like_shapes(sample(cells)))


def _with_shapes(table: Table, name: str, declared: str | None) -> tuple[Table, list[_Found]]:
    """The table with WKT in place of any WKB, and the places of the shapes."""
    cells = table.cells[name].chunk(0)
    is_binary = cells.type in (pa.binary(), pa.large_binary())
    cells = cells if is_binary else _filled(table, cells)
    shapes = read_shapes(cells)
    is_read = np.isfinite(shapes.centres[:, 0])
    if declared is None and 2 * is_read.sum() <= len(cells) - cells.null_count and not shapes.is_point.any():
        return table, []
    codes = np.unique(shapes.codes[is_read]).tolist()
    assumed = WGS84 if _are_degrees(shapes.centres[:, 1], shapes.centres[:, 0]) and not any(codes) else ""
    systems = {code: system_of_code(code) or declared or assumed for code in codes or [0]}
    if is_binary or declared is not None:
        table = _with_geometry(table, name, shapes, systems)
    return table, [*_places_of(name, shapes, systems, len(cells) - cells.null_count)] if codes else []


def _with_geometry(table: Table, name: str, shapes: Shapes, systems: dict[int, str]) -> Table:
    """WKT is taken for degrees, so any other system is named in the cell, as PostGIS names it."""
    for stated, system in systems.items():
        if (code := code_of(system)) not in (None, 4326):
            rows = (shapes.codes == stated) & shapes.wkt.astype(bool)
            shapes.wkt[rows] = f"SRID={code};" + shapes.wkt[rows]
    text, (system, *others) = pa.array(shapes.wkt, pa.string()), set(systems.values())
    cells = table.cells.set_column(table.cells.column_names.index(name), name, text)
    geometries = table.geometries | {
        name: Geometry(pa.array(shapes.wkb, pa.binary()), "" if others else system)
    }
    frame = table.frame.copy(deep=False)
    frame[name] = text.to_pandas()
    return replace(table, cells=cells, frame=frame, geometries=geometries)


def _places_of(name: str, shapes: Shapes, systems: dict[int, str], filled: int) -> Iterator[_Found]:
    """The points as they stand, and then any centroids and any points turned into degrees."""
    (x, y, z), system = shapes.centres.T, next(filter(None, systems.values()), "")
    points = axes_of_points(np.where(shapes.is_point, [x, y, z], np.nan), has_x_and_y(system))
    if shapes.is_point.any():
        yield _Found(name, points, "points", filled)
    degrees = np.full((len(x), 2), np.nan)
    for code, own in systems.items():
        rows = shapes.codes == code
        degrees[rows] = to_degrees(shapes.centres[rows], own or system or WGS84)
    longitudes, latitudes = degrees.T
    is_on_earth = np.isfinite(latitudes).any() and _are_degrees(latitudes, longitudes)
    axes = {"latitude": latitudes, "longitude": longitudes} if is_on_earth else {"x": x, "y": y}
    if all(np.array_equal(axes[axis], points.get(axis, ()), equal_nan=True) for axis in axes):
        return
    has_others = np.isfinite(x[~shapes.is_point]).any()
    what = "lines or polygons, which are clustered by their centroids" if has_others else "points"
    if is_on_earth and has_x_and_y(system):
        what = f"{what} (in {quoted(crs_of(system).name)})"
    replaces = shapes.is_point.any() and axes.keys() <= points.keys()
    stem = "" if not replaces else "centroid" if has_others else "converted"
    yield _Found(name, axes, what, filled, is_worked_out=True, stem=stem)


def _points(table: Table, name: str, was_longitude_first: bool) -> _Found | None:
    """The points in a column, if each cell has a record or a pair of numbers."""
    if (probe := _probe(table, name)) is None:
        return None
    if _most(np.isfinite(place_cells.read_keyed(probe)[0])):
        cells = _filled(table, table.cells[name].chunk(0))
        xyz = np.vstack([place_cells.read_keyed(cells), np.full(len(cells), np.nan)])
        return _Found(name, axes_of_points(xyz, False), "points", len(cells) - cells.null_count)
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
        if probe is None:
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
