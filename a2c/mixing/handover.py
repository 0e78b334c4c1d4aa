"""How the script's part in training fades. It is over when progress reaches `handover`."""

from typing import NamedTuple

from common.config.settings import Settings

_PLAYING_SHARE = 0.5  # The script stops playing halfway through the hand-over, and labels on.
_ANNEALING_POWER = 4  # Imitation outweighs the policy gradient until its weight is very small.
_CLOSE_ENOUGH = 0.06  # The script plays less as the learner comes within this share of its score.


class Handover(NamedTuple):
    """How far the hand-over has come, for one rollout."""

    share: float = 0.0  # The script's share of the play, from 1 down to 0. The scheme applies it.
    labels: bool = False  # Whether the learner still has a use for labels.


def _left(progress: float, end: float) -> float:
    return 1 - progress / end if progress < end else 0.0


def script_share(settings: Settings, progress: float) -> float:
    return _left(progress, settings.handover * _PLAYING_SHARE)


def imitation_share(settings: Settings, progress: float) -> float:
    """The share of `imitation_weight` that applies. With a kept scripted game it stays at 1."""
    return 1.0 if settings.kept_games else _left(progress, settings.handover) ** _ANNEALING_POWER


def limited_by_scores(share: float, learner: float | None, script: float | None) -> float:
    """A script that the learner has caught up with has no more to show by playing."""
    if learner is None or script is None or script <= 0:
        return share
    return max(min(share, (1 - learner / script) / _CLOSE_ENOUGH), 0)
