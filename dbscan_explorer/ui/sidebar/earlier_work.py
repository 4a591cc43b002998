"""Work on data that is no longer on show: unexported names, and what a lesson or a link displaced."""

import streamlit as st

from dbscan_explorer.data.sources import Generated
from dbscan_explorer.state.actions import Discard, ForgetSteps, Open
from dbscan_explorer.state.history import UNDO_BYTES
from dbscan_explorer.state.state import State
from dbscan_explorer.ui.widgets import button, small
from dbscan_explorer.wording import counted


def earlier_work(state: State) -> None:
    shown, *others = state.explore.present
    titles = {shown.table.name}
    for index, dataset in enumerate(others):
        seed = f" (seed {dataset.source.seed})" if isinstance(dataset.source, Generated) else ""
        title = dataset.table.name + seed
        if state.has_unexported_names(dataset) and dataset.names is not shown.names:
            rows = counted(dataset.names.count, "row")
            said = f"You named {rows} of {title}. Those names are kept, but not exported."
        elif dataset.set_aside:
            said = f"Your {'earlier work' if title in titles else 'work'} on {title} is kept."
        else:
            continue
        titles.add(title)
        with st.container(key=f"earlier-work-{index}", gap="xsmall"):
            small(f"earlier-{index}", said)
            with st.container(horizontal=True, gap="xsmall"):
                button("Go back", Open(dataset, set_aside=dataset.set_aside), key=f"go-back-{index}")
                button("Discard", Discard(dataset), key=f"discard-{index}")
    if (held := state.explore.bytes_for_undo) > UNDO_BYTES:
        said = f"Undo can bring back what you last replaced. It takes {held >> 20:,} MB of memory."
        small("undo-bytes", said)
        button("Free that memory", ForgetSteps(), key="forget-steps", help="The steps for Undo are lost.")
