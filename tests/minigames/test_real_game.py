"""The sc2 backend, through the real pysc2 client, with our server as the game."""

import contextlib
import os
import signal
import subprocess

import numpy as np
import psutil
import pytest

import a2c
from common.evaluation.random_agent import RandomAgent
from common.runs.folder import RunFolder
from common.runs.metrics_log import read_rows
from minigames.envs.vector import MinigameVectorEnv
from minigames.sc2.client.playback import play_in_game
from minigames.spec.maps import MAPS
from scripted.player import ScriptedPlayer
from tests.helpers import (
    ROOT,
    TINY,
    all_gone,
    command,
    family,
    flags,
    run_json,
    same_arrays,
    wait_for,
)
from tests.protocol import Client, layers

REAL = TINY | dict(
    backend="sc2",
    num_agents=1,
    num_scripts=1,
    validations=1,
    validation_episodes=1,
    eval_episodes=1,
)


@pytest.mark.parametrize("name", MAPS)
def test_both_backends_give_the_same_observations_and_rewards_for_two_episodes(game, name):
    """Marines that stop at the map's edge, and every building, stand on pixel boundaries."""
    step_mul = 8 if MAPS[name].loops < 2000 else MAPS[name].loops // 120
    sim = MinigameVectorEnv(name, 1, "sim", step_mul, layers=True)
    script, random_agent = ScriptedPlayer(sim.map, 1, step_mul), RandomAgent(1)
    with contextlib.closing(MinigameVectorEnv(name, 1, "sc2", step_mul, layers=True)) as real:
        observation, _ = sim.reset(seed=5)
        assert same_arrays(observation, real.reset(seed=5)[0])
        for agent in (script, random_agent):
            agent.begin(np.ones(1, bool), sim.episode_seeds)
            ended = [False]
            while not ended[0]:
                actions = agent.act(observation)
                observation, rewards, ended, _, info = sim.step(actions)
                theirs, their_rewards, their_ended, broken, their_info = real.step(actions)
                assert not broken and (rewards, ended) == (their_rewards, their_ended)
                assert same_arrays(observation, theirs)
            assert same_arrays(info["final_obs"][0], their_info["final_obs"][0])
        assert real.backend.label == "simulated, through pysc2"
        assert real.backend.version == "sc2-a2c simulator"


def test_the_first_steps_reward_is_zeroed_on_both(game):
    """At this pace the opening attack, which needs no selection, kills something in one step."""
    for backend in ("sim", "sc2"):
        with contextlib.closing(MinigameVectorEnv("DefeatRoaches", 1, backend, 200)) as env:
            observation, _ = env.reset(seed=0)
            observation, rewards, *_ = env.step(ScriptedPlayer(env.map, 1, 200).act(observation))
            assert observation["player"][0, 1] > 0 and rewards == [0]


def test_a_trained_agent_scores_the_same_on_both_and_its_replays_play(game, finished_run, tmp_path):
    arguments = ("--run_dir", finished_run.run_dir, "--episodes", 3)
    real = run_json("enjoy", *arguments, "--backend", "sc2", "--save_replay", "ours.replay")
    assert real["scores"] == finished_run.evaluation["scores"] and "simulated" in real["label"]
    (saved,) = (tmp_path / "replays").glob("*.SC2Replay")
    for replay in (saved, "ours.replay"):
        assert run_json("enjoy", "--replay", replay)["scores"] == real["scores"][:1]
    (tmp_path / "cut.SC2Replay").write_bytes(saved.read_bytes()[:300])
    with pytest.raises(a2c.UserError, match="could not play"):
        play_in_game(tmp_path / "cut.SC2Replay", watch=False)


def test_a_trained_agent_plays_in_an_ordinary_pysc2_run_loop(game, finished_run):
    from pysc2_evolved.env import run_loop, sc2_env

    from a2c.pysc2_agent import TrainedAgent
    from minigames.spec import seeds

    seed = int(seeds.first_seeds(seeds.Purpose.EVALUATION, 0, 1)[0])
    agent = TrainedAgent(finished_run.run_dir, seed)
    with sc2_env.SC2Env(
        players=[sc2_env.Agent(sc2_env.Race.terran)], random_seed=seed, **agent.env_options
    ) as env:
        run_loop.run_loop([agent], env, max_episodes=3)
    assert agent.reward == sum(finished_run.evaluation["scores"]) > 0


def test_a_run_completes_though_games_and_workers_are_killed(game, small, tmp_path):
    killed, everyone = [], []

    def kill(progress):
        found = family(psutil.Process())
        everyone.extend(found["workers"] + found["games"])
        if progress.phase == "training" and progress.updates % 2 and len(killed) < 8:
            assert not any(
                "tensorflow" in m.path
                for w in found["workers"]
                if hasattr(w, "memory_maps")
                for m in w.memory_maps()
            )
            for victim in found["games" if len(killed) % 4 else "workers"]:
                victim.kill()
                killed.append(victim)

    result = a2c.train(a2c.Settings(**REAL | {"timesteps": 160}), "run", callback=kill)
    last = read_rows(tmp_path / "run" / "metrics.csv")[-1]
    assert result.finished and len(killed) == last["crashes"] == 8
    assert result.episodes == 2 * ((80 - 4 * 7 - 1) // 12)  # Only those after the last kill.
    wait_for(lambda: all_gone(everyone), 10)


def test_a_hung_game_is_restarted_and_past_the_bound_the_run_saves_and_says_why(
    game, small, tmp_path, monkeypatch
):
    compiling = Client("MoveToBeacon", feature_layer=layers())  # It would outlast the timeout.
    compiling.act(action_ui=dict(select_army={}))
    compiling.step(1)
    monkeypatch.setenv("TIMEOUT_SECONDS", "4")
    hung = []

    def hang(progress):
        if progress.phase == "training":
            hung.append(family(psutil.Process())["games"][0])
            hung[-1].suspend()

    with pytest.raises(a2c.UserError, match=r"max_restarts \(1\).*timed out"):
        a2c.train(a2c.Settings(**REAL | {"max_restarts": 1}), "run", callback=hang)
    assert RunFolder(tmp_path / "run").latest().steps == 16
    wait_for(lambda: all_gone(hung), 10)
    monkeypatch.delenv("TIMEOUT_SECONDS")
    assert a2c.resume("run").finished


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL", "SIGTERM while starting"])
def test_stopping_leaves_no_process(game, tmp_path, stop):
    arguments = [*flags(REAL | {"timesteps": 10**9}), "--run_dir", "run"]
    arguments.append(f"--policy={ROOT}/tests/networks.py:Small")  # It is quick to trace.
    metrics = tmp_path / "run" / "metrics.csv"
    with subprocess.Popen(
        command("train", *arguments), stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as trainer:
        process = psutil.Process(trainer.pid)
        wait_for(
            lambda: (
                family(process)["games"]
                if "starting" in stop
                else metrics.exists() and read_rows(metrics)
            )
        )
        children = process.children(recursive=True)
        number = getattr(signal, stop.split()[0])
        kill = os.killpg if number == signal.SIGINT else os.kill  # A terminal signals the group.
        kill(trainer.pid, number)
        assert "Traceback" not in trainer.communicate(timeout=30)[1]
    wait_for(lambda: all_gone(children), 10)
