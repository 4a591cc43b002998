"""Choices and what they resolve to, in one call each and without a tab."""

from dataclasses import dataclass, fields, replace

from dbscan_explorer.defaults.resolving import resolve
from dbscan_explorer.defaults.space import resolve_space
from dbscan_explorer.recipe import Parameters
from dbscan_explorer.state.actions import Choose, Edit
from dbscan_explorer.state.links import dataset_fields, to_query
from dbscan_explorer.state.tab import Tab

PARAMETERS = {part.name for part in fields(Parameters)}


def first_of(dataset):
    return resolve_space(dataset.table, dataset.kept.for_space)


def space_of(dataset):
    return first_of(dataset).space


def choices_of(dataset):
    return dataset.kept.in_force(space_of(dataset))


def parameters_of(dataset):
    """Those that the user has set."""
    return choices_of(dataset).parameters


def recipe_of(dataset):
    return resolve(dataset.table, choices_of(dataset)).recipe


def link_to(dataset):
    """With the parameters that the user has set."""
    return to_query(dataset_fields(dataset, space_of(dataset), None))


def chosen(dataset, **values):
    """Fields of `Choices` and of `Parameters` alike."""
    parameters = {name: values.pop(name) for name in PARAMETERS & values.keys()}
    dataset = Choose(**values).edit(dataset)
    if (
        parameters.keys() - {"assign"} or "method" in values
    ):  # as on the command line, where these leave nothing to search
        dataset = replace(dataset, kept=replace(dataset.kept, searches=False))
    if not parameters:
        return dataset
    return dataset.tune(space_of(dataset), choices_of(dataset).method, Parameters(**parameters))


def on_screen(state):
    """A tab that shows this state."""
    tab = Tab()
    tab.state = state
    return tab


def viewed(dataset, **values):
    return replace(dataset, view=replace(dataset.view, **values))


@dataclass(frozen=True)
class _Set(Edit):
    values: dict

    def edit(self, dataset):
        return chosen(dataset, **self.values)


def Set(**values):
    """`chosen`, as an action."""
    return _Set(values)
