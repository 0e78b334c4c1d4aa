"""Default settings: the general ones, then what each map, policy and backend changes."""

from collections.abc import Mapping
from typing import Any

# Each policy's class, by name so that nothing here imports TensorFlow.
POLICIES = {
    "units": "a2c.networks.units:UnitsNetwork",
    "fullyconv": "a2c.networks.fullyconv:FullyConv",
}

_GENERAL: dict[str, Any] = dict(
    map="CollectMineralShards",
    backend="sim",
    step_mul=8,
    seed=0,
    timesteps=12_000_000,
    minutes=None,
    policy="units",
    width=48,
    lstm_layers=0,
    num_agents=96,
    num_scripts=32,
    handover=0.12,
    nsteps=16,
    lr=5e-3,
    gamma=0.985,
    gae_lambda=0.85,
    value_weight=0.25,
    entropy_weight=0.001,
    imitation_weight=1.0,
    max_grad_norm=1.0,
    threads=2,
    max_restarts=100,
    report_steps=50_000,
    validations=10,
    validation_episodes=200,
    eval_episodes=200,
)

_SMALLER = dict(
    width=32, lr=3e-3, num_agents=48, num_scripts=16, handover=0.5, validation_episodes=64
)
_ECONOMY = _SMALLER | dict(
    num_agents=8,
    num_scripts=24,
    nsteps=32,
    gamma=0.998,
    gae_lambda=0.95,
    handover=1.0,
    validation_episodes=16,
    timesteps=4_000_000,
)

_BY_MAP: dict[str, dict[str, Any]] = {
    "MoveToBeacon": dict(
        timesteps=600_000, nsteps=8, gamma=0.95, handover=0.3, report_steps=20_000, validations=3
    ),
    "FindAndDefeatZerglings": _SMALLER | dict(timesteps=6_000_000, gamma=0.98),
    "DefeatRoaches": _SMALLER | dict(timesteps=10_000_000, gamma=0.99),
    "DefeatZerglingsAndBanelings": _SMALLER | dict(timesteps=10_000_000, gamma=0.98),
    "CollectMineralsAndGas": _ECONOMY,
    "BuildMarines": _ECONOMY,
}

_BY_POLICY: dict[str, dict[str, Any]] = {
    "fullyconv": dict(
        timesteps=1_500_000,
        width=32,
        num_agents=24,
        num_scripts=8,
        nsteps=8,
        lr=2e-3,
        report_steps=10_000,
        validations=3,
        validation_episodes=32,
    ),
}

_BY_POLICY_AND_MAP: dict[tuple[str, str], dict[str, Any]] = {
    ("fullyconv", "MoveToBeacon"): dict(timesteps=150_000, handover=0.6),
    ("fullyconv", "CollectMineralShards"): dict(gamma=0.92, gae_lambda=0.8, entropy_weight=0.01),
}

_BY_BACKEND = {
    # A laptop runs about four real games, at some 100 steps a second each.
    "sc2": dict(
        timesteps=500_000,
        num_agents=3,
        num_scripts=1,
        nsteps=64,
        lr=1e-3,
        threads=1,
        report_steps=2000,
        validations=4,
        validation_episodes=8,
        eval_episodes=20,
    ),
}


def defaults_for(given: Mapping[str, Any]) -> dict[str, Any]:
    chosen = _GENERAL | dict(given)
    return (
        _GENERAL
        | _BY_MAP.get(chosen["map"], {})
        | _BY_POLICY.get(chosen["policy"], {})
        | _BY_POLICY_AND_MAP.get((chosen["policy"], chosen["map"]), {})
        | _BY_BACKEND.get(chosen["backend"], {})
    )
