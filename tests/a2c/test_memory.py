"""LSTM cells, and the exported model."""

import subprocess
import sys

import numpy as np
import pytest

import enjoy
from a2c.acting.policy import Policy
from a2c.acting.runner import Runner
from a2c.algorithms.base import build_algorithm
from a2c.algorithms.gradients import GradientFunction
from a2c.algorithms.losses import Coefficients
from a2c.algorithms.returns import lambda_returns
from a2c.distributions import Grids
from a2c.export import export
from a2c.framework import tf
from a2c.mixing.handover import Handover
from a2c.networks.base import SUMMARY_SIZE, Heads, Network, build_network
from a2c.rollout import Minibatch, Rollout, Steps
from a2c.training.learner import Learner
from a2c.training.schedule import Rates
from common.config.settings import Settings
from common.runs.checkpoint import Checkpoint
from common.runs.counters import Counts, Moments
from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from tests.helpers import TINY


def shaken(settings):
    """A network whose heads are far from their near-constant start."""
    network, rng = build_network(settings), np.random.default_rng(0)
    for weight in network.trainable.values():
        weight.assign_add(rng.normal(0, 0.05, weight.shape).astype(np.float32))
    return network


@pytest.mark.parametrize(("policy", "cells"), [("attention", 3), ("fullyconv", 1)])
def test_stepping_one_at_a_time_equals_the_unrolled_sequence(policy, cells):
    settings = Settings(**TINY | {"policy": policy, "lstm_layers": cells, "nsteps": 8})
    network = shaken(settings)
    runner = Runner(settings, network, np.arange(6))
    runner.start({})
    runner.run(Handover(1))
    rollout, _ = runner.run(
        Handover(1)
    )  # It begins mid-episode, crosses an ending and has scripted games.
    assert rollout.memory.shape == (6, 128 * cells) and abs(rollout.memory).sum(1).all()
    assert rollout.starts[4].all()
    flat = {name: part.reshape(48, *part.shape[2:]) for name, part in rollout.features.items()}
    heads, memory = network.unroll(flat, rollout.memory, tf.constant(rollout.starts))
    stepped = rollout.steps.returns - rollout.steps.advantages
    chosen = rollout.steps.policy_mask.ravel() > 0
    np.testing.assert_allclose(heads.value[chosen], stepped.ravel()[chosen], atol=1e-4)
    np.testing.assert_allclose(memory, runner.policy.memory, atol=1e-5)
    forgetful, _ = network.unroll(flat, 0 * rollout.memory, tf.constant(rollout.starts))
    assert (forgetful.value != heads.value).numpy().reshape(8, 6).any(1).tolist() == [True] * 4 + [
        False
    ] * 4


def test_the_graph_does_not_grow_with_the_rollout(small):
    network, sizes = build_network(Settings(**TINY | {"lstm_layers": 1})), []
    for length in (4, 240):
        features = {"places": [length, 4], "horizon": [length]}
        specs = {name: tf.TensorSpec(shape) for name, shape in features.items()}
        specs["available"] = tf.TensorSpec([length, 2], tf.bool)
        traced = tf.function(lambda *inputs: network.unroll(*inputs)[1], autograph=False)
        graph = traced.get_concrete_function(
            specs, tf.zeros([1, 128]), tf.ones([length, 1], bool)
        ).graph
        sizes.append(len(graph.get_operations()))
    assert sizes[0] == sizes[1]


class CueNetwork(Network):
    """Sees one number: the score column of `player`."""

    inputs = ("player",)

    def __init__(self, settings):
        super().__init__(settings)
        self.embed, self.head = self.dense("embed", SUMMARY_SIZE, "tanh"), self.dense("head", 3)

    def prepare(self, observation):
        return {"cue": tf.cast(observation["player"][:, 1:2], tf.float32)}

    def encode(self, features):
        return None, self.embed(features["cue"])

    def decode(self, features, body, summary):
        out = self.head(summary)
        return Heads(out[:, :2], Grids(0 * out[:, :2, None] + tf.zeros(1024)), out[:, 2])


@pytest.mark.parametrize(("cells", "low", "high"), [(0, 0.4, 0.6), (2, 0.95, 1)])
def test_memory_solves_a_task_that_needs_it(xla, monkeypatch, cells, low, high):
    """A cue at the first of four steps says which base action pays at the last."""
    monkeypatch.setitem(
        sys.modules["common.config.defaults"].POLICIES, "attention", f"{__name__}:CueNetwork"
    )
    settings, rng, games = (
        Settings(map="MoveToBeacon", lstm_layers=cells),
        np.random.default_rng(0),
        32,
    )
    network = build_network(settings)
    learner, policy, paid = Learner(settings, network), Policy(network, games), []
    gradient = GradientFunction(network, build_algorithm(settings))
    starts = np.arange(4)[:, None].repeat(games, 1) == 0
    for update in range(120):
        policy.begin(starts[0], update * games + np.arange(games))
        cues, memory, decisions = rng.integers(2, size=games), policy.memory.copy(), []
        for t in range(4):
            player = np.zeros((games, 12), np.int32)
            player[:, 1] = (2 * cues - 1) * (t == 0)
            decisions.append(
                policy.decide({"player": player, "available": np.ones((games, 2), np.int8)})
            )
        actions = np.stack([d.actions for d in decisions])
        values = np.stack([d.values[:, 0] for d in decisions])
        rewards = np.float32(starts[::-1] * (actions[-1, :, 0] == cues))
        returns, ones = (
            lambda_returns(rewards, values, starts[::-1], starts & False, 1, 1),
            np.ones_like(values),
        )
        steps = Steps(
            actions=actions,
            used=np.zeros((4, games, 2), np.float32),
            log_probs=0 * ones,
            rewards=rewards,
            ended=0 * ones,
            values=values,
            next_values=values,
            returns=returns,
            advantages=returns - values,
            policy_mask=ones,
            script_mask=0 * ones,
            labels=actions,
            labels_used=np.zeros((4, games, 2), np.float32),
            label_mask=0 * ones,
        )
        features = {
            name: np.stack([d.features[name] for d in decisions]) for name in decisions[0].features
        }
        total = gradient(
            Rollout(features, memory, starts, steps),
            np.arange(games),
            Minibatch(),
            Coefficients(1, 1, 0, 0),
        )
        no_counts = Counts([], 0, 0, 0, 0, *[Moments()] * 4, {})
        learner.update(lambda *_, total=total: total, no_counts, Rates(0.005, 1, 0, 0), update)
        paid.append(rewards[-1].mean())
    assert low <= np.mean(paid[-20:]) <= high


STRANGER = """
import sys
import numpy as np, tensorflow as tf
for folder in sys.argv[1:]:
    step = tf.saved_model.load(folder).signatures["serving_default"]
    episode = dict(np.load(folder + ".npz"))
    specs = step.structured_input_signature[1]
    memory = tf.zeros([3, specs["memory"].shape[1]])
    for t in range(len(episode["value"])):
        inputs = {name: tf.constant(episode[name][t]) for name in specs if name != "memory"}
        outputs = step(memory=memory, **inputs)
        memory = outputs["next_memory"]
        for name in ("value", "base_probabilities", "target_probabilities", "next_memory"):
            np.testing.assert_allclose(outputs[name][1], episode[name][t], atol=1e-3, rtol=1e-3)
    alone = step(memory=memory[:1], **{name: part[:1] for name, part in inputs.items()})
    assert alone["action"].shape == alone["greedy_action"].shape == (1, 3)
assert not {"a2c", "common", "minigames"} & set(sys.modules)
print("matched", len(sys.argv) - 1)
"""


def test_exported_models_give_the_trainers_outputs_without_this_project(tmp_path):
    cases = [
        ("CollectMineralShards", "units", 0),
        ("FindAndDefeatZerglings", "attention", 3),
        ("MoveToBeacon", "fullyconv", 2),
    ]
    for name, kind, cells in cases:
        settings = Settings(map=name, policy=kind, lstm_layers=cells, width=8, step_mul=24)
        network = shaken(settings)
        env, policy = (
            MinigameVectorEnv(name, 3, step_mul=24, layers=True),
            Policy(network, 3, greedy=True),
        )
        (observation, _), steps, ended = env.reset(seed=0), [], np.zeros(3, bool)
        policy.begin(~ended, env.episode_seeds)
        while not ended.any():
            actions = policy.act(observation)
            steps.append(observation | policy.overlay(1) | {"next_memory": policy.memory[1]})
            observation, _, ended, _, _ = env.step(actions)
        np.savez(name, **{key: np.stack([step[key] for step in steps]) for key in steps[0]})
        export(network, Checkpoint(settings, 0, 1, 1, {}), tmp_path / name)
    names = [name for name, _, _ in cases]
    done = subprocess.run(
        [sys.executable, "-I", "-c", STRANGER, *names], capture_output=True, text=True
    )
    assert done.stdout == "matched 3\n", done.stderr


def test_the_export_command_describes_its_model_and_overwrites_nothing(finished_run, tmp_path):
    arguments = ["--run_dir", str(finished_run.run_dir), "--export", "my agent"]
    assert enjoy.command(arguments) == 0
    text = (tmp_path / "my agent" / "README.md").read_text()
    assert "| `units` | int16 [B, 22, 10] |" in text and "0: marine 0 moves to xy0" in text
    with pytest.raises(UserError, match="not empty"):
        enjoy.command(arguments)
