"""The sidebar's choice of a reduction, for wide data."""

import streamlit as st

from dbscan_explorer.defaults.embeddings import numbered_columns
from dbscan_explorer.features.columns import width_of
from dbscan_explorer.recipe import Space
from dbscan_explorer.state.actions import Choose
from dbscan_explorer.tables import Table
from dbscan_explorer.ui.widgets import bound, button

_NAMES = {"none": "None", "pca": "PCA", "umap": "UMAP"}
_FEWEST_COLUMNS = 4


def reduction_section(table: Table, space: Space) -> None:
    if space.reduction == "none" and (family := numbered_columns(table, space.columns)):
        button(
            "Treat as an embedding",
            Choose(columns=tuple(family), method=None, scaling="none", metric="cosine", reduction="umap"),
            key="as-embedding",
            type="tertiary",
            icon=":material/bubble_chart:",
            help=f"Take the {len(family):,} numbered columns with the cosine distance, no scaling and UMAP.",
        )
    width = width_of(table, space.columns)
    if width < _FEWEST_COLUMNS and space.reduction == "none":
        return
    with st.container(horizontal=True, gap="xsmall"):
        bound(
            st.selectbox,
            "Reduction",
            "reduction",
            space.reduction,
            lambda name: Choose(reduction=name),
            options=list(_NAMES),
            format_func=_NAMES.get,
            help="UMAP finds the topics in embeddings. On ordinary tables it can invent gaps.",
        )
        if space.reduction != "none":
            bound(
                st.number_input,
                "To columns",
                "reduced-columns",
                space.reduced_columns,
                lambda count: Choose(reduced_columns=count),
                min_value=1,
                width=90,
            )
