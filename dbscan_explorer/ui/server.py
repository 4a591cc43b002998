"""The web server around the pages: what happens once, when it starts."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import streamlit as st
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import net_util
from streamlit.runtime.pages_manager import PagesManager
from streamlit.web import cli

from dbscan_explorer.errors import InputError
from dbscan_explorer.home import HOME
from dbscan_explorer.ui.startup import warm_up


@dataclass
class Launch:
    """What `dbscan-explorer` was started with, beyond Streamlit's own options."""

    file: tuple[str, bytes] | None = None  # its name and content
    browser: bool = False


launch = Launch()


def run(options: dict[str, object], file: tuple[str, bytes] | None, browser: bool) -> None:
    launch.file, launch.browser = file, browser
    flags = [
        f"--{name}={value}"
        for name, values in {"server.headless": "true", **options}.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    try:
        cli.main(["run", str(HOME / "app.py"), *flags], standalone_mode=False)
    except OSError as error:
        raise InputError(f"Cannot listen on {st.get_option('server.address')}: {error.strerror}.") from error


def middleware() -> list[Middleware]:
    return [Middleware(_uncompressed_on_this_machine)]


def _uncompressed_on_this_machine(app: ASGIApp) -> ASGIApp:
    """Packing a large download takes several times as long as writing it, and gains nothing on loopback."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (scope.get("client") or [""])[0] in ("127.0.0.1", "::1"):
            scope["headers"] = [header for header in scope["headers"] if header[0] != b"accept-encoding"]
        await app(scope, receive, send)

    return serve


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    # Streamlit asks a web service for this machine's public address whenever a request has an unknown origin.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    # With a folder named pages, Streamlit would answer a first visit by deep link with "Page not found".
    PagesManager.uses_pages_directory = False
    threading.Thread(target=warm_up, daemon=True).start()
    address = st.get_option("server.address")
    host = (
        (st.get_option("server.allowedHosts") or ["localhost"])[0]
        if address in ("0.0.0.0", "::")
        else address
    )
    url = f"http://{f'[{host}]' if ':' in host else host}:{st.get_option('server.port')}"
    print(f"DBSCAN Explorer is at {url} (Ctrl-C stops it)", flush=True)
    if launch.browser or not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    yield
