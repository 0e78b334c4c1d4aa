"""Default settings: the general ones, then what each map, policy, interface and backend changes."""

from collections.abc import Mapping
from typing import Any

# Classes go by name, so that nothing here imports TensorFlow.
POLICIES = {
    "attention": "a2c.networks.attention:AttentionNetwork",
    "units": "a2c.networks.units:UnitsNetwork",
    "relational": "a2c.networks.relational:RelationalNetwork",
    "fullyconv": "a2c.networks.fullyconv:FullyConv",
    "paper": "a2c.networks.paper:PaperFullyConv",
}
ALGORITHMS = {"a2c": "a2c.algorithms.a2c:A2C", "ppo": "a2c.algorithms.ppo:PPO"}
SCHEMES = {
    "games": "a2c.mixing.schemes:ScriptedGames",
    "labels": "a2c.mixing.schemes:Labels",
    "steps": "a2c.mixing.schemes:ScriptedSteps",
    "jump-start": "a2c.mixing.schemes:JumpStart",
    "none": "a2c.mixing.schemes:NoMixing",
}
RECIPES = {
    "auto": "a2c.training.recipes:FromScratch",  # Trained weights change it to finetune.
    "scratch": "a2c.training.recipes:FromScratch",
    "finetune": "a2c.training.recipes:FineTuning",
}

# A rollout's features are held whole. This many steps, of layers at 32 px, are at most two GB.
MAX_LAYERS_BATCH, MAX_OTHER_BATCH = 10_240, 131_072

_GENERAL: dict[str, Any] = dict(
    map="CollectMineralShards",
    variation={},
    backend="sim",
    physics={},
    randomise="off",
    step_mul=8,
    seed=0,
    timesteps=8_000_000,
    minutes=None,
    interface="table",
    screen=32,
    policy="attention",
    width=32,
    lstm_layers=0,
    without_features=(),
    base_actions=0,
    num_agents=96,
    num_scripts=32,
    mixing="games",
    label_share=1.0,
    script="",
    demonstrations="",
    wrapper="",
    handover=0.02,
    kept_scripts=0,
    stagger=1.0,
    algo="a2c",
    nsteps=16,
    epochs=1,
    minibatches=8,
    clip=0.2,
    optimiser="soap",
    recipe="auto",
    lr=1.5e-2,
    lr_schedule="falling",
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
_FIGHT = _LONG_CREDIT | dict(randomise="on")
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
        timesteps=600_000,
    )
)

_BY_MAP: dict[str, dict[str, Any]] = {
    # The planner labels to the end, but lightly: imitating it alone levels off near 170.
    "CollectMineralShards": dict(num_agents=120, num_scripts=8, handover=1.0, imitation_weight=0.1),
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
    "FindAndDefeatZerglings": _FIGHT | _CLOSE_TO_SCRIPT | dict(timesteps=600_000),
    "DefeatRoaches": _FIGHT,
    "DefeatZerglingsAndBanelings": _FIGHT,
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
        handover=0.25, imitation_weight=4.0, gamma=0.92, gae_lambda=0.8, entropy_weight=0.01
    ),
}

# In the pysc2 interface, the relational network starts from the table interface's recipe.
_RELATIONAL = dict(policy="relational", validations=2, validation_episodes=64, eval_episodes=200)
_RELATIONAL_ECONOMY = dict(timesteps=200_000, validation_episodes=8, eval_episodes=32)
_RELATIONAL_BY_MAP: dict[str, dict[str, Any]] = {
    "MoveToBeacon": dict(timesteps=300_000, num_agents=48, num_scripts=16),
    "CollectMineralShards": dict(
        timesteps=1_500_000, num_agents=56, num_scripts=8, lr=1e-2, imitation_weight=2.0
    ),
    "FindAndDefeatZerglings": dict(timesteps=500_000),
    "DefeatRoaches": dict(timesteps=600_000),
    # If imitation ends sooner, the score can collapse.
    "DefeatZerglingsAndBanelings": dict(timesteps=1_000_000, handover=0.8),
    "CollectMineralsAndGas": _RELATIONAL_ECONOMY | dict(timesteps=400_000, minibatches=16),
    "BuildMarines": _RELATIONAL_ECONOMY,
}
# With no teacher and the usual entropy bonus, it stops trying most functions within seconds.
_RELATIONAL_ALONE_BY_MAP: dict[str, dict[str, Any]] = {
    "CollectMineralShards": dict(entropy_weight=0.05, gamma=0.975),
    "FindAndDefeatZerglings": dict(entropy_weight=0.02, gamma=0.99, gae_lambda=0.9),
    "DefeatRoaches": dict(entropy_weight=0.05, gamma=0.985, gae_lambda=0.9),
}

# The other networks of the pysc2 interface, which convolve the layers.
_PYSC2 = dict(
    screen=16,  # As Reaver has it. A step then costs a third of one at 32.
    timesteps=1_500_000,
    width=16,
    num_agents=48,
    num_scripts=16,
    handover=0.3,
    algo="ppo",
    nsteps=32,
    minibatches=4,
    optimiser="adam",
    lr=3e-3,
    critic_warmup=2,
    gamma=0.97,
    gae_lambda=0.85,
    value_weight=0.1,
    entropy_weight=0.002,
    imitation_weight=4.0,
    report_steps=20_000,
    validations=3,
    validation_episodes=32,
    eval_episodes=200,
)
# At 16 px two roaches share a pixel, so that fire cannot be focused. At 24 a pixel is a cell.
_PYSC2_FIGHT = dict(
    screen=24,
    timesteps=3_000_000,
    lr=2e-3,
    critic_warmup=10,
    gamma=0.98,
    value_weight=0.25,
    entropy_weight=0.001,
    validation_episodes=128,
)
_PYSC2_BY_MAP: dict[str, dict[str, Any]] = {
    "MoveToBeacon": dict(timesteps=400_000, nsteps=16, gamma=0.95, report_steps=5_000),
    "CollectMineralShards": dict(gamma=0.92),
    "FindAndDefeatZerglings": dict(screen=32),
    "DefeatRoaches": _PYSC2_FIGHT,
    "DefeatZerglingsAndBanelings": _PYSC2_FIGHT,
}
_PAPER = dict(
    width=32,
    num_agents=16,
    num_scripts=8,
    nsteps=32,
    lr=5e-4,
    gamma=0.9,
    gae_lambda=0.95,
    value_weight=0.5,
    entropy_weight=0.03,  # With less, it can settle on no_op before it finds where to click.
)

_BY_BACKEND = {
    # A laptop runs about four real games, at some 100 steps a second each.
    "sc2": dict(
        randomise="off",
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


_TEACHING = ("num_scripts", "mixing", "label_share", "script", "demonstrations", "imitation_weight")


def fine_tuning_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """Trained weights need no entropy bonus. Nor do they need a teacher, unless one is named."""
    return {"entropy_weight": 0.0} | ({} if any(map(given.get, _TEACHING)) else {"handover": 0.0})


def defaults_for(given: Mapping[str, Any]) -> dict[str, Any]:
    is_fine_tuning = given.get("recipe") == "finetune"
    return scratch_defaults(given) | (fine_tuning_defaults(given) if is_fine_tuning else {})


def scratch_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    chosen = _GENERAL | dict(given)
    name, policy = chosen["map"], chosen["policy"]
    defaults = _GENERAL | _BY_MAP.get(name, {})
    for_backend = _BY_BACKEND.get(chosen["backend"], {})
    if chosen["interface"] == "table":
        defaults |= _BY_POLICY.get(policy, {}) | _BY_POLICY_AND_MAP.get((policy, name), {})
        return defaults | for_backend | {"minimap": chosen["screen"]}
    if given.get("policy", "relational") == "relational":
        defaults |= _RELATIONAL | _RELATIONAL_BY_MAP.get(name, {})
        if chosen["mixing"] == "none" or chosen["num_scripts"] == 0:
            defaults |= _RELATIONAL_ALONE_BY_MAP.get(name, {})
        return defaults | for_backend | {"minimap": chosen["screen"]}
    defaults |= _PYSC2 | _PYSC2_BY_MAP.get(name, {}) | (_PAPER if policy == "paper" else {})
    if for_backend:  # Its few games fill the same minibatches more slowly.
        defaults |= {k: v for k, v in for_backend.items() if k not in ("lr", "minibatches")}
        defaults["nsteps"] = 128
    defaults["minimap"] = given.get("screen", defaults["screen"])
    return defaults | _fewer_steps_for_larger_layers(defaults | dict(given))


def _fewer_steps_for_larger_layers(settings: Mapping[str, Any]) -> dict[str, int]:
    """So that a default rollout fits in memory at any size."""
    most = MAX_LAYERS_BATCH * 32**2 // max(settings["screen"], settings["minimap"]) ** 2
    games = max(settings["num_agents"] + settings["num_scripts"], 1)
    return {"nsteps": min(settings["nsteps"], max(most // games, 1))}
