"""A result as one HTML file to send to someone. It needs no network, and prints well."""

from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, StrictUndefined
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from dbscan_core.parallel import checkpoint
from dbscan_explorer.charts.colours import lone_colours
from dbscan_explorer.charts.conditions import KEY, conditions_figure
from dbscan_explorer.charts.first_view import first_view
from dbscan_explorer.charts.over_time import SCORE, first_plotted, opens_over_time
from dbscan_explorer.charts.profiles import distribution_figure, heat_map
from dbscan_explorer.charts.projection import Projection, project
from dbscan_explorer.charts.still import still_figure, time_figure
from dbscan_explorer.charts.theme import LIGHT, Figure
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import is_moment
from dbscan_explorer.features.scoring import ODD, outlier_scores
from dbscan_explorer.features.units import format_number
from dbscan_explorer.names import RowNames
from dbscan_explorer.recipe_file import to_json
from dbscan_explorer.result import Result
from dbscan_explorer.summary.clusters import cluster_table, readable
from dbscan_explorer.summary.columns import MOST_DIGITS, percent, telling_columns
from dbscan_explorer.summary.conditions import comparison_sentences, comparison_table, replicates
from dbscan_explorer.summary.describe import counts_sentence, settings_of, unreachable_sentence
from dbscan_explorer.summary.episodes import episodes_of, time_axis
from dbscan_explorer.summary.groups import group_table, is_compared
from dbscan_explorer.summary.members import largest_clusters
from dbscan_explorer.summary.method import method_paragraph
from dbscan_explorer.summary.oddest import episode_table, odd_groups, oddest_rows
from dbscan_explorer.summary.phrases import description, has_positions, phrases
from dbscan_explorer.summary.places import place_table
from dbscan_explorer.summary.profiles import distributions, profile, trait_lines
from dbscan_explorer.summary.reasons import are_positions, reasons
from dbscan_explorer.summary.rules import rule
from dbscan_explorer.summary.stability import stability
from dbscan_explorer.summary.statistics import (
    Statistic,
    by_cluster,
    chosen,
    likely,
    shares_of,
    statistic_sentence,
)
from dbscan_explorer.summary.texts import typical_texts
from dbscan_explorer.summary.times import period, time_column, zone_sentence
from dbscan_explorer.summary.verdict import CLEAR, NONE, ONE, PARTS, TOUCHING, further_sizes, verdict
from dbscan_explorer.wording import counted, list_of, shortened

_MOST_DESCRIBED, _MOST_ODD_ROWS, _MOST_LISTED, _MOST_LETTERS = 8, 10, 1_000, 240
_MOST_ODD_GROUPS = 3
_WIDTH = 900  # of the page's text, and of `still_figure`
_RESAMPLING_SECONDS = 3
_VIEWS = {
    "projection": "Each axis is a score that adds up several columns; its title gives the largest weights.",
    "pca": "Each axis is a blend of the columns, chosen to spread the rows out as far as a flat picture can.",
    "umap": "Similar rows are drawn near each other. The axes, and the sizes of the gaps, mean nothing.",
}


def to_html(
    result: Result, names: RowNames | None = None, shown_colours: bytes = b"", view: Projection | None = None
) -> bytes:
    features, found, table = result.features, result.clustering, cluster_table(result, names)
    told, colours = phrases(result), np.frombuffer(shown_colours, np.uint8)
    colours = colours if shown_colours else lone_colours(features.points, found.labels)
    titles = table["name"].tolist() if names else [""] * found.n_clusters
    sure, asked = stability(result, _RESAMPLING_SECONDS), chosen(result)
    shown = largest_clusters(result, _MOST_DESCRIBED)
    if asked:  # the first statistic says which clusters matter
        order = by_cluster(result, asked[0])[:-1] * (1 if asked[0].kind == "min" else -1)
        shown = np.argsort(order, kind="stable")[:_MOST_DESCRIBED].tolist()
    outcomes = asked or (likely(features) if found.n_clusters > 1 else [])
    full_titles = [f"{result.noun} {n}" + (f": {title}" if title else "") for n, title in enumerate(titles)]
    view = view or project(features, *first_view(features, found.labels))
    figures: dict[str, Figure] = {"plot": still_figure(result, names, colours, view)}
    on_tracks, order = result.method.on_tracks, result.method.eps_sentence(features, None)
    has_episodes = not on_tracks and _has_episodes(features)
    if has_episodes or (not on_tracks and time_axis(features) and opens_over_time(features)):
        for index, plotted in enumerate(dict.fromkeys([first_plotted(features), SCORE])):
            figures[f"time-{index}"] = time_figure(result, names, colours, plotted)
    if (compared := profile(result, _MOST_DESCRIBED)).lines:
        figures["profiles"] = heat_map(compared, LIGHT, colours.tolist(), titles, _WIDTH)
    clusters: list[dict[str, Any]] = []
    are_groups = verdict(result).title in (CLEAR, ONE, TOUCHING)  # a crowd recurs too, and proves nothing
    if is_compared(result):
        figures["conditions"] = conditions_figure(replicates(result), comparison_table(result), LIGHT, _WIDTH)
    for cluster in shown:
        checkpoint("Describing the clusters", len(clusters) / _MOST_DESCRIBED)
        if spread := distributions(result, cluster, 4):
            figures[f"cluster-{cluster}"] = distribution_figure(spread, LIGHT, colours[cluster], _WIDTH)
        clusters.append(
            {
                "number": cluster,
                "title": result.noun.title() + full_titles[cluster].removeprefix(result.noun),
                "name": full_titles[cluster],
                "colour": LIGHT.clusters[colours[cluster]],
                "size": int(table["size"][cluster]),
                "share": table["size"][cluster] / len(found.labels),
                "phrase": description(result, cluster, told[cluster]),
                "lines": trait_lines(result, cluster),
                "rule": None if has_positions(features) else rule(result, cluster),
                "verdict": sure.verdict(cluster) if are_groups else "",
                "sureness": sure.sentence(cluster) if are_groups else "",
                "texts": [shortened(text, _MOST_LETTERS) for text in typical_texts(result, cluster)],
            }
        )
    settings = {"file": features.table.summary, **settings_of(result), "skipped": features.skipped_sentence}
    odd_rows = None if on_tracks else _episodes(result) if has_episodes else _odd_rows(result)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"percent": percent, "counted": counted}
    page = environment.from_string((files(__package__) / "report.html").read_text("utf-8")).render(
        result=result,
        name=features.table.name,
        text_column=telling_columns(features).text,
        verdict=verdict(result),
        is_one_crowd=verdict(result).title == NONE and found.n_clusters == 1,
        findings=" ".join(_about_stops(result) if on_tracks else _findings(result, clusters)),
        basis=" ".join([*([order] if on_tracks else _basis(result)), zone_sentence(features)]),
        view=_VIEWS.get(view.kind, ""),
        clusters=clusters,
        whole=compared.whole,
        unlisted=len(found.labels) - found.n_noise - sum(cluster["size"] for cluster in clusters),
        outcomes=[statistic_sentence(result, statistic, full_titles) for statistic in outcomes],
        statistics={statistic.title: _cells(result, statistic) for statistic in outcomes},
        ranking=asked[0].title if asked else "",
        comparison=[*comparison_sentences(result)],
        comparison_key=KEY,
        resamples=are_groups and sure.resamples,
        odd_rows="" if odd_rows is None else _as_html(_named(odd_rows, names)),
        has_episodes=has_episodes,
        odd=ODD,
        groups=_as_html(_groups(result)) if features.groups else "",
        every_cluster=_as_html(table.nlargest(_MOST_LISTED, "size").rename(columns={"cluster": result.noun})),
        places=_as_html(_places(result, names)) if on_tracks else "",
        most_listed=_MOST_LISTED,
        method=method_paragraph(result, sure.resamples if are_groups else 0),
        counts=counts_sentence(result),
        settings=settings,
        recipe=to_json(result.recipe),
        figures=figures,
        figures_json=to_json_plotly(figures).replace("<", "\\u003c"),  # so that no cell can end the <script>
        plotly=get_plotlyjs(),
        width=_WIDTH,
    )
    return page.encode(errors="replace")


def _about_stops(result: Result) -> Iterator[str]:
    found, settings = result.clustering, settings_of(result)
    stops, places = counted(found.n_clusters, "stop"), counted(len(place_table(result)), "place")
    yield f"The {counted(len(found.labels), 'row')} hold {stops} at {places}."
    yield f"A stop is a stay {settings['stops']} within {settings['eps']}."
    yield "Stays that overlap are one stop, which can then be wider."
    yield verdict(result).reason


def _findings(result: Result, clusters: list[dict[str, Any]]) -> Iterator[str]:
    found, count = result.clustering, len(result.clustering.labels)
    rows = counted(count, "row") + (" of the normal period" if result.features.space.normal else "")
    title, groups = verdict(result).title, counted(found.n_clusters, result.noun)
    yield verdict(result).reason

    def so_many_are(some: int) -> str:
        return f"{some:,} ({percent(some / count)}) {'is' if some == 1 else 'are'}"

    if title == NONE and found.n_clusters:
        if outside := found.n_noise + further_sizes(result).sum():
            yield f"Of the {rows}, {so_many_are(outside)} outside the crowd."
        yield "A crowd can still be split into convenient parts."
    elif found.n_clusters:
        left = f", and {so_many_are(found.n_noise)} in none" if found.n_noise else ""
        yield f"The {rows} {'were split into' if title == PARTS else 'form'} {groups}{left}."
    if title != NONE and found.n_clusters > 1:
        yield f"The largest holds {percent(np.bincount(found.labels + 1)[1:].max() / count)} of the rows."
    odd = odd_groups(result)
    if unstable := [c["name"] for c in clusters if c["verdict"] == "Unstable" and c["number"] not in odd]:
        yield f"Leaving out some rows often changes {list_of(unstable, most=_MOST_DESCRIBED)}."
    yield from _odd_sentences(result)


def _basis(result: Result) -> Iterator[str]:
    """How the rows were compared, for a reader who knows no statistics."""
    features, space, titles = result.features, result.features.space, telling_columns(result.features).titles
    columns = list_of([titles[column] for column in space.columns], most=12)
    yield f"The rows were compared by {'their position' if has_positions(features) else columns}."
    if space.within and result.method.by_density:
        yield f"Neighbours also had to lie within {settings_of(result)['within']}."
    if logged := [
        titles[column] for column in (space.columns if space.scaling == "log" else dict(space.logs))
    ]:
        which = "these" if len(logged) == len(space.columns) > 1 else list_of(logged, most=12)
        yield f"In {which}, ratios count: 100 is about as far from 200 as 1,000 is from 2,000."
    if space.projection:
        weights = np.abs([own for _, own in space.projection]).max(axis=1)
        largest = np.argsort(-weights, kind="stable")[:2]
        most = [titles[space.projection[at][0]] for at in largest if weights[at] >= weights.max() / 2]
        yield f"The columns were added up into {counted(features.points.shape[1], 'score')}, as marks are"
        yield f"into a grade, and rows with close scores are alike. Most weight is on {list_of(most)}."
    elif features.reduction:
        yield f"Each row was first condensed to {features.points.shape[1]} values, keeping like rows close."
    if assigned := len(result.clustering.assigned):
        yield f"The dense middle of each cluster was found first, and {counted(assigned, 'row')} then joined"
        yield "the nearest one."


def _named(rows: pd.DataFrame, names: RowNames | None) -> pd.DataFrame:
    if names and any(texts := names.texts(rows.index.to_numpy())):
        rows.insert(1, "Name", texts, allow_duplicates=True)
    return rows


def _cells(result: Result, statistic: Statistic) -> list[str]:
    """By cluster, and last for the noise. A sum has its share of the total."""
    values = by_cluster(result, statistic)
    shares = shares_of(values) if statistic.kind == "sum" else values * np.nan
    texts = (statistic.text(result.features.table, value) for value in values)
    return [
        text + (f" ({percent(share)})" if share >= 0 else "")
        for text, share in zip(texts, shares, strict=True)
    ]


def _has_episodes(features: Features) -> bool:
    found = episodes_of(features) if time_axis(features) else None
    return bool(found and len(found.peaks) and (found.are_telling or features.space.normal))


def _odd_sentences(result: Result) -> Iterator[str]:
    features, scores = result.features, outlier_scores(result.features)
    if features.space.normal:
        others = scores[len(features.rows) :]
        yield f"Of the {counted(len(others), 'row')} outside this normal period,"
        yield f"{np.count_nonzero(others > ODD):,} scored as odd. {unreachable_sentence(features)}".strip()
    for cluster in odd_groups(result)[:_MOST_ODD_GROUPS]:
        points = np.flatnonzero(result.clustering.labels == cluster)
        yield f"{result.noun.capitalize()} {cluster} is an odd group of {counted(len(points), 'row')}."
        if not are_positions(features) and (reason := reasons(result, points[[scores[points].argmax()]])[0]):
            yield f"Its oddest row is marked by {reason}."
    if _has_episodes(features):
        found, column = episodes_of(features), time_axis(features) or ""
        yield f"The recording has {counted(len(found.peaks), 'episode')}, and the oddest is"
        yield f"{period(features.table, column, (found.starts[0], found.ends[0]))}."


def _episodes(result: Result) -> pd.DataFrame:
    table, column = episode_table(result, _MOST_ODD_ROWS), time_axis(result.features) or ""
    for name in ("start", "end", "peak"):
        table[name] = table[name].astype(str) if is_moment(result.features.table, column) else table[name]
    table = table.drop(columns=result.noun).round({"outlier score": 2})
    return table.rename(columns={"what is odd": "what is odd at the peak"}).rename(columns=str.capitalize)


def _odd_rows(result: Result) -> pd.DataFrame:
    features, listed = result.features, oddest_rows(result, _MOST_ODD_ROWS)
    listed = listed[listed["outlier score"] > ODD]
    table, rows = features.table, listed.index.to_numpy()
    shown: list[tuple[str, Any]] = [("Row", rows + 1)]
    place = features.space.position
    columns, first = telling_columns(features), table.frame.columns[0]
    is_label = first not in columns.categories and (first not in columns.numbers or is_moment(table, first))
    identifying = [first if is_label else None, *features.space.by, *place, columns.place, columns.text]
    for column in dict.fromkeys(filter(None, identifying)):
        if column not in table.vectors:
            cells = table.cells_of(column).take(rows).to_pylist()
            shown.append((column, ["" if c is None else shortened(str(c), _MOST_LETTERS) for c in cells]))
    shown.append((result.noun.capitalize(), listed[result.noun].tolist()))
    if any(listed["what is odd"]):
        shown.append(("What is odd about it", listed["what is odd"].tolist()))
    shown.append(("Outlier score", [f"{score:.2f}" for score in listed["outlier score"]]))
    return pd.concat([pd.Series(values, name=name) for name, values in shown], axis=1).set_axis(rows)


def _places(result: Result, names: RowNames | None) -> pd.DataFrame:
    """The table of places, made narrow enough for the page."""
    table = place_table(result, names)[:_MOST_LISTED].rename(columns={"place number": "place"})
    if is_moment(result.features.table, time_column(result.features) or ""):
        for visit in ("first visit", "last visit"):  # to the minute
            table[visit] = table[visit].astype(str).str.replace(r"( \d\d:\d\d):[\d.]+", r"\1", regex=True)
    if result.features.distance.on_globe:  # five decimals are a metre
        table.iloc[:, -2:] = table.iloc[:, -2:].round(5)
    return table if result.features.groups else table.drop(columns="visitors")


def _groups(result: Result) -> pd.DataFrame:
    table = group_table(result)[:_MOST_LISTED]
    return table.assign(
        **{name: table[name].map(percent, na_action="ignore") for name in table if "share" in name.split()}
    )


def _as_html(frame: pd.DataFrame) -> str:
    digits = partial(format_number, digits=MOST_DIGITS)
    html = readable(frame).to_html(index=False, border=0, escape=True, na_rep="", float_format=digits)
    return html if len(frame) else ""
