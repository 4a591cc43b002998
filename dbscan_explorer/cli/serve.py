"""`dbscan-explorer [FILE]...`: who may reach the app, and with which data it opens."""

import argparse
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from dbscan_explorer.cli.parsers import count
from dbscan_explorer.errors import InputError
from dbscan_explorer.limits import MAX_FILE_BYTES, check_file_size
from dbscan_explorer.state.links import checksum
from dbscan_explorer.state.memory import budget
from dbscan_explorer.ui.server import lifecycle
from dbscan_explorer.ui.server.addresses import ALL_ADAPTERS, adapter_addresses, is_public
from dbscan_explorer.ui.server.launch import launch, new_key

CLASS_UPLOAD_MB = 50
_TILE_FIELDS = {"{z}", "{x}", "{y}"}
_LOOPBACK = ["localhost", "127.0.0.1", "::1"]


def serve(arguments: argparse.Namespace) -> None:
    files, host, allowed_hosts = arguments.files, arguments.host, arguments.allowed_hosts
    options = server_options(arguments.port, host, arguments.max_upload_mb, allowed_hosts)
    if files and (is_public(host) or allowed_hosts) and not arguments.share_file:
        option = f"--host {host}" if is_public(host) else "--allow-host"
        raise InputError(
            f"With {option}, every visitor would see {files[0].name}. Add --share-file to allow that."
        )
    budget()  # a bad memory budget is refused now, rather than on every page
    launch.files = tuple(map(_name_and_content, files))
    launch.file_key = new_key() if files and not arguments.share_file else ""
    if files and arguments.share_file:
        launch.shared = checksum(*(data for _, data in launch.files))
    launch.browser, launch.tiles = arguments.browser, arguments.tiles
    lifecycle.run(options)


def server_options(
    port: int | None, host: str | None, max_upload_mb: int | None, allowed_hosts: Sequence[str] = ()
) -> dict[str, object]:
    """What the command line changes in .streamlit/config.toml."""
    options: dict[str, object] = {}
    if port is not None:
        options["server.port"] = port
    if host:
        options["server.address"] = host
    if host or allowed_hosts:
        options["server.allowedHosts"] = list(dict.fromkeys([*_names_of(host), *allowed_hosts]))
    if allowed_hosts:  # a proxy may send another Host than the browser did, or leave out its port
        options["server.corsAllowedOrigins"] = list(allowed_hosts)
    if is_public(host) or allowed_hosts:
        options["server.maxUploadSize"] = CLASS_UPLOAD_MB
    if max_upload_mb is not None:
        if not 1 <= max_upload_mb <= MAX_FILE_BYTES >> 20:
            raise InputError(
                f"--max-upload must be from 1 to {MAX_FILE_BYTES >> 20} MB, not {max_upload_mb}."
            )
        options["server.maxUploadSize"] = max_upload_mb
    return options


def _names_of(host: str | None) -> list[str]:
    """The names by which visitors may reach `host`. Adapters that are down count, as they may come up."""
    if host is None or not is_public(host):
        return [*filter(None, [host]), *_LOOPBACK]
    addresses = adapter_addresses(only_up=False) if host in ALL_ADAPTERS else [host]
    name = socket.gethostname()
    return [*addresses, name, f"{name}.local", *_LOOPBACK]


def _host_name(text: str) -> str:
    """The host name in a name or a whole URL, spelt as browsers send it."""
    with suppress(ValueError):
        name = (urlsplit(text if "//" in text else f"//{text}").hostname or "").encode("idna").decode()
        if re.fullmatch(r"\*|(\*\.)?[\w.:-]+", name):
            return name
    raise argparse.ArgumentTypeError(f"must be a name such as lab.example.org, not {text}")


def _tiles(text: str) -> str:
    address = text.partition("#")[0]
    # The app also fills in {s} and {r}, which stand for a subdomain and for high resolution.
    fields = set(re.findall(r"\{[^{}]*\}", address)) - {"{s}", "{r}"}
    if text.lower() == "none" or (re.fullmatch(r"https?://[^/?\s]\S*", address) and fields == _TILE_FIELDS):
        return text
    raise argparse.ArgumentTypeError(
        "must be none, or an address such as https://tiles.example.org/{z}/{x}/{y}.png "
        f"with nothing else to fill in, not {text}"
    )


def _name_and_content(file: Path) -> tuple[str, bytes]:
    try:
        check_file_size(file.stat().st_size)
        return file.name, file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error


def _port(text: str) -> int:
    if count(text) > 65_535:
        raise argparse.ArgumentTypeError(f"must be from 1 to 65535, not {text}")
    return int(text)


def app_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dbscan-explorer",
        description="Open DBSCAN Explorer in the browser.",
        epilog="To label a file without the browser, see: dbscan-explorer cluster --help",
    )
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="a table or a project; several tables are joined")
    add("--port", type=_port, metavar="N", help="the port to listen on")
    add("--host", metavar="H", help="the name or address by which others reach this machine, as in a class")
    add(
        "--allow-host",
        dest="allowed_hosts",
        action="append",
        default=[],
        type=_host_name,
        metavar="NAME",
        help="a further name under which visitors open the app, as behind a proxy",
    )
    add("--no-browser", dest="browser", action="store_false", help="do not open a browser")
    add("--max-upload", dest="max_upload_mb", type=count, metavar="MB", help="the largest file to accept")
    add("--share-file", action="store_true", help="show FILE to every visitor, with no secret address")
    add("--tiles", type=_tiles, metavar="URL", help="the map tiles that the streets come from, or none")
    return parser
