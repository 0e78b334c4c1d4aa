"""Training from Python. TensorFlow is imported only once the request has been found sound."""

import contextlib
import logging
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from a2c.cluster.connection import connected
from a2c.cluster.placement import place
from common.config.idle import chosen_names, refuse_idle
from common.config.settings import OPTIONS, Settings
from common.config.user_code import is_code, load_code
from common.runs.budget import budget_used
from common.runs.checkpoint import load_checkpoint
from common.runs.context import RunContext, inherit, new_run, resumed_run
from common.runs.results import Callback, Progress, Result
from common.storage import CannotWrite, DamagedFile
from minigames.backends import rules_version
from minigames.errors import UserError
from viewer.progress import ProgressDisplay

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
    progress: bool = True,
    ray_address: str | None = None,
    ray_workers: int | None = None,
) -> Result:
    """Trains a new run, by default in a new folder under runs/. Bad input raises UserError."""
    chosen, placement = chosen_names(settings), place(ray_address, ray_workers)
    settings, source = inherit(settings.given, _path(init_from))
    _refuse_idle(settings, chosen, on_ray=bool(placement))
    demonstrations = check_parts(settings)
    with (
        connected(placement, settings.games) as workers,
        new_run(settings, _path(run_dir), source) as context,
    ):
        return _run(context, callback, progress, workers, demonstrations)


def resume(
    run_dir: PathLike,
    *,
    callback: Callback | None = None,
    progress: bool = True,
    ray_address: str | None = None,
    ray_workers: int | None = None,
    **overrides: Any,
) -> Result:
    """Continues a run with its own settings, but for `overrides` such as timesteps or lr."""
    placement, demonstrations = place(ray_address, ray_workers), []

    def check(settings: Settings) -> None:
        _refuse_idle(settings, overrides.keys() & {"threads", "max_restarts"}, bool(placement))
        demonstrations.extend(check_parts(settings))

    with resumed_run(Path(os.path.expanduser(run_dir)), overrides, check) as context:
        if result := _finished(context):
            return result
        if not placement and context.folder.read_record().get("ray_workers"):
            log.warning("This run last used Ray. Without --ray_address it uses no workers.")
        with connected(placement, context.settings.games) as workers:
            return _run(context, callback, progress, workers, demonstrations)


def check_parts(settings: Settings) -> list[Any]:
    """Loads the user's code and demonstrations before anything is written. Returns the latter."""
    own = [name for name, value in vars(settings).items() if OPTIONS[name].code and is_code(value)]
    for name in own:
        load_code(getattr(settings, name), name)
    demonstrations = []
    if settings.demonstrations:
        from common.evaluation.demonstrations import load_demonstrations

        demonstrations = load_demonstrations(settings)
    if own or demonstrations or settings.script or settings.without_features:
        from a2c.training.checks import try_parts

        try_parts(settings, demonstrations)
    return demonstrations


def _refuse_idle(settings: Settings, names: Collection[str], on_ray: bool) -> None:
    if on_ray and "threads" in names:
        raise UserError("--threads would have no effect: on Ray, --ray_workers shares the games.")
    if "max_restarts" in names and not (on_ray or "max_restarts" in settings.backend_options):
        raise UserError("--max_restarts would have no effect: it is for the real game and for Ray.")
    refuse_idle(settings, names)


def _finished(context: RunContext) -> Result | None:
    """The recorded result, if the run has nothing left to do and none of its files is damaged."""
    folder, checkpoint = context.folder, context.checkpoint
    with contextlib.suppress(KeyError, TypeError, DamagedFile, FileNotFoundError):
        result = Result(**folder.read_record()["result"] | {"run_dir": folder.path})
        if not (checkpoint and checkpoint.training) or result.steps != checkpoint.steps:
            return None
        if budget_used(context.settings, result.steps, result.seconds) < 1:
            return None
        if checkpoint.rules_version != rules_version() or checkpoint.training["unwritten_rows"]:
            return None
        log.warning("This run has already finished. A larger --timesteps or --minutes extends it.")
        summary = (load_checkpoint(folder.best).validation or {}).keys()
        evaluation = result.evaluation or {}
        if (
            evaluation["episodes"] == context.settings.eval_episodes
            and evaluation.keys() >= summary
        ):
            return result
    return None


def _run(
    context: RunContext,
    callback: Callback | None,
    progress: bool,
    ray_workers: int,
    demonstrations: list[Any],
) -> Result:
    folder = context.folder
    folder.update_record(ray_workers=ray_workers)
    log.info("Loading TensorFlow and the games. The first run on a map also compiles that map.")
    from a2c.training.trainer import Trainer

    display = ProgressDisplay()

    def report(latest: Progress) -> bool | None:
        if progress:
            display.show(latest)
        return callback(latest) if callback else None

    with contextlib.closing(display):
        trainer = Trainer(context, report, ray_workers, demonstrations)
        result = trainer.run()
    if result.finished:
        folder.update_record(result=result.as_json())
    from viewer.curve import draw_curve

    try:
        draw_curve(folder.curve, trainer.log.rows, context.settings, trainer.pool.label)
    except CannotWrite as error:  # A viewer may have it open, and the run needs nothing in it.
        log.warning("%s", error)
    return result
