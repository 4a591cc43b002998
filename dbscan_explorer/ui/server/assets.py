"""The scripts and styles that the browser needs, served by the app itself: no CDN, and no copy of Plotly."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles

from dbscan_explorer.ui.live.socket import serve_socket
from dbscan_explorer.ui.server.addresses import base_path

STATIC = Path(__file__).parents[1] / "live" / "static"


class _Revalidated(StaticFiles):
    """Files that browsers must check on each use, or they would keep an old script after an upgrade."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


def routes() -> list[BaseRoute]:
    prefix, folders = f"{base_path()}/explorer", {"ui": STATIC, "plotly": files("plotly") / "package_data"}
    mounts = [Mount(f"{prefix}/{name}", _Revalidated(directory=str(path))) for name, path in folders.items()]
    return [*mounts, WebSocketRoute(f"{prefix}/panel", serve_socket)]


def script(name: str) -> str:
    """JavaScript for a Streamlit component: it loads a module from static/, and sets the upload limit.

    A proxy may put any prefix before our paths. So, like Streamlit's own scripts, the module is found
    relative to the address at which the page was loaded.
    """
    page = 'performance.getEntriesByType("navigation")[0]?.name ?? location.href'
    imports = [
        f"import(new URL({json.dumps(f'explorer/ui/{file}')}, {page}))" for file in (name, "uploads.js")
    ]
    return (
        f"const [module, uploads] = await Promise.all([{', '.join(imports)}]);\n"
        f"uploads.limitUploads({st.get_option('server.maxUploadSize'):d});\n"
        "export default module.default;\n"
    )


def add_styles(*names: str) -> None:
    for name in names:
        st.html(STATIC / name)
