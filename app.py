"""The list of pages. Start it with `streamlit run app.py`, or with `dbscan-explorer`."""

from functools import partial

import streamlit as st

from dbscan_explorer.ui.server import assets, configuration, lifecycle, startup

if __name__ == "__main__":  # Streamlit runs this file to draw a page
    startup.run_page(
        [
            st.Page("pages/explore/page.py", title="Explore", url_path="explore", default=True),
            st.Page("pages/tune/page.py", title="Tune", url_path="tune"),
            st.Page("pages/learn/page.py", title="Learn", url_path="learn"),
            st.Page("pages/export/page.py", title="Export", url_path="export"),
        ]
    )
else:  # and imports it once, to start the server
    configuration.keep_to_ours()
    app = st.App(
        __file__,
        lifespan=partial(lifecycle.lifespan, startup.warm_up),
        routes=assets.routes(),
        middleware=lifecycle.middleware(),
    )
