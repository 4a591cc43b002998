"""The labelled rows that can be downloaded, and the formats that cannot hold them."""

from dataclasses import dataclass

import pyarrow as pa

from dbscan_explorer.data.sources import Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports.formats import NOT_ON_A_MAP, clash_sentence
from dbscan_explorer.names import RowNames
from dbscan_explorer.new_rows import assign_new_rows
from dbscan_explorer.result import Result
from dbscan_explorer.tables import Table, read_like
from dbscan_explorer.tables.writing import apostrophe_sentence, with_columns
from dbscan_explorer.tables.xlsx import check_sheet_fit


@dataclass(frozen=True, eq=False)
class Offer:
    result: Result
    table: Table
    added: dict[str, pa.Array]
    clash: str | None
    refusals: dict[str, str]  # the formats that cannot be written, each with the reason
    conversion_sentence: str  # says how the units of new rows were converted
    apostrophes: str  # says how many cells CSV changes

    @property
    def nbytes(self) -> int:
        own = 0 if self.table is self.result.features.table else self.table.nbytes
        return own + sum(column.nbytes for column in self.added.values())


def _offer(result: Result, table: Table, added: dict[str, pa.Array], conversions: str = "") -> Offer:
    refusals = {} if result.recipe.space.distance.on_globe else {"geojson": NOT_ON_A_MAP}
    try:
        check_sheet_fit(with_columns(table, added)[0])
    except InputError as error:
        refusals["xlsx"] = str(error)
    clash, apostrophes = clash_sentence(table, added), apostrophe_sentence(table, added)
    return Offer(result, table, added, clash, refusals, conversions, apostrophes)


def offer(result: Result, names: RowNames) -> Offer:
    return _offer(result, result.features.table, result.columns(names))


def new_rows_offer(file: Upload, result: Result, names: RowNames) -> Offer:
    table = read_like(file.data, result.features.table, file.options, file.name)
    return _offer(result, table, *assign_new_rows(result, table, names, scores=True))
