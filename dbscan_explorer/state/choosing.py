"""Everything that the user has chosen for one table, including what is not in force at the moment."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace

from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.methods.registry import METHODS, method_for
from dbscan_explorer.limits import MAX_MIN_POINTS
from dbscan_explorer.metrics import METRICS
from dbscan_explorer.recipe import Parameters, Space
from dbscan_explorer.settings import check_limits, given_in
from dbscan_explorer.state.change import Change

# The fields of `Choices` that decide what a distance, and so an ε, means.
MEASURING = (
    *("columns", "latitude", "scaling", "metric", "common_unit", "far_values"),
    *("logs", "projection", "reduction", "reduced_columns"),
)


def _way_of_measuring(space: Space) -> Hashable:
    others = space.scaling, space.metric, space.reduction, space.reduced_columns, space.common_unit
    return frozenset(space.columns), space.inside, space.logs, space.projection, *others


@dataclass(frozen=True)
class KeptChoices:
    """A choice that does not fit the others waits until it does, as tolerances do under standard scaling."""

    choices: Choices = field(default_factory=Choices)  # without parameters, which are kept below
    by_method: Mapping[str, Parameters] = field(default_factory=dict)  # each method's own, but for ε
    # By method and way of measuring: the whole setting that was on screen when the user last changed a
    # parameter. An ε means nothing under another scaling, and the other sliders must not move by themselves.
    tuned: Mapping[tuple[str, Hashable], Parameters] = field(default_factory=dict)
    # Whether the space is searched for. It stays so while the user tunes in the space that was found.
    searches: bool = True
    takes_proposal: bool = True  # or else the user has gone back to the first space

    @property
    def for_space(self) -> Choices:
        """The choices that are in force and shape the space."""
        choices = replace(self.choices, method=None, stats=(), compare=None)
        if self.choices.method and METHODS[self.choices.method].on_tracks:
            choices = replace(choices, normal=None)
        if choices.scaling != "tolerance":
            choices = replace(choices, tolerances=())
        if not _is_on_globe(choices):
            return choices
        if choices.columns is not None and len({*choices.columns} - {*choices.constrained_columns}) != 2:
            return replace(choices, metric=None)
        return replace(choices, scaling=None, reduction=None)

    def in_force(self, space: Space, method: str | None = None, proposed: Method | None = None) -> Choices:
        """What `resolve` gets in this space. Another `method` may be asked about.

        The setting that the search has `proposed` for the space holds until the user changes it.
        """
        name, way = method_for(space, method or self.choices.method).name, _way_of_measuring(space)
        if proposed and not (method or self.choices.method or (name, way) in self.tuned):
            name = proposed.name
        parameters = proposed.parameters if proposed and proposed.name == name else Parameters()
        parameters |= self.tuned.get((name, way), Parameters())
        parameters |= self.by_method.get(name, Parameters())
        if (parameters.min_points or 0) > MAX_MIN_POINTS and space.weights is None:
            parameters = replace(parameters, min_points=None)
        return replace(self.for_space, method=name, parameters=parameters)

    def has_eps(self, space: Space) -> bool:
        return self.in_force(space).parameters.eps is not None

    def choose(self, change: Change[Choices]) -> KeptChoices:
        check_limits(Space, vars(change.values))
        new = change.applied_to(self.choices)
        if "columns" in change.names and "scored" not in change.names:
            new = replace(new, scored=None)
        if "tolerances" in change.names:
            new = replace(new, tolerances=tuple(dict(self.choices.tolerances + new.tolerances).items()))
        # The globe takes two columns as they are. Between that and a scaling, the later choice wins.
        is_scaled_now = "scaling" in change.names and "metric" not in change.names and new.scaling != "none"
        if is_scaled_now and _is_on_globe(new):
            new = replace(new, metric=None)
        if not (measuring := {*change.names} & {*MEASURING}):
            return replace(self, choices=new)
        if "projection" not in measuring:  # its weights were made for the columns as they were
            keeps_logs = measuring <= {"columns", "reduction", "reduced_columns"}
            logs = tuple(pair for pair in new.logs if keeps_logs and pair[0] in (new.columns or ()))
            new = replace(new, logs=logs, projection=(), far_values=None)
        is_untuned = not (new.method or any(map(given_in, [*self.by_method.values(), *self.tuned.values()])))
        return replace(self, choices=new, searches=is_untuned, takes_proposal=True)

    def tune(self, space: Space, method: str, new: Parameters, on_screen: Parameters) -> KeptChoices:
        """Set a method's parameters, and hold the rest of those `on_screen` still. It becomes the method."""
        method_for(space, method).check(new, space)
        key, own = (method, _way_of_measuring(space)), self.by_method.get(method, Parameters())
        is_in_force = method_for(space, self.choices.method).name == method
        return replace(
            self,
            choices=self.choices if is_in_force else replace(self.choices, method=method),
            by_method={**self.by_method, method: own | replace(new, eps=None)},
            tuned={**self.tuned, key: on_screen | self.tuned.get(key, Parameters()) | new},
        )

    def untuned(self, space: Space) -> KeptChoices:
        """Leave the method and its parameters to the app again."""
        tuned = {key: own for key, own in self.tuned.items() if key[1] != _way_of_measuring(space)}
        return replace(self, choices=replace(self.choices, method=None), by_method={}, tuned=tuned)


def _is_on_globe(choices: Choices) -> bool:
    return choices.metric is not None and METRICS[choices.metric].on_globe
