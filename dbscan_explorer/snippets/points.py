"""The points as a table, for other libraries, which can neither read vectors nor repeat a reduction."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dbscan_explorer.features import Features
from dbscan_explorer.features.preparing import all_rows
from dbscan_explorer.features.scaling import Scaler
from dbscan_explorer.recipe import Space
from dbscan_explorer.result import Result
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.grid import free_name


def needs_points(table: Table, space: Space) -> bool:
    is_embedded = space.distance.on_sky and not space.distance.on_sphere
    if space.reduction != "none" or is_embedded or table.vectors.keys() & set(space.columns):
        return True
    return space.inside is not None and needs_points(table, space.inside.space)


def table_with_points(features: Features) -> Table:
    """The table without its vectors, and with a column for each coordinate. Rows left out are blank there."""
    features = all_rows(features)
    table, (_, width) = features.table, features.points.shape
    points, taken = np.full((len(table.frame), width), np.nan), set(table.frame.columns)
    # Places stay in degrees, since the scripts convert them to radians.
    points[features.rows] = features.values if features.distance.on_sphere else features.points
    names = [free_name(f"point_{index + 1}", taken) for index in range(width)]
    parts = [table.frame.drop(columns=list(table.vectors)), pd.DataFrame(points, columns=names)]
    return replace(table, frame=pd.concat(parts, axis="columns"), vectors={})


def on_its_points(result: Result) -> Result:
    """The same result, restated as a recipe with no scaling or reduction on `table_with_points`."""
    features, table = result.features, table_with_points(result.features)
    old, width = features.space, features.points.shape[1]
    space = Space(
        tuple(table.frame.columns[-width:]),
        metric=old.metric if features.distance.on_sphere else features.metric,
        weights=old.weights,
        within=old.within,
        by=old.by,
        exact_groups=old.exact_groups,
        missing_codes=old.missing_codes if old.normal else (),
        scored=old.scored,
        normal=old.normal,
        time=old.time,
    )
    unscaled = Scaler(np.zeros(width), np.ones(width), np.zeros(width))
    features = replace(features, table=table, space=space, scaler=unscaled, reduction=None)
    return replace(result, features=features, recipe=replace(result.recipe, space=space))
