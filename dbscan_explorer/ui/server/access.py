"""Who is served: the checks on every request and socket, ours and Streamlit's alike."""

import re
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
from dbscan_explorer.ui.server.launch import KEY_HEADER, is_secret, launch

_POLICY_VIOLATION = 1008
_KEY = re.compile(r"/(key-\w*)", re.ASCII)
_NO_UPGRADE = "A proxy has turned a WebSocket into a plain request. It must pass on the Upgrade header."


def guarded(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        check_secret = _require_secret if launch.is_private else _take_key
        answer = None if scope["type"] == "lifespan" else check_secret(scope) or _answer(scope)
        if answer and scope["type"] == "websocket":
            await WebSocketClose(_POLICY_VIOLATION)(scope, receive, send)
        else:
            await (answer or app)(scope, receive, send)

    return serve


def _require_secret(scope: Scope) -> Response | None:
    """Under explore(), nothing is served outside the secret base path."""
    first = scope["path"].removeprefix("/").partition("/")[0]
    if is_secret(first, launch.ticket):
        launch.ticket = ""
        return RedirectResponse(f"{base_path()}/")
    if not is_secret(f"/{first}", base_path()):
        return PlainTextResponse("This address is incomplete. Open the one that explore() gave.", 404)
    if launch.in_colab:  # its proxy gives the page an origin that is unknown here, so the secret must do
        scope["headers"] = [header for header in scope["headers"] if header[0] != b"origin"]
    return None


def _take_key(scope: Scope) -> Response | None:
    """Moves the key of `dbscan-explorer FILE` from the path to a header, unless the request ends here.

    A wrong key opens the app without the file, so that a tab outlives a restart of the server.
    """
    path, base = scope["path"], base_path()
    if not (found := _KEY.match(path.removeprefix(base))):
        # After a lost connection Streamlit also tries the path above the page's, where it would lose its key.
        is_astray = path == f"{base}/_stcore/health" and _KEY.search(Headers(scope=scope).get("referer", ""))
        return Response(status_code=404) if is_astray else None
    key, rest = found[1], found.string[found.end() :]
    if is_secret(key, launch.ticket):
        launch.ticket, key = "", launch.file_key
    if not rest:
        return _into_folder(key, scope)
    scope["path"], scope["headers"] = base + rest, [*scope["headers"], (KEY_HEADER.encode(), key.encode())]
    return None


def _into_folder(name: str, scope: Scope) -> Response:
    """The redirect is relative, since a proxy may have cut off the path's start."""
    query = scope["query_string"].decode("latin-1")
    return RedirectResponse(f"./{name}/{'?' if query else ''}{query}")


def _answer(scope: Scope) -> Response | None:
    """The refusal or redirect that a request gets, or None if it may reach the app."""
    path, base, is_socket = scope["path"], base_path(), scope["type"] == "websocket"
    if base and path == base:
        return _into_folder(base.rpartition("/")[2], scope)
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
