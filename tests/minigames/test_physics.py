"""The simulator's numbers: naming them, storing them, and drawing the open ones."""

import numpy as np
import pytest

from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from minigames.spec.physics import (
    PLAUSIBLE,
    VERSIONS,
    Physics,
    given_numbers,
    load_physics,
    physics_from,
    save_physics,
)


def numbers_in_play(name="DefeatRoaches", games=64, **options):
    env = MinigameVectorEnv(name, games, **options)
    env.reset(options={"seeds": np.arange(games)})
    return env.backend.games["physics"].copy()


def varying(numbers):
    return {name for name in Physics._fields if len(set(numbers[name])) > 1}


def test_physics_survive_a_file_and_an_editor_on_windows(tmp_path):
    path, physics = tmp_path / "measured.toml", Physics(shard_reach=1.6, base_rallied=0)
    save_physics(path, physics)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_physics(path) == load_physics(str(path)) == physics
    assert given_numbers(path).keys() == {"shard_reach", "base_rallied"}


def test_a_version_is_taken_in_every_form():
    assert {load_physics(given) for given in (None, {}, "4.10", " 4.10 ", 4.10)} == {Physics()}
    later = VERSIONS["5.0.16"]
    for given in ("5.0.16", later, later._asdict()):
        assert numbers_in_play(games=1, physics=given)[0].item() == pytest.approx(later)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "neither a game version"),
        (b"\xff\x00\x01", "not a TOML"),
        (b"shard_reach = 2", "needs format_version"),
        (b"format_version = 3", "Upgrade"),
        (b"format_version = 1\nshard_rech = 2", "Did you mean shard_reach"),
        (b"format_version = 1\nshard_delay = 1.5", "shard_delay must be a whole number"),
        (b"format_version = 1\nmarine_speed = nan", "marine_speed must be a number"),
        (b"format_version = 1\nmarine_speed = 'fast'", "marine_speed must be a number"),
        (b"format_version = 2\ntarget_slack = 1", "target_slack fixed at 0"),
    ],
)
def test_a_bad_physics_file_is_refused_with_its_cause(tmp_path, content, cause):
    if content:
        (tmp_path / "p.toml").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        load_physics(tmp_path / "p.toml")


def test_a_retired_number_opens_where_it_was_stored_and_is_refused_afresh(tmp_path, caplog):
    stored = {"marine_speed": 3, "target_slack": 1, "marine_period": 0.8608, "depot_supply": 8}
    lines = [f"{name} = {value}" for name, value in (stored | {"format_version": 1}).items()]
    (tmp_path / "old.toml").write_text("\n".join(lines))
    assert load_physics(tmp_path / "old.toml") == physics_from(stored) == Physics(marine_speed=3)
    assert ["target_slack" in message for message in caplog.messages] == [True, True]
    with pytest.raises(UserError, match="target_slack fixed at 0"):
        MinigameVectorEnv("DefeatRoaches", physics=stored)


def test_each_episode_draws_the_open_numbers_from_its_own_seed():
    drawn = numbers_in_play(randomise=True)
    assert varying(drawn) == PLAUSIBLE.keys()
    for name, (low, high) in PLAUSIBLE.items():
        assert low <= getattr(Physics(), name) <= high
        assert [drawn[name].min(), drawn[name].max()] == pytest.approx([low, high], abs=0.2)
    some = numbers_in_play(games=2, randomise=np.array([False, True]))
    assert some[0].item() == pytest.approx(Physics()) and some[1] == drawn[1]


def test_nothing_is_drawn_unasked_or_without_fights_or_against_the_users_word():
    assert not varying(numbers_in_play())
    assert not varying(numbers_in_play("CollectMineralShards", randomise=True))
    fixed = dict(physics={"enemy_scan_range": 5}, variation={"slide": 3, "near_tie": [2, 3]})
    drawn = numbers_in_play(randomise=True, **fixed)
    assert varying(drawn) == PLAUSIBLE.keys() - {"enemy_scan_range", "slide"}
    assert drawn["near_tie"].min() >= 2
    with pytest.raises(UserError, match="randomise must be True"):
        numbers_in_play(randomise="no")
