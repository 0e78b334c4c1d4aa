"""The training loop: updates, with reports, validations and checkpoints between them."""

import contextlib
import dataclasses
import logging
import time

from a2c.acting.pool import ThreadPool, WorkerPool
from a2c.networks.base import build_network
from a2c.networks.weights import assign, load_weights, values_of
from a2c.training import schedule
from a2c.training.learner import Learner
from a2c.training.validation import Validator
from common.evaluation.scoring import Evaluation
from common.runs.checkpoint import Checkpoint, load_checkpoint
from common.runs.context import RunContext
from common.runs.metrics import Metrics
from common.runs.metrics_log import MetricsLog, read_rows
from common.runs.results import Callback, Progress, Result
from minigames.backends import rules_version
from minigames.errors import GameFailure
from viewer.curve import draw_curve

SAVE_SECONDS = 15

log = logging.getLogger("sc2-a2c")


class _Stop(Exception):
    """The callback asked to stop."""


class Trainer:
    def __init__(self, context: RunContext, callback: Callback, ray_workers: int = 0) -> None:
        self.folder, self.settings, self._callback = context.folder, context.settings, callback
        self.network = build_network(self.settings)
        self.learner = Learner(self.settings, self.network)
        self.metrics = Metrics()
        self._validated = (0, 0.0)  # The steps and seconds of the last validation.
        self._games: dict = {}
        if context.checkpoint:
            self._restore(context.checkpoint)
        elif context.initial:
            load_weights(self.network, context.initial)
        self._clock_zero = context.opened_at - self.metrics.seconds
        self._validator = Validator(self.settings, self.folder, self.network, self._tell)
        self._log = MetricsLog(self.folder, self.metrics.steps)
        self._saved_at = -float("inf")
        self.pool = self._make_pool(ray_workers)

    def _make_pool(self, ray_workers: int) -> WorkerPool:
        if not ray_workers:
            return ThreadPool(self.settings, self.learner)
        from a2c.cluster.pool import RayPool

        return RayPool(self.settings, self.learner, ray_workers, lambda: self._tell("training"))

    @property
    def fraction(self) -> float:
        return self._fraction_at(self.metrics.steps, self.metrics.seconds)

    def _fraction_at(self, steps: int, seconds: float) -> float:
        return schedule.fraction_done(self.settings, steps, seconds, self.metrics.startup_seconds)

    def run(self) -> Result:
        evaluation = None
        with contextlib.suppress(_Stop):
            with contextlib.closing(self.pool):
                self._train()
            load_weights(self.network, load_checkpoint(self.folder.best))
            evaluation = self._validator.evaluate()
        self._draw_curve()
        return self._result(evaluation)

    def _train(self) -> None:
        self._tell("starting")
        self.pool.start(self._games, self._quota(), self.metrics.episodes + self.metrics.crashes)
        self._save()
        try:
            self._review()  # A stop may have cut the last one short.
            while self.fraction < 1:
                self._update()
                self._review()
                if time.monotonic() - self._saved_at > SAVE_SECONDS:
                    self._save()
                self._tell("training")
        except (_Stop, GameFailure):
            self._save()
            raise
        self._save()

    def _update(self) -> None:
        began = time.monotonic()
        episodes, counts = self.pool.collect(self._quota())
        gradient, sums = self.pool.gradient()
        sums |= counts
        lr = schedule.learning_rate(self.settings, self.fraction)
        norm = self.learner.apply(gradient, sums, lr)
        timing = {"gradient_norm": norm, "learning_rate": lr, "seconds": time.monotonic() - began}
        self.metrics.add_update(sums | timing, episodes)
        self.metrics.seconds = time.monotonic() - self._clock_zero
        if self.metrics.updates == 1:
            self.metrics.startup_seconds = self.metrics.seconds

    def _review(self) -> None:
        """Validates, and writes a row of metrics, when either is due."""
        settings, metrics = self.settings, self.metrics
        last = self._fraction_at(*self._validated)
        due = int(self.fraction * settings.validations) > int(last * settings.validations)
        score = (
            self._validate()
            if due or (self.fraction == 1 and self._validator.best_score is None)
            else None
        )
        crossed = (
            metrics.steps // settings.report_steps > metrics.reported_steps // settings.report_steps
        )
        if metrics.interval and (crossed or score is not None):
            self._log.append(metrics.take_row(score))

    def _validate(self) -> float:
        score = self._validator.validate(self._snapshot())
        self._validated = (self.metrics.steps, self.metrics.seconds)
        return score

    def _quota(self) -> int:
        return schedule.script_quota(self.settings, self.fraction, self.metrics)

    def _tell(self, phase: str) -> None:
        metrics = self.metrics
        progress = Progress(
            *(self.settings, phase, self.pool.label, self.fraction),
            *(metrics.steps, metrics.behaviour_steps["script"], metrics.updates, metrics.episodes),
            *(metrics.seconds, metrics.scripted_games),
            *(metrics.score("a2c"), metrics.score("script"), self._validator.best_score),
        )
        if self._callback(progress):
            raise _Stop

    def _snapshot(self) -> Checkpoint:
        weights = values_of(self.network.variables)
        return Checkpoint(
            self.settings,
            self.metrics.steps,
            self.network.features_version,
            rules_version(),
            weights,
        )

    def _save(self) -> None:
        self._log.sync()
        whole = self._snapshot()._replace(
            training={"metrics": dataclasses.asdict(self.metrics), "validated": self._validated},
            learner=values_of(self.learner.variables),
            games=self.pool.state(),
        )
        self.folder.save(whole)
        self._saved_at = time.monotonic()

    def _restore(self, checkpoint: Checkpoint) -> None:
        assert checkpoint.training
        load_weights(self.network, checkpoint)
        assign(self.learner.variables, checkpoint.learner)
        self.metrics = Metrics(**checkpoint.training["metrics"])
        self._validated = tuple(checkpoint.training["validated"])
        if checkpoint.rules_version == rules_version():
            self._games = checkpoint.games
        elif checkpoint.games:
            log.warning(
                "The simulator has changed since this run was saved: its episodes start afresh."
            )

    def _draw_curve(self) -> None:
        draw_curve(
            self.folder.curve, read_rows(self.folder.metrics), self.settings, self.pool.label
        )

    def _result(self, evaluation: Evaluation | None) -> Result:
        metrics = self.metrics
        return Result(
            *(self.folder.path, self.settings.map, evaluation is not None),
            *(metrics.steps, metrics.behaviour_steps["script"], metrics.updates, metrics.episodes),
            seconds=metrics.seconds,
            steps_per_second=metrics.steps / metrics.seconds if metrics.steps else 0.0,
            score=evaluation.mean if evaluation else None,
            evaluation=evaluation.summary() if evaluation else None,
        )
