"""Where a run's workers go. Checking that is quick, and imports no Ray.

It is not a setting: Ray runs whatever a cluster sends it, so no stored file may name one.
"""

import importlib.util
import socket
import urllib.parse
from typing import NamedTuple

from common.config.options import Option
from minigames.errors import UserError

LOCAL = "local"
LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 3

RAY_OPTIONS = {
    "ray_address": Option("Play on Ray: 'local', or the HOST:PORT of a cluster's head."),
    "ray_workers": Option("Ray workers that share the games. By default one a core.", int, 1, 1024),
}


class Placement(NamedTuple):
    address: str
    workers: int | None

    @property
    def on_loopback(self) -> bool:
        return self.address == LOCAL or is_loopback(self.address)


def is_loopback(address: str) -> bool:
    """For a HOST:PORT in the form that `reachable` gives."""
    return address.startswith((f"{LOOPBACK}:", "[::1]:"))


def require_ray() -> None:
    if not importlib.util.find_spec("ray"):
        raise UserError("Ray is not installed. In the checkout, run: pip install -e '.[ray]'")


def reachable(address: str) -> str:
    """`address` in its plain form, if something listens there. Ray would try for minutes."""
    try:
        parts = urllib.parse.urlsplit(f"//{address.strip().lower()}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port) or parts.path:
        raise UserError(
            f"A Ray cluster's address is its head's HOST:PORT, such as 10.0.0.5:6379,"
            f" not {address!r}."
        )
    host = LOOPBACK if host == "localhost" else host
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"No Ray cluster answers at {address.strip()} ({cause}).") from None
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def place(address: str | None, workers: int | None) -> Placement | None:
    """None, for no Ray, if neither is given. Workers without an address are local."""
    if address is None and workers is None:
        return None
    require_ray()
    if workers is not None:
        workers = RAY_OPTIONS["ray_workers"].parse("ray_workers", workers)
    is_local = address is None or address.strip().lower() == LOCAL
    return Placement(LOCAL if is_local else reachable(str(address)), workers)
