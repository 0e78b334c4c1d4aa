"""Makes this machine a node of a Ray cluster, until Ctrl-C. Without --join it is the head."""

import contextlib
import ipaddress
import logging
import os
import socket
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from a2c.cluster.connection import OBJECT_STORE_BYTES, refusals
from a2c.cluster.placement import LOOPBACK, is_loopback, reachable, require_ray
from a2c.cluster.ray_internals import private_ray, start_node
from common.cli.command import run_command
from common.cli.flags import parse_flags
from common.config.options import Option
from minigames.errors import UserError

FLAGS = {
    "ip": Option(
        "This machine's address. Any address but loopback lets other machines reach the node."
    ),
    "port": Option("The head's port.", int, 1, 65535),
    "join": Option("The HOST:PORT of the head to join."),
    "cores": Option("How many workers this node takes. By default one a core.", int, 0, 1024),
}
DEFAULTS: dict[str, Any] = dict(ip=LOOPBACK, port=6379)


def _check_address(ip: str, port: int) -> None:
    try:
        family = socket.AF_INET if ipaddress.ip_address(ip).version == 4 else socket.AF_INET6
        socket.create_server((ip, port), family=family).close()
    except (OSError, ValueError) as error:
        raise UserError(f"This machine cannot listen there: {error}.") from None


def _start(flags: dict[str, Any], head: str | None) -> Any:
    logging.getLogger("ray").setLevel(logging.ERROR)
    # Workers must find a checkout wherever the node was started from. They find an installed copy.
    root = Path(__file__).parents[2]
    if (root / "start.py").exists():
        paths = (str(root), os.environ.get("PYTHONPATH"))
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    where = dict(gcs_address=head) if head else dict(gcs_server_port=flags["port"])
    with refusals(head or f"port {flags['port']}"):
        return start_node(
            is_head=not head,
            node_ip_address=flags["ip"],
            num_cpus=flags.get("cores"),
            object_store_memory=OBJECT_STORE_BYTES,
            **where,
        )


def command(arguments: Sequence[str]) -> int:
    flags = DEFAULTS | parse_flags(arguments, __doc__, FLAGS, DEFAULTS)
    require_ray()
    head = reachable(flags["join"]) if "join" in flags else None
    on_loopback = flags["ip"] in (LOOPBACK, "::1")
    if head and on_loopback and not is_loopback(head):
        raise UserError("To join another machine, give this one's own address with --ip.")
    _check_address(flags["ip"], 0 if head else flags["port"])
    with private_ray(on_loopback):
        node = _start(flags, head)
        print(f"Ready. Train with --ray_address {node.gcs_address}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            while node.remaining_processes_alive():
                time.sleep(1)
            raise UserError(f"Ray has stopped. Its logs are in {node.get_logs_dir_path()}.")
    return 0


if __name__ == "__main__":
    run_command(command)
