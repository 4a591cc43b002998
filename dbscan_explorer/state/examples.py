"""The examples of the gallery: data, with the choices that someone in that line of work would make."""

from dataclasses import dataclass, field

from dbscan_explorer.data.sources import Generated, Sample
from dbscan_explorer.defaults.choices import Choices
from dbscan_explorer.recipe import Parameters
from dbscan_explorer.state.dataset import Dataset


@dataclass(frozen=True)
class Example:
    title: str
    source: Sample | Generated
    choices: Choices = field(default_factory=Choices)

    def open(self) -> Dataset:
        return Dataset.open(self.source).with_choices(self.choices)


# By the name of each one's picture.
EXAMPLES = {
    "ring": Example("Ring", Generated()),
    "customers": Example("Customers", Sample("customers")),
    "vans": Example(
        "Van stops",
        Sample("vans"),
        Choices(by=("van",), within=(("time", 300.0),), parameters=Parameters(eps=50.0, min_points=8)),
    ),
    "messages": Example("Messages", Sample("messages")),
    "localisations": Example("Molecules", Sample("localisations"), Choices(by=("cell",))),
    "penguins": Example("Penguins", Sample("penguins")),
}
