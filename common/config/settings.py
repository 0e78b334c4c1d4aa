"""The one settings object. It generates train.py's flags and is saved with each run."""

import dataclasses
import difflib
import functools
import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from common.config.defaults import (
    ALGORITHMS,
    MAX_LAYERS_BATCH,
    MAX_OTHER_BATCH,
    POLICIES,
    RECIPES,
    SCHEMES,
    defaults_for,
)
from common.config.options import Option
from common.config.user_code import Stored, is_code, with_stored_parameters
from minigames.backends import BACKENDS
from minigames.errors import UserError
from minigames.records import SIZE
from minigames.spec.interfaces import (
    INTERFACES,
    LARGEST,
    SMALLEST,
    Interface,
    pysc2_interface,
    table_interface,
)
from minigames.spec.maps import MAPS, Map
from minigames.spec.physics import Physics, without_retired
from minigames.spec.variations import open_map, vary

MAX_GAMES = max(backend.max_games for backend in BACKENDS.values())
MAX_EPISODES = 100_000
MAX_SEED = 2**32 - 1
# With memory, a gradient takes in one game's whole rollout at once, and FullyConv's is large.
MAX_STEPS_TIMES_WIDTH = 2**16
MAX_PAPER_SCREEN = 64  # Its dense layer then has 79 million weights.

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
    """Whatever is left out takes its default for the map, interface, policy and backend."""

    map: str = _setting("The minigame, or a variation's file. train.py takes A,B or 'all' too.")
    variation: Mapping[str, Any] = _setting("What a variation changes in the map.", dict)
    backend: str = _setting("sim is the simulator; sc2 is the real game.", choices=tuple(BACKENDS))
    physics: Mapping[str, float] = _setting(
        "The simulator's numbers: 4.10, 5.0.16 or a file from minigames.sc2.check.", Physics
    )
    randomise: str = _changeable(
        "Training draws the fights' uncertain numbers anew for each episode.", choices=("on", "off")
    )
    step_mul: int = _setting("Game loops in one step.", int, 1, 14_400)
    seed: int = _setting("Decides the first weights and the training episodes.", int, 0, MAX_SEED)
    timesteps: int | None = _changeable(
        "Each map's budget in steps over all games.", int, 1, 10**12
    )
    minutes: float | None = _changeable(
        "Each map's budget in minutes, instead or as well.", float, 0.01, 10**6
    )

    interface: str = _setting(
        "table has units and base actions; pysc2 has its layers and functions.", choices=INTERFACES
    )
    screen: int = _setting("Pixels a side, in the pysc2 interface.", int, SMALLEST, LARGEST)
    minimap: int = _setting("The same. By default the screen's.", int, SMALLEST, LARGEST)
    policy: str = _setting("The network.", choices=tuple(POLICIES), code=True)
    width: int = _setting("Channels in the network's hidden layers.", int, 4, 512)
    lstm_layers: int = _setting("LSTM cells that give the policy a memory.", int, 0, 16)
    without_features: tuple[str, ...] = _setting(
        "Input features to leave out, by name, such as A,B.", tuple
    )
    base_actions: int = _setting(
        "The policy has only the first so many of the map's base actions. 0 is all.", int, 0, 64
    )

    num_agents: int = _setting("Games that the policy plays from the start.", int, 0, MAX_GAMES)
    num_scripts: int = _setting(
        "Games that the script plays until it hands over.", int, 0, MAX_GAMES
    )
    mixing: str = _changeable(
        "How the script and the policy share the play.", choices=tuple(SCHEMES), code=True
    )
    label_share: float = _changeable("Share of the games that the script labels.", float, 0, 1)
    script: str = _changeable("The teacher. By default the map's script.", code=True)
    demonstrations: str = _changeable("A replay, or a folder of them, to teach in its place.")
    wrapper: str = _changeable("A Gymnasium wrapper that shapes the rewards.", code=True)
    handover: float = _changeable(
        "Share of the budget by which the script has stopped teaching.", float, 0, 1
    )
    kept_scripts: int = _changeable(
        "Scripted games that stay, and keep imitation on.", int, 0, MAX_GAMES
    )
    stagger: float = _setting(
        "First episodes are cut short, at up to this share of their length.", float, 0, 1
    )

    algo: str = _changeable("The update.", choices=tuple(ALGORITHMS), code=True)
    nsteps: int = _setting("Steps in each game between updates.", int, 1, 2048)
    epochs: int = _changeable("PPO's passes over each rollout.", int, 1, 64)
    minibatches: int = _changeable("PPO's gradient steps in each pass.", int, 1, 256)
    clip: float = _changeable("How far PPO lets a probability ratio leave 1.", float, 0.001, 10)

    optimiser: str = _setting(
        "SOAP is Adam in each layer's eigenbasis.", choices=("soap", "adam", "rmsprop")
    )
    recipe: str = _changeable(
        "The schedules. auto is finetune for trained weights, and otherwise scratch.",
        choices=tuple(RECIPES),
        code=True,
    )
    lr: float = _changeable("The learning rate at the start.", float, 1e-9, 1)
    lr_schedule: str = _changeable(
        "Whether the learning rate falls over the budget.", choices=("falling", "constant")
    )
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
        object.__setattr__(self, "variation", self.spec.variation)
        object.__setattr__(self, "given", given)
        self._check()

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Settings, **vars(self)), ()

    def __hash__(self) -> int:
        return hash(repr(self))

    @property
    def spec(self) -> Map:
        return vary(MAPS[self.map], self.variation)

    @property
    def games(self) -> int:
        return self.num_agents + self.num_scripts

    def can_play(self, map_name: str | None) -> bool:
        """Only the relational network's weights have the same shapes on every map."""
        return map_name in (None, self.map) or self.policy == "relational"

    @property
    def has_teacher(self) -> bool:
        return self.num_scripts > 0 and self.mixing != "none"

    @property
    def kept_games(self) -> int:
        """The scripted games that never hand over. All stay if the policy has none of its own."""
        if self.num_agents == 0 and self.mixing == "games":
            return self.num_scripts
        return min(self.kept_scripts, self.num_scripts) * self.has_teacher

    def choose_interface(self, layers: bool) -> Interface:
        """`layers` asks for images, which the table interface otherwise does without."""
        if self.interface == "table":
            return table_interface(self.spec.fog, layers)
        return pysc2_interface(self.screen, self.minimap)

    def training_options(self, numbers: np.ndarray) -> dict[str, Any]:
        """The backend's options for these games of the run. Scores use `backend_options`."""
        if self.randomise == "off" or "randomise" not in BACKENDS[self.backend].options:
            return self.backend_options
        replaying = (
            self.num_scripts if self.demonstrations else 0
        )  # These have to play as recorded.
        return {"physics": dict(self.physics), "randomise": numbers >= replaying}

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
        self._check_interface()
        self._check_teacher()
        area = (max(self.screen, self.minimap) / SIZE) ** 2
        if self.policy == "relational" and self.games * area > MAX_LAYERS_BATCH:
            raise UserError(f"At this size, at most {int(MAX_LAYERS_BATCH / area):_} games fit.")
        keeps_layers = self.policy == "fullyconv" or (
            self.interface == "pysc2" and self.policy != "relational"
        )
        most_steps = int(MAX_LAYERS_BATCH / area) if keeps_layers else MAX_OTHER_BATCH
        if self.games * self.nsteps > most_steps:
            raise UserError(
                f"nsteps times the number of games must be at most {most_steps:_} for this"
                f" network, not {self.games * self.nsteps:_}."
            )
        most = int(MAX_STEPS_TIMES_WIDTH / area) if keeps_layers else math.inf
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

    def _check_interface(self) -> None:
        if self.interface == "table" and (self.screen, self.minimap) != (SIZE, SIZE):
            raise UserError("screen and minimap are for --interface pysc2. The table's are 32.")
        most = len(self.spec.rows) * (self.interface == "table")
        if self.base_actions > most:
            raise UserError(f"base_actions must be at most {most} for this map and interface.")
        if self.interface == "table" and self.policy in ("relational", "paper"):
            raise UserError(f"--policy {self.policy} needs --interface pysc2.")
        if self.interface == "pysc2" and self.policy in ("attention", "units"):
            raise UserError(f"{self.policy} needs the table interface. Use relational instead.")
        if self.policy == "paper" and not self.minimap == self.screen <= MAX_PAPER_SCREEN:
            raise UserError(
                "The paper's network needs a screen and a minimap of one size, up to"
                f" {MAX_PAPER_SCREEN}."
            )

    def _check_teacher(self) -> None:
        if self.wrapper and not is_code(self.wrapper):
            raise UserError(f"wrapper must be FILE.py:Name or module:Name, not {self.wrapper!r}.")
        if self.demonstrations and self.script:
            raise UserError("demonstrations take the script's place, so give only one of the two.")
        if self.demonstrations and self.backend != "sim":
            raise UserError(
                "demonstrations need the simulator. Train there, and then use --init_from."
            )
        if (self.demonstrations or self.script) and not self.num_scripts:
            raise UserError("A teacher needs games to play, but num_scripts is 0.")
        if (self.demonstrations or self.script) and self.mixing == "none":
            raise UserError("--mixing none has no use for a script or demonstrations.")
        if not self.num_scripts and self.mixing not in ("games", "none"):
            raise UserError(
                f"--num_scripts 0 means no teacher, so it cannot go with --mixing {self.mixing}."
                " That scheme plays num_agents + num_scripts games."
            )


OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in dataclasses.fields(Settings)}


def parse_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """Checks some settings one by one, and gives them their proper types and spelling."""
    parsed: dict[str, Any] = {}
    for name, value in values.items():
        if name not in OPTIONS:
            close = difflib.get_close_matches(name.lower(), OPTIONS, n=1)
            raise UserError(
                f"Unknown setting {name!r}." + "".join(f" Did you mean {c}?" for c in close)
            )
        unset = value is None and name in ("timesteps", "minutes")
        parsed[name] = None if unset else OPTIONS[name].parse(name, value)
    if "map" in parsed:
        spec = open_map(parsed["map"])
        parsed["map"] = spec.name
        if spec.variation or parsed.get("variation"):
            parsed["variation"] = vary(spec, parsed.get("variation", {})).variation
    if parsed.get("demonstrations"):  # A run may be resumed from another folder.
        parsed["demonstrations"] = os.path.abspath(os.path.expanduser(parsed["demonstrations"]))
    return parsed


def parse_stored_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """For what a file holds: any code that it names is marked, so that it is never imported."""
    tables = (name for name in ("physics", "variation") if isinstance(values.get(name), Mapping))
    parsed = parse_settings({**values, **{name: without_retired(values[name]) for name in tables}})
    return parsed | {n: Stored(v) for n, v in parsed.items() if OPTIONS[n].code and is_code(v)}


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes`. A new budget of either kind replaces the whole of the old one."""
    changes = {name: with_stored_parameters(new, base.get(name)) for name, new in changes.items()}
    no_budget = {"timesteps": None, "minutes": None}
    return {**base, **(no_budget if no_budget.keys() & changes.keys() else {}), **changes}
