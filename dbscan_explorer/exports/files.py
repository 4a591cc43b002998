"""The files that the app offers, each as a value that can be the key of a job."""

from dataclasses import dataclass

from dbscan_explorer.charts.projection import Projection
from dbscan_explorer.exports.formats import ROW_WRITERS, export, export_table, file_name
from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.clusters import cluster_table
from dbscan_explorer.summary.groups import group_table
from dbscan_explorer.summary.places import place_table
from dbscan_explorer.tables import Table

# What a file can hold. These words also appear in its name.
RESULT, WITH_POINTS, CLUSTER_TABLE, GROUP_TABLE = "clusters", "points", "cluster-table", "group-table"
PLACE_TABLE = "places"
# From about this many cells of the table, a file takes more than a second or two.
_LONG_CELLS = {"xlsx": 200_000, "html": 100_000, "geojson": 500_000, "gpkg": 500_000}
_LONG_CELLS_OTHERWISE, _LONG_CELLS_TO_SCORE = 10_000_000, 500_000


@dataclass(frozen=True)
class File:
    format_name: str
    content: str = RESULT
    scores: bool = False

    @property
    def holds_names(self) -> bool:
        """Whether the file keeps the name that the user gave to each row."""
        return self.content == RESULT and self.format_name in ROW_WRITERS

    def name(self, table: Table) -> str:
        return file_name(table, self.content, self.format_name)

    def takes_long(self, result: Result) -> bool:
        table = result.features.table
        cells = table.frame.size + sum(vectors.size for vectors in table.vectors.values())
        is_large = cells > _LONG_CELLS.get(self.format_name, _LONG_CELLS_OTHERWISE)
        return is_large or (self.scores and cells > _LONG_CELLS_TO_SCORE)

    def write(
        self, result: Result, names: RowNames, colours: bytes = b"", view: Projection | None = None
    ) -> memoryview:
        """The file's bytes, as a memoryview because the memory budget counts its `nbytes`."""
        if self.content in (RESULT, WITH_POINTS):
            points = self.content == WITH_POINTS
            return memoryview(
                export(result, self.format_name, names, self.scores, points, colours, projection=view)
            )
        named_table = place_table if self.content == PLACE_TABLE else cluster_table
        frame = group_table(result) if self.content == GROUP_TABLE else named_table(result, names)
        return memoryview(export_table(frame, self.format_name))
