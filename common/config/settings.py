"""The one settings object. It generates train.py's flags and is saved with each run."""

import dataclasses
import difflib
import functools
import math
from collections.abc import Mapping
from typing import Any

from common.config.defaults import ALGORITHMS, POLICIES, defaults_for
from common.config.options import Option
from minigames.backends import BACKENDS
from minigames.errors import UserError
from minigames.spec.maps import find_map
from minigames.spec.physics import Physics

MAX_GAMES = max(backend.max_games for backend in BACKENDS.values())
MAX_EPISODES = 100_000
MAX_SEED = 2**32 - 1
# A rollout's features are held whole. This many steps are at most two gigabytes.
MAX_BATCH, MAX_OTHER_BATCH = {"fullyconv": 8192}, 131_072
# With memory, a gradient takes in one game's whole rollout at once, and FullyConv's is large.
MAX_STEPS_TIMES_WIDTH = {"fullyconv": 2**16}

_DEFAULT: Any = object()


def _setting(*arguments: Any, **keywords: Any) -> Any:
    return dataclasses.field(default=_DEFAULT, metadata={"option": Option(*arguments, **keywords)})


def _changeable(*arguments: Any, **keywords: Any) -> Any:
    return _setting(*arguments, **keywords, changeable=True)


class _Remembering:
    __slots__ = ("given",)  # In a slot, it stays out of vars(), which lists the settings.
    given: dict[str, Any]  # The settings that were not left to their defaults.


@dataclasses.dataclass(frozen=True)
class Settings(_Remembering):
    """Whatever is left out takes its default for the map, policy and backend."""

    map: str = _setting("The minigame. train.py also takes several (A,B) or 'all'.")
    backend: str = _setting("sim is the simulator; sc2 is the real game.", choices=tuple(BACKENDS))
    physics: Mapping[str, float] = _setting(
        "The simulator's numbers: 4.10, 5.0.16 or a file from minigames.sc2.check.", Physics
    )
    step_mul: int = _setting("Game loops in one step.", int, 1, 14_400)
    seed: int = _setting("Decides the first weights and the training episodes.", int, 0, MAX_SEED)
    timesteps: int | None = _changeable(
        "Each map's budget in steps over all games.", int, 1, 10**12
    )
    minutes: float | None = _changeable(
        "Each map's budget in minutes, instead or as well.", float, 0.01, 10**6
    )

    policy: str = _setting("The network.", choices=tuple(POLICIES))
    width: int = _setting("Channels in the network's hidden layers.", int, 4, 512)
    lstm_layers: int = _setting("LSTM cells that give the policy a memory.", int, 0, 16)

    num_agents: int = _setting("Games that the policy plays from the start.", int, 0, MAX_GAMES)
    num_scripts: int = _setting(
        "Games that the script plays until it hands over.", int, 0, MAX_GAMES
    )
    handover: float = _changeable(
        "Share of the budget by which the script has stopped teaching.", float, 0.001, 1
    )
    kept_scripts: int = _changeable(
        "Scripted games that stay, and keep imitation on.", int, 0, MAX_GAMES
    )
    stagger: float = _setting(
        "First episodes are cut short, at up to this share of their length.", float, 0, 1
    )

    algo: str = _changeable("The update.", choices=tuple(ALGORITHMS))
    nsteps: int = _setting("Steps in each game between updates.", int, 1, 2048)
    epochs: int = _changeable("PPO's passes over each rollout.", int, 1, 64)
    minibatches: int = _changeable("PPO's gradient steps in each pass.", int, 1, 256)
    clip: float = _changeable("How far PPO lets a probability ratio leave 1.", float, 0.001, 10)

    optimiser: str = _setting("SOAP is Adam in each layer's eigenbasis.", choices=("soap", "adam"))
    lr: float = _changeable("The learning rate, which falls over the budget.", float, 1e-9, 1)
    finetune_rate: float = _changeable(
        "Share of lr at which trained weights go on, in a new or extended run.", float, 0.001, 1
    )
    critic_warmup: int = _changeable("Updates before the policy gradient begins.", int, 0, 10**6)
    gamma: float = _changeable("Discount for one step.", float, 0, 1)
    gae_lambda: float = _changeable("GAE's lambda; 1 gives plain n-step targets.", float, 0, 1)
    policy_weight: float = _changeable("Weight of the policy gradient.", float, 0, 1000)
    value_weight: float = _changeable("Weight of the value loss.", float, 0, 1000)
    entropy_weight: float = _changeable("Weight of the entropy bonus.", float, 0, 1000)
    imitation_weight: float = _changeable("Weight of imitating the script.", float, 0, 1000)
    max_grad_norm: float = _changeable(
        "Longer gradients are scaled down to this.", float, 1e-9, 10**6
    )

    threads: int = _changeable("Threads that share the games between them.", int, 1, 256)
    max_restarts: int = _changeable("Crashes of games or workers to put up with.", int, 0, 10**6)
    report_steps: int = _changeable("Steps between rows of metrics.", int, 1, 10**12)
    validations: int = _changeable("Times a run is scored to find its best.", int, 1, 1000)
    validation_episodes: int = _setting("Episodes in each validation.", int, 1, MAX_EPISODES)
    eval_episodes: int = _changeable("Episodes in the final evaluation.", int, 1, MAX_EPISODES)

    def __post_init__(self) -> None:
        given = parse_settings({k: v for k, v in vars(self).items() if v is not _DEFAULT})
        values = defaults_for(given) | given
        if given.get("minutes") and "timesteps" not in given:
            values["timesteps"] = None
        for name, value in values.items():
            object.__setattr__(self, name, value)
        object.__setattr__(self, "given", given)
        self._check()

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Settings, **vars(self)), ()

    def __hash__(self) -> int:
        return hash(repr(self))

    @property
    def games(self) -> int:
        return self.num_agents + self.num_scripts

    @property
    def backend_options(self) -> dict[str, Any]:
        options = {"max_restarts": self.max_restarts, "physics": Physics(**self.physics)}
        return {name: options[name] for name in BACKENDS[self.backend].options if name in options}

    def _check(self) -> None:
        most_games = BACKENDS[self.backend].max_games
        if not 1 <= self.games <= most_games:
            raise UserError(
                f"num_agents + num_scripts must be from 1 to {most_games} on the {self.backend}"
                f" backend, not {self.games}."
            )
        most_steps = MAX_BATCH.get(self.policy, MAX_OTHER_BATCH)
        if self.games * self.nsteps > most_steps:
            raise UserError(
                f"nsteps times the number of games must be at most {most_steps:_} for this"
                f" network, not {self.games * self.nsteps:_}."
            )
        most = MAX_STEPS_TIMES_WIDTH.get(self.policy, math.inf)
        if self.lstm_layers and self.nsteps * self.width > most:
            raise UserError(
                f"With memory, nsteps times width must be at most {most:_} for this network."
            )
        if self.physics and "physics" not in BACKENDS[self.backend].options:
            raise UserError(
                f"physics is for the simulator. The {self.backend} backend has its own."
            )
        if self.timesteps is None and self.minutes is None:
            raise UserError("A run needs a budget: timesteps or minutes.")


OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in dataclasses.fields(Settings)}


def parse_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """Checks some settings one by one, and gives them their proper types and spelling."""
    parsed = {}
    for name, value in values.items():
        if name not in OPTIONS:
            close = difflib.get_close_matches(name.lower(), OPTIONS, n=1)
            raise UserError(
                f"Unknown setting {name!r}." + "".join(f" Did you mean {c}?" for c in close)
            )
        unset = value is None and name in ("timesteps", "minutes")
        parsed[name] = None if unset else OPTIONS[name].parse(name, value)
    if "map" in parsed:
        parsed["map"] = find_map(str(parsed["map"])).name
    return parsed


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes`. A new budget of either kind replaces the whole of the old one."""
    no_budget = {"timesteps": None, "minutes": None}
    return {**base, **(no_budget if no_budget.keys() & changes.keys() else {}), **changes}
