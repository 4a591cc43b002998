"""What the app was started with, beyond Streamlit's own options."""

import asyncio
import secrets
import threading
from dataclasses import dataclass, field

KEY_HEADER = "x-explorer-key"  # tells a page under which key it was opened


@dataclass
class Launch:
    files: tuple[tuple[str, bytes], ...] = ()  # each with its name and content
    file_key: str = ""  # the secret part of the address that shows the files; empty if any address does
    shared: str = ""  # the files' checksum, if any address shows them
    browser: bool = False
    tiles: str | None = None  # a provider's address with {z}, {x} and {y}, or "none"; None for the usual one
    is_private: bool = False  # explore() started it for one person, and the base path is a secret
    in_colab: bool = False  # explore() was called there
    ticket: str = ""  # a key that leads to the secret one, once
    loop: asyncio.AbstractEventLoop | None = None  # the server's, once it runs
    listening: threading.Event = field(default_factory=threading.Event)


def new_key() -> str:
    return f"key-{secrets.token_hex(16)}"


def is_secret(given: str, secret: str) -> bool:
    return bool(secret) and secrets.compare_digest(given.encode(errors="replace"), secret.encode())


launch = Launch()


def new_ticket() -> str:
    """A key that opens the app once. Other users of the machine can read a browser's command line."""
    launch.ticket = new_key()
    return launch.ticket
