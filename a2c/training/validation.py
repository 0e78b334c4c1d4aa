"""Scores the policy during a run, and keeps its best weights and some replays."""

import logging
from collections.abc import Callable, Set

from a2c.acting.policy import as_player
from a2c.networks.base import Network
from a2c.networks.weights import load_weights
from common.config.settings import Settings
from common.evaluation.scoring import Evaluation, EvaluationSettings, evaluate
from common.runs.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from common.runs.folder import RunFolder
from common.storage import DamagedFile
from minigames.spec.seeds import Purpose

log = logging.getLogger("sc2-a2c")


class Validator:
    """`report` is called with the phase at every step of play, and may raise to stop it.

    No score is taken on an episode whose seed is `taught`, as a demonstration's is.
    """

    def __init__(
        self,
        settings: Settings,
        folder: RunFolder,
        network: Network,
        report: Callable[[str], None],
        taught: Set[int] = frozenset(),
    ) -> None:
        self._settings, self._folder, self._network = settings, folder, network
        self._report, self._taught = report, frozenset(taught)
        self._stored = self._stored_best()
        self.best_score = (self._stored.validation or {}).get("mean") if self._stored else None

    def validate(self, snapshot: Checkpoint) -> float:
        """`snapshot` holds the network's present weights."""
        result = self._play(Purpose.VALIDATION, self._settings.validation_episodes, "validating")
        if self.best_score is None or result.mean > self.best_score:
            self._keep(snapshot, result)
        assert result.track
        self._folder.add_replay(snapshot.steps, result.track)
        return result.mean

    def rescore_best(self, snapshot: Checkpoint) -> None:
        """A score from other rules, or on other episodes, cannot be compared with new ones."""
        best, conditions = self._stored, ("rules_version", "taught_seeds")
        if not best or all(getattr(best, n) == getattr(snapshot, n) for n in conditions):
            return
        load_weights(self._network, best)
        try:
            episodes = self._settings.validation_episodes
            result = self._play(Purpose.VALIDATION, episodes, "validating")
        finally:
            load_weights(self._network, snapshot)
        self._keep(best._replace(**{n: getattr(snapshot, n) for n in conditions}), result)

    def evaluate(self) -> Evaluation:
        """On episodes that neither training nor validation has seen."""
        return self._play(Purpose.EVALUATION, self._settings.eval_episodes, "evaluating")

    def _keep(self, checkpoint: Checkpoint, result: Evaluation) -> None:
        save_checkpoint(self._folder.best, checkpoint._replace(validation=result.summary()))
        self.best_score = result.mean

    def _play(self, purpose: Purpose, episodes: int, phase: str) -> Evaluation:
        settings = self._settings
        conditions = EvaluationSettings(
            settings.spec,
            episodes,
            settings.backend,
            settings.step_mul,
            purpose=purpose,
            backend_options=settings.backend_options,
            taught=self._taught,
        )
        return evaluate(
            as_player(self._network),
            conditions,
            record=purpose == Purpose.VALIDATION,
            each_step=lambda: self._report(phase),
        )

    def _stored_best(self) -> Checkpoint | None:
        try:
            return load_checkpoint(self._folder.best)
        except FileNotFoundError:
            return None
        except DamagedFile as error:
            log.warning("%s The next validation will replace it.", error)
            return None
