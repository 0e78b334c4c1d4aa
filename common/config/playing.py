"""The options of playing an agent, which enjoy.py and the Python API share."""

import dataclasses
from typing import Any

from common.config.options import Option
from common.config.settings import MAX_EPISODES, MAX_SEED, OPTIONS
from minigames.errors import UserError

RANKED_EPISODES = 100  # By default, the best and the worst episode are those of this many.


def _like(name: str, text: str) -> Option:
    return dataclasses.replace(OPTIONS[name], help=text)


class _EpisodeOption(Option):
    def parse(self, name: str, value: Any) -> int | str:
        text = str(value).strip().lower()
        if text in ("best", "worst"):
            return text
        if text.isdecimal() and int(text) < MAX_EPISODES:
            return int(text)
        raise UserError(
            f"{name} must be best, worst or a number from 0 to {MAX_EPISODES - 1:_}, not {text!r}."
            " Give an episode's own seed as the seed."
        )


PLAY_OPTIONS = {
    "checkpoint": Option("Which of the run's checkpoints.", choices=("best", "latest")),
    "policy": Option("The network's code, if the run was trained with your own.", code=True),
    "map": Option("The minigame, or a variation's file. By default the run's."),
    "backend": OPTIONS["backend"],
    "physics": OPTIONS["physics"],
    "step_mul": _like("step_mul", "Game loops in a step. By default the run's."),
    "interface": _like("interface", "That of the trained agent to find, or of the random agent."),
    "screen": _like("screen", "Pixels a side, for a person or your own agent that makes calls."),
    "minimap": _like("minimap", "The same, for the minimap."),
    "episodes": Option("Score this many episodes instead of watching.", int, 1, MAX_EPISODES),
    "episode": _EpisodeOption("Open one episode: its number, counted from 0, or best or worst."),
    "seed": Option(
        "Decides the episodes, none of which training has seen. A replay's seed opens its episode.",
        int,
        0,
        MAX_SEED,
    ),
    "greedy": Option("Take the most likely action instead of sampling.", bool),
}
