"""The Gymnasium spaces of one game."""

from gymnasium import spaces

from minigames.spec.interfaces import Interface
from minigames.spec.maps import Map


def action_space(spec: Map, interface: Interface) -> spaces.MultiDiscrete:
    return interface.action_space(spec)


def observation_space(spec: Map, interface: Interface) -> spaces.Dict:
    return interface.observation_space(spec)
