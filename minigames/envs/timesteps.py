"""An environment's games as pysc2's own agents see them, and their calls as its actions."""

from typing import Any

import numpy as np

import minigames.sc2  # noqa: F401  # Quietens pysc2's import.

# isort: split
from pysc2_evolved.env.environment import StepType, TimeStep
from pysc2_evolved.lib import features, point
from s2clientprotocol import sc2api_pb2 as api

from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from minigames.sc2.server.mirror import Mirror
from minigames.sim.backend import Simulator
from minigames.spec.arguments import ARGUMENTS, SIGNATURES
from minigames.spec.geometry import MAP_SIZE


class TimeSteps:
    """pysc2 itself makes each observation, from the protocol's, so it has all of its parts."""

    def __init__(self, env: MinigameVectorEnv) -> None:
        self._env, sizes = env, env.interface
        wanted = features.AgentInterfaceFormat(
            feature_dimensions=features.Dimensions(sizes.screen, sizes.minimap),
            use_feature_units=True,
            use_raw_units=True,
            use_unit_counts=True,
            use_camera_position=True,
        )
        self.features = features.Features(
            wanted, point.Point(MAP_SIZE, MAP_SIZE), {1: 1}, env.map.name
        )
        self._mirror = (
            Mirror(env.backend, env.map, sizes) if isinstance(env.backend, Simulator) else None
        )
        self._response: Any = None

    def timestep(self, game: int, first: bool) -> TimeStep | None:
        """None if the real game has just failed."""
        backend: Any = self._env.backend
        if self._mirror:
            self._response = self._mirror.response(game)
        elif data := backend.response(game):
            self._response = api.ResponseObservation.FromString(data)
        else:
            return None
        observation, status = self.features.transform_obs(self._response), backend.frames.status
        called = status["last_function"][[game]].astype(np.int32)
        observation["last_actions"] = called[called > 0]
        kind = StepType.FIRST if first else StepType.MID
        return TimeStep(kind, int(status["reward"][game]), float(not first), observation)

    def action(self, call: Any) -> list[int]:
        """For a FunctionCall that answers the last `timestep`. pysc2 checks it, as SC2Env would."""
        if not hasattr(call, "arguments"):
            raise UserError(f"A pysc2 agent's step() must return a FunctionCall, not {call!r}.")
        try:
            self.features.transform_action(self._response.observation, call)
        except ValueError as error:
            raise UserError(f"pysc2 refuses the agent's call: {error}.") from error
        sides, values = self._env.interface.point_sides, dict.fromkeys(ARGUMENTS, 0)
        for name, value in zip(SIGNATURES.get(call.function, ()), call.arguments, strict=False):
            values[name] = int(value[0]) + (sides[name] * int(value[1]) if name in sides else 0)
        return [int(call.function), *values.values()]
