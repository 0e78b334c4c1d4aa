"""Writes a network as a TensorFlow SavedModel that needs nothing of this project."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from a2c.acting.policy import choose, describe, forward, uniforms_for
from a2c.framework import Tensors, tf
from a2c.networks.base import Network
from common.runs.checkpoint import Checkpoint
from minigames import records
from minigames.spec.arguments import ARGUMENTS
from minigames.spec.interfaces import PYSC2_PLAYER, VARYING_MINIMAP, VARYING_SCREEN
from minigames.units import UNIT_TYPES


def _names(columns: np.dtype | tuple[str, ...]) -> str:
    return ", ".join(columns if isinstance(columns, tuple) else records.names_of(columns))


_TABLE_MEANINGS = {
    "units": f"pysc2's feature_units at 32 px, sorted, then rows of zeros: {_names(records.SEEN)}",
    "player": _names(records.PLAYER),
    "marines": f"each marine's estimated pixel and its orders: {_names(records.MARINE_ESTIMATE)}",
    "leads": "minimap [y, x]: 0 clear, 1 not yet searched in this wave, 2 an enemy last seen there",
    "last_order": f"the last command given (base -1 if none): {_names(records.LAST_ORDER)}",
    "available": "1 for each base action that can be taken",
    "selects": "1 for each base action whose units are not selected. It would only select them",
    "screen": f"layers [y, x]: {_names(records.SCREEN_LAYERS)}",
    "minimap": f"layers [y, x]: {_names(records.MINIMAP_LAYERS)}",
    "memory": "zeros at an episode's start, and after that the last step's `next_memory`",
    "action": "base, xy0, xy1, sampled. A target is 32 * y + x",
    "greedy_action": "the same, but the most likely. Greedy play can stall",
    "base_probabilities": "over the base actions",
    "target_probabilities": "xy0's and xy1's for the most likely base action, indexed [y, x]",
    "value": "the discounted score to come",
    "next_memory": "each LSTM cell's h and its c, and then any history once `action` is taken",
}
_PYSC2_MEANINGS = {
    "feature_screen": f"layers [y, x]: {_names(VARYING_SCREEN)}",
    "feature_minimap": f"layers [y, x]: {_names(VARYING_MINIMAP)}",
    "player": _names(PYSC2_PLAYER),
    "available_actions": "1 for each function id that can be called",
    "last_actions": "the function that the last step called, or 0",
    "game_loop": "game loops since the episode began",
    "action": f"function, {_names(ARGUMENTS)}, sampled. A point is size * y + x",
    "base_probabilities": "over the function ids",
    "target_probabilities": "screen's and minimap's for the likeliest function, at 32 px",
}
_MEANINGS = {"table": _TABLE_MEANINGS, "pysc2": _TABLE_MEANINGS | _PYSC2_MEANINGS}


def _table(tensors: Tensors, meanings: dict[str, str]) -> list[str]:
    rows = []
    for name, tensor in sorted(tensors.items()):
        shape = ", ".join(["B", *map(str, tensor.shape[1:])])
        rows.append(f"| `{name}` | {tensor.dtype.name} [{shape}] | {meanings[name]} |")
    return ["| Name | Type | Meaning |", "|---|---|---|", *rows]


def _description(
    network: Network, checkpoint: Checkpoint, inputs: Tensors, outputs: Tensors
) -> str:
    settings = checkpoint.settings
    kinds = (
        f"{kind} {UNIT_TYPES[kind].name} (type {UNIT_TYPES[kind].type_id})"
        for kind in network.map.kinds
    )
    interface = network.interface
    meanings = _MEANINGS[interface.name]
    lines = [
        f"# {settings.map} agent\n",
        f"An sc2-a2c `{settings.policy}` policy, trained for {checkpoint.steps:,} steps on the",
        f"`{settings.backend}` backend at step_mul {settings.step_mul}. B is any batch size.\n",
        '    step = tf.saved_model.load(folder).signatures["serving_default"]',
        "    outputs = step(**inputs)\n",
        "## Inputs\n",
        *_table(inputs, meanings),
        f"\nA unit's kind is {', '.join(kinds)}.\n",
        "## Outputs\n",
        *_table(outputs, meanings),
        f"\n## {interface.choice_noun.capitalize()}s\n",
        *(f"- {number}: {name}" for number, name in interface.choices(network.map).items()),
    ]
    return "\n".join(lines) + "\n"


def export(network: Network, checkpoint: Checkpoint, folder: Path) -> None:
    """`folder` should be new or empty."""

    @tf.function(autograph=False)
    def step(**inputs: tf.Tensor) -> Tensors:
        memory = inputs.pop("memory")
        _, heads, state_after = forward(network, inputs, memory)
        uniforms = tf.random.uniform([tf.shape(memory)[0], uniforms_for(network)], 1e-7, 1 - 1e-7)
        actions = {"action": choose(heads, uniforms), "greedy_action": choose(heads, None)}
        description = describe(heads, actions["greedy_action"][:, 0])
        return description | actions | {"next_memory": state_after(actions["action"])}

    specs = network.input_specs(None) | {
        "memory": tf.TensorSpec([None, network.state_size], name="memory")
    }
    module, signature = tf.Module(), step.get_concrete_function(**specs)
    module.weights = [*network.variables.values(), network.gamma]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        tf.saved_model.save(module, scratch, signature)
        text = _description(network, checkpoint, specs, signature.structured_outputs)
        Path(scratch, "README.md").write_text(text, encoding="utf-8")
        shutil.copytree(scratch, folder, dirs_exist_ok=True)
