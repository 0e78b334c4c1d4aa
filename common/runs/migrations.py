"""Brings the checkpoints of earlier releases up to the present format."""

from typing import Any

from minigames.records import Arrays
from minigames.spec.maps import find_map

# What version 1 always did, where there is now a choice.
_SETTINGS_OF_VERSION_1 = dict(algo="a2c", optimiser="adam", critic_warmup=0)
_RENAMED_LAYERS = {"advise": "context_projection", "bumps": "propose", "conclude": "head"}


def _renamed(weight: str) -> str:
    layer, slash, rest = weight.partition("/")
    return _RENAMED_LAYERS.get(layer, layer) + slash + rest


def _optimiser_state(learner: Arrays, weights: list[str]) -> Arrays:
    """Keras numbered Adam's variables: steps, the rate, then two moments for each weight."""
    state = {"steps": learner["adam0"], "updates_seen": learner["adam0"]}
    for place, name in enumerate(name for name in weights if name != "reward_scale"):
        state[f"mean/{name}"] = learner[f"adam{2 + 2 * place}"]
        state[f"variance/{name}"] = learner[f"adam{3 + 2 * place}"]
    return state


def from_version_1(header: dict[str, Any]) -> dict[str, Any]:
    """`header` holds the groups of arrays too. Every number in them is kept exactly."""
    settings, weights = _SETTINGS_OF_VERSION_1 | header["settings"], header["weights"]
    if settings["policy"] == "units":
        weights = {_renamed(name): weight for name, weight in weights.items()}
    # Version 1 named base actions by their labels. Tables only ever grow at their ends.
    actions = find_map(settings["map"]).rows[: len(header["rows"])]
    migrated = header | {
        "settings": settings,
        "actions": [list(action[1:]) for action in actions],
        "inherited_steps": 0,
        "weights": weights,
    }
    if header["training"]:
        migrated["learner"] = _optimiser_state(header["learner"], list(weights))
        migrated["training"] = header["training"] | {"stage": [0.0, 0.0, 0]}
    return migrated


def from_version_2(header: dict[str, Any]) -> dict[str, Any]:
    """Version 2 kept no list of the episodes that had taught it. -1 stands for any of them."""
    settings, training = header["settings"], header["training"]
    may_be_taught = settings.get("demonstrations") or header["inherited_steps"]
    migrated = header | {"taught_seeds": [-1] if may_be_taught else [], "games": {}}
    if not training:
        return migrated
    metrics = training["metrics"] | {"interval": {}}  # Its sums had other names.
    metrics.pop("diagnostics", None)
    training = training | {"metrics": metrics, "unwritten_rows": []}
    progress, used, updates = training.pop("stage")  # When the run's budget was last set.
    if progress < 0.9:
        return migrated | {
            "training": training | {"origin": [(used - progress) / (1 - progress), 0]}
        }
    # It was fine-tuning, and ignored these settings, which its settings.toml still lists.
    superseded = {name: settings[name] for name in ("entropy_weight", "handover")}
    return migrated | {
        "settings": settings | dict.fromkeys(superseded, 0.0) | {"recipe": "finetune"},
        "training": training | {"origin": [used, updates], "superseded": superseded},
    }
