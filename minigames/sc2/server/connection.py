"""The websocket connection to one client on this machine."""

import ipaddress
import os
import socket
from collections.abc import Callable

from websockets.frames import Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol
from websockets.typing import Origin

from minigames.errors import UserError
from minigames.sc2.server.game.edition import Edition

_MAX_MESSAGE = 2**26
_DATA_FRAMES = (Opcode.TEXT, Opcode.BINARY, Opcode.CONT)  # pysc2 sends binary data as text.


def _converse(
    connection: socket.socket, origin: str, answer: Callable[[bytes], bytes | None]
) -> bool:
    """Says whether a client got in. Driving the protocol by hand spares thread switches."""
    # Any other origin is a web page's.
    protocol = ServerProtocol(origins=[None, Origin(origin)], max_size=_MAX_MESSAGE)
    admitted, message = False, b""
    while protocol.state is not State.CLOSED and (data := connection.recv(2**16)):
        protocol.receive_data(data)
        for event in protocol.events_received():
            if isinstance(event, Request):
                found = event.path == "/sc2api"
                protocol.send_response(
                    protocol.accept(event) if found else protocol.reject(404, "")
                )
                admitted = protocol.state is State.OPEN
            elif isinstance(event, Frame) and event.opcode in _DATA_FRAMES:
                message += event.data
                if event.fin:
                    reply, message = answer(message), b""
                    if reply is None:
                        return True
                    protocol.send_binary(reply)
        connection.sendall(b"".join(protocol.data_to_send()))
        if protocol.close_expected():
            break
    return admitted


def serve(host: str, port: int, edition: Edition) -> None:
    """Ends when its client quits or leaves, or if whoever launched it dies first."""
    try:
        address = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        address = None
    if not address or not address.is_loopback:
        raise UserError(f"The server listens on loopback only, not on {host}.")
    family, parent = socket.AF_INET6 if address.version == 6 else socket.AF_INET, os.getppid()
    origin = f"http://[{host}]:{port}" if address.version == 6 else f"http://{host}:{port}"
    with socket.create_server((str(address), port), family=family) as listener:
        # Slow to import, so only once the client can connect.
        from minigames.sc2.server.session import Session

        listener.settimeout(1)
        while os.getppid() == parent:
            try:
                connection, _ = listener.accept()
            except TimeoutError:
                continue
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with connection:
                if _converse(connection, origin, Session(edition).answer):
                    return
