import itertools

import numpy as np
import pytest

from minigames.control import leads
from minigames.envs.vector import MinigameVectorEnv
from minigames.records import MINIMAP_LAYERS
from minigames.spec import functions as fn
from minigames.spec.physics import Physics
from minigames.units import BANELING, MARINE, ROACH, ZERGLING
from scripted.player import ScriptedPlayer
from tests.helpers import Scene


def duel(name, kind, apart, **options):
    """One marine at (30, 28), one foe `apart` east of it, and everyone else in a far corner."""
    scene = Scene(name, **options)
    marines = scene.slots(MARINE)
    foes = np.setdiff1d(np.flatnonzero(scene.units.kind), marines)
    scene.put(marines, 22 + np.arange(len(marines)) % 2, 20 + np.arange(len(marines)) // 2 * 0.8)
    scene.put(foes, 44, 36 - np.arange(len(foes)) * 1.0)
    marine, foe = marines[0], scene.slots(kind)[0]
    scene.put([marine, foe], [30, 30 + apart], 28)
    scene.select(marine)
    return scene, marine, foe


def test_a_marine_hits_a_roach_for_5_every_13_to_16_loops():
    scene, marine, roach = duel("DefeatRoaches", ROACH, 5.8)
    scene.order(fn.ATTACK_SCREEN, target=roach)
    hits = []
    for loop in range(200):
        scene.units.health[[marine, roach]] = 45, 100
        scene.wait(1)
        if scene.units.health[roach] < 100:
            assert scene.units.health[roach] == pytest.approx(95, abs=0.04)
            hits.append(loop)
    assert len(hits) > 12 and {b - a for a, b in itertools.pairwise(hits)} <= {12, 13, 14, 15, 16}
    assert 13.5 < np.diff(hits).mean() < 15


def test_an_idle_roach_ignores_a_distant_marine_and_answers_a_hit_with_a_missile():
    scene, marine, roach = duel("DefeatRoaches", ROACH, 5.8)
    scene.order(fn.MOVE_SCREEN, 30, 30)  # A plain move does not fight on the way.
    scene.wait(13)
    assert scene.at(roach) == pytest.approx((35.8, 28)) and scene.units.health[roach] == 145
    scene.order(fn.ATTACK_SCREEN, target=roach)
    scene.loops_until(lambda: scene.game.missile_count == 1)
    assert scene.loops_until(lambda: scene.units.health[marine] < 45) >= 3
    assert scene.units.health[marine] == 29


def test_zerg_regenerate_and_marines_do_not():
    scene, marine, roach = duel("DefeatRoaches", ROACH, 9)
    scene.units.health[[marine, roach]] = 10
    scene.wait(160)
    assert scene.units.health[[marine, roach]] == pytest.approx([10, 12.734], abs=0.01)


def test_attack_move_stops_to_fight_and_hold_never_chases():
    scene, marine, roach = duel("DefeatRoaches", ROACH, 6.2)
    scene.order(fn.HOLD)
    scene.wait(40)
    assert scene.at(marine) == (30, 28) and scene.units.health[roach] == 145
    scene.order(fn.ATTACK_SCREEN, 40, 28)
    scene.wait(30)
    assert scene.units.health[roach] < 145 and scene.at(marine)[0] < 31.5


def test_a_patrol_goes_to_and_fro_until_stopped():
    scene, marine, _ = duel("DefeatRoaches", ROACH, 13)
    scene.order(fn.PATROL_SCREEN, 30, 32)
    for y in (32, 28, 32):
        scene.loops_until(lambda y=y: scene.at(marine) == (30, y), most=40)
    scene.wait(5)
    scene.order(fn.STOP)
    stopped = scene.at(marine)
    scene.wait(20)
    assert scene.at(marine) == stopped


def test_a_baneling_explodes_even_when_shot_and_spares_its_own_side():
    scene, marine, baneling = duel("DefeatZerglingsAndBanelings", BANELING, 2.4)
    beyond, zergling = scene.slots(MARINE)[1], scene.slots(ZERGLING)[0]
    scene.put([beyond, zergling], [28, 33.4], 28)
    scene.units.health[baneling] = 1
    scene.units.facing_x[marine], scene.units.facing_y[marine] = 1, 0
    scene.order(fn.ATTACK_SCREEN, target=baneling)
    scene.loops_until(lambda: scene.game.score == 5, most=3)
    assert scene.units.health[[marine, beyond]].tolist() == [10, 45]
    assert scene.units.health[zergling] > 28


@pytest.mark.parametrize(
    ("name", "score", "marines"),
    [("DefeatRoaches", 39, 13), ("DefeatZerglingsAndBanelings", 49, 12)],
)
def test_a_cleared_wave_brings_recruits_and_replaces_survivors_with_their_wounds(
    name, score, marines
):
    scene = Scene(name)
    first, old_tags = scene.slots(MARINE), set(scene.units.tag.tolist()) - {0}
    scene.units.health[(scene.units.kind != MARINE)] = -99
    scene.units.health[first[:2]] = 0, 7
    scene.game.wounded = True
    scene.wait(1)
    army = scene.units[scene.slots(MARINE)]
    assert scene.game.score == score
    assert sorted(army.health) == [7] + [45] * (marines - 1)
    assert army.selected.all() and not old_tags & set(army.tag.tolist())


def test_the_episode_ends_with_the_last_marine():
    scene = Scene("DefeatRoaches")
    scene.units.health[scene.slots(MARINE)] = 0
    scene.game.wounded = True
    scene.wait(8)
    assert (scene.game.ended, scene.game.loop, scene.game.score) == (True, 1, -9)


def test_fog_hides_zerglings_and_remembers_the_ground():
    scene = Scene("FindAndDefeatZerglings")
    visibility, relative = (MINIMAP_LAYERS.index(n) for n in ("visibility_map", "player_relative"))
    minimap = scene.sim.frames.minimap[0]
    assert len(scene.slots(ZERGLING)) == 25 and 2 <= (minimap[relative] == 4).sum() <= 6
    assert set(minimap[visibility].ravel()) == {0, 2}
    scene.put(scene.slots(ZERGLING), 53, 43)
    scene.order(fn.MOVE_SCREEN, 12, 14)
    scene.wait(200)
    assert minimap[visibility, 18, 17] == 1 and not (minimap[relative] == 4).any()
    assert scene.sim.frames.player["unit_count"][0] == 0  # They have walked off the screen.
    scene.call(fn.MOVE_CAMERA, x=0, y=31)
    assert (scene.game.camera["x"], scene.game.camera["y"]) == (17, 16)
    assert scene.sim.frames.player["unit_count"][0] == 3


def test_leads_follow_the_fog_and_are_forgotten_with_each_wave():
    env = MinigameVectorEnv("FindAndDefeatZerglings")
    script, (observation, _) = ScriptedPlayer(env.map, 1, 8), env.reset(seed=0)
    area = np.s_[leads.TOP : leads.BOTTOM, leads.LEFT : leads.RIGHT]
    while env.backend.games["killed"][0, ZERGLING] < 25:
        unsearched = observation["leads"][0][area] == leads.UNSEARCHED
        visibility, owner = (layer[area] for layer in observation["minimap"][0, :2])
        assert not unsearched[visibility == 2].any()
        assert (observation["leads"][0][area][owner == 4] == leads.SIGHTED).all()
        observation, _, ended, _, _ = env.step(script.act(observation))
        assert not ended[0]
    assert unsearched.mean() < 0.2 and (observation["leads"][0][area] > 0).mean() > 0.7


def test_a_marine_that_fights_on_its_own_shows_an_order():
    scene, marine, roach = duel("DefeatRoaches", ROACH, 5.8)
    scene.loops_until(lambda: scene.units.health[roach] < 145, most=12)
    seen = scene.sim.frames.units[0]
    assert scene.units.order_count[marine] == 0
    assert seen["orders"][(seen["kind"] == MARINE) & (seen["selected"] == 1)].tolist() == [1]
    assert seen["orders"].sum() == 1


def test_a_marine_shows_an_order_between_one_victim_and_the_next():
    scene, _, roach = duel("DefeatRoaches", ROACH, 5)
    second = scene.slots(ROACH)[1]
    scene.put(second, 35, 29.5)
    scene.units.health[roach] = 1
    scene.order(fn.ATTACK_SCREEN, target=roach)
    for _ in range(24):
        scene.wait(1)
        seen = scene.sim.frames.units[0]
        assert seen["orders"][seen["selected"] == 1].tolist() == [1]
    assert scene.game.score == 10 and scene.units.health[second] < 145


def test_an_attack_move_stops_a_marine_shooting_its_ally():
    scene = Scene("CollectMineralShards")
    scene.put([0, 1], [30, 32], 28)
    scene.select(0)
    scene.order(fn.ATTACK_SCREEN, target=1)
    scene.loops_until(lambda: scene.units.health[1] < 45, most=8)
    scene.order(fn.ATTACK_SCREEN, 30, 34)
    scene.wait(60)
    assert scene.units.health[1] == 39 and scene.at(0) == (30, 34)
    assert (scene.game.damage_taken, scene.game.damage_dealt) == (6, 0)


def test_a_long_column_runs_past_the_playable_area_and_walks_in():
    scene = Scene("DefeatRoaches")
    for _ in range(3):
        scene.units.health[scene.slots(ROACH)] = -99
        scene.game.wounded = True
        scene.wait(1)
    army = scene.slots(MARINE)
    assert np.diff(np.sort(scene.units.y[army])) == pytest.approx([1] * 23, abs=1e-4)
    outermost = army[abs(scene.units.y[army] - 28).argmax()]
    x, y = scene.at(outermost)
    scene.order(fn.MOVE_SCREEN, x, 28)
    scene.wait(1)
    assert abs(y - 28) > 9 and abs(scene.at(outermost)[1] - y) == pytest.approx(2.25 / 16, abs=1e-4)


def test_the_banelings_that_a_marine_does_not_need_are_spared():
    scene, marine, _ = duel("DefeatZerglingsAndBanelings", BANELING, 0.9)
    three = scene.slots(BANELING)[:3]
    scene.put(three, [30.9, 29.1, 30], [28, 28, 28.9])
    scene.units.victim[three], scene.units.windup[three] = scene.units.tag[marine], 1
    scene.wait(1)
    assert scene.game.killed[MARINE] == 1
    assert scene.game.killed[BANELING] == scene.game.self_destructed == 2
    assert scene.game.damage_taken == 45  # Overkill does not count.


@pytest.mark.parametrize(("apart", "health"), [(2.5, 10), (2.7, 45)])
def test_splash_reaches_a_marines_edge(apart, health):
    scene, marine, baneling = duel("DefeatZerglingsAndBanelings", BANELING, apart)
    scene.units.health[baneling], scene.units.backswing[baneling] = 1, 8  # So that it stands.
    scene.order(fn.ATTACK_SCREEN, target=baneling)
    scene.loops_until(lambda: scene.game.score == 5, most=4)
    assert scene.units.health[marine] == health and 1 <= scene.game.damage_dealt < 1.1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("has_rival", [True, False])
def test_a_roach_follows_a_fleeing_victim_only_with_no_other_foe_in_range(seed, has_rival):
    scene, victim, roach = duel("DefeatRoaches", ROACH, 4.7, seed=seed)
    scene.loops_until(lambda: scene.units.health[victim] < 45, most=24)
    rival = scene.slots(MARINE)[1]
    if has_rival:
        scene.put(rival, 34.7, 32.5)
    scene.wait(8)
    assert scene.units.victim[roach] == scene.units.tag[victim]
    scene.order(fn.MOVE_SCREEN, 22, 28)
    scene.wait(3)
    assert scene.units.victim[roach] == scene.units.tag[rival if has_rival else victim]
    scene.wait(24)
    assert (scene.at(roach) == pytest.approx((34.7, 28))) == has_rival


@pytest.mark.parametrize(("apart", "delay"), [(4.9, 0), (4.9, 6), (5.1, 0)])
def test_allies_within_4_go_for_the_attacker_at_once(apart, delay):
    scene, marine, roach = duel("DefeatRoaches", ROACH, 5.8, physics=Physics(help_delay=delay))
    ally = scene.slots(ROACH)[1]
    scene.put(ally, 35.8 + apart, 28)
    scene.order(fn.ATTACK_SCREEN, target=roach)
    scene.loops_until(lambda: scene.units.health[roach] < 145, most=4)
    scene.wait(1)
    assert (scene.units.victim[ally] != 0) == (apart < 5 and delay == 0)
    scene.wait(delay)
    assert scene.units.victim[ally] == (scene.units.tag[marine] if apart < 5 else 0)


def test_no_walker_in_a_crowd_outruns_its_speed():
    scene = Scene("DefeatRoaches")
    army = scene.slots(MARINE)
    scene.order(fn.ATTACK_SCREEN, target=scene.slots(ROACH)[0])
    bumps = 0
    for _ in range(90):
        before = scene.units[army]
        scene.wait(1)
        after = scene.units[army]
        strides = np.hypot(after.x - before.x, after.y - before.y)
        assert (strides[after.walking] < 2.25 / 16 + 1e-4).all()
        bumps += (after.bumped & after.walking).sum()
    assert bumps > 50


def test_without_fog_every_zergling_shows():
    scene = Scene("FindAndDefeatZerglings", disable_fog=True)
    scene.wait(8)
    assert (scene.sim.scene(0)["kind"] == ZERGLING).sum() == 25
