"""The list of pages. Start it with `streamlit run app.py`, or with `dbscan-explorer`."""

import streamlit as st

from dbscan_explorer.ui import address_bar, assets, server
from dbscan_explorer.ui.tab import current_tab
from dbscan_explorer.ui.window import window

if __name__ == "__main__":  # Streamlit runs this file to draw a page
    st.set_page_config("DBSCAN Explorer", "🔵", layout="wide")
    assets.add_styles()
    pages = [
        st.Page("pages/explore/page.py", title="Explore", url_path="explore", default=True),
        st.Page("pages/tune/page.py", title="Tune", url_path="tune"),
        st.Page("pages/learn/page.py", title="Learn", url_path="learn"),
        st.Page("pages/export/page.py", title="Export", url_path="export"),
    ]
    window()
    page = st.navigation(pages, position="top")
    current_tab().workshop.turn_to(page.title)
    with address_bar.around(page.title):
        page.run()
else:  # and imports it once, to start the server
    app = st.App(__file__, lifespan=server.lifespan, routes=assets.routes(), middleware=server.middleware())
