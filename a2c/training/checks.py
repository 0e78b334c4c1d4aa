"""Tries a user's own parts on one game, so that a mistake shows before a run's folder is made."""

import contextlib
from collections.abc import Sequence

import numpy as np

from a2c.acting.wrapper import RewardWrapper
from a2c.algorithms.base import build_algorithm
from a2c.mixing.mixer import Mixer
from a2c.mixing.teachers import own_script_interface
from a2c.networks.base import build_network
from a2c.training.schedule import Schedule
from common.config.defaults import defaults_for
from common.config.settings import Settings
from common.config.user_code import is_code
from common.evaluation.demonstrations import Demonstration
from common.runs.budget import Origin
from common.runs.metrics import Metrics
from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError


def try_parts(settings: Settings, demonstrations: Sequence[Demonstration]) -> None:
    interface = settings.choose_interface(layers=settings.policy == "fullyconv")
    if is_code(settings.policy) or settings.without_features:
        interface = build_network(settings).interface
    if not build_algorithm(settings).replaces("minibatches"):
        for name in ("epochs", "minibatches"):
            if getattr(settings, name) != defaults_for(vars(settings))[name]:
                raise UserError(f"--{name} would have no effect: {settings.algo} is not PPO.")
    Schedule(settings, Origin()).at(Metrics())
    own = own_script_interface(settings)
    interface = interface._replace(feature_units=bool(own and own.feature_units))
    env = MinigameVectorEnv(settings.spec, step_mul=settings.step_mul, interface=interface)
    with contextlib.closing(env):
        Mixer(settings, env, np.arange(1), demonstrations).state()
        wrapper = RewardWrapper(settings.wrapper, env)
        wrapper.begin(np.ones(1, bool), env.reset(seed=0)[0])
        wait = np.zeros((1, len(env.limits)), np.int32)
        wait[:, 0] = interface.no_op(env.map)
        wrapper.rewards(wait, env.step(wait))
        wrapper.state()
