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
    kept_scripts=0,
    stagger=0.0,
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

# Here a slip costs more than A2C finds to gain, and the policy falls back to crude play once the
# script has gone. So imitation leads, and never stops.
_TAUGHT = dict(
    num_agents=32,
    num_scripts=96,
    kept_scripts=64,
    handover=1.0,
    nsteps=8,
    lr=6e-3,
    gamma=0.99,
    imitation_weight=20.0,
)
_ECONOMY = _TAUGHT | dict(
    width=32,
    num_agents=12,
    num_scripts=52,
    kept_scripts=48,
    stagger=1.0,
    gamma=0.998,
    gae_lambda=0.95,
    imitation_weight=100.0,
    validation_episodes=32,
    validations=5,
)

_BY_MAP: dict[str, dict[str, Any]] = {
    "MoveToBeacon": dict(
        timesteps=1_500_000,
        kept_scripts=32,
        imitation_weight=20.0,
        nsteps=8,
        gamma=0.95,
        report_steps=20_000,
        validations=3,
        validation_episodes=1000,  # Checkpoints differ by tenths of a point.
    ),
    "FindAndDefeatZerglings": _TAUGHT | dict(timesteps=2_000_000, width=32, stagger=1.0),
    "DefeatRoaches": _TAUGHT | dict(timesteps=5_000_000),
    "DefeatZerglingsAndBanelings": _TAUGHT | dict(timesteps=5_000_000),
    "CollectMineralsAndGas": _ECONOMY | dict(timesteps=1_500_000),
    "BuildMarines": _ECONOMY | dict(timesteps=2_500_000),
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
    ("fullyconv", "MoveToBeacon"): dict(timesteps=150_000),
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
