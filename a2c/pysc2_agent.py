"""A trained agent for an ordinary pysc2 run loop. See docs/real-game.md."""

import os
from pathlib import Path
from typing import Any

import numpy as np

import minigames.sc2  # noqa: F401  # Quietens pysc2's import.

# isort: split
from pysc2_evolved.agents.base_agent import BaseAgent
from pysc2_evolved.lib.actions import FunctionCall

from a2c.acting.policy import Policy
from a2c.players import Trained, load_trained
from common.runs.search import find_agent
from minigames.errors import UserError
from minigames.records import Frames
from minigames.sc2.client.game import interface_format
from minigames.sc2.client.translation import read_frame
from minigames.spec import seeds
from minigames.spec.arguments import to_pysc2
from minigames.spec.maps import MAPS

_ONLY = np.ones(1, bool)


class TrainedAgent(BaseAgent):
    """`source` is a run's folder or a checkpoint. Build SC2Env with this agent's `env_options`.

    `policy` is the network's class, if the run was trained with your own.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] = "runs",
        seed: int = 0,
        greedy: bool = False,
        policy: Any = None,
    ) -> None:
        super().__init__()
        _, checkpoint = find_agent(Path(source).expanduser())
        network = load_trained(Trained(checkpoint, ""), MAPS[checkpoint.settings.map], policy)
        spec, self._interface = network.map, network.interface
        self.env_options = {
            "map_name": spec.name,
            "step_mul": checkpoint.settings.step_mul,
            "agent_interface_format": interface_format(self._interface),
        }
        self._policy = Policy(network, 1, greedy)
        self._controller = self._interface.controller(MAPS[spec.name], 1)
        self._frames = Frames.empty(1, spec.capacity, self._interface)
        self._seeds = np.array([seed])

    def setup(self, obs_spec: Any, action_spec: Any) -> None:
        super().setup(obs_spec, action_spec)
        sizes = [
            tuple(obs_spec.get(name, ())[1:]) for name in ("feature_screen", "feature_minimap")
        ]
        wanted = [(size, size) for size in (self._interface.screen, self._interface.minimap)]
        if sizes != wanted or not {"feature_units", "camera_position"} <= obs_spec.keys():
            raise UserError("This agent needs SC2Env(**agent.env_options, players=...).")

    def step(self, obs: Any) -> Any:
        super().step(obs)
        if obs.first():
            self._policy.begin(_ONLY, self._seeds)
            self._seeds = seeds.advance(self._seeds, 1)
        read_frame(obs, self._frames, self._interface)
        self._controller.observe(self._frames, _ONLY, fresh=obs.first())
        calls, _ = self._controller.decide(
            self._policy.act(self._controller.observation(self._frames))
        )
        return FunctionCall(*to_pysc2(calls[0].item()))
