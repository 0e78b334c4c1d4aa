"""Every use of Ray's private parts, mostly to keep the Ray that we start from contacting anyone.

They were read from the source of Ray 2.61. pyproject.toml holds Ray to that release, and
tests/a2c/test_internals.py fails when they move.
"""

import contextlib
import os
from collections.abc import Iterator
from typing import Any
from unittest import mock

# Counting no TPUs keeps Ray from asking Google's metadata server about them.
NO_ACCELERATORS = dict(num_gpus=0, resources={"TPU": 0})


@contextlib.contextmanager
def private_ray(on_loopback: bool) -> Iterator[None]:
    """Import Ray and start it inside this. The processes that it starts inherit the environment."""
    environment = {"RAY_USAGE_STATS_ENABLED": "0"}
    # With this on, Ray swaps 127.0.0.1 for the address that routes to 8.8.8.8, and listens on all.
    environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = str(int(not on_loopback))
    with (
        mock.patch.dict(os.environ, environment),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", not on_loopback),
        # Even with the dashboard and usage statistics off, this server asks three clouds' metadata
        # addresses where it is. No option stops that, and nothing here needs the server.
        mock.patch("ray._private.node.Node.start_api_server"),
        # Nor its autoscaler or its relay of logs, which would only take time from the workers.
        mock.patch("ray._private.node.Node.start_monitor"),
        mock.patch("ray._private.node.Node.start_log_monitor"),
    ):
        yield


def without_error_relay() -> contextlib.AbstractContextManager[Any]:
    """Connect inside this, or Ray prints each lost worker on standard output, amid --json."""
    return mock.patch("ray._private.worker.listen_error_messages")


def start_node(is_head: bool, **parameters: Any) -> Any:
    """The public way, `ray start`, runs in another process, out of `private_ray`'s reach."""
    from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    ensure_token_if_auth_enabled(create_token_if_missing=is_head)
    # Port 0 is any free one, so that nodes can share a machine.
    quiet = dict(include_dashboard=False, dashboard_agent_listen_port=0)
    return Node(RayParams(**quiet, **NO_ACCELERATORS, **parameters), head=is_head)
