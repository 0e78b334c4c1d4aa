"""Finds settings that the other settings leave with no effect, so that they can be refused."""

from collections.abc import Iterable

from common.config.settings import OPTIONS, Settings
from minigames.errors import UserError
from minigames.units import ENEMY, UNIT_TYPES


def idle_settings(settings: Settings) -> dict[str, str]:
    """The reason for each setting that would have no effect on a new run."""
    idle: dict[str, str] = {}

    def unless(has_effect: object, reason: str, *names: str) -> None:
        idle.update({} if has_effect else dict.fromkeys(names, reason))

    has_fights = any(UNIT_TYPES[kind].alliance == ENEMY for kind in settings.spec.kinds)
    unless(
        settings.randomise == "off" or (has_fights and settings.backend == "sim"),
        "it is for simulated fights",
        "randomise",
    )
    unless(settings.algo != "a2c", "it is for --algo ppo", "epochs", "minibatches", "clip")
    unless(
        settings.recipe not in ("auto", "scratch"),
        "it is for fine-tuning, after --init_from or when a finished run is extended",
        "finetune_rate",
    )
    unless(
        settings.kept_games < max(settings.num_scripts, 1) or settings.mixing != "games",
        "every scripted game is kept",
        "handover",
    )
    unless(settings.mixing != "jump-start", "jump-start has no labels", "label_share")
    unless(not settings.demonstrations, "demonstrations cannot label", "label_share")
    imitating = ("imitation_weight", "label_share")
    if settings.has_teacher and not (settings.handover or settings.kept_games):
        reason = "--handover 0 ends the teaching before it begins"
        idle |= dict.fromkeys((*imitating, "script", "demonstrations", "mixing"), reason)
    unless(settings.has_teacher, "this run has no teacher", *imitating, "handover", "kept_scripts")
    # Asking for none of something that is not there does no harm.
    return {name: reason for name, reason in idle.items() if getattr(settings, name)}


def refuse_idle(settings: Settings, names: Iterable[str]) -> None:
    idle = idle_settings(settings)
    for name in filter(idle.__contains__, names):
        raise UserError(f"--{name} would have no effect: {idle[name]}.")


def chosen_names(settings: Settings) -> list[str]:
    """The settings that the user chose. A run's file, of any release, lists most, and is exempt."""
    return [] if len(settings.given) > len(OPTIONS) / 2 else list(settings.given)
