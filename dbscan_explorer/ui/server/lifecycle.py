"""The web server around the pages: what happens once, when it starts."""

import asyncio
import ctypes
import os
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress

import streamlit as st
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import net_util
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.pages_manager import PagesManager
from streamlit.web import cli

from dbscan_explorer.errors import InputError
from dbscan_explorer.home import HOME
from dbscan_explorer.ui.server import access, addresses, configuration
from dbscan_explorer.ui.server.launch import launch, new_ticket

_POLL_SECONDS = 0.05
_OPEN_FILES = 10_240  # the most that macOS grants
_M_ARENA_MAX = -8  # from glibc's malloc.h


def run(options: Mapping[str, object]) -> None:
    flags = [
        f"--{name}={value}"
        for name, values in {"server.headless": "true", **configuration.EARLY_FLAGS, **options}.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    configuration.keep_to_ours()
    try:
        cli.main(["run", str(HOME / "app.py"), *flags], standalone_mode=False)
    except OSError as error:
        raise InputError(f"Cannot listen on {st.get_option('server.address')}: {error.strerror}.") from error


def after(seconds: float, work: Callable[[], object]) -> None:
    """Run `work` later, on a thread of the server's pool."""
    if (loop := launch.loop) and not loop.is_closed():
        loop.call_soon_threadsafe(loop.call_later, seconds, loop.run_in_executor, None, work)


def middleware() -> list[Middleware]:
    return [*map(Middleware, (access.guarded, _closing_sessions, _uncompressed_on_this_machine))]


def _closing_sessions(app: ASGIApp) -> ASGIApp:
    """Closes a closed tab's session, which Streamlit would keep with its data and file descriptors."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        finally:
            if scope["type"] == "websocket":
                runtime = Runtime.instance()
                for info in runtime._session_mgr.list_sessions():
                    if not runtime.is_active_session(info.session.id):
                        runtime.close_session(info.session.id)
                        _empty_once_stopped(info.session)

    return serve


def _empty_once_stopped(session: AppSession) -> None:
    # The session is held until its last run ends, since only then does it close its file descriptors.
    if session._scriptrunner:
        asyncio.get_running_loop().call_later(_POLL_SECONDS, _empty_once_stopped, session)
    else:  # Streamlit's loop holds on to the last session that it served
        session.session_state.__init__()  # type: ignore[misc]


def _allow_more_open_files() -> None:
    """A tab takes about ten descriptors while it is open, and macOS starts a program with 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            allowed = min(hard, _OPEN_FILES) if hard > 0 else _OPEN_FILES
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def share_freed_memory() -> None:
    """Gives all threads one heap. In glibc's heap for each thread, freed memory piles up past the budget."""
    if sys.platform == "linux" and "MALLOC_ARENA_MAX" not in os.environ:
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _uncompressed_on_this_machine(app: ASGIApp) -> ASGIApp:
    """Turns compression off on loopback, where it gains nothing and slows a large download severalfold."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (scope.get("client") or [""])[0] in ("127.0.0.1", "::1"):
            scope["headers"] = [header for header in scope["headers"] if header[0] != b"accept-encoding"]
        await app(scope, receive, send)

    return serve


@asynccontextmanager
async def lifespan(warm_up: Callable[[], None], _: st.App) -> AsyncIterator[None]:
    # Streamlit asks a web service for this machine's public address whenever a request has an unknown origin.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    # With a folder named pages, Streamlit would answer a first visit by deep link with "Page not found".
    PagesManager.uses_pages_directory = False
    # Arrow's own allocator keeps the memory that finished threads have freed. The system's gives it back.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    share_freed_memory()
    _allow_more_open_files()
    launch.loop = asyncio.get_running_loop()
    threading.Thread(target=warm_up, daemon=True).start()
    launch.listening.set()
    if not launch.is_private:
        addresses.announce()
    if launch.browser or not st.get_option("server.headless"):
        url = addresses.url_of(addresses.hosts()[0])
        url = url.replace(f"{launch.file_key}/", new_ticket()) if launch.file_key else url
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    yield
