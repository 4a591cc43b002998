"""Code that reproduces a result: with this package, with scikit-learn, or with R's dbscan."""

from dbscan_explorer.snippets.data import plain_csv
from dbscan_explorer.snippets.scripts import LANGUAGES, script_with_data, snippet

__all__ = ["LANGUAGES", "plain_csv", "script_with_data", "snippet"]
