"""Starts a local Ray or joins a cluster, for as long as a run lasts."""

import contextlib
import logging
import os
import re
import signal
import threading
from collections.abc import Iterator
from typing import Any
from unittest import mock

from a2c.cluster.placement import LOCAL, Placement
from a2c.cluster.ray_internals import NO_ACCELERATORS, private_ray, without_error_relay
from common.cli.log_suppression import suppress_native_logs
from minigames.errors import UserError

OBJECT_STORE_BYTES = 2**29  # Ray would claim a third of the memory.

# Weights and gradients go inside the calls. Ray's object store takes milliseconds longer.
INLINE = {"RAY_max_direct_call_object_size": str(2**22)}

# Something that listens but is not Ray would hold the start up for ten minutes.
IMPATIENCE = {
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_py_gcs_connect_timeout_s": "3",
    "RAY_gcs_rpc_server_connect_timeout_s": "3",
}


@contextlib.contextmanager
def refusals(address: str) -> Iterator[None]:
    """Turns Ray's reasons for not joining a cluster into one line."""
    from ray.exceptions import AuthenticationError

    try:
        with suppress_native_logs():
            yield
    except AuthenticationError:
        raise UserError(
            f"The Ray cluster at {address} needs its token. Copy ~/.ray/auth_token from its head."
        ) from None
    except (ConnectionError, RuntimeError, TimeoutError, ValueError) as error:
        cause = re.split(r"\n|\. ", str(error.__cause__ or error).strip())[0].rstrip(".")
        raise UserError(f"Ray could not use {address} ({cause}). See docs/cluster.md.") from None


@contextlib.contextmanager
def connected(placement: Placement | None, games: int) -> Iterator[int]:
    """Gives the number of Ray workers to use, which without a placement is 0."""
    if not placement:
        yield 0
        return
    if placement.workers and placement.workers > games:
        raise UserError(
            f"{placement.workers} Ray workers cannot share {games} games."
            " Use fewer workers, or start a run with a larger --num_agents."
        )
    options = INLINE | ({} if placement.address == LOCAL else IMPATIENCE)
    with mock.patch.dict(os.environ, options), private_ray(placement.on_loopback):
        import ray

        if ray.is_initialized():
            raise UserError("This process already uses Ray. Call ray.shutdown() first.")
        try:
            _join(placement)
            yield _room(placement, games)
        finally:
            ray.shutdown()


def _join(placement: Placement) -> None:
    import ray

    options: dict[str, Any] = dict(logging_level=logging.CRITICAL, log_to_driver=False)
    if placement.address == LOCAL:
        options |= NO_ACCELERATORS | dict(
            num_cpus=placement.workers,
            include_dashboard=False,
            object_store_memory=OBJECT_STORE_BYTES,
        )
    ours = signal.getsignal(signal.SIGTERM)
    try:
        with refusals(placement.address), without_error_relay():
            ray.init(placement.address, **options)
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, ours)  # Ray's handler would exit without saving.


def _room(placement: Placement, games: int) -> int:
    import ray

    cores = int(ray.cluster_resources().get("CPU", 0))
    if cores < (placement.workers or 1):
        raise UserError(
            f"The Ray cluster has {cores} cores, too few for {placement.workers or 1} workers."
        )
    return placement.workers or min(cores, games)
