"""Asks the run's recipe what each update should use."""

from typing import NamedTuple

from a2c.mixing.handover import Handover, limited_by_scores
from a2c.training.recipes import FromScratch
from common.config.defaults import RECIPES
from common.config.extensions import load_class
from common.config.settings import Settings
from common.runs.budget import Origin, used_by
from common.runs.counters import POLICY, SCRIPT
from common.runs.metrics import Metrics


class Rates(NamedTuple):
    """The learning rate, and the weights of the loss's terms that change."""

    learning: float
    policy: float
    imitation: float
    entropy: float


class Schedule:
    """It follows from the run's counters, so a resumed run needs only the recipe's `origin`."""

    def __init__(self, settings: Settings, origin: Origin) -> None:
        self.origin, self._settings = origin, settings
        self._recipe = load_class(settings.recipe, "recipe", RECIPES, FromScratch)(settings)

    def at(self, metrics: Metrics) -> tuple[Rates, Handover]:
        settings, recipe = self._settings, self._recipe
        progress = self.origin.progress(used_by(metrics, settings))
        updates = metrics.updates - self.origin.updates
        critic_is_warm = updates >= settings.critic_warmup
        rates = Rates(
            learning=recipe.learning_rate(progress, updates),
            policy=settings.policy_weight * critic_is_warm,
            imitation=recipe.imitation_weight(progress) * settings.has_teacher,
            entropy=recipe.entropy_weight(progress) * critic_is_warm,
        )
        scores = metrics.score(POLICY), metrics.score(SCRIPT)
        share = limited_by_scores(recipe.script_share(progress), *scores)
        return rates, Handover(share, labels=rates.imitation > 0)
