"""One real game, through pysc2's SC2Env, as calls in and frames out."""

from typing import Any

import numpy as np
from pysc2_evolved.env import sc2_env
from pysc2_evolved.lib.actions import FunctionCall

from minigames.records import SCENE, SIZE, Frames
from minigames.sc2 import SIMULATOR_NAME
from minigames.sc2.client.translation import read_frame, read_scene, to_arguments
from minigames.spec.maps import Map


def interface_format() -> Any:
    """What our agents need of pysc2."""
    return sc2_env.AgentInterfaceFormat(
        feature_dimensions=sc2_env.Dimensions(screen=SIZE, minimap=SIZE),
        use_feature_units=True,
        use_camera_position=True,
        send_observation_proto=True,
    )


class Game:
    def __init__(self, spec: Map, step_mul: int, layers: bool, seed: int) -> None:
        self._env = sc2_env.SC2Env(
            map_name=spec.name,
            players=[sc2_env.Agent(sc2_env.Race.terran)],
            agent_interface_format=interface_format(),
            step_mul=step_mul,
            random_seed=seed,
        )
        self._frames = Frames.empty(1, spec.capacity, layers, layers or spec.fog)

    def label(self) -> str:
        simulated = SIMULATOR_NAME in self._env.game_info[0].mod_names
        return "simulated, through pysc2" if simulated else "real game"

    def reset(self) -> list[bytes]:
        return self._read(self._env.reset()[0])

    def step(self, call: tuple[int, ...]) -> list[bytes]:
        return self._read(self._env.step([FunctionCall(*to_arguments(call))])[0])

    def scene(self) -> np.ndarray:
        return np.array(read_scene(self._raw), SCENE)

    def replay(self) -> bytes:
        return self._env._controllers[0].save_replay()

    def _read(self, timestep: Any) -> list[bytes]:
        self._raw = timestep.observation["_response_observation"]().observation.raw_data
        read_frame(timestep, self._frames)
        return [part.tobytes() for part in self._frames]  # Much quicker to send than records.
