"""Who is served: the checks on every request and socket, ours and Streamlit's alike."""

import secrets
import sys
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed, is_host_allowed

from dbscan_explorer.ui.server.addresses import base_path
from dbscan_explorer.ui.server.launch import launch

_POLICY_VIOLATION = 1008
_NO_UPGRADE = "A proxy has turned a WebSocket into a plain request. It must pass on the Upgrade header."


def guarded(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else _answer(scope)
        if answer and scope["type"] == "websocket":
            await WebSocketClose(_POLICY_VIOLATION)(scope, receive, send)
        else:
            await (answer or app)(scope, receive, send)

    return serve


def _answer(scope: Scope) -> Response | None:
    """The refusal or redirect that a request gets, or None if it may reach the app."""
    path, base, is_socket = scope["path"], base_path(), scope["type"] == "websocket"
    if launch.is_private:
        first = "/" + path.removeprefix("/").partition("/")[0]
        if launch.ticket and _same(first, f"/{launch.ticket}"):
            launch.ticket = ""
            return RedirectResponse(f"{base}/")
        if not _same(first, base):
            return PlainTextResponse("This address is incomplete. Open the one that explore() gave.", 404)
    if base and path == base:  # the redirect is relative, since a proxy may have cut off the path's start
        query = scope["query_string"].decode("latin-1")
        return RedirectResponse(f"./{base.rpartition('/')[2]}/{'?' if query else ''}{query}")
    if path == f"{base}/_stcore/health":  # health checks may use any host name, and reveal nothing
        return None
    headers = Headers(scope=scope)
    host, origin = headers.get("host"), headers.get("origin")
    if not is_host_allowed(host):
        return _refused(f"//{host}", "a request for the host")
    if is_socket and not _comes_from_our_page(origin, host):
        return _refused(str(origin), "a socket from a page at")
    if not is_socket and path in (f"{base}/_stcore/stream", f"{base}/explorer/panel"):
        _say_once(_NO_UPGRADE)
        return PlainTextResponse(_NO_UPGRADE, 426)
    return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _comes_from_our_page(origin: str | None, host: str | None) -> bool:
    try:
        return _is_origin_allowed(origin, host)
    except ValueError:  # the origin is not a valid URL
        return False


def _refused(address: str, what: str) -> Response:
    name = "NAME"
    with suppress(ValueError):
        found = urlsplit(address).hostname or ""
        # The name comes from the request and is printed to a terminal, so only safe characters are allowed.
        if 0 < len(found) < 254 and all(c.isascii() and (c.isalnum() or c in ".-_:") for c in found):
            name = found
    why = (
        f"DBSCAN Explorer refused {what} {name}. "
        f"If that is a name of this server, start it with: dbscan-explorer --allow-host {name}"
    )
    _say_once(why)
    return PlainTextResponse(why, 403)


@lru_cache(maxsize=100)
def _say_once(line: str) -> None:
    with suppress(OSError):
        print(line, file=sys.stderr, flush=True)
