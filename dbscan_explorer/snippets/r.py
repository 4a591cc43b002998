"""A plan as R. Text from the file appears only in string literals, never in a comment."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import singledispatch
from unicodedata import normalize

from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import kind_of
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.hdbscan import Hdbscan
from dbscan_explorer.features.methods.kmeans import Kmeans
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.methods.stops import Stops
from dbscan_explorer.features.scoring import FAR_SHARE, scorer_of
from dbscan_explorer.recipe import RowFilter, Space
from dbscan_explorer.snippets import plan as words
from dbscan_explorer.snippets.data import columns_used
from dbscan_explorer.snippets.plan import Plan, ScriptStep

_AS_TEXT = 'colClasses = "character", na.strings = character()'
_ENCODINGS = {"utf-8": 'encoding = "UTF-8"', "utf-8-sig": 'fileEncoding = "UTF-8-BOM"'}
# By the power of the norm: its value for each column of `differences`, and how far the square of the
# Euclidean norm, which is all that R's search knows, can be from its square.
_NORMS = {
    1: ("colSums(differences)", "1"),
    2: ("sqrt(colSums(differences^2))", "1"),
    math.inf: ("c(do.call(pmax, asplit(differences, 1)))", "ncol(points)"),
}


def r_code(plan: Plan) -> str:
    lines = ["", "keep <- rep(TRUE, nrow(table))"]
    for step in plan.steps:
        every_row = plan.every_row if step.go_inside is None else None
        lines += ["at_first <- keep"] if every_row else []
        lines += [*_rows(plan, step), *_points(step), *_labels(plan, step, every_row)]
        if step.go_inside is not None:
            lines += ["\n# Go inside one cluster.", f"keep[keep] <- labels == {step.go_inside + 1}"]
    lines += _scores(plan, plan.every_row) if plan.every_row else []
    cluster = f"table[[{_text(plan.cluster_column)}]]"
    lines += [
        "",
        "# In R, noise is 0 and clusters start at 1, one more than in the app. A skipped row is NA.",
        f"{cluster} <- replace(rep(NA_integer_, nrow(table)), keep, labels)",
        f"print(summary(factor({cluster})))",
    ]
    top = ["library(dbscan)", "", *_read(plan), *_functions(plan)]
    return "\n".join([*top, *lines]) + "\n"


def _text(text: str) -> str:
    """A string literal in ASCII, which reads the same in every locale."""

    def spelled(character: str) -> str:
        if " " <= character <= "~":
            return "\\" + character if character in '"\\' else character
        return f"\\U{{{ord(character):x}}}" if character != "\0" else ""  # R has no NUL

    return f'"{"".join(map(spelled, text))}"'


def _vector(items: Iterable[object]) -> str:
    return f"c({', '.join(map(str, items))})"


def _read(plan: Plan) -> Iterator[str]:
    data = plan.data
    yield from [f"# {data.comment}"] if data.comment else []
    if data.reader == "own":
        yield from _read_own_file(plan)
        return
    if len(data.files) > 1:  # `read` would force the first file's separator and decimal mark on the others
        raise InputError("An R script reads one file. Join the files first with `dbscan-explorer read`.")
    source = _text(data.files[0])
    if data.reader == "package":
        reading, source = asdict(data.options), "plain"
        options = [f"--missing={value}" for value in reading.pop("missing")]
        del reading["condition"]  # one file has none
        given = {key.replace("_", "-"): value for key, value in reading.items() if value is not None}
        options += [f"--{key}" for key, value in given.items() if value is True]
        options += [f"--{key}={value}" for key, value in given.items() if not isinstance(value, bool)]
        yield "# read.csv would not read this as the app did, so the app first turns it into plain CSV."
        yield 'plain <- tempfile(fileext = ".csv")'
        yield f"arguments <- {_vector(map(_text, ['read', *options, '--', *data.files]))}"
        yield 'stopifnot(system2("dbscan-explorer", shQuote(arguments), stdout = plain) == 0)'
    yield f'table <- read.csv({source}, encoding = "UTF-8", check.names = FALSE, blank.lines.skip = FALSE,'
    yield f"                  {_AS_TEXT})"
    if plan.has_odd_names:
        yield f"names(table) <- {_vector(map(_text, plan.table.frame.columns))}"


def _read_own_file(plan: Plan) -> Iterator[str]:
    options = plan.data.options
    encoding = _ENCODINGS.get(str(options.encoding), f"fileEncoding = {_text(str(options.encoding))}")
    arguments = [_text(plan.data.files[0]), f"sep = {_text(str(options.separator))}", encoding]
    if options.header_row and options.header_row > 1:
        arguments.append(f"skip = {options.header_row - 1}")
    # Left to read the names itself, R shifts them when the rows end in a spare separator.
    yield f"table <- read.csv({', '.join(arguments)}, header = FALSE,"
    yield f"                  {_AS_TEXT})"
    if not options.header_row:
        yield 'table <- table[colSums(table != "") > 0]'
        yield 'names(table) <- paste0("column_", seq_along(table))'
        return
    yield 'table <- setNames(table[-1, , drop = FALSE], gsub("\\n", " ", trimws(unlist(table[1, ]))))'
    for name in sorted(columns_used(plan.steps[-1].space)):
        if (decomposed := normalize("NFD", name)) != name:  # the app joins accents to their letters
            yield f"names(table)[names(table) == {_text(decomposed)}] <- {_text(name)}"


def _functions(plan: Plan) -> Iterator[str]:
    has_commas = plan.data.reader == "own" and plan.data.options.decimal == ","
    cells = 'chartr(",", ".", table[[name]])' if has_commas else "table[[name]]"
    yield "numbers <- function(name, missing = c()) {"
    yield f"  column <- suppressWarnings(as.numeric({cells}))"
    yield "  replace(column, column %in% missing, NA)"
    yield "}"
    if plan.has_dates:
        yield "seconds <- function(name) {"
        yield '  dates <- paste(chartr("T", " ", table[[name]]), "00:00:00")'
        yield '  read <- function(text, format) as.numeric(as.POSIXct(text, tz = "UTC", format = format))'
        yield '  zoned <- read(sub("([-+]..):(..) ", "\\\\1\\\\2 ", dates), "%Y-%m-%d %H:%M:%OS%z")'
        yield '  ifelse(is.na(zoned), read(dates, "%Y-%m-%d %H:%M:%OS"), zoned)'
        yield "}"
    if any(step.space.by for step in plan.steps):
        texts = _texts(plan, "name")
        if not any(step.space.exact_groups for step in plan.steps):
            texts = r'trimws(gsub("[\\h\\v]+", " ", table[[name]], perl = TRUE))'
        yield f'groups <- function(name) as.integer(factor({texts}, exclude = ""))'


def _texts(plan: Plan, name: str) -> str:
    return f"trimws(table[[{name}]])" if plan.data.reader == "own" else f"table[[{name}]]"


def _column(step: ScriptStep, column: str) -> str:
    if kind_of(step.features.table, column) == "date":
        return f"seconds({_text(column)})"
    codes = step.codes_in(column)
    return f"numbers({_text(column)}{f', missing = {_vector(codes)}' if codes else ''})"


def _condition(plan: Plan, step: ScriptStep, row_filter: RowFilter) -> str:
    if kind_of(plan.table, row_filter.column) == "text":
        wanted = _vector(map(_text, plan.listed_texts(row_filter)))
        return f"{_texts(plan, _text(row_filter.column))} %in% {wanted}"
    column = _column(step, row_filter.column)
    if row_filter.local:
        column = f'as.numeric(as.POSIXct(table[[{_text(row_filter.column)}]], "UTC", format = "%F %T"))'
    if row_filter.values is not None:
        blank = ["NA"] if "" in row_filter.values else []
        return f"{column} %in% {_vector([*plan.listed_numbers(row_filter), *blank])}"
    ends = {">=": row_filter.low, "<=": row_filter.high}
    tests = [f"{column} {sign} {float(end)}" for sign, end in ends.items() if end is not None]
    return " & ".join([f"!is.na({column})", *tests])


def _matrix(name: str, columns: list[str]) -> list[str]:
    return [
        f"{name} <- cbind(",
        ",\n".join(f"  {column}" for column in columns),
        ")",
        f"keep <- keep & rowSums(!is.finite({name})) == 0  # a row with a blank is skipped",
    ]


def _rows(plan: Plan, step: ScriptStep) -> Iterator[str]:
    """Leaves `values` for every row, and `keep`."""
    space = step.space
    yield from (f"keep <- keep & {_condition(plan, step, row_filter)}" for row_filter in space.conditions)
    if space.every > 1:
        yield f"keep <- keep & (seq_along(keep) - 1) %% {space.every} == 0"
    yield from _matrix("values", [_column(step, column) for column in space.columns])
    if space.skip_origin:
        yield f"keep <- keep & rowSums(values != 0) > 0  # {words.NO_FIX}"
    if space.weights is not None:
        yield f"weights <- {_column(step, space.weights)}"
        yield "keep <- keep & is.finite(weights)"
    if space.time is not None:
        yield f"times <- {_column(step, space.time)}"
        yield "keep <- keep & is.finite(times)"
    if step.limits:
        yield f"\n# {words.LIMITS}"
        yield f"limits <- {_vector(step.limits)}"
        groups = [f"groups({_text(column)})" for column in space.by]
        yield from _matrix("limited", groups + [_column(step, column) for column, _ in space.within])


def _points(step: ScriptStep) -> Iterator[str]:
    """Leaves `points` for the rows that are kept, where a plain norm measures them."""
    space, scaler = step.space, step.features.scaler
    if space.distance.on_sphere:
        ordered = "values[, 2:1, drop = FALSE]" if space.distance.on_sky else "values"
        yield f"points <- {ordered} * pi / 180  # eps is in radians too"
    elif scaler.changes_nothing:
        yield "points <- values"
    else:
        yield f"\n# {step.scaling_comment}"
        yield f"centre <- {_vector(scaler.centre.tolist())}"
        yield f"spread <- {_vector(scaler.spread.tolist())}"
        if scaler.has_logs:
            yield f"logged <- {_vector([at + 1 for at in step.logged])}"
            starts = _vector(scaler.starts[step.logged].tolist())
            yield f'skewed <- sweep(values[, logged, drop = FALSE], 2, {starts}, "/")'
            yield "values[, logged] <- sign(skewed) * log1p(abs(skewed))"
        yield "points <- scale(values, centre, spread)"
    if space.projection:
        yield from ["axes <- cbind(", ",\n".join(f"  {_vector(axis.tolist())}" for axis in step.axes), ")"]
        yield "points <- points %*% axes  # the columns, added up with these weights"
    if space.distance.by_direction:
        yield f"keep <- keep & rowSums(points != 0) > 0  # {words.NO_DIRECTION}"
    yield "points <- points[keep, , drop = FALSE]"
    if step.limits:
        yield "limited <- limited[keep, , drop = FALSE]"
    if step.has_tiny_rows:
        yield "points <- points / apply(abs(points), 1, max)  # or tiny rows pass for zeros"
    if step.shift:  # in two halves, since the whole power can overflow
        yield f"# {words.SHIFTED}"
        yield f"points <- points * 2^{step.shift // 2} * 2^{step.shift - step.shift // 2}"
    yield from filter(None, [space.distance.r.points])


def _distances(step: ScriptStep) -> Iterator[str]:
    distance = step.space.distance
    away = distance.r.distance.format(_NORMS[distance.power][0])
    yield "distances <- function(row, others) {"
    yield "  differences <- abs(t(points[others, , drop = FALSE]) - points[row, ])"
    if step.limits:
        yield "  apart <- abs(t(limited[others, , drop = FALSE]) - limited[row, ])"
        away = f"ifelse(colSums(apart > limits) == 0, {away}, Inf)"
    yield f"  {away}"
    yield "}"


def _neighbours(step: ScriptStep) -> Iterator[str]:
    chord, further = step.space.distance.r.chord.format("eps"), _NORMS[step.space.distance.power][1]
    yield from _distances(step)
    if step.limits:
        yield f"# {words.SEARCH}"
        yield f"point_unit <- max({chord}, 1e-9 * diff(range(points)))"
        yield "limit_units <- 2 * pmax(limits, 1e-9 * c(diff(apply(limited, 2, range))) + 1e-300)"
        yield "search <- cbind(scale(points, scale = FALSE) / point_unit,"
        yield "                scale(limited, apply(limited, 2, min), limit_units))"
        yield f"near <- frNN(search, 1.001 * sqrt({further} + length(limits) / 4), sort = FALSE)"
    else:
        yield f"# The search is Euclidean, so look further, then keep the {step.space.metric} neighbours."
        yield f"near <- frNN(points, 1.001 * eps * sqrt({further}), sort = FALSE)"
    yield "near$id <- lapply(seq_len(nrow(points)), function(row) {"
    yield "  near$id[[row]][distances(row, near$id[[row]]) <= eps]"
    yield "})"


def _other_rows(plan: Plan, step: ScriptStep) -> Iterator[str]:
    """Leaves `points` and `labels` for all rows, and the mask `normal`."""
    yield f"\n# {words.OTHERS}"
    yield from [f"counts <- {_weights(step.space)}", "normal <- keep", "keep <- at_first"]
    yield from [*_rows(plan, step), *_points(step), *_distances(step), "normal <- normal[keep]"]
    if not step.method.by_density:  # it labels any row by itself
        yield from _clustering(step.method, step)
        return
    yield f"# {words.JOINS}"
    yield from ["known <- which(normal)", "labels <- replace(integer(nrow(points)), known, labels)"]
    if step.method.has_one_eps:
        yield f"sizes <- sapply(known, function(row) sum(counts[distances(row, known) <= {step.radius}]))"
        yield f"known <- known[sizes >= {step.method.min_points} & labels[known] > 0]  # the core points"
    yield from _join_nearest("!normal", step.reaches)


def _join_nearest(rows: str, reaches: list[float]) -> Iterator[str]:
    yield f"reach <- rep_len({_vector(reaches)}, max(labels))"
    yield f"for (row in if (length(known)) which({rows})) {{"
    yield "  away <- distances(row, known)"
    yield "  cluster <- labels[known[which.min(away)]]"
    yield "  if (cluster > 0 && min(away) <= reach[cluster]) labels[row] <- cluster"
    yield "}"


def _scores(plan: Plan, step: ScriptStep) -> Iterator[str]:
    scorer = scorer_of(plan.steps[-1].features)
    yield f"\n# {words.SCORES}"
    if step.space.scored:
        yield f"points <- cbind({', '.join(_column(step, name) for name in step.space.scored)})"
        yield f"centre <- {_vector(scorer.centre.tolist())}"
        yield f"points <- scale(points[keep, , drop = FALSE], centre, {_vector(scorer.spread.tolist())})"
        yield "points[!is.finite(points)] <- 0"
        yield from _distances(step.in_space(metric="euclidean"))
    further, unit = 0 if step.space.within else "mean(away[(last %/% 2 + 1):last])", scorer.unit
    yield "known <- rep(which(normal), counts)"
    yield "far <- sapply(seq_len(nrow(points)), function(row) {"
    yield "  away <- sort(distances(row, known))"
    yield "  away <- away[is.finite(away)]"
    yield f"  last <- max(floor({FAR_SHARE} * length(away)), min(length(away), {scorer.count}))"
    yield "  if (length(away) < 2) return(Inf)"
    yield f"  max({scorer.weight} * mean(head(away, {scorer.count})[-1]), {further})"
    yield "})"
    yield f"table[keep, {_text(plan.score_column)}] <- 1 - {unit} / ({unit} + pmax(far - {scorer.least}, 0))"


def _labels(plan: Plan, step: ScriptStep, every_row: ScriptStep | None) -> Iterator[str]:
    lines = [*_clustering(step.method, step), *(_other_rows(plan, every_row) if every_row else [])]
    yield from lines
    if step.found.before:
        yield from [] if set(_distances(step)) <= set(lines) else _distances(step)
        yield f"\n# {words.ASSIGNED}"
        yield f"known <- which({'normal & ' if every_row else ''}labels > 0)"
        yield from _join_nearest("labels == 0", step.fringe_limits)


@singledispatch
def _clustering(method: Method, step: ScriptStep) -> Iterator[str]:
    """Leaves `labels` for the `points`. Each method registers its own lines."""
    raise NotImplementedError(method.title)


@_clustering.register
def _dbscan(method: Dbscan, step: ScriptStep) -> Iterator[str]:
    space = step.space
    yield from [f"\n# {words.STANDS_IN}"] if step.stands_in else []
    yield f"\n# {words.WIDENED}"
    yield f"eps <- {step.radius}"
    data = f"points, {space.distance.r.chord.format('eps')}"
    if step.limits or space.distance.power != 2:
        data = "near"
        yield from _neighbours(step)
    weights = "" if space.weights is None else ", weights = weights[keep]"
    yield f"labels <- dbscan({data}, minPts = {method.min_points}{weights})$cluster"
    if method.min_cluster_size > 1:
        yield "\n# Smaller clusters become noise, and the rest are numbered again."
        yield f"sizes <- ave({_weights(space)}, labels, FUN = sum)"
        yield f"large <- sort(unique(labels[labels > 0 & sizes >= {method.min_cluster_size}]))"
        yield "labels <- match(labels, large, nomatch = 0)"


@_clustering.register
def _hdbscan(method: Hdbscan, step: ScriptStep) -> Iterator[str]:
    clusters = (f"  list(eps = {eps}, rows = {_vector(r + 1 for r in rows)})" for eps, rows in step.branches)
    yield from _distances(step)
    yield f"\n# {words.BRANCHES}"
    yield from ["clusters <- list(", ",\n".join(clusters), ")", f"counts <- {_weights(step.space)}"]
    yield "labels <- integer(nrow(points))"
    yield "for (cluster in seq_along(clusters)) {"
    yield "  queue <- clusters[[cluster]]$rows"
    yield "  labels[queue] <- cluster"
    yield "  is_new <- labels == 0"
    yield "  while (length(queue)) {"
    yield "    near <- distances(queue[1], seq_along(labels)) <= clusters[[cluster]]$eps"
    yield f"    if (sum(counts[near]) >= {method.min_points}) {{  # it is a core point"
    yield "      labels[queue[1]] <- cluster"
    yield "      queue <- c(queue, which(near & is_new))"
    yield "      is_new[near] <- FALSE"
    yield "    }"
    yield "    queue <- queue[-1]"
    yield "  }"
    yield "}"


@_clustering.register
def _kmeans(method: Kmeans, step: ScriptStep) -> Iterator[str]:
    assert step.found.centres is not None
    yield f"\n# {words.CENTRES}"
    yield from ["centres <- rbind(", ",\n".join(f"  {_vector(c)}" for c in step.found.centres.tolist()), ")"]
    if by := len(step.space.by):
        yield f"group_codes <- t(limited[, 1:{by}, drop = FALSE])"
        yield f"first_rows <- {_vector(step.first_points + 1)}"
    yield "labels <- integer(nrow(points))"
    yield "least <- rep(Inf, nrow(points))"
    yield "for (part in seq_len(nrow(centres))) {"
    yield "  away <- colSums((t(points) - centres[part, ])^2)"
    if by:
        yield "  away[colSums(group_codes != group_codes[, first_rows[part]]) > 0] <- Inf"
    yield "  labels[away < least] <- part"
    yield "  least <- pmin(away, least)"
    yield "}"


@_clustering.register
def _stops(method: Stops, step: ScriptStep) -> Iterator[str]:
    distance, by = step.space.distance, len(step.space.by)
    yield f"\n# {words.RUNS}"
    tracks = f"apply(limited[, 1:{by}, drop = FALSE], 1, toString)" if by else "rep(1, nrow(points))"
    yield f"tracks <- {tracks}"
    yield "labels <- integer(nrow(points))"
    yield "for (rows in split(seq_along(tracks), tracks)) {"
    yield "  rows <- rows[order(times[keep][rows])]"
    yield "  clock <- times[keep][rows]"
    yield "  fixes <- t(points[rows, , drop = FALSE])"
    yield "  inside <- joined <- logical(length(rows))  # in a stop, and in that of the fix before"
    yield "  for (fix in seq_along(rows)) {"
    yield "    differences <- abs(fixes - fixes[, fix])"
    yield f"    far <- which({distance.r.distance.format(_NORMS[distance.power][0])} > {step.radius})"
    yield "    run <- (max(0, far[far < fix]) + 1):(min(length(rows) + 1, far[far > fix]) - 1)"
    yield f"    if (diff(range(clock[run])) < {method.rule(step.features)[1]}) next"
    yield "    inside[run] <- joined[run[-1]] <- TRUE"
    yield "  }"
    yield "  labels[rows] <- inside * (max(labels) + cumsum(inside & !joined))"
    yield "}"
    yield "labels <- match(labels, unique(labels[labels > 0]), nomatch = 0)  # numbered by their first row"


def _weights(space: Space) -> str:
    return "rep(1, nrow(points))" if space.weights is None else "weights[keep]"
