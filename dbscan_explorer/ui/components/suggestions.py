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
from dbscan_explorer.features import Features
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.hdbscan import Hdbscan
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.methods.registry import method_for, method_of
from dbscan_explorer.features.topics import NO_TOPICS
from dbscan_explorer.features.units import format_eps
from dbscan_explorer.recipe import Parameters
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
_UNEVEN = "No single ε finds all the groups, so HDBSCAN gives each its own."


@dataclass(frozen=True)
class _Offer:
    label: str
    reason: str
    method: Method | None = None  # None leaves the method and its parameters to the app


def _offers(
    features: Features, suggestions: tuple[Suggestion, ...], size: int, lettered: bool
) -> list[_Offer]:
    """The `suggestions` are counted at this smallest `size`."""
    offers = []
    for letter, found in zip(ascii_uppercase, suggestions, strict=False):
        low, high = (format_eps(eps, features.eps_unit) for eps in found.eps_range)
        about = "~" if found.estimated else ""
        holds = f" It holds for ε from {low} to {high}." if low != high else ""
        label = (f"{letter}: " if lettered else "") + about + counted(found.clusters, "cluster")
        reason = f"{found.reason}{holds} It leaves {about}{percent(found.noise_share)} as noise."
        offers.append(_Offer(label, reason, Dbscan(found.eps, found.min_points, size)))
    if not suggestions or suggestions[0].reason == NO_TOPICS:
        return offers
    if features.is_layout:
        offers.insert(0, _Offer("Topics", _TOPICS))
    elif better := suggestions[0].hdbscan:
        label = f"HDBSCAN: {'~' if better.estimated else ''}{counted(better.clusters, 'cluster')}"
        offers.insert(1, _Offer(label, _UNEVEN, Hdbscan.from_suggestion(better)))
    return offers


def _picture(projection: Projection, codes: bytes, theme: Theme) -> str:
    return data_url(thumbnail(projection, codes, theme))


def _pictures(context: Context, features: Features, offers: list[_Offer], may_start: bool) -> list[str]:
    space, reading, cache = features.space, features.table.options, context.cache
    recipes = tuple(offer.method.recipe(space, reading) if offer.method else None for offer in offers)
    may_start = may_start and bool(offers) and estimate_seconds(*features.points.shape) <= _SLOWEST_SECONDS
    if may_start or cache.has(stages.THUMBNAILS, features, recipes):
        with suppress(TooBig):
            projection = context.analysis.projection(features)
            codes = cache.job(stages.THUMBNAILS, features, recipes).value or []
            return [context.memo(_picture, projection, own, context.theme) for own in codes]
    return []


def suggestions_component(live: LiveResults, lettered: bool = False) -> ui.Component:
    """With `lettered`, each starts with the letter of its mark on the parameter map."""
    context, features, analysis = live.context, live.features, live.context.analysis
    offers = context.memo(_offers, features, live.suggestions, analysis.size_under_dbscan, lettered)
    in_force, cards = analysis.recipe and method_of(analysis.recipe), []
    has_no_topics = offers and live.suggestions[0].reason == NO_TOPICS
    reason = NO_TOPICS if has_no_topics else "Click a picture to use its settings."
    for offer in offers:
        action: Action
        if method := offer.method:
            title, pressed = (
                f"{method.describe(features.table, features.space)}. {offer.reason}",
                method == in_force,
            )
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
        ui.text("reason", reason if offers else " ", "faint two-lines", title=reason),
    )
