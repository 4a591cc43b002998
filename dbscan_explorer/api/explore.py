"""The live app on data from Python, and its result back."""

import html
import os
import secrets
import sys
import webbrowser
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from dbscan_explorer.api.cluster_result import ClusterResult
from dbscan_explorer.api.inputs import Data, files_in, frame_in, table_of
from dbscan_explorer.api.options import Options
from dbscan_explorer.child_process import Child
from dbscan_explorer.data.sources import Upload
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import clash_sentence
from dbscan_explorer.tables.formats.shapefile import load_whole
from dbscan_explorer.ui.server import private
from dbscan_explorer.ui.server.launch import new_ticket


def _colab() -> Any:
    """Colab's module for a cell's output, which its kernel imports when it starts. None elsewhere."""
    return sys.modules.get("google.colab.output")


class App:
    """What `explore` returns: the running app. It is also a context manager that closes it.

    Attributes
    ----------
    url : str
        Where it can be opened. Whoever has this address can see the data.

    Examples
    --------
    >>> with explore([[0, 0], [0, 1], [9, 9]], show=False) as app:
    ...     print(app)  # doctest: +ELLIPSIS
    DBSCAN Explorer is at http://127.0.0.1:...
    """

    def __init__(self, data: Upload, frame: pd.DataFrame | None) -> None:
        # Streamlit allows one server in a process and replaces __main__, so it cannot share a notebook's.
        self._frame, self._server, self._is_closed = frame, Child(), False
        self._secret = secrets.token_hex(24)
        try:
            self._port = self._server.call(private.start, data, self._secret, bool(_colab()))
        except BaseException:
            self.close()
            raise
        self.url = f"http://127.0.0.1:{self._port}/{self._secret}/"

    def result(self) -> ClusterResult:
        """What the app shows now, with the names given to rows. It waits for a result that is under way.

        Returns
        -------
        ClusterResult
            As from `cluster`. It is on the caller's index, unless other data has been opened in the app.

        Raises
        ------
        InputError
            If the app is closed, or shows a problem in place of a result.
        """
        if self._is_closed:
            raise InputError("The app is closed. Take its result before close().")
        result, names, is_the_callers = self._server.call(private.on_screen)
        clash = clash_sentence(result.features.table, result.columns(names))
        return ClusterResult(
            result, self._frame if is_the_callers else None, names, (clash,) if clash else ()
        )

    def close(self) -> None:
        """Stop the app. That also happens when Python or the notebook's kernel ends."""
        if not self._is_closed:
            self._is_closed = True
            self._server.close()

    def _show(self, height: int) -> None:
        ipython: Any = sys.modules.get("IPython")
        if colab := _colab():  # the browser is on another machine, and only Colab's proxy leads to this one
            colab.serve_kernel_port_as_iframe(self._port, path=f"/{self._secret}/", height=height)
        elif ipython and hasattr(ipython.get_ipython(), "kernel"):
            ipython.display.display(
                {"text/html": self._frame_html(height), "text/plain": repr(self)}, raw=True
            )
        elif not webbrowser.open(f"http://127.0.0.1:{self._port}/{self._server.call(new_ticket)}"):
            print(self)

    def _frame_html(self, height: int) -> str:
        # Under JupyterHub the browser is on another machine, and jupyter-server-proxy leads to this one.
        hub = os.environ.get("JUPYTERHUB_SERVICE_PREFIX")
        url = html.escape(f"{hub.rstrip('/')}/proxy/{self._port}/{self._secret}/" if hub else self.url)
        return (
            f'<iframe src="{url}" title="DBSCAN Explorer" width="100%" height="{height:d}" style="border: 0">'
            f'</iframe><a href="{url}" target="_blank" rel="noopener">Open in a tab of its own</a>'
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "DBSCAN Explorer is closed." if self._is_closed else f"DBSCAN Explorer is at {self.url}"


def explore(data: Data, *, show: bool = True, height: int = 720) -> App:
    """Start the app on this data, and return while it runs.

    Parameters
    ----------
    data : DataFrame, any frame with the Arrow interface, array, path or list of paths
        As for `cluster`. The app gets a copy, which is never written to disk.
    show : bool, default True
        Show the app: in the cell's output under Jupyter or Colab, and otherwise in the browser.
    height : int, default 720
        In pixels, under Jupyter or Colab.

    Returns
    -------
    App

    Examples
    --------
    >>> app = explore(pd.DataFrame({"x": [0.5, 1.5, 9.5]}, index=list("abc")), show=False)
    >>> app.result().labels.index.tolist()
    ['a', 'b', 'c']
    >>> app.close()
    """
    if files := files_in(data):
        names = (Path(file).name if isinstance(file, str | PathLike) else "table" for file in files)
        upload = Upload.of(list(zip(names, map(load_whole, files), strict=True)))
    else:
        upload = Upload.of_frame(table_of(data, Options({})))
    app = App(upload, frame_in(data))
    if show:
        app._show(height)
    return app
