"""The controller and the Gymnasium interfaces."""

import contextlib

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from common.evaluation.random_agent import RandomAgent
from minigames.control.controller import Controller
from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from minigames.records import MARINE_ESTIMATE, PLAYER, rows_of
from minigames.spec import functions as fn
from minigames.spec import seeds
from minigames.spec.maps import MAPS
from tests.helpers import Scene, same_arrays

ONLY = np.ones(1, bool)


def random_play(env, steps):
    observation, _ = env.reset(seed=3)
    agent = RandomAgent(env.num_envs)
    agent.begin(np.ones(env.num_envs, bool), env.episode_seeds)
    for _ in range(steps):
        offered = env.backend.frames.status["available"].copy()
        actions = agent.act(observation)
        observation, *rest = env.step(actions)
        yield offered, actions, observation, *rest


@pytest.mark.parametrize("name", MAPS)
@pytest.mark.filterwarnings("ignore:There is no display")
def test_registered_environments_pass_check_env(name):
    check_env(gymnasium.make(f"sc2/{name}-v0", layers=name == "DefeatRoaches").unwrapped)


@pytest.mark.parametrize("name", MAPS)
def test_every_call_is_legal_and_every_observation_in_its_space(name):
    env = gymnasium.make_vec(f"sc2/{name}-v0", num_envs=8, layers=True)
    for offered, _, observation, _, _, _, info in random_play(env, 300):
        assert (offered & fn.BIT[info["call"]["function"]] != 0).all()
        assert observation in env.observation_space


@pytest.mark.parametrize("name", MAPS)
def test_the_order_of_the_unit_list_changes_neither_observations_nor_calls(name):
    env, rng = MinigameVectorEnv(name, 4), np.random.default_rng(0)
    twin, frames, everyone = Controller(env.map, 4), env.backend.frames, np.ones(4, bool)

    def observe_shuffled(fresh):
        for units, count in zip(frames.units, frames.player["unit_count"], strict=True):
            units[:count] = units[rng.permutation(count)]
        twin.observe(frames, everyone, fresh)
        return twin.observation(frames)

    observation, _ = env.reset(seed=1)
    assert same_arrays(observation, observe_shuffled(True))
    for _ in range(200):
        actions = rng.integers(env.single_action_space.nvec, size=(4, 3)).astype(np.int32)
        observation, _, ended, _, info = env.step(actions)
        assert (twin.decide(actions)[0] == info["call"]).all()
        if ended.any():
            break
        assert same_arrays(observation, observe_shuffled(False))


@given(seed=st.integers(0, 2**32 - 1))
def test_slots_scan_phases_and_places_within_a_pixel_stay_hidden(seed):
    rng = np.random.default_rng(seed)

    def observed(scene):
        scene.wait(0)
        controller = Controller(MAPS["CollectMineralShards"], 1)
        controller.observe(scene.sim.frames, ONLY, fresh=True)
        observation = controller.observation(scene.sim.frames)
        del observation["minimap"]  # pysc2 shows it too, and its pixels cut across the screen's.
        return observation

    scene = Scene("CollectMineralShards", seed, layers=True)
    before, units = observed(scene), scene.sim.units[0]
    units[:] = units[[1, 0, *2 + rng.permutation(20)]]
    units["phase"] = rng.integers(8, size=22)
    units["x"] = 21 + (np.floor((units["x"] - 21.0) / 0.75) + rng.uniform(0.01, 0.99, 22)) * 0.75
    units["y"] = 37 - (np.floor((37.0 - units["y"]) / 0.75) + rng.uniform(0.01, 0.99, 22)) * 0.75
    scene.game.rng += 1
    assert same_arrays(before, observed(scene))


def test_a_base_action_selects_its_marine_first_and_only_then_reads_its_target():
    env = MinigameVectorEnv("CollectMineralShards")
    observation, _ = env.reset(seed=0)
    assert observation["selects"].tolist() == [[1, 1, 0, 0, 0]]
    action = [[1, 5, 32 * 7 + 9]]
    observation, *_, info = env.step(action)
    assert info["call"]["function"] == fn.SELECT_POINT and not info["targets_used"].any()
    assert observation["selects"].tolist() == [[1, 0, 0, 0, 0]]
    observation, *_, info = env.step(action)
    assert info["call"][["function", "x", "y"]].item() == (fn.MOVE_SCREEN, 9, 7)
    assert info["targets_used"].tolist() == [[False, True]]
    assert observation["available"].tolist() == [[1, 1, 1, 0, 1]]


def test_a_missed_click_is_followed_by_a_box():
    scene, controller = Scene("CollectMineralShards"), Controller(MAPS["CollectMineralShards"], 1)
    controller.observe(scene.sim.frames, ONLY, fresh=True)
    action = np.zeros((1, 3), np.int32)
    assert controller.decide(action)[0]["function"] == fn.SELECT_POINT
    scene.call(fn.NO_OP)
    controller.observe(scene.sim.frames, ONLY, fresh=False)
    calls, _ = controller.decide(action)
    scene.sim.step(calls)
    assert calls["function"] == fn.SELECT_RECT and len(scene.selected()) == 1


def test_marines_keep_their_identity_and_are_placed_within_a_pixel():
    env, crossed, errors = MinigameVectorEnv("CollectMineralShards", 64), [], []
    for _, _, observation, *_ in random_play(env, 239):
        marines, true = rows_of(observation["marines"], MARINE_ESTIMATE), env.backend.units[:, :2]
        guess = marines["x"] + 1j * marines["y"]
        truth = ((true["x"] - 21) + 1j * (37 - true["y"])) / 0.75
        straight, swapped = abs(guess - truth).sum(1), abs(guess - truth[:, ::-1]).sum(1)
        crossed.append(swapped < straight)
        errors.append(np.minimum(straight, swapped) / 2)
    assert np.mean(errors) < 0.2  # A pixel's centre is 0.38 off on average.
    assert np.diff(crossed, axis=0).sum() < 32  # Under one mix-up in two episodes.


@pytest.mark.parametrize("step_mul", [8, 7, 5000])
def test_the_timer_terminates_and_the_same_step_starts_the_next_episode(step_mul):
    env = MinigameVectorEnv("CollectMineralShards", 2, step_mul=step_mul)
    steps = list(random_play(env, -(-1920 // step_mul)))
    assert not any(ended.any() for *_, ended, _, _ in steps[:-1])
    _, _, observation, _, ended, truncated, info = steps[-1]
    assert ended.all() and not truncated.any()
    assert rows_of(info["final_obs"][0]["player"], PLAYER)["loop"] == 1920
    fresh, _ = MinigameVectorEnv("CollectMineralShards", 2).reset(
        options={"seeds": env.episode_seeds}
    )
    assert same_arrays(observation, fresh)


def test_rewards_add_up_to_the_score_but_for_the_first_step():
    env = MinigameVectorEnv("CollectMineralShards", 32, step_mul=64)
    steps = list(random_play(env, 30))
    unpaid = rows_of(steps[0][2]["player"], PLAYER)["score"]
    assert not steps[0][3].any()
    assert (sum(step[3] for step in steps) + unpaid == steps[-1][-1]["final_info"]["score"]).all()


@pytest.mark.parametrize(
    "action", [[[5, 0, 0]], [[0, 1024, 0]], [[0, 0, -1]], [[0.0, 0, 0]], [0, 0, 0], [[0], 0]]
)
def test_bad_actions_are_refused(action):
    env = MinigameVectorEnv("CollectMineralShards")
    env.reset(seed=0)
    with pytest.raises(UserError, match="ction"):
        env.step(action)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize(
    ("given_arguments", "cause"),
    [
        ({"layers": 64}, "layers must be True or False"),
        ({"step_mul": 2.5}, "step_mul must be a whole number"),
        ({"step_mul": "8"}, "step_mul must be a whole number"),
        ({"step_mul": 10**30}, "step_mul must be a whole number"),
        ({"num_envs": 0}, "num_envs"),
        ({"stepmul": 4}, "Unknown argument 'stepmul'"),
        ({"games": 4}, "Unknown argument 'games'"),
        ({"backend": "real"}, "Unknown backend"),
        ({"render_mode": "ansi"}, "render_mode must be None"),
        ({"physics": "9.9"}, "neither a game version"),
        ({"physics": {"marine_speed": 1}, "variation": {"marine_speed": 2}}, "Both physics and"),
        ({"screen": 64}, "is for interface"),
        ({"interface": "raw"}, "interface must be"),
        ({"interface": "pysc2", "feature_units": "no"}, "must be True or False"),
        ({"interface": "pysc2", "screen": 8}, "from 16 to 128"),
        ({"interface": "pysc2", "screen_layers": ["selectd"]}, "Did you mean selected"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*render_mode")
def test_bad_arguments_are_named(make, given_arguments, cause):
    with pytest.raises(UserError, match=cause):
        make("sc2/MoveToBeacon-v0", **given_arguments)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"reset_mask": [1, 0]}, "must be booleans"),
        ({"reset_mask": [True]}, r"shape \(2,\)"),
        ({"reset_mask": [True, False]}, "every game once"),
        ({"seeds": [0.5, 1]}, "must be integers"),
        ({"seeds": [-1, 1]}, "from 0"),
        ({"mask": [True, True]}, "Unknown reset option 'mask'"),
    ],
)
def test_bad_reset_options_are_named(options, cause):
    with pytest.raises(UserError, match=cause):
        MinigameVectorEnv("CollectMineralShards", 2).reset(options=options)


@pytest.mark.parametrize("seed", [None, 5])
def test_a_reset_mask_leaves_the_other_games_as_they_were(seed):
    env, twin = (MinigameVectorEnv("CollectMineralShards", 3) for _ in range(2))
    for games in (env, twin):
        list(random_play(games, 10))
    mask = np.array([False, True, False])
    observation, _ = env.reset(seed=seed, options={"reset_mask": mask})
    assert rows_of(observation["player"], PLAYER)["loop"].tolist() == [80, 0, 80]
    assert ((env.episode_seeds != twin.episode_seeds) == mask).all()
    ours, theirs = (games.step([[0, 70, 0]] * 3)[0] for games in (env, twin))
    assert all((ours[name][~mask] == theirs[name][~mask]).all() for name in ours)


@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
def test_restored_games_play_on_alike_and_a_state_of_other_games_is_refused(mode):
    env, twin = (MinigameVectorEnv(num_envs=2, step_mul=480, autoreset_mode=mode) for _ in range(2))
    list(random_play(env, 4))
    twin.restore(env.state())
    for _ in range(6):
        assert same_arrays(*(games.step([[0, 70, 0]] * 2)[0] for games in (env, twin)))
    with pytest.raises(UserError, match="number of games"):
        twin.restore(MinigameVectorEnv().state())


@pytest.mark.parametrize(
    ("physics", "supply"), [("5.0.16", 13), (4.10, 15), ({"command_center_supply": 20}, 20)]
)
def test_physics_is_a_version_or_numbers(physics, supply):
    observation, _ = gymnasium.make("sc2/BuildMarines-v0", physics=physics).reset(seed=0)
    assert rows_of(observation["player"], PLAYER)["supply_cap"] == supply


def test_one_game_reports_what_a_batch_of_one_does():
    one = gymnasium.make("sc2/MoveToBeacon-v0", render_mode=None, step_mul=640)
    batch = gymnasium.make_vec("sc2/MoveToBeacon-v0", render_mode=None, step_mul=640)
    one.reset(seed=0)
    batch.reset(seed=0)
    for function in (fn.SELECT_ARMY, fn.MOVE_SCREEN, fn.MOVE_SCREEN):
        info, infos = one.step([0, 70, 0])[-1], batch.step([[0, 70, 0]])[-1]
        assert info["call"] == infos["call"][0] and info["call"]["function"] == function
    assert info["score"] == infos["final_info"]["score"][0]


@pytest.mark.filterwarnings("ignore")  # Gymnasium logs the worker's error before raising it.
def test_gymnasiums_own_processes_run_the_simulator_and_explain_the_real_game(game):
    def reset(backend):
        games = gymnasium.make_vec("minigames:sc2/MoveToBeacon-v0", 1, "async", backend=backend)
        with contextlib.closing(games):
            return games.reset(seed=0)[0]

    assert same_arrays(reset("sim"), MinigameVectorEnv("MoveToBeacon").reset(seed=0)[0])
    with pytest.raises(UserError, match="Use make_vec without"):
        reset("sc2")


@given(seed=st.integers(0, 2**32 - 1), episodes=st.integers(0, 10**9))
def test_training_validation_and_evaluation_never_share_a_seed(seed, episodes):
    for purpose in seeds.Purpose:
        reached = seeds.advance(seeds.first_seeds(purpose, seed, 16), episodes)
        assert (reached >> 30 == purpose).all() and len(set(reached)) == 16


@pytest.mark.parametrize("interface", ["table", "pysc2"])
def test_an_interface_foretells_what_a_step_does(interface):
    env = MinigameVectorEnv("BuildMarines", 8, interface=interface)
    spec, interface, rng = env.map, env.interface, np.random.default_rng(0)
    observation, _ = env.reset(seed=0)
    for step in range(100):
        available = observation[interface.mask_key]
        assert (observation[interface.clock_key][:, 0] == 8 * step).all()
        assert set(available.nonzero()[1]) <= interface.choices(spec).keys()
        actions = rng.integers(interface.action_sizes(spec), size=env.action_space.shape)
        actions[:, 0] = (available * rng.random(available.shape)).argmax(1)
        actions[0, 0] = interface.no_op(spec)
        used = interface.arguments_used(spec, observation, actions)
        observation, *_, info = env.step(actions)
        assert (used == info[interface.used_key]).all() and info["call"]["function"][0] == fn.NO_OP


@pytest.mark.parametrize("interface", ["table", "pysc2"])
def test_later_steps_leave_an_observation_alone(interface):
    env = MinigameVectorEnv("DefeatRoaches", 2, layers=True, interface=interface)
    observation, _ = env.reset(seed=0)
    before = {name: part.copy() for name, part in observation.items()}
    assert not same_arrays(env.reset(seed=1)[0], before) and same_arrays(observation, before)


def test_a_game_in_a_very_large_batch_goes_as_it_does_alone():
    def last_game(seeds):
        env = MinigameVectorEnv(num_envs=len(seeds), interface="pysc2", feature_units=True)
        env.reset(options={"seeds": seeds})
        actions = np.zeros((len(seeds), len(env.limits)), int)
        actions[:, 1] = seeds
        for function in (fn.SELECT_ARMY, fn.MOVE_SCREEN, fn.NO_OP, fn.NO_OP):
            actions[:, 0] = function
            observation = env.step(actions)[0]
        return {name: part[-1] for name, part in observation.items()}

    assert same_arrays(last_game(np.arange(600)), last_game(np.array([599])))
