"""The suggested settings, each as a thumbnail of its result."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from string import ascii_uppercase

from dbscan_core import Suggestion, estimate_seconds
from dbscan_explorer.charts.canvas import data_url
from dbscan_explorer.charts.projection import Projection
from dbscan_explorer.charts.theme import Theme
from dbscan_explorer.charts.thumbnail import thumbnail
from dbscan_explorer.defaults.search import Search
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.hdbscan import Hdbscan
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.methods.registry import method_for, method_of
from dbscan_explorer.features.topics import NO_TOPICS, Topics
from dbscan_explorer.features.units import format_eps
from dbscan_explorer.recipe import Parameters, Space
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action, Tune, Untune
from dbscan_explorer.state.jobs import TooBig
from dbscan_explorer.summary.columns import percent
from dbscan_explorer.ui.components.live_results import LiveResults
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context
from dbscan_explorer.wording import counted

# A thumbnail takes a whole clustering. On data that is slower than this, the counts must do.
_SLOWEST_SECONDS = 10
_TOPICS = "HDBSCAN, at these settings, keeps the most rows with their neighbours from before the reduction."
_PLAIN = "DBSCAN on all the columns, with no logs and no combining."
_MOST_BESIDE = 1  # further settings in the space that the search has found, since their labels need room
_UNEVEN = "No single ε finds all the groups, so HDBSCAN gives each its own."


@dataclass(frozen=True)
class _Offer:
    label: str
    reason: str
    space: Space
    method: Method | None = None  # None leaves the method and its parameters to the app
    is_proposal: bool | None = None  # of the two spaces that a search leaves, which one it is


def _offers(
    features: Features, suggestions: tuple[Suggestion, ...], size: int, lettered: bool
) -> list[_Offer]:
    """The `suggestions` are counted at this smallest `size`."""
    offers = []
    for letter, found in zip(ascii_uppercase, suggestions, strict=False):
        low, high = (format_eps(eps, features.eps_unit) for eps in found.eps_range)
        about = "~" if found.estimated else ""
        holds = f" The result changes little for ε from {low} to {high}." if low != high else ""
        count, on_map = about + counted(found.clusters, "cluster"), features.space.distance.on_globe
        name = f"ε {format_eps(found.eps, features.eps_unit)}" if on_map else count
        label = (f"{letter}: " if lettered else "") + name
        reason = f"{found.reason} This ε leaves {about}{percent(found.noise_share)} as noise.{holds}"
        offers.append(_Offer(label, reason, features.space, Dbscan(found.eps, found.min_points, size)))
    if not suggestions or suggestions[0].reason == NO_TOPICS:
        return offers
    if features.is_layout:
        views = [_other_topics(features, other) for other in features.topics[1:]]
        offers = [_Offer("Topics", _TOPICS, features.space), *views, *offers[: None if lettered else 2]]
    elif better := suggestions[0].hdbscan:
        label = f"HDBSCAN: {'~' if better.estimated else ''}{counted(better.clusters, 'cluster')}"
        offers.insert(1, _Offer(label, _UNEVEN, features.space, Hdbscan.from_suggestion(better)))
    return offers


def _with_search(offers: list[_Offer], found: Search, is_proposed: bool) -> list[_Offer]:
    """The search's setting and the first space stand beside the `offers` for the space in force."""
    if found.proposal is None:
        return offers
    recipe, label, (reason, *_), clusters = found.proposal
    count = counted(clusters, "cluster")
    proposal = _Offer(f"{count}: {label}", reason, recipe.space, method_of(recipe), True)
    if not is_proposed:
        return [proposal, *offers[: _MOST_BESIDE + 1]]
    others = [offer for offer in offers if count not in offer.label]
    plain = _Offer("Columns as they are", _PLAIN, found.first.space, None, False)
    return [proposal, *others[:_MOST_BESIDE], plain]


def _other_topics(features: Features, topics: Topics) -> _Offer:
    is_finer = topics.clusters > features.topics[0].clusters
    reason = "A finer view: some topics split." if is_finer else "A coarser view: related topics join."
    method = Hdbscan(topics.min_cluster_size, topics.min_points, selection=topics.selection)
    return _Offer(counted(topics.clusters, "topic"), reason, features.space, method)


def _picture(projection: Projection, codes: bytes, theme: Theme) -> str:
    return data_url(thumbnail(projection, codes, theme))


def _pictures(context: Context, features: Features, offers: list[_Offer], may_start: bool) -> list[str]:
    settings, cache = tuple((offer.space, offer.method) for offer in offers), context.cache
    widths = [len(offer.space.columns) for offer in offers if offer.space != features.space]
    seconds = estimate_seconds(len(features.points), max(features.points.shape[1], *widths, 1))
    may_start = may_start and bool(offers) and seconds <= _SLOWEST_SECONDS
    with suppress(TooBig):
        if (job := cache.job_if(may_start, stages.THUMBNAILS, features, settings)) and job.value:
            shown = context.analysis.projection(features)
            return [context.memo(_picture, view or shown, codes, context.theme) for codes, view in job.value]
    return []


def suggestions_component(live: LiveResults, lettered: bool = False) -> ui.Component:
    """With `lettered`, each starts with the letter of its mark on the parameter map."""
    context, features, analysis = live.context, live.features, live.context.analysis
    offers = context.memo(_offers, features, live.suggestions, analysis.size_under_dbscan, lettered)
    assert analysis.search
    offers = _with_search(offers, analysis.search, analysis.proposed is not None)
    in_force, cards = analysis.recipe and method_of(analysis.recipe), []
    has_no_topics = live.suggestions and live.suggestions[0].reason == NO_TOPICS
    reason = NO_TOPICS if has_no_topics else "Click a picture to use its settings."
    for offer in offers:
        action: Action
        if offer.is_proposal is not None:
            title, pressed = offer.reason, offer.space == analysis.space and offer.method == in_force
            action = Untune(offer.space, offer.is_proposal)
        elif method := offer.method:
            setting = context.memo(type(method).describe, method, features.table, features.space)
            title, pressed = f"{setting}. {offer.reason}", method == in_force
            action = Tune(analysis.space, method.name, method.parameters)
        else:
            is_untouched = analysis.choices.parameters == Parameters()
            title, pressed = offer.reason, is_untouched and analysis.method is method_for(analysis.space)
            action = Untune(analysis.space)
        press = partial(live.keeping_colours, action)
        cards.append(ui.button(offer.label, press, title=title, pressed=pressed))
        reason = offer.reason if pressed else reason
    pictures = _pictures(context, features, offers, live.at_rest and context.request.on_screen)
    return ui.column(
        "suggested",
        ui.text("suggestions-title", "Suggestions, best first" if offers else " ", "strong"),
        ui.cards("suggestions", *cards, pictures=pictures),
        ui.text("reason", reason if offers else " ", "faint two-lines"),
    )
