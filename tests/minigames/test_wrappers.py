"""What other people's trainers need: wrappers, autoreset modes, rendering and the SB3 adapter."""

import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RecordVideo, vector

from minigames.envs import wrappers
from minigames.errors import UserError
from minigames.spec import functions as fn
from minigames.spec.maps import MAPS
from minigames.units import KIND_OF_TYPE_ID, STATS
from tests.helpers import ROOT, same_arrays, wait_for, window_titled

BEACON = "minigames:sc2/MoveToBeacon-v0"
PYSC2 = dict(interface="pysc2", screen=20, minimap=16, feature_units=True)


@pytest.mark.parametrize("name", MAPS)
@pytest.mark.parametrize("options", [dict(layers=True), PYSC2])
@pytest.mark.parametrize(
    ("observe", "act"),
    [
        (wrappers.float_observations, wrappers.continuous_targets),
        (wrappers.image_observations, wrappers.factored_targets),
    ],
)
def test_one_game_and_a_batch_agree_and_stay_in_their_spaces(name, options, observe, act):
    options = options | {"step_mul": MAPS[name].loops // 5}
    one = act(observe(gymnasium.make(f"sc2/{name}-v0", **options)))
    batch = act(observe(gymnasium.make_vec(f"sc2/{name}-v0", num_envs=2, **options)))
    one.action_space.seed(0)
    one.reset(options={"seeds": [3]})
    batch.reset(options={"seeds": [3, 4]})
    ended = False
    while not ended:
        action = one.action_space.sample()
        observation, _, ended, _, _ = one.step(action)
        observations, *_, info = batch.step(np.stack([action, action]))
        assert observation in one.observation_space and observations in batch.observation_space
        assert np.array_equal(info["final_obs"][0] if ended else observations[0], observation)
    assert observation.any()


@pytest.mark.parametrize(
    ("screen", "minimap", "size"), [(32, 32, 64), (16, 16, 48), (64, 32, 64), (84, 64, 84)]
)
def test_an_image_has_each_layer_stretched_and_resized(screen, minimap, size):
    games = gymnasium.make_vec(
        "sc2/CollectMineralShards-v0",
        num_envs=2,
        interface="pysc2",
        screen=screen,
        minimap=minimap,
        screen_layers=["unit_density", "unit_type"],
        minimap_layers=["player_relative"],
    )
    images, _ = wrappers.image_observations(games).reset(seed=0)
    seen = games.unwrapped.observation()
    layers = (
        np.minimum(seen["feature_screen"][:, 0], 4) * 63,
        KIND_OF_TYPE_ID[seen["feature_screen"][:, 1]].astype(int) * (255 // (len(STATS) - 1)),
        seen["feature_minimap"][:, 0] * 63,
    )
    assert images.shape == (2, 3, size, size)
    for place, layer in enumerate(layers):
        sources = np.arange(size) * layer.shape[-1] // size
        assert layer.any() and np.array_equal(images[:, place], layer[:, sources][:, :, sources])


def test_factored_and_continuous_targets_aim_where_they_say():
    for wrap, action in (
        (wrappers.factored_targets, [0, 24, 8, 0, 0]),
        (wrappers.continuous_targets, [1, 0, 0.53, -0.47, 0, 0]),
    ):
        env = wrap(gymnasium.make(BEACON))
        env.reset(seed=0)
        env.step(action)
        call = env.step(action)[4]["call"]
        assert (call["function"], call["x"], call["y"]) == (331, 24, 8)
        with pytest.raises(UserError, match="ction"):
            env.step([99])


def test_masks_cover_every_part_and_bar_only_unavailable_base_actions():
    env = wrappers.factored_targets(gymnasium.make("sc2/BuildMarines-v0"))
    observation, _ = env.reset(seed=0)
    masks = env.action_masks()
    assert masks.tolist() == [*observation["available"].astype(bool), *[True] * 128]
    assert not masks.all()


def test_next_step_autoreset_plays_the_same_episodes_and_suits_gymnasiums_wrappers():
    same, later = (
        gymnasium.make_vec(BEACON, num_envs=2, step_mul=960, autoreset_mode=mode)
        for mode in ("SameStep", gymnasium.vector.AutoresetMode.NEXT_STEP)
    )
    action = np.zeros((2, 3), int)
    for env in (same, later):
        env.reset(seed=0)
        env.step(action)
    (first, _, ended, _, info), (last, *_, later_info) = same.step(action), later.step(action)
    assert ended.all() and (later_info["score"] == info["final_info"]["score"]).all()
    assert same_arrays({key: part[0] for key, part in last.items()}, info["final_obs"][0])
    observation, rewards, ended, _, _ = later.step(action)
    assert same_arrays(observation, first) and not (rewards.any() or ended.any())

    flat = vector.NormalizeObservation(vector.FlattenObservation(later))
    flat.reset(seed=0)
    assert all(np.isfinite(flat.step(action)[0]).all() for _ in range(4))


@pytest.mark.parametrize("options", [{}, PYSC2])
def test_record_video_records(options):
    name = "sc2/FindAndDefeatZerglings-v0"
    env = RecordVideo(gymnasium.make(name, render_mode="rgb_array", step_mul=720, **options), "one")
    env.reset(seed=0)
    first = env.render()
    while not env.step(env.action_space.sample())[2]:
        pass
    assert (
        first.shape == (512, 640, 3) and first.dtype == np.uint8 and (env.render() != first).any()
    )
    env.close()
    assert next(Path("one").glob("*.mp4")).stat().st_size > 2000
    batch = gymnasium.make_vec(name, num_envs=2, render_mode="rgb_array", **options)
    batch.reset(seed=0)
    left, right = batch.render()
    assert (left != right).any()


def test_human_rendering_opens_a_window_or_says_that_it_cannot(request):
    with pytest.warns(UserWarning, match="no display"):
        gymnasium.make(BEACON, render_mode="human").reset()
    request.getfixturevalue("screen")
    code = (
        f"import gymnasium; env = gymnasium.make({BEACON!r}, render_mode='human'); env.reset()\n"
        "while True: env.step(env.action_space.sample())"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT) as program:
        try:
            assert wait_for(lambda: window_titled("sc2-a2c"))
            assert "libLLVM" not in Path(f"/proc/{program.pid}/maps").read_text()  # Mesa's.
        finally:
            program.kill()


def test_stable_baselines_takes_images_and_masks():
    pytest.importorskip("sb3_contrib")
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.preprocessing import is_image_space

    from minigames.envs.sb3 import SB3VecEnv

    games = gymnasium.make_vec(BEACON, num_envs=3, step_mul=240, interface="pysc2")
    env = SB3VecEnv(wrappers.factored_targets(wrappers.image_observations(games)))
    assert is_image_space(env.observation_space)
    model = MaskablePPO("CnnPolicy", env, n_steps=9, batch_size=27, n_epochs=1, seed=0).learn(27)
    assert [episode["l"] for episode in model.ep_info_buffer] == [8, 8, 8]
    assert np.isin(model.rollout_buffer.actions[:, 0], fn.ALL).all()
