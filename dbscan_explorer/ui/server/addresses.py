"""The addresses at which the app can be opened. No name server is asked."""

import io
import ipaddress
import socket
import sys
from contextlib import suppress

import psutil
from streamlit import config
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from dbscan_explorer.ui.server.launch import launch

ALL_ADAPTERS = ("0.0.0.0", "::")
# Adapters of containers, virtual machines and VPNs have these prefixes. A class is seldom on their network.
_VIRTUAL = ("docker", "br-", "bridge", "veth", "virbr", "vmnet", "vbox", "tun", "utun", "tap", "wg", "tail")
_WHITE_ON_BLACK = "\x1b[97;40m{}\x1b[0m"


def base_path() -> str:
    return f"/{config.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def is_public(host: str | None) -> bool:
    try:
        return host is not None and not ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host != "localhost"


def adapter_addresses(only_up: bool) -> list[str]:
    """This machine's IPv4 addresses on networks, with the likeliest to be a classroom's first."""
    up = {name for name, about in psutil.net_if_stats().items() if about.isup}
    found = [
        (address.address.startswith("169.254."), name.lower().startswith(_VIRTUAL), address.address)
        for name, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if address.family == socket.AF_INET and is_public(address.address) and (name in up or not only_up)
    ]
    return [address for *_, address in sorted(found, key=lambda each: each[:2])]


def hosts() -> list[str]:
    """The hosts by which the running server can be reached, the likeliest first."""
    address = config.get_option("server.address") or ALL_ADAPTERS[0]
    if address not in ALL_ADAPTERS:
        return [address]
    return [*filter(is_host_allowed, adapter_addresses(only_up=True))] or ["localhost"]


def url_of(host: str) -> str:
    scheme = "https" if config.get_option("server.sslCertFile") else "http"
    base = f"{base_path()}/{launch.file_key}".rstrip("/")
    host = f"[{host}]" if ":" in host else host
    return f"{scheme}://{host}:{config.get_option('server.port')}{base}{'/' if base else ''}"


def announce() -> None:
    first, *others = hosts()
    print(f"DBSCAN Explorer is at {url_of(first)} (Ctrl-C stops it)", flush=True)
    if others:
        print(f"On this machine's other networks: {', '.join(map(url_of, others))}", flush=True)
    if is_public(first):
        with suppress(UnicodeEncodeError):  # the output's encoding may lack the QR code's block characters
            print(_qr_code(url_of(first)), flush=True)


def _qr_code(url: str) -> str:
    import segno

    drawn = io.StringIO()
    segno.make_qr(url).terminal(drawn, compact=True)
    # The blocks are the QR code's light parts, so they are printed white on black in any terminal.
    look = _WHITE_ON_BLACK if sys.stdout.isatty() else "{}"
    return "\n".join(map(look.format, drawn.getvalue().splitlines()))
