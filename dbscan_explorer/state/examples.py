"""The examples of the gallery: data, with the choices that someone in that line of work would make."""

from dataclasses import dataclass, field

from dbscan_explorer.data.sources import Generated, Sample
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.recipe import Parameters, RowFilter
from dbscan_explorer.state.dataset import Dataset


@dataclass(frozen=True)
class Example:
    title: str
    source: Sample | Generated
    choices: Choices = field(default_factory=Choices)

    def open(self) -> Dataset:
        return Dataset.open(self.source).with_choices(self.choices)


_END_OF_FIRST_WEEK = 1_741_564_799.0  # 2025-03-09 23:59:59, in seconds since 1970
_FIRST_WEEK = Choices(normal=RowFilter("time", high=_END_OF_FIRST_WEEK))
_STOPS = Choices(by=("van",), time="time", method="stops", parameters=Parameters(eps=50.0, stops=300.0))
# By the name of each one's picture.
EXAMPLES = {
    "ring": Example("Ring", Generated()),
    "customers": Example("Customers", Sample("customers")),
    "vans": Example("Van stops", Sample("vans_asleep"), _STOPS),
    "messages": Example("Messages", Sample("messages")),
    "localisations": Example("Molecules", Sample("localisations"), Choices(by=("cell",))),
    "pump": Example("Pump faults", Sample("pump"), _FIRST_WEEK),
    "penguins": Example("Penguins", Sample("penguins")),
}
