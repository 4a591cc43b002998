"""What the clusters are: the largest in words under the picture, and their profiles further down."""

from collections.abc import Hashable
from functools import partial
from secrets import token_hex
from typing import TypeVar

from dbscan_explorer.charts.paint import by_name
from dbscan_explorer.charts.profiles import distribution_figure, heat_map
from dbscan_explorer.charts.scatter import own_eps_text
from dbscan_explorer.charts.sweep import Coloured
from dbscan_explorer.charts.theme import Figure, Theme
from dbscan_explorer.names import RowNames
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import SELECT_NOTHING, Action, SetScreen, SetView, Several
from dbscan_explorer.state.jobs import Stage
from dbscan_explorer.summary.columns import percent
from dbscan_explorer.summary.overview import ClusterDetails, Overview
from dbscan_explorer.summary.texts import searched_columns
from dbscan_explorer.ui.components.live_results import LiveResults
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.pages.explore.naming_bar import naming_bar, select_cluster
from dbscan_explorer.wording import counted, list_of, quoted, shortened

T = TypeVar("T")

_MOST_CARDS = 5
_TEXT_LETTERS, _COLUMN_LETTERS = 240, 14
_LEAST_SHARE_OF_HEIGHT = 0.6  # squeezed further, the small plots run into their titles and ticks
_KEY = "Each figure is a mean or a share, without blanks. Green is higher than in other rows, purple lower."
_INVITATION = (
    "Click a {}, in the heat map or in its card, to see how its values are spread, "
    "and a short rule that picks it out."
)


def _heat_map(overview: Overview, shown: Coloured, theme: Theme, width: int) -> Figure:
    return heat_map(overview.profile, theme, shown.colours.tolist(), overview.names, width)


def _distributions(details: ClusterDetails, shown: Coloured, theme: Theme, width: int) -> Figure:
    return distribution_figure(details.distributions, theme, int(shown.colours[details.cluster]), width)


def _colour_of_name(shown: Coloured, cluster: int, names: RowNames, theme: Theme) -> str:
    paint = by_name(names, shown.result.features.rows, theme)
    return paint.colour_of(shown.result.clustering.labels == cluster)


class Clusters:
    """The clusters are described once the sliders rest. Until then the last description stays, paled."""

    def __init__(self, live: LiveResults) -> None:
        self.live, self.context, self.view = live, live.context, live.context.dataset.view
        self.at_rest = live.at_rest and live.context.request.on_screen
        self.described = self._latest(stages.OVERVIEW, live.context.dataset.names)
        self.stale = bool(self.described and live.shown and self.described[0].result != live.shown.result)
        self.noun = (self.described[0].result.method if self.described else live.context.analysis.method).noun
        self.selected = None
        if self.described and self.view.selected:
            self.selected = self.view.selected.cluster_in(self.described[0].result.clustering)
        self.matches = None
        if search := self.view.search:
            self.matches = self.context.analysis.get(stages.MATCHES, live.features, search)

    def _latest(self, stage: Stage[..., T], *key: Hashable, ask: bool = True) -> tuple[Coloured, T] | None:
        cache, shown = self.context.cache, self.live.coloured
        value = cache.job(stage, shown.result, *key).value if shown and self.at_rest and ask else None
        return cache.latest(stage, self.live.features, (shown, value) if shown and value else None)

    @property
    def with_keywords(self) -> Overview | None:
        """The overview, where it has words for the clusters that are on screen."""
        overview = self.described[1] if self.described and not self.stale else None
        return overview if overview and any(overview.keywords) else None

    def _toggle(self, shown: Coloured, cluster: int) -> Action:
        if cluster == self.selected:
            return SELECT_NOTHING
        # A few clusters are easily seen when lit. One of many must be zoomed to.
        zoom = shown.result.clustering.n_clusters > _MOST_CARDS
        return select_cluster(self.context.analysis, shown.result, cluster, zoom)

    def largest(self) -> ui.Component:
        title, hint, cards = f"{self.noun.title()}s", "", []
        if self.described:
            shown, overview = self.described
            count, found = shown.result.clustering.n_clusters, overview.profile
            sizes = list(zip(found.clusters, found.sizes, strict=True))[:_MOST_CARDS]
            cards = [self._card(shown, overview, cluster, size) for cluster, size in sizes]
            greatest = shown.result.method.greatest.title()
            title = (f"{greatest} {len(cards)} of " if count > len(cards) else "") + counted(count, self.noun)
            title = title if shown.result.method.on_tracks else f"{overview.verdict.title}: {title.lower()}"
            hint = "Click one to find it in the picture and name it."
            if self.with_keywords:
                hint = f"Keywords are from {quoted(str(overview.text_column))}. Click a card to name it."
            on_tracks = shown.result.method.on_tracks
            remedy = "a wider ε or a shorter stay" if on_tracks else "one of the suggestions"
            hint = hint if count else f"There are none at these settings. Try {remedy}."
        if self.matches:
            columns = list_of([*map(quoted, self._searched())])
            hint = f"The search of {columns} found {counted(len(self.matches.points), 'row')}."
        export = ui.button("Get the report", lambda: SetScreen(report_request=token_hex(4)))
        onward = "Compare them ↓" if self.selected is None else "Details ↓"
        bar = ui.row(
            "largest-bar",
            ui.text("largest-title", title, "heading"),
            naming_bar(self.context, self.live.shown.result, hint) if self.live.shown else None,
            self._search(),
            ui.link("to-profile", onward, "profile") if cards else None,
            ui.buttons("report", export) if self.live.shown else None,
        )
        return ui.column("largest", bar, ui.cards("cluster-cards", *cards, stale=self.stale))

    def _search(self) -> ui.Component | None:
        has_texts = self.described and self.described[1].text_column
        if not has_texts or self.view.selected or self.view.picked is not None:  # naming takes this place
            return None
        search = lambda words: Several(SetView(search=words.strip()), SELECT_NOTHING)  # noqa: E731
        names = [shortened(column, _COLUMN_LETTERS) for column in self._searched()]
        columns = list_of(names) if len(names) <= 2 else counted(len(names), "column")
        return ui.entry("search", f"Search {columns}", self.view.search, (), search, "Find")

    def _searched(self) -> list[str]:
        return self.context.memo(searched_columns, self.live.features.table)

    def _card(self, shown: Coloured, overview: Overview, cluster: int, size: int) -> ui.Button:
        found, unit = shown.result.clustering, shown.result.features.eps_unit
        if found.method.selects_branches:
            detail = f"{counted(size, 'row')}, {own_eps_text(found.eps[cluster], unit)}"
        else:
            detail = f"{counted(size, 'row')} ({percent(size / len(found.labels)).replace('under ', '<')})"
        name, phrase = overview.names[cluster], overview.phrases[cluster] or "No single column sets it apart."
        label = f"{cluster} {name}" if name else f"{self.noun.title()} {cluster}"
        press = partial(self._toggle, shown, cluster)
        button = ui.button(label, press, pressed=cluster == self.selected)
        theme, names = self.context.theme, self.context.dataset.names
        colour = theme.clusters[shown.colours[cluster]]
        if self.view.colour_by_names:
            colour = self.context.memo(_colour_of_name, shown, cluster, names, theme)
        return ui.card(button, detail, phrase, colour)

    def profile(self) -> ui.Component | None:
        if not self.described or not self.described[1].profile.clusters:
            return None
        shown, overview = self.described
        return ui.column(
            "profile",
            ui.text("profile-title", f"What sets the {self.noun}s apart", "heading"),
            ui.row("profile-parts", self._comparison(shown, overview), self._one_cluster(shown, overview)),
            ui.text("profile-outdated", "") if self.stale else None,  # explore.css pales what holds it
        )

    def _comparison(self, shown: Coloured, overview: Overview) -> ui.Component | None:
        if not overview.profile.lines:
            return None
        width, _ = self.context.size("heat-map")
        figure = self.context.memo(_heat_map, overview, shown, self.context.theme, width)
        clusters = overview.profile.clusters[: len(figure["data"][0]["z"][0]) - 1]  # the last is for all rows

        def click(at: tuple[float, float]) -> Action | None:
            return self._toggle(shown, clusters[round(at[0])]) if -0.5 < at[0] < len(clusters) - 0.5 else None

        label = f"Heat map of the {self.noun}s against the columns"
        style = f"height: {figure['layout']['height']}px"
        # With a zoom key, a plot tells its size whenever that changes.
        plot = ui.plot("heat-map", label, figure, zoom_key="heat-map", style=style, click=click)
        return ui.column("comparing", ui.text("heat-map-key", _KEY, "faint"), plot)

    def _one_cluster(self, shown: Coloured, overview: Overview) -> ui.Component:
        if (cluster := self.selected) is None:
            return ui.column("one-cluster", ui.text("no-cluster", _INVITATION.format(self.noun), "faint"))
        title = " ".join(filter(None, [f"{self.noun.title()} {cluster}", overview.names[cluster]]))
        phrase = ui.text("cluster-phrase", overview.phrases[cluster])
        parts = [ui.text("cluster-title", title, "heading"), phrase]
        latest = self._latest(stages.CLUSTER_DETAILS, cluster, ask=not self.stale)
        if not latest or (latest[0].result, latest[1].cluster) != (shown.result, cluster):
            return ui.column("one-cluster", *parts)
        details, tested = latest[1], self._latest(stages.STABILITY)
        sure = tested[1].sentence(cluster) if tested and tested[0].result == shown.result else "Resampling…"
        rule = f"Rule: {details.rule.sentence}." if details.rule else "No short rule picks it out."
        parts.append(ui.text("rule", rule if details.rule or not details.texts else ""))
        parts.append(ui.text("sureness", shown.result.method.caveat or sure))
        if details.texts:
            heading = f"Typical texts in {quoted(str(overview.text_column))}"
            parts.append(ui.text("texts-title", heading, "strong"))
            for index, text in enumerate(details.texts):
                parts.append(ui.text(f"text-{index}", shortened(text, _TEXT_LETTERS), "quote"))
        if details.distributions:
            width, _ = self.context.size("distributions")
            figure = self.context.memo(_distributions, details, shown, self.context.theme, width)
            key = f"This {self.noun} is in colour, and the other rows in grey."
            label = f"The {self.noun}'s values against those of the other rows"
            parts.append(ui.text("distributions-key", key, "faint"))
            style = f"min-height: {_LEAST_SHARE_OF_HEIGHT * figure['layout']['height']:.0f}px"
            parts.append(ui.plot("distributions", label, figure, zoom_key="distributions", style=style))
        return ui.column("one-cluster", *parts)
