"""Training from Python. TensorFlow is imported only once the request has been found sound."""

import logging
import os
from pathlib import Path
from typing import Any

from a2c.cluster.connection import connected
from a2c.cluster.placement import place
from a2c.training.schedule import fraction_done
from common.config.settings import Settings
from common.runs.context import RunContext, new_run, resumed_run
from common.runs.results import Callback, Result

PathLike = str | os.PathLike[str]

log = logging.getLogger("sc2-a2c")


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(os.path.expanduser(path))


def train(
    settings: Settings,
    run_dir: PathLike | None = None,
    *,
    init_from: PathLike | None = None,
    callback: Callback | None = None,
    ray_address: str | None = None,
    ray_workers: int | None = None,
) -> Result:
    """Trains a new run, by default in a new folder under runs/. Bad input raises UserError."""
    with (
        connected(place(ray_address, ray_workers), settings.games) as workers,
        new_run(settings, _path(run_dir), _path(init_from)) as context,
    ):
        return _run(context, callback, workers)


def resume(
    run_dir: PathLike,
    *,
    callback: Callback | None = None,
    ray_address: str | None = None,
    ray_workers: int | None = None,
    **overrides: Any,
) -> Result:
    """Continues a run with its own settings, but for `overrides` such as timesteps or lr."""
    placement = place(ray_address, ray_workers)
    with resumed_run(Path(os.path.expanduser(run_dir)), overrides) as context:
        if result := _finished(context):
            return result
        if not placement and context.folder.read_record().get("ray_workers"):
            log.warning("This run last used Ray. Without --ray_address it goes on here alone.")
        with connected(placement, context.settings.games) as workers:
            return _run(context, callback, workers)


def _finished(context: RunContext) -> Result | None:
    recorded, checkpoint = context.folder.read_record().get("result"), context.checkpoint
    if not recorded or not checkpoint or recorded["steps"] != checkpoint.steps:
        return None
    if fraction_done(context.settings, recorded["steps"], recorded["seconds"]) < 1:
        return None
    log.warning("This run has already finished. A larger --timesteps or --minutes extends it.")
    if recorded["evaluation"]["episodes"] != context.settings.eval_episodes:
        return None
    return Result(**recorded | {"run_dir": context.folder.path})


def _run(context: RunContext, callback: Callback | None, ray_workers: int) -> Result:
    context.folder.update_record(ray_workers=ray_workers)
    log.info("Loading TensorFlow and the games. The first run on a map also compiles it.")
    from a2c.training.trainer import Trainer

    result = Trainer(context, callback or (lambda _: False), ray_workers).run()
    if result.finished:
        context.folder.update_record(result=result.as_json())
    return result
