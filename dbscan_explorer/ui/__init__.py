"""Everything that touches Streamlit, apart from the page scripts."""
