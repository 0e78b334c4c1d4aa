"""One real game, through pysc2's SC2Env, as calls in and frames out."""

import contextlib
from typing import Any

import numpy as np
from pysc2_evolved.env import sc2_env
from pysc2_evolved.lib.actions import FunctionCall

from minigames.records import SCENE, Frames
from minigames.sc2 import label_of
from minigames.sc2.client import pysc2_internals
from minigames.sc2.client.translation import read_frame, read_scene
from minigames.spec import seeds
from minigames.spec.arguments import to_pysc2
from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map
from minigames.units import FIELD, UNIT_TYPES

_RETRIES_AFTER_EXIT = 2  # Games launched together can pick the same port, and then one exits.


def interface_format(interface: Interface) -> Any:
    """What our agents need of pysc2."""
    return sc2_env.AgentInterfaceFormat(
        feature_dimensions=sc2_env.Dimensions(screen=interface.screen, minimap=interface.minimap),
        use_feature_units=True,
        use_camera_position=True,
        send_observation_proto=True,
    )


def _launch(spec: Map, step_mul: int, interface: Interface, seed: int) -> Any:
    options = dict(
        map_name=spec.name,
        players=[sc2_env.Agent(sc2_env.Race.terran)],
        agent_interface_format=interface_format(interface),
        step_mul=step_mul,
        random_seed=seed,
    )
    with pysc2_internals.noticing_exit():
        for _ in range(_RETRIES_AFTER_EXIT):
            with contextlib.suppress(pysc2_internals.GameExited):
                return sc2_env.SC2Env(**options)
        return sc2_env.SC2Env(**options)


class Game:
    """It is launched by its first `reset`."""

    def __init__(self, spec: Map, step_mul: int, interface: Interface) -> None:
        self._spec, self._step_mul, self._interface = spec, step_mul, interface
        self._frames = Frames.empty(1, spec.capacity, interface)
        self._env: Any = None
        self._next_seed: int | None = None  # Of the episode that a restart would bring.
        self._all_fields = 0

    def describe(self) -> tuple[str, str]:
        """The label for its scores, and its version."""
        version = pysc2_internals.controller_of(self._env).ping().game_version
        return label_of(version), version

    def reset(self, seed: int) -> list[bytes]:
        """A restart is quickest, but it takes no seed and brings back no mined-out field."""
        follows_on, self._next_seed = seed == self._next_seed, seeds.advance(seed, 1)
        if follows_on:
            frame = self._read(self._env.reset()[0])
            if self._count_fields() >= self._all_fields:
                return frame
        if self._env is None:
            self._env = _launch(self._spec, self._step_mul, self._interface, seed)
        else:
            pysc2_internals.create_afresh(self._env, seed)
        frame = self._read(self._env.reset()[0])
        self._all_fields = self._count_fields()
        return frame

    def step(self, call: tuple[int, ...]) -> list[bytes]:
        return self._read(self._env.step([FunctionCall(*to_pysc2(call))])[0])

    def scene(self) -> np.ndarray:
        return np.array(read_scene(self._raw), SCENE)

    def response(self) -> bytes:
        """The protocol's latest observation."""
        return self._response.SerializeToString()

    def replay(self) -> bytes:
        return pysc2_internals.controller_of(self._env).save_replay()

    def _count_fields(self) -> int:
        return sum(unit.unit_type == UNIT_TYPES[FIELD].type_id for unit in self._raw.units)

    def _read(self, timestep: Any) -> list[bytes]:
        self._response = pysc2_internals.response_of(timestep)
        self._raw = self._response.observation.raw_data
        read_frame(timestep, self._frames, self._interface)
        return [part.tobytes() for part in self._frames]  # Much quicker to send than records.
