"""The training loop: updates, with reports, validations and checkpoints between them."""

import contextlib
import dataclasses
import logging
import time
from collections.abc import Sequence

from a2c.acting.pool import ThreadPool, WorkerPool
from a2c.networks.base import build_network
from a2c.networks.weights import check_fit, load_weights, values_of
from a2c.process import tune_process, usable_cores
from a2c.training.learner import Learner
from a2c.training.schedule import Schedule
from a2c.training.validation import Validator
from common.config.user_code import same_code
from common.evaluation.demonstrations import Demonstration
from common.evaluation.scoring import Evaluation
from common.runs.budget import budget_used
from common.runs.checkpoint import Checkpoint, load_checkpoint
from common.runs.context import RunContext
from common.runs.counters import POLICY, SCRIPT, Mean
from common.runs.metrics import Metrics, Row, own_means
from common.runs.metrics_log import MetricsLog
from common.runs.results import Callback, Progress, Result
from common.storage import CannotWrite
from minigames.backends import rules_version
from minigames.errors import Diverged
from minigames.records import Arrays

SAVE_SECONDS = 15
_OWN_STATE = ("mixing", "script", "demonstrations", "wrapper")  # Saved games depend on these.
_WORK_PER_SAVE = 20  # Training goes on for at least this many times as long as a save took.

log = logging.getLogger("sc2-a2c")


class _Stop(Exception):
    """The callback asked to stop."""


class Trainer:
    def __init__(
        self,
        context: RunContext,
        callback: Callback,
        ray_workers: int = 0,
        demonstrations: Sequence[Demonstration] = (),
    ) -> None:
        self.folder, self.settings, self._callback = context.folder, context.settings, callback
        tune_process(self.settings, usable_cores())
        self.network = build_network(self.settings)
        initial = context.initial
        self._inherited_steps = initial.steps_on(self.settings.map) if initial else 0
        batch = self.settings.games * self.settings.nsteps
        self.learner = Learner(self.settings, self.network, self._inherited_steps // batch)
        self.metrics = Metrics()
        self._schedule = Schedule(self.settings, context.origin)
        source = context.checkpoint or initial
        self._taught = {*(source.taught_seeds if source else ()), *(d.seed for d in demonstrations)}
        self._validated = (0, 0.0)  # The steps and seconds of the last validation.
        self._games: Arrays = {}
        self._unwritten_rows: list[Row] = []
        if context.checkpoint:
            self._restore(context.checkpoint)
        elif initial:
            load_weights(self.network, initial)
        self._clock_zero = context.opened_at - self.metrics.seconds
        self._validator = Validator(
            self.settings, self.folder, self.network, self._tell, self._taught
        )
        self._losses: dict[str, float] = {}
        self.log = MetricsLog(self.folder, self.metrics.steps, self._unwritten_rows)
        self._save_due, self._saved_steps = 0.0, -1
        self._updating = False  # Until an update ends, the games are ahead of the counters.
        self.pool = self._make_pool(ray_workers, demonstrations)

    def _make_pool(self, ray_workers: int, demonstrations: Sequence[Demonstration]) -> WorkerPool:
        if not ray_workers:
            return ThreadPool(self.settings, self.network, demonstrations)
        from a2c.cluster.pool import RayPool

        return RayPool(
            self.settings, self.network, ray_workers, lambda: self._tell("training"), demonstrations
        )

    @property
    def fraction(self) -> float:
        return self._fraction_at(self.metrics.steps, self.metrics.seconds)

    def _fraction_at(self, steps: int, seconds: float) -> float:
        return budget_used(self.settings, steps, seconds, self.metrics.startup_seconds)

    def run(self) -> Result:
        evaluation = None
        with contextlib.suppress(_Stop):
            with contextlib.closing(self.log), contextlib.closing(self.pool):
                self._start()
                self._train()
            load_weights(self.network, load_checkpoint(self.folder.best))
            evaluation = self._validator.evaluate()
        return self._result(evaluation)

    def _start(self) -> None:
        self._tell("starting")
        self.pool.start(self._games, self.metrics.episodes + self.metrics.crashes)
        self.folder.update_record(game_version=self.pool.game_version)
        self._save()

    def _train(self) -> None:
        try:
            self._validator.rescore_best(self._snapshot())
            # Inherited weights may be the best ones, or a stop may have cut a validation short.
            self._review()
            while self.fraction < 1:
                self._update()
                self._review()
                if time.monotonic() > self._save_due:
                    self._save()
                self._tell("training")
        except Diverged, CannotWrite:
            raise
        except BaseException:  # Whatever ends the run, what it has learned is kept.
            if not (self._updating and self._saved_steps == self.metrics.steps):
                self._save()
            raise
        self._save()

    def _update(self) -> None:
        began, metrics, self._updating = time.monotonic(), self.metrics, True
        rates, handover = self._schedule.at(metrics)
        counts = self.pool.collect(handover)
        means = self.learner.update(self.pool.gradient, counts, rates, metrics.updates)
        metrics.add_update(counts)
        metrics.seconds, self._updating = time.monotonic() - self._clock_zero, False
        if metrics.updates == 1:
            metrics.startup_seconds = metrics.seconds
        self._losses = {name: mean.total / mean.count for name, mean in means.items() if mean.count}
        means["learning_rate"], means["imitation_weight"] = (
            Mean(rates.learning),
            Mean(rates.imitation),
        )
        means["steps_per_second"] = Mean(counts.steps, time.monotonic() - began)
        if self._row_is_due():
            means |= self.learner.diagnose(self.pool.gradient, counts, rates)
        metrics.log(means)

    def _review(self) -> None:
        """Validates, and writes a row of metrics, when either is due."""
        score = None
        if self._validation_is_due():
            score = self._validator.validate(self._snapshot())
            self._validated = (self.metrics.steps, self.metrics.seconds)
        is_new_row = self.metrics.steps > self.metrics.reported_steps or self.metrics.steps == 0
        if is_new_row and (score is not None or self._row_is_due()):
            self.log.append(self.metrics.take_row(score))

    def _validation_is_due(self) -> bool:
        count, last = self.settings.validations, self._fraction_at(*self._validated)
        has_weights_to_keep = self.fraction == 1 or self._inherited_steps > 0
        if self._validator.best_score is None and has_weights_to_keep:
            return True
        return int(self.fraction * count) > int(last * count)

    def _row_is_due(self) -> bool:
        period = self.settings.report_steps
        return self.metrics.steps // period > self.metrics.reported_steps // period

    def _tell(self, phase: str) -> None:
        metrics = self.metrics
        progress = Progress(
            settings=self.settings,
            phase=phase,
            label=self.pool.label,
            fraction=self.fraction,
            steps=metrics.steps,
            script_steps=metrics.behaviour_steps[SCRIPT],
            updates=metrics.updates,
            episodes=metrics.episodes,
            seconds=metrics.seconds,
            scripted_games=metrics.scripted_games,
            score=metrics.score(POLICY),
            script_score=metrics.score(SCRIPT),
            best_score=self._validator.best_score,
            losses=self._losses,
            network=self.network,
            log=lambda **values: metrics.log(own_means(values)),
        )
        if self._callback(progress):
            raise _Stop

    def _snapshot(self) -> Checkpoint:
        return Checkpoint(
            settings=self.settings,
            steps=self.metrics.steps,
            features_version=self.network.features_version,
            rules_version=rules_version(),
            weights=values_of(self.network.variables),
            inherited_steps=self._inherited_steps,
            taught_seeds=sorted(self._taught),
        )

    def _save(self) -> None:
        began = time.monotonic()
        self.log.sync()
        training = {
            "metrics": dataclasses.asdict(self.metrics),
            "validated": self._validated,
            "origin": self._schedule.origin,
            "unwritten_rows": self.log.unwritten,
        }
        games = {} if self._updating else self.pool.state()
        snapshot = self._snapshot()
        self.folder.save(
            snapshot._replace(training=training, learner=self.learner.state(), games=games)
        )
        now, self._saved_steps = time.monotonic(), self.metrics.steps
        self._save_due = now + max(SAVE_SECONDS, _WORK_PER_SAVE * (now - began))

    def _restore(self, checkpoint: Checkpoint) -> None:
        assert checkpoint.training
        load_weights(self.network, checkpoint)
        check_fit(self.learner.state(), checkpoint.learner)
        for name, part in self.learner.state().items():
            part[...] = checkpoint.learner[name]
        self.metrics = Metrics.from_json(checkpoint.training["metrics"])
        self._unwritten_rows = checkpoint.training["unwritten_rows"]
        self._validated = tuple(checkpoint.training["validated"])
        self._inherited_steps = checkpoint.inherited_steps
        before, now = vars(checkpoint.settings), vars(self.settings)
        if checkpoint.rules_version != rules_version() and self.settings.backend == "sim":
            log.warning(
                "The simulator has changed since this run was saved: episodes start afresh."
            )
        elif all(same_code(before[name], now[name]) for name in _OWN_STATE):
            self._games = checkpoint.games

    def _result(self, evaluation: Evaluation | None) -> Result:
        metrics = self.metrics
        return Result(
            run_dir=self.folder.path,
            map=self.settings.map,
            finished=evaluation is not None,
            steps=metrics.steps,
            script_steps=metrics.behaviour_steps[SCRIPT],
            updates=metrics.updates,
            episodes=metrics.episodes,
            seconds=metrics.seconds,
            steps_per_second=metrics.steps / metrics.seconds if metrics.steps else 0.0,
            score=evaluation.mean if evaluation else None,
            evaluation=evaluation.summary() if evaluation else None,
        )
