"""Default settings: the general ones, then what each map, policy and backend changes."""

from collections.abc import Mapping
from typing import Any

# Classes go by name, so that nothing here imports TensorFlow.
POLICIES = {
    "attention": "a2c.networks.attention:AttentionNetwork",
    "units": "a2c.networks.units:UnitsNetwork",
    "fullyconv": "a2c.networks.fullyconv:FullyConv",
}
ALGORITHMS = {"a2c": "a2c.algorithms.a2c:A2C", "ppo": "a2c.algorithms.ppo:PPO"}

_GENERAL: dict[str, Any] = dict(
    map="CollectMineralShards",
    backend="sim",
    physics={},
    step_mul=8,
    seed=0,
    timesteps=8_000_000,
    minutes=None,
    policy="attention",
    width=32,
    lstm_layers=0,
    num_agents=96,
    num_scripts=32,
    handover=0.02,
    kept_scripts=0,
    stagger=1.0,
    algo="a2c",
    nsteps=16,
    epochs=1,
    minibatches=8,
    clip=0.2,
    optimiser="soap",
    lr=1.5e-2,
    finetune_rate=0.1,
    critic_warmup=5,
    gamma=0.985,
    gae_lambda=0.85,
    policy_weight=1.0,
    value_weight=0.75,
    entropy_weight=0.004,
    imitation_weight=4.0,
    max_grad_norm=1.0,
    threads=2,
    max_restarts=100,
    report_steps=50_000,
    validations=6,
    validation_episodes=128,
    eval_episodes=1000,
)

# On these maps a decision pays off much later, so rollouts are long.
_LONG_CREDIT = dict(
    algo="ppo",
    nsteps=64,
    minibatches=16,
    lr=5e-3,
    value_weight=0.25,
    validations=3,
    gamma=0.995,
    gae_lambda=0.92,
    handover=0.4,
    imitation_weight=10.0,
    entropy_weight=0.005,
    timesteps=1_500_000,
)
# Here the policy gradient has little to add to the script, so imitation lasts the whole run.
_CLOSE_TO_SCRIPT = dict(gamma=0.998, gae_lambda=0.95, handover=1.0, imitation_weight=100.0)
_ECONOMY = (
    _LONG_CREDIT
    | _CLOSE_TO_SCRIPT
    | dict(
        num_agents=48,
        num_scripts=16,
        minibatches=8,
        validation_episodes=32,
        eval_episodes=100,
        validations=2,
        timesteps=1_000_000,
    )
)

_BY_MAP: dict[str, dict[str, Any]] = {
    "MoveToBeacon": dict(
        timesteps=1_000_000,
        lr=1e-2,
        handover=1.0,
        imitation_weight=20.0,
        nsteps=8,
        gamma=0.95,
        report_steps=20_000,
        validations=3,
        validation_episodes=512,  # Checkpoints differ by tenths of a point.
    ),
    "FindAndDefeatZerglings": _LONG_CREDIT | _CLOSE_TO_SCRIPT | dict(timesteps=1_000_000),
    "DefeatRoaches": _LONG_CREDIT,
    "DefeatZerglingsAndBanelings": _LONG_CREDIT,
    "CollectMineralsAndGas": _ECONOMY,
    "BuildMarines": _ECONOMY,
}

_BY_POLICY: dict[str, dict[str, Any]] = {
    "fullyconv": dict(
        timesteps=1_500_000,
        value_weight=0.25,
        num_agents=24,
        num_scripts=8,
        algo="a2c",
        nsteps=8,
        optimiser="adam",
        lr=2e-3,
        report_steps=10_000,
        validations=3,
        validation_episodes=32,
        eval_episodes=100,
    ),
}

_BY_POLICY_AND_MAP: dict[tuple[str, str], dict[str, Any]] = {
    ("fullyconv", "MoveToBeacon"): dict(timesteps=150_000),
    ("fullyconv", "CollectMineralShards"): dict(
        handover=0.25, gamma=0.92, gae_lambda=0.8, entropy_weight=0.01
    ),
}

_BY_BACKEND = {
    # A laptop runs about four real games, at some 100 steps a second each.
    "sc2": dict(
        timesteps=500_000,
        num_agents=3,
        num_scripts=1,
        nsteps=64,
        minibatches=1,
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
