"""The Python scripts: a recipe and one call for this package, and a plan for scikit-learn.

Text from the file appears only in string literals, never in a comment.
"""

import math
from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from functools import singledispatch

import numpy as np

from dbscan_explorer.features.columns import kind_of
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.hdbscan import Hdbscan
from dbscan_explorer.features.methods.kmeans import Kmeans
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.methods.stops import Stops
from dbscan_explorer.features.scoring import FAR_SHARE, scorer_of
from dbscan_explorer.recipe import Recipe, RowFilter
from dbscan_explorer.snippets import plan as words
from dbscan_explorer.snippets.data import ScriptData
from dbscan_explorer.snippets.plan import Plan, ScriptStep

_LINE_LENGTH = 100
_AS_TEXT = "dtype=str, na_filter=False, index_col=False"


def package_code(recipe: Recipe, data: ScriptData) -> str:
    classes: set[str] = set()
    literal = _literal(replace(recipe, reading=data.options), classes)
    files = data.files[0] if len(data.files) == 1 else list(data.files)
    lines = [
        "from dbscan_explorer import cluster",
        f"from dbscan_explorer.recipe import {', '.join(sorted(classes))}",
        "",
        f"recipe = {literal}",
        *([f"# {data.comment}"] if data.comment else []),
        f"result = cluster({files!r}, recipe=recipe)",
        "table = result.frame  # noise is cluster -1, and a skipped row has no cluster",
        "print(result)",
    ]
    return "\n".join(lines) + "\n"


def _literal(value: object, classes: set[str]) -> str:
    """Python source for a value, without fields at their default. Adds the classes it names to `classes`."""
    if is_dataclass(value):
        classes.add(type(value).__name__)
        given = [(part.name, getattr(value, part.name), part.default) for part in fields(value)]
        items = [f"{name}={_literal(item, classes)}" for name, item, default in given if item != default]
        return type(value).__name__ + _in_brackets(items, "")
    if isinstance(value, tuple):
        return _in_brackets([_literal(item, classes) for item in value], "," if len(value) == 1 else "")
    if isinstance(value, float) and not np.isfinite(value):
        return f"float('{value}')"
    return repr(value.item() if isinstance(value, np.generic) else value)


def _in_brackets(items: list[str], end: str) -> str:
    line = f"({', '.join(items)}{end})"
    if len(line) <= _LINE_LENGTH - 20 and "\n" not in line:  # leaves room for a keyword and its indent
        return line
    return "(" + "".join(f"\n{item}," for item in items).replace("\n", "\n    ") + "\n)"


class Import(str):
    """A line that a method's lines need among the imports of the script."""


def python_code(plan: Plan) -> str:
    lines = ["", "", "keep = np.ones(len(table), dtype=bool)"]
    for step in plan.steps:
        every_row = plan.every_row if step.go_inside is None else None
        lines += ["at_first = keep.copy()"] if every_row else []
        lines += [*_rows(plan, step), *_points(step), *_labels(plan, step, every_row)]
        if step.go_inside is not None:
            lines += ["\n# Go inside one cluster.", f"keep[keep.copy()] = labels == {step.go_inside}"]
    lines += _scores(plan, plan.every_row) if plan.every_row else []
    lines += [
        "",
        "# Noise is -1, and a skipped row has no cluster.",
        f"table[{plan.cluster_column!r}] = pd.Series(labels, index=table.index[keep], dtype='Int64')",
        f"print(table[{plan.cluster_column!r}].value_counts(dropna=False))",
    ]
    for_methods: list[str] = sorted({line for line in lines if isinstance(line, Import)})
    top = [*_imports(plan, for_methods), "", *_read(plan), *_functions(plan)]
    return "\n".join([*top, *(line for line in lines if not isinstance(line, Import))]) + "\n"


def _imports(plan: Plan, for_methods: list[str]) -> Iterator[str]:
    through_ours = plan.data.reader == "package"
    yield from ["import io", ""] if through_ours else []
    yield from ["import numpy as np", "import pandas as pd", *for_methods]
    if through_ours:
        yield "\nfrom dbscan_explorer import tables"
        yield "from dbscan_explorer.snippets import plain_csv"
    if plan.data.points_of:
        classes: set[str] = set()
        _literal(plan.data.points_of, classes)
        yield "from dbscan_explorer.features import prepare"
        yield f"from dbscan_explorer.recipe import {', '.join(sorted(classes))}"
        yield "from dbscan_explorer.snippets.points import table_with_points"


def _read(plan: Plan) -> Iterator[str]:
    data = plan.data
    yield from [f"# {data.comment}"] if data.comment else []
    if data.reader == "own":
        yield from _read_own_file(data)
        return
    source = repr(data.files[0])
    if data.reader == "package":
        yield "# pandas would not read this as the app did, so the app first turns it into plain CSV."
        yield f"read = tables.read_table({source}, tables.{_literal(data.options, set())})"
        if further := list(data.files[1:]):
            yield f"read = tables.stack_tables([read, *(tables.read_like(name, read) for name in {further})])"
        if data.points_of:
            yield "# It also reads any vectors and makes the reduction, which gives the points."
            yield f"space = {_literal(data.points_of, set())}"
            yield "read = table_with_points(prepare(read, space))"
        source = "io.BytesIO(plain_csv(read))"
    yield f"table = pd.read_csv({source}, {_AS_TEXT}, skip_blank_lines=False)"
    if plan.has_odd_names:
        yield f"table.columns = {list(plan.table.frame.columns)}"


def _read_own_file(data: ScriptData) -> Iterator[str]:
    options = data.options
    arguments = [repr(data.files[0]), f"sep={options.separator!r}", f"encoding={options.encoding!r}"]
    if options.header_row != 1:
        arguments.append(f"skiprows={options.header_row - 1}" if options.header_row else "header=None")
    yield f"table = pd.read_csv({', '.join(arguments)}, skipinitialspace=True,"
    yield f"                    {_AS_TEXT})"
    if options.header_row:
        yield "table.columns = [' '.join(name.strip().splitlines()) for name in table.columns]"
        yield "table.columns = table.columns.str.normalize('NFC')"
    else:
        yield "table = table.loc[:, (table != '').any()]"
        yield "table.columns = [f'column_{index + 1}' for index in range(table.shape[1])]"


def _functions(plan: Plan) -> Iterator[str]:
    has_commas = plan.data.reader == "own" and plan.data.options.decimal == ","
    yield "\n\ndef numbers(name, missing=()):"
    yield "    cells = table[name]" + (".str.replace(',', '.')" if has_commas else "")
    # to_numeric drops the last digits of a long number.
    yield "    column = cells.where(pd.to_numeric(cells, errors='coerce').notna()).astype(float)"
    yield "    return column.mask(column.isin(missing)).to_numpy()"
    if plan.has_dates:
        yield "\n\ndef seconds(name):"
        yield "    dates = pd.to_datetime(table[name], format='ISO8601', errors='coerce', utc=True)"
        yield "    return (dates - pd.Timestamp('1970-01-01', tz='UTC')).dt.total_seconds().to_numpy()"
    if any(step.space.by for step in plan.steps):
        yield "\n\ndef groups(name):"
        yield f"    cells = {_texts(plan, 'name')}"
        if not any(step.space.exact_groups for step in plan.steps):
            yield "    cells = cells.map(lambda text: ' '.join(text.split()))"
        yield "    return np.where(cells == '', np.nan, pd.factorize(cells)[0])"


def _texts(plan: Plan, name: str) -> str:
    return f"table[{name}].fillna('')" + (".str.strip(' ')" if plan.data.reader == "own" else "")


def _column(step: ScriptStep, column: str) -> str:
    if kind_of(step.features.table, column) == "date":
        return f"seconds({column!r})"
    codes = step.codes_in(column)
    return f"numbers({column!r}, missing={codes})" if codes else f"numbers({column!r})"


def _condition(plan: Plan, step: ScriptStep, row_filter: RowFilter) -> str:
    if kind_of(plan.table, row_filter.column) == "text":
        return f"{_texts(plan, repr(row_filter.column))}.isin({plan.listed_texts(row_filter)}).to_numpy()"
    column = _column(step, row_filter.column)
    if row_filter.local:
        clock = f"pd.to_datetime(table[{row_filter.column!r}].str[:19], format='ISO8601', errors='coerce')"
        column = f"({clock} - pd.Timestamp(0)).dt.total_seconds().to_numpy()"
    if row_filter.values is not None:
        listed = f"np.isin({column}, {plan.listed_numbers(row_filter)})"
        return f"{listed} | np.isnan({column})" if "" in row_filter.values else listed
    ends = {">=": row_filter.low, "<=": row_filter.high}
    tests = [f"({column} {sign} {float(end)})" for sign, end in ends.items() if end is not None]
    return " & ".join(tests) or f"~np.isnan({column})"


def _matrix(name: str, columns: list[str]) -> list[str]:
    return [
        f"{name} = np.column_stack([",
        *(f"    {column}," for column in columns),
        "])",
        f"keep &= np.isfinite({name}).all(axis=1)  # a row with a blank is skipped",
    ]


def _rows(plan: Plan, step: ScriptStep) -> Iterator[str]:
    """Leaves `values` for every row, and `keep`."""
    space = step.space
    yield from (f"keep &= {_condition(plan, step, row_filter)}" for row_filter in space.conditions)
    if space.every > 1:
        yield f"keep &= np.arange(len(keep)) % {space.every} == 0"
    yield from _matrix("values", [_column(step, column) for column in space.columns])
    if space.skip_origin:
        yield f"keep &= values.any(axis=1)  # {words.NO_FIX}"
    if space.weights is not None:
        yield f"weights = {_column(step, space.weights)}"
        yield "keep &= np.isfinite(weights)"
    if space.time is not None:
        yield f"times = {_column(step, space.time)}"
        yield "keep &= np.isfinite(times)"
    if step.limits:
        yield f"\n# {words.LIMITS}"
        yield f"limits = np.array({step.limits})"
        groups = [f"groups({column!r})" for column in space.by]
        yield from _matrix("limited", groups + [_column(step, column) for column, _ in space.within])


def _points(step: ScriptStep) -> Iterator[str]:
    """Leaves `points` for the rows that are kept."""
    space, scaler = step.space, step.features.scaler
    if space.distance.on_sphere:
        ordered = "values[:, ::-1]" if space.distance.on_sky else "values"
        yield f"points = np.radians({ordered})  # eps is in radians too"
    elif scaler.changes_nothing:
        yield "points = values"
    else:
        yield f"\n# {step.scaling_comment}"
        yield f"centre = {scaler.centre.tolist()}"
        yield f"spread = {scaler.spread.tolist()}"
        if scaler.has_logs:
            yield f"logged, starts = {step.logged}, {scaler.starts[step.logged].tolist()}"
            yield "skewed = values[:, logged] / starts"
            yield "values[:, logged] = np.sign(skewed) * np.log1p(np.abs(skewed))"
        yield "points = (values - centre) / spread"
    if space.projection:
        yield from ["axes = [", *(f"    {axis.tolist()}," for axis in step.axes), "]"]
        yield 'points = np.einsum("ij,kj->ik", points, axes)  # the columns, added up with these weights'
    if space.distance.by_direction:
        yield f"keep &= points.any(axis=1)  # {words.NO_DIRECTION}"
    yield "points, limited = points[keep], limited[keep]" if step.limits else "points = points[keep]"
    if step.has_tiny_rows:
        yield "points = points / np.abs(points).max(axis=1, keepdims=True)  # or tiny rows pass for zeros"
    if step.shift:
        yield f"# {words.SHIFTED}"
        yield f"points = np.ldexp(points, {step.shift})"


def _power(step: ScriptStep) -> str:
    return "np.inf" if math.isinf(step.space.distance.power) else f"{step.space.distance.power:g}"


def _distances(step: ScriptStep) -> Iterator[str]:
    embedding = step.space.distance.python
    distance = embedding.distance.format("away")
    yield from filter(None, [embedding.points])
    yield "\n\ndef distances(rows, others):"
    yield f"    away = np.linalg.norm(points[rows] - points[others], ord={_power(step)}, axis=1)"
    if step.limits:
        yield "    allowed = (np.abs(limited[rows] - limited[others]) <= limits).all(axis=1)"
        distance = f"np.where(allowed, {distance}, np.inf)"
    yield f"    return {distance}\n"


def _neighbour_graph(step: ScriptStep) -> Iterator[str]:
    power = _power(step)
    yield from map(Import, ["from scipy.sparse import csr_array", "from scipy.spatial import KDTree"])
    yield f"\n# {words.SEARCH}"
    yield f"point_unit = max({step.space.distance.python.chord.format('eps')}, 1e-9 * np.ptp(points))"
    yield "limit_units = 2 * np.maximum(limits, 1e-9 * np.ptp(limited, axis=0) + 1e-300)"
    yield "search = KDTree(np.column_stack(["
    yield "    (points - points.min(axis=0)) / point_unit,"
    yield "    (limited - limited.min(axis=0)) / limit_units,"
    yield "]))"
    yield f"reach = 1.001 * np.linalg.norm([1] + [0.5] * len(limits), ord={power})"
    yield f"pairs = search.query_pairs(reach, p={power}, output_type='ndarray')"
    yield "pairs = pairs[distances(*pairs.T) <= eps]"
    yield "itself = np.arange(len(points))"
    yield "rows, others = np.vstack([pairs, pairs[:, ::-1], np.column_stack([itself, itself])]).T"
    yield "graph = csr_array((np.ones(len(rows)), (rows, others)))  # 1 for neighbours"


def _other_rows(plan: Plan, step: ScriptStep) -> Iterator[str]:
    """Leaves `points` and `labels` for all rows, and the mask `normal`."""
    yield f"\n# {words.OTHERS}"
    yield "normal, keep = keep, at_first"
    yield from [*_rows(plan, step), *_points(step), *_distances(step)]
    yield "counts = " + ("weights[normal].astype(int)" if step.space.weights else "np.ones(len(labels), int)")
    yield "normal, found, labels = normal[keep], labels, np.full(len(points), -1)"
    if not step.method.by_density:  # it labels any row by itself
        yield from _clustering(step.method, step)
        return
    yield f"# {words.JOINS}"
    yield "labels[normal], known = found, np.flatnonzero(normal)"
    if step.method.has_one_eps:
        yield f"sizes = np.array([counts[distances([row], known) <= {step.radius}].sum() for row in known])"
        yield f"known = known[(sizes >= {step.method.min_points}) & (found >= 0)]  # the core points"
    yield from _join_nearest("~normal", step.reaches)


def _join_nearest(rows: str, reaches: list[float]) -> Iterator[str]:
    yield f"reach = np.resize({reaches}, labels.max() + 2)"
    yield f"for row in np.flatnonzero({rows}) if len(known) else []:"
    yield "    away = distances([row], known)"
    yield "    cluster = labels[known[away.argmin()]]"
    yield "    labels[row] = cluster if away.min() <= reach[cluster] else -1"


def _scores(plan: Plan, step: ScriptStep) -> Iterator[str]:
    scorer = scorer_of(plan.steps[-1].features)
    yield f"\n# {words.SCORES}"
    if step.space.scored:
        yield f"points = np.column_stack([{', '.join(_column(step, name) for name in step.space.scored)}])"
        yield f"centre = {scorer.centre.tolist()}"
        yield f"points = (points[keep] - centre) / {scorer.spread.tolist()}"
        yield "points[~np.isfinite(points)] = 0"
        yield from _distances(step.in_space(metric="euclidean"))
    near, unit = f"{scorer.weight} * away[1:{scorer.count}].mean()", scorer.unit
    yield "known, far = np.flatnonzero(normal).repeat(counts), np.full(len(points), np.inf)"
    yield "for row in range(len(points)):"
    yield "    away = np.sort(distances([row], known))"
    yield "    away = away[np.isfinite(away)]"
    yield f"    last = max(int({FAR_SHARE} * len(away)), min(len(away), {scorer.count}))"
    yield "    if len(away) > 1:"
    yield f"        far[row] = max({near}, {0 if step.space.within else 'away[last // 2 : last].mean()'})"
    yield f"table.loc[keep, {plan.score_column!r}] = 1 - {unit} / ({unit} + (far - {scorer.least}).clip(0))"


def _labels(plan: Plan, step: ScriptStep, every_row: ScriptStep | None) -> Iterator[str]:
    lines = [*_clustering(step.method, step), *(_other_rows(plan, every_row) if every_row else [])]
    yield from lines
    if step.found.before:
        yield from [] if set(_distances(step)) <= set(lines) else _distances(step)
        yield f"\n# {words.ASSIGNED}"
        yield f"known = np.flatnonzero({'normal & (labels >= 0)' if every_row else 'labels >= 0'})"
        yield from _join_nearest("labels < 0", step.fringe_limits)


@singledispatch
def _clustering(method: Method, step: ScriptStep) -> Iterator[str]:
    """Leaves `labels` for the `points`. Each method registers its own lines."""
    raise NotImplementedError(method.title)


@_clustering.register
def _dbscan(method: Dbscan, step: ScriptStep) -> Iterator[str]:
    space = step.space
    weights = "" if space.weights is None else ", sample_weight=weights[keep]"
    yield Import("from sklearn.cluster import DBSCAN")
    yield from _distances(step) if step.limits else []
    yield from [f"\n# {words.STANDS_IN}"] if step.stands_in else []
    yield f"\n# {words.WIDENED}"
    if step.limits:
        yield f"eps = {step.radius}"
        yield from _neighbour_graph(step)
        yield f"model = DBSCAN(eps=1, min_samples={method.min_points}, metric='precomputed')"
        yield f"labels = model.fit_predict(graph{weights})"
    else:
        search = f"metric={space.core_metric!r}, algorithm={space.distance.algorithm!r}"
        yield f"model = DBSCAN(eps={step.radius}, min_samples={method.min_points}, {search})"
        yield f"labels = model.fit_predict(points{weights})"
    if method.min_cluster_size > 1:
        sizes = f"np.bincount(labels + 1{'' if space.weights is None else ', weights[keep]'})[1:]"
        yield "\n# Smaller clusters become noise, and the rest are numbered again."
        yield f"large = {sizes} >= {method.min_cluster_size}"
        yield "labels = np.append(np.where(large, np.cumsum(large) - 1, -1), -1)[labels]"


@_clustering.register
def _hdbscan(method: Hdbscan, step: ScriptStep) -> Iterator[str]:
    weight = "len(near)" if step.space.weights is None else "counts[near].sum()"
    chord = step.space.distance.python.chord.format("abs(eps)")
    yield Import("from sklearn.neighbors import KDTree")
    yield from _distances(step)
    yield f"\n# {words.BRANCHES}"
    yield from ["clusters = [  # eps, and rows", *(f"    {branch}," for branch in step.branches), "]"]
    yield from [] if step.space.weights is None else ["counts = weights[keep]"]
    yield f"search, labels = KDTree(points, p={_power(step)}), np.full(len(points), -1)"
    yield "for cluster, (eps, queue) in enumerate(clusters):"
    yield "    labels[queue] = cluster"
    yield "    is_new = labels < 0"
    yield "    for row in queue:"
    yield f"        near = search.query_radius(points[[row]], 1.001 * {chord})[0]"
    yield "        near = near[distances([row], near) <= eps]"
    yield f"        if {weight} >= {method.min_points}:  # it is a core point"
    yield "            labels[row] = cluster"
    yield "            queue.extend(near[is_new[near]])"
    yield "            is_new[near] = False"


@_clustering.register
def _kmeans(method: Kmeans, step: ScriptStep) -> Iterator[str]:
    assert step.found.centres is not None
    yield from filter(None, [step.space.distance.python.points])
    yield f"\n# {words.CENTRES}"
    yield from ["centres = [", *(f"    {centre}," for centre in step.found.centres.tolist()), "]"]
    if by := len(step.space.by):
        yield f"groups_of_parts = limited[{step.first_points.tolist()}, :{by}]"
    yield "labels, least = np.zeros(len(points), int), np.full(len(points), np.inf)"
    yield "for part, middle in enumerate(centres):"
    yield "    away = ((points - middle) ** 2).sum(axis=1)"
    if by:
        yield f"    away[(limited[:, :{by}] != groups_of_parts[part]).any(axis=1)] = np.inf"
    yield "    labels[away < least], least = part, np.minimum(away, least)"


@_clustering.register
def _stops(method: Stops, step: ScriptStep) -> Iterator[str]:
    embedding, by = step.space.distance.python, len(step.space.by)
    yield from filter(None, [embedding.points])
    yield f"\n# {words.RUNS}"
    yield f"eps, shortest = {step.radius}, {method.rule(step.features)[1]}"
    tracks = f"np.unique(limited[:, :{by}], axis=0, return_inverse=True)[1]"
    yield f"tracks = {tracks if by else 'np.zeros(len(points))'}"
    yield "order = np.lexsort((times[keep], tracks))"
    yield "fixes, clock, tracks = points[order], times[keep][order], tracks[order]"
    yield "\n\ndef run_end(fix, step):"
    yield "    at = fix"
    yield "    while 0 <= at + step < len(fixes) and tracks[at + step] == tracks[fix]:"
    yield f"        away = np.linalg.norm(fixes[at + step] - fixes[fix], ord={_power(step)})"
    yield f"        if {embedding.distance.format('away')} > eps:"
    yield "            break"
    yield "        at += step"
    yield "    return at\n\n"
    yield "inside, joined = np.zeros((2, len(fixes)), dtype=bool)  # in a stop, and in that of the fix before"
    yield "for fix in range(len(fixes)):"
    yield "    first, last = run_end(fix, -1), run_end(fix, 1)"
    yield "    if clock[last] - clock[first] >= shortest:"
    yield "        inside[first : last + 1] = joined[first + 1 : last + 1] = True"
    yield "labels = np.where(inside, np.cumsum(inside & ~joined) - 1, -1)[np.argsort(order)]"
    yield "labels = pd.factorize(np.where(labels < 0, np.nan, labels))[0]  # numbered by their first row"
