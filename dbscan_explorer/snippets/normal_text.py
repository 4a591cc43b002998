"""The lines of a script that label and score the rows outside the normal period, as templates."""

OTHERS = "The rows outside the normal period get the same scaling."
JOINS = "Each joins the cluster of the nearest known row, if it is within that cluster's reach."
SCORES = "The outlier score, on the app's scale. Its time grows with the square of the rows."

PYTHON_CORE = """\
sizes = np.array([counts[distances([row], known) <= {radius}].sum() for row in known])
known = known[(sizes >= {least}) & (found >= 0)]  # the core points"""
PYTHON_JOIN = """\
reach = np.resize({reach}, labels.max() + 2)
for row in np.flatnonzero(~normal) if len(known) else []:
    away = distances([row], known)
    cluster = labels[known[away.argmin()]]
    labels[row] = cluster if away.min() <= reach[cluster] else -1"""
PYTHON_SCORES = """\
known, far = np.flatnonzero(normal).repeat(counts), np.full(len(points), np.inf)
for row in range(len(points)):
    away = np.sort(distances([row], known))
    away = away[np.isfinite(away)]
    last = max(int({share} * len(away)), min(len(away), {near}))
    if len(away) > 1:
        far[row] = max({weight} * away[1:{near}].mean(), {counts_far} * away[last // 2 : last].mean())
table.loc[keep, {column}] = 1 - {unit} / ({unit} + np.maximum(far - {least}, 0))"""

R_CORE = """\
sizes <- sapply(known, function(row) sum(counts[distances(row, known) <= {radius}]))
known <- known[sizes >= {least} & labels[known] > 0]  # the core points"""
R_JOIN = """\
reach <- rep_len({reach}, max(labels))
for (row in if (length(known)) which(!normal)) {{
  away <- distances(row, known)
  cluster <- labels[known[which.min(away)]]
  if (cluster > 0 && min(away) <= reach[cluster]) labels[row] <- cluster
}}"""
R_SCORES = """\
known <- rep(which(normal), counts)
far <- sapply(seq_len(nrow(points)), function(row) {{
  away <- sort(distances(row, known))
  away <- away[is.finite(away)]
  last <- max(floor({share} * length(away)), min(length(away), {near}))
  if (length(away) < 2) return(Inf)
  max({weight} * mean(head(away, {near})[-1]), {counts_far} * mean(away[(last %/% 2 + 1):last]))
}})
table[keep, {column}] <- 1 - {unit} / ({unit} + pmax(far - {least}, 0))"""
