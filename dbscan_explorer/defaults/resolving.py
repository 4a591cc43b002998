"""From a table and the user's choices to a recipe. The app, the command line and Python all come here."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from dbscan_explorer.defaults.choices import Choices, with_outcomes
from dbscan_explorer.defaults.search import Search, search
from dbscan_explorer.features import Features, prepare
from dbscan_explorer.features.methods.registry import method_for
from dbscan_explorer.features.reach import diagonal_eps
from dbscan_explorer.features.units import parse_eps
from dbscan_explorer.recipe import Parameters, Recipe
from dbscan_explorer.tables import Table


class Resolved(NamedTuple):
    recipe: Recipe
    features: Features  # the points that the parameters were chosen for
    notes: tuple[str, ...] = ()  # sentences on the space: what was chosen, left out or skipped
    reason: str = ""  # why the parameters were chosen, if any was left open
    search: Search | None = None


def resolve(table: Table, choices: Choices, on_points: Callable[[Features], None] | None = None) -> Resolved:
    """The recipe with these choices, and the app's for the rest. It depends on nothing else.

    `on_points` sees the points before the parameters are chosen, which can take long. The app takes the
    same steps as stages, so that it can draw between them.
    """
    found = search(table, choices)
    answer = found.proposal
    first = found.proposed if answer else found.first
    features = prepare(table, first.space)
    if on_points:
        on_points(features)
    notes = tuple(filter(None, [*first.notes, first.scaling_reason, features.skipped_sentence]))
    resolved = Resolved(answer.recipe, features) if answer else resolve_parameters(features, choices)
    return resolved._replace(recipe=with_outcomes(resolved.recipe, choices), notes=notes, search=found)


def resolve_parameters(features: Features, choices: Choices, quick: bool = False) -> Resolved:
    """The last step of `resolve`. A `quick` choice uses a sample."""
    space, given = features.space, given_parameters(features, choices)
    kind, reason = method_for(space, choices.method), ""
    if (method := kind.of(given, space)) is None:
        suggested, reason = kind.suggested(features, given, quick)
        method = kind.of(suggested | given, space)
    assert method
    return Resolved(method.recipe(space, features.table.options), features, reason=reason)


def given_parameters(features: Features, choices: Choices) -> Parameters:
    """The parameters that the choices set or imply, once the method has accepted them."""
    space, given, kind = features.space, choices.parameters, method_for(features.space, choices.method)
    if choices.typed_eps is not None:
        is_off = choices.typed_eps in ("0", "0.0")
        given = replace(given, eps=0.0 if is_off else parse_eps(choices.typed_eps, features.eps_unit))
    elif choices.tolerances and space.scaling == "minmax" and kind.has_one_eps:
        steps = [dict(choices.tolerances)[column] for column in space.columns]
        given = replace(given, eps=diagonal_eps(features, steps))
    kind.check(given, space)
    return given
