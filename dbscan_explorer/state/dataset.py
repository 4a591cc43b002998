"""A table and everything that the user has chosen for it, as one frozen value."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from dbscan_explorer.data.drawing import FIRST_EPS, FIRST_MIN_POINTS
from dbscan_explorer.data.sources import Drawn, Source, Upload
from dbscan_explorer.defaults.choices import Choices, with_outcomes
from dbscan_explorer.defaults.space import fewest_choices, resolve_space
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.registry import method_for, method_of
from dbscan_explorer.names import RowNames
from dbscan_explorer.recipe import PLANE, Parameters, Recipe, Settings, Space
from dbscan_explorer.state.change import Change
from dbscan_explorer.state.choosing import KeptChoices
from dbscan_explorer.state.selection import SelectedPoints
from dbscan_explorer.summary.listings import CLUSTERS
from dbscan_explorer.tables import Table

CHARTS = {"counts": "Every ε", "k-distance": "k-distance", "tree": "Tree", "reachability": "Reachability"}


@dataclass(frozen=True)
class View:
    """How the pages show a dataset. None of it changes the labels."""

    kind: str | None = None  # "time" or one of `kinds_of_view`; None leaves it and the axes open
    axes: tuple[int, ...] = (0, 1, 2)  # indices into the space's columns, not counting vectors
    plotted: str | None = None  # the column, or the outlier score, that the kind "time" shows
    marks_normal: bool = False  # a drag over that picture sets the normal period
    colour_by: str | None = None
    colour_by_names: bool = False
    colour_by_scores: bool = False
    chart: str | None = None  # the one beside the sliders; None leaves the choice to the method
    enlarged: bool = False  # that chart stands beside the scatter instead
    more: bool = False  # the method's further parameters are on show
    beside: bool = False  # the unclustered data beside the result
    lasso: bool = False  # a drag selects points, rather than zooming
    picked: int | None = None  # the point being explained
    selected: SelectedPoints | None = None
    zoomed_to: SelectedPoints | None = None
    group: tuple[str, ...] | None = None  # the key of the one group that the chart shows
    span: tuple[str, float, float] | None = None  # a time column and two ends; other points are faded
    listing: str = CLUSTERS  # the table on show below the chart
    classes: str | None = None  # the column of known classes
    search: str = ""  # the rows whose texts hold these words are lit
    measure: str = "clusters"  # what colours the parameter map
    pinned: Recipe | None = None
    changes_lit: bool = True  # the rows that differ from the pinned setting
    # A job of minutes starts only once the user has agreed to it, for this space; False after a cancel.
    go_ahead: bool | None = None
    map_go_ahead: bool | None = None
    # The colours of a sample of the points when the user last changed the method, for the next to match.
    earlier_colours: bytes = field(default=b"", repr=False)

    def pinned_in(self, space: Space) -> Recipe | None:
        """A pin holds only in the space where it was set."""
        return self.pinned if self.pinned and self.pinned.space == space else None

    def axes_among(self, columns: int) -> tuple[int, ...]:
        """The axes, unless the space has lost a column since they were chosen."""
        return self.axes if max(self.axes) < max(columns, len(View.axes)) else View.axes


_ON_THE_PAD = Choices(PLANE.columns, scaling=PLANE.scaling, metric=PLANE.metric)
FIRST_ON_THE_PAD = Parameters(FIRST_EPS, FIRST_MIN_POINTS)


@dataclass(frozen=True)
class Dataset:
    """It holds nothing that the app has chosen. `Analysis` works that out from the table and the choices."""

    source: Source
    table: Table
    names: RowNames
    kept: KeptChoices = field(default_factory=KeptChoices)
    view: View = field(default_factory=View)
    # What was chosen for other sheets or readings of the same file, by their `_layout`.
    other_readings: Mapping[Hashable, KeptChoices] = field(default_factory=dict)
    outside: Dataset | None = None  # as it was before the user went inside a cluster
    second_file: Upload | None = None  # new rows to label
    edited: bool = False  # it holds work of the user's
    set_aside: bool = False  # a lesson or a link displaced that work, and the user may go back to it

    @classmethod
    def open(cls, source: Source) -> Dataset:
        table, kept = source.table(), KeptChoices(_ON_THE_PAD if isinstance(source, Drawn) else Choices())
        return cls(source, table, RowNames.none(len(table.frame)), kept, edited=isinstance(source, Upload))

    @cached_property
    def sizes(self) -> dict[int, int]:
        """The bytes of its large parts by their identity, since other datasets may share them."""
        files = [file.data for file in (self.source, self.second_file) if isinstance(file, Upload)]
        return {id(part): part.nbytes for part in (self.table, self.names)} | {id(d): len(d) for d in files}

    def choose(self, change: Change[Choices]) -> Dataset:
        new = self.keeping(self.kept.choose(change))
        return replace(new, outside=self) if change.values.inside and "inside" in change.names else new

    def keeping(self, kept: KeptChoices) -> Dataset:
        """What was selected or agreed to among the old points does not hold among others."""
        old, new, view = self.kept.for_space, kept.for_space, self.view
        is_other_space = kept.takes_proposal != self.kept.takes_proposal
        if new != old or is_other_space:
            view = replace(view, picked=None, selected=None, zoomed_to=None, earlier_colours=b"")
            view = replace(view, go_ahead=None, map_go_ahead=None)
        if (new.columns, new.reduction) != (old.columns, old.reduction) or is_other_space:
            view = replace(view, kind=View.kind, axes=View.axes)
        return replace(self, kept=kept, view=view)

    def tune(
        self, space: Space, method: str, new: Parameters, on_screen: Parameters | None = None
    ) -> Dataset:
        return replace(self, kept=self.kept.tune(space, method, new, on_screen or Parameters()))

    def with_choices(self, choices: Choices) -> Dataset:
        """Start from these, parameters included. Like `adopt_space`, it resolves the space."""
        if choices.leaves_method_open:
            return replace(self, kept=KeptChoices(choices))
        dataset = replace(self, kept=KeptChoices(replace(choices, parameters=Parameters()), searches=False))
        space = resolve_space(self.table, choices).space
        return dataset.tune(space, method_for(space, choices.method).name, choices.parameters)

    def adopt_space(self, space: Space) -> Dataset:
        """Take a whole space, as from a link. This can be slow, so it is for jobs and never for an action."""
        return self._in_space(fewest_choices(self.table, space))

    def adopt(self, settings: Settings) -> Dataset:
        new = self.adopt_space(settings.space)._with_method_of(settings)
        return new.reporting(settings) if isinstance(settings, Recipe) else new

    def reporting(self, source: Choices | Recipe) -> Dataset:
        return replace(self, kept=replace(self.kept, choices=with_outcomes(self.kept.choices, source)))

    def _in_space(self, choices: Choices) -> Dataset:
        kept = replace(self.kept, choices=replace(choices, method=self.kept.choices.method), searches=False)
        return replace(self.keeping(kept), outside=None).reporting(self.kept.choices)

    def _with_method_of(self, settings: Settings) -> Dataset:
        return self.tune(settings.space, settings.method, method_of(settings).parameters)

    def come_back(self) -> Dataset:
        """Out of a cluster, to every setting from before."""
        if (inside := self.kept.choices.inside) is None:
            return self
        outside = self.outside or self._in_space(Choices.of_space(inside.space))._with_method_of(inside)
        view = replace(outside.view, picked=None, selected=None, zoomed_to=None)
        return replace(outside, names=self.names, second_file=self.second_file, view=view)

    @property
    def _layout(self) -> Hashable:
        return self.table.options.sheet, tuple(self.table.frame.dtypes.astype(str).items())

    def inherit(self, old: Dataset) -> Dataset:
        """Take over the user's choices from another draw, sheet or reading of the same data."""
        readings = {**old.other_readings, old._layout: old.kept}
        heir = replace(self, other_readings=readings, edited=old.edited)
        if self._layout != old._layout and self._layout in readings:
            return replace(heir, kept=readings[self._layout])
        # Among other values, a cluster's number stands for other rows.
        while old.kept.choices.inside and not self.table.frame.equals(old.table.frame):
            old = old.come_back()
        if list(old.table.frame.dtypes.items()) == list(self.table.frame.dtypes.items()):
            return replace(heir, kept=old.kept)
        kept = KeptChoices(Choices(method=old.kept.choices.method), old.kept.by_method)
        return replace(heir, kept=replace(kept, searches=kept == KeptChoices()))

    def on_the_pad(self, drawn: Drawn) -> Dataset:
        """The drawing under DBSCAN in the pad's own units, with those settings that mean the same there."""
        dataset = replace(Dataset.open(drawn), kept=replace(self.kept, choices=_ON_THE_PAD))
        return dataset.tune(PLANE, Dbscan.name, Parameters(), FIRST_ON_THE_PAD)

    def starts_with_rows_of(self, old: Dataset) -> bool:
        """Whether each row of `old` has the same index here, so that its name may go with it."""
        new, count = self.table, len(old.table.frame)
        data = [source.data for source in (self.source, old.source) if isinstance(source, Upload)]
        same_file = len(data) == 2 and data[0] == data[1] and new.options.sheet == old.table.options.sheet
        if same_file and len(new.frame) == count:
            cells = zip(new.cells.columns, old.table.cells.columns, strict=False)
            if new.options.header_row == old.table.options.header_row or any(a.equals(b) for a, b in cells):
                return True
        return new.frame.head(count).equals(old.table.frame)
