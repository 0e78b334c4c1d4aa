"""What the server answers, request by request."""

import math
import time

import numpy as np
import pytest

from tests.protocol import Client, layers

# isort: split
from pysc2_evolved.agents.random_agent import RandomAgent
from pysc2_evolved.env.environment import StepType, TimeStep
from pysc2_evolved.lib import actions
from s2clientprotocol import error_pb2 as results
from s2clientprotocol import sc2api_pb2 as api

from minigames import units as u
from minigames.sc2.server.abilities import ABILITIES, LACKING
from minigames.sc2.server.game.edition import GAME_VERSIONS
from minigames.sc2.server.game.score import write_score
from minigames.spec import functions as fn
from minigames.spec.maps import MAPS
from minigames.spec.physics import VERSIONS


@pytest.mark.parametrize("name", MAPS)
def test_pysc2s_random_agent_can_do_whatever_it_is_offered(name):
    game = Client(name, feature_layer=layers(24, 24))
    pysc2, agent = game.features(use_feature_units=True, use_raw_units=True), RandomAgent()
    agent.setup(pysc2.observation_spec(), pysc2.action_spec())
    np.random.seed(0)  # noqa: NPY002  # The agent uses it.
    while not game.reply.player_result:
        call = agent.step(TimeStep(StepType.MID, 0, 1, pysc2.transform_obs(game.reply)))
        reply = game.ask(action=dict(actions=[pysc2.transform_action(game.seen, call)]))
        assert reply.result != [results.NotSupported]
        game.step(MAPS[name].loops // 160)
    assert -9 <= game.seen.score.score < MAPS[name].published.grandmaster / 2


def test_the_ability_ids_are_pysc2s():
    for function, ability in ABILITIES.items():
        assert actions.FUNCTIONS[function].ability_id == ability.ids[0]
    for ability in (*ABILITIES.values(), *LACKING):
        general, *specific = ability.ids
        assert any(
            f.name.startswith(ability.name.replace(" ", "_")) for f in actions.ABILITY_IDS[general]
        )
        assert all(f.general_id == general for id_ in specific for f in actions.ABILITY_IDS[id_])


def test_as_version_3_16_1_it_has_that_times_ability_ids_and_grids():
    def described(version):
        game = Client("CollectMineralsAndGas", edition=dict(version=GAME_VERSIONS[version]))
        game.act(action_ui=dict(select_idle_worker=dict(type="All")))
        offered = {ability.ability_id for ability in game.observe().observation.abilities}
        assert offered <= {ability.ability_id for ability in game.ask(data={}).abilities}
        pathing = game.ask(game_info={}).start_raw.pathing_grid
        return game.ask(ping={}).base_build, offered, np.frombuffer(pathing.data, np.uint8)

    (build, old, blocked), (_, new, walkable) = described("3.16.1"), described("4.10")
    assert (build, old - new, new - old) == (55958, {16, 17, 18}, {3793, 3794, 3795})
    walkable = np.unpackbits(walkable).reshape(64, 64)
    assert np.array_equal(blocked.reshape(64, 64)[::-1], np.where(walkable, 0, 255))


def test_a_raw_unit_has_the_fields_and_the_height_of_a_real_one():
    """The real marine is printed in issue 142 of google-deepmind/pysc2."""
    real = """display_type alliance tag unit_type owner pos facing radius build_progress cloak
        is_selected is_on_screen is_blip health health_max shield energy is_flying is_burrowed
        shield_max energy_max assigned_harvesters ideal_harvesters weapon_cooldown""".split()  # noqa: SIM905
    for unit in Client("DefeatRoaches").seen.raw_data.units:
        expected = real if unit.alliance == u.OWN else real[:-3]
        assert all(map(unit.HasField, expected)) and unit.pos.z == 7.99609375
    game = Client("CollectMineralsAndGas")
    (base,), field = game.all(u.COMMAND_CENTER), game.all(u.FIELD)[0]
    game.order(fn.RALLY_SCREEN, base, target=field)
    game.observe()
    (rally,) = game.all(u.COMMAND_CENTER)[0].rally_targets
    assert (rally.tag, rally.point) == (field.tag, field.pos)


def test_a_seed_repeats_its_episodes_and_their_shuffles_and_a_restart_brings_a_new_one():
    def lists(seed):
        game, found = Client("CollectMineralShards", seed), []
        for _ in range(2):
            found += [tuple(unit.pos.x for unit in game.observe().observation.raw_data.units)]
            found += [tuple(unit.pos.x for unit in game.step(1).observation.raw_data.units)]
            game.ask(restart_game={})
        return found

    first = lists(7)
    assert first == lists(7) and len({*first, *lists(8)}) == 8
    assert sorted(first[0]) == sorted(first[1]) != sorted(first[2])


def test_the_timer_is_a_victory_and_losing_every_marine_a_defeat():
    players = [dict(type=api.Participant), dict(type=api.Computer)]
    game = Client("DefeatRoaches", create=dict(player_setup=players))
    assert [p.result for p in game.step(5000).player_result] == [api.Victory, api.Defeat]
    assert game.send(step={}).error == ["Game has already ended"]
    game.ask(restart_game={})
    while not game.observe().player_result:
        roach = game.all(u.ROACH)[0]
        game.order(fn.MOVE_SCREEN, *game.all(u.MARINE), target=(roach.pos.x, roach.pos.y))
        game.ask(step={})
    assert game.reply.player_result[0].result == api.Defeat and game.seen.game_loop < 1920


def test_a_marine_that_fights_on_its_own_reports_an_attack():
    game = Client("FindAndDefeatZerglings")
    marine, zergling = game.all(u.MARINE)[0], game.all(u.ZERGLING)[0]
    near = (zergling.pos.x + marine.pos.x) / 2, (zergling.pos.y + marine.pos.y) / 2
    game.order(fn.MOVE_SCREEN, marine, target=near)
    game.until(lambda: game.all(u.MARINE)[0].weapon_cooldown)
    (order,) = game.all(u.MARINE)[0].orders
    assert order.ability_id == 23 and order.target_unit_tag in {z.tag for z in game.all(u.ZERGLING)}


def test_real_time_runs_at_22_4_loops_a_second_whether_or_not_the_client_steps():
    game = Client("MoveToBeacon", create=dict(realtime=True))
    began, first = time.monotonic(), game.observe().observation.game_loop
    assert game.observe(game_loop=first + 12).observation.game_loop >= first + 12
    time.sleep(0.3)
    loops = game.step(1000).observation.game_loop - first
    assert 18 <= loops <= (time.monotonic() - began) * 22.4 + 1


def test_fog_is_lifted_for_a_game_or_for_one_observation():
    assert (
        len(Client("FindAndDefeatZerglings", create=dict(disable_fog=True)).all(u.ZERGLING)) == 25
    )
    game, counts = Client("FindAndDefeatZerglings"), []
    for lifted in (False, True, False):
        game.observe(disable_fog=lifted)
        counts.append(len(game.all(u.ZERGLING)))
    assert counts[0] == counts[2] < counts[1] == 25


def test_cropping_moves_positions_orders_and_the_minimap_together():
    cropped = layers(32, 44, crop_to_playable_area=True)  # Two pixels to a unit.
    game = Client("MoveToBeacon", raw_crop_to_playable_area=True, feature_layer=cropped)
    (marine,), (uncropped,) = game.all(u.MARINE), Client("MoveToBeacon").all(u.MARINE)
    assert (marine.pos.x + 22, marine.pos.y + 20) == (uncropped.pos.x, uncropped.pos.y)
    size = game.ask(game_info={}).start_raw.map_size
    assert (size.x, size.y) == (22, 16)
    game.order(fn.MOVE_SCREEN, marine, target=(3.25, 12.25))
    minimap = game.features().transform_obs(game.step(200))["feature_minimap"]
    assert (game.all(u.MARINE)[0].pos.x, game.all(u.MARINE)[0].pos.y) == (3.25, 12.25)
    assert minimap.player_relative[7, 6] == u.OWN
    assert minimap.visibility_map[:32].all() and not minimap.visibility_map[32:].any()
    game.act(action_ui=dict(select_army={}))
    move = dict(ability_id=3794, target_minimap_coord=dict(x=40, y=1))
    game.act(action_feature_layer=dict(unit_command=move))
    goal = game.step(1).observation.raw_data.units
    (order,) = [order.target_world_space_pos for unit in goal for order in unit.orders]
    assert (order.x, order.y) == (20.25, 15.25)


def test_a_bad_action_gets_its_result_and_the_game_plays_on():
    game = Client("BuildMarines", feature_layer=layers())
    scv, (base,), field = game.all(u.SCV)[0], game.all(u.COMMAND_CENTER), game.all(u.FIELD)[0]
    click = dict(unit_selection_point=dict(selection_screen_coord=dict(x=99, y=99)))
    stim = dict(unit_command=dict(ability_id=380, unit_tags=[scv.tag]))
    answers = [
        (game.act(action_feature_layer=click), results.Error),
        (game.act(action_raw=stim), results.NotSupported),
        (game.act(action_ui=dict(select_larva={})), results.NotSupported),
        (game.order(fn.MOVE_SCREEN, scv, target=(30, 22)), results.NotSupported),
        (game.order(fn.GATHER, scv, target=(math.nan, 0)), results.Error),
        (game.order(fn.GATHER, scv, target=base), results.MustTargetResources),
        (game.order(fn.STOP, field), results.YouCantControlThatUnit),
        (game.order(fn.BUILD_DEPOT, scv, target=(40, 25)), results.NotEnoughMinerals),
    ]
    assert game.act(action_chat=dict(message="glhf")) == results.Success
    reply = game.step(1200)
    assert [got for got, _ in answers] == [error.result for error in reply.action_errors]
    assert [got for got, _ in answers] == [expected for _, expected in answers]
    assert [chat.message for chat in reply.chat] == ["glhf"] and not reply.actions

    assert game.order(fn.BUILD_BARRACKS, scv, target=(40, 25)) == results.TechRequirementsNotMet
    assert game.order(fn.BUILD_DEPOT, scv, target=(30, 27)) == results.CantBuildLocationInvalid
    queue = [game.order(fn.TRAIN_SCV, base) for _ in range(6)]
    assert queue == [results.Success] * 5 + [results.QueueIsFull]
    game.observe()
    builders = game.all(u.SCV)[:2]
    assert {game.order(fn.BUILD_DEPOT, b, target=(40, 25)) for b in builders} == {results.Success}
    (late,) = game.step(300).action_errors  # The second to arrive finds the site taken.
    assert late.unit_tag in {b.tag for b in builders} and late.ability_id == 319
    assert not game.observe().action_errors


def test_queries_and_the_games_data():
    game = Client("CollectMineralsAndGas", edition=dict(physics=VERSIONS["5.0.16"]))
    sites = [(319, 37, 25), (319, 30, 27), (319, 5, 5), (318, 36.5, 27.5), (320, 26.5, 20.5)]
    walks = [((35, 22), (35, 32)), ((30.5, 22.5), (30.5, 32.5)), ((35, 22), (30.5, 27.5))]
    query = dict(
        placements=[dict(ability_id=a, target_pos=dict(x=x, y=y)) for a, x, y in sites],
        pathing=[
            dict(start_pos=dict(x=a[0], y=a[1]), end_pos=dict(x=b[0], y=b[1])) for a, b in walks
        ],
        abilities=[dict(unit_tag=game.all(u.SCV)[0].tag)],
    )
    free = game.ask(query=query | dict(ignore_resource_requirements=True))
    assert [results.ActionResult.Name(p.result) for p in free.placements] == [
        "Success",
        "CantBuildLocationInvalid",
        "CantBuildLocationInvalid",
        "CantBuildTooCloseToResources",
        "Success",
    ]
    straight, round_the_base, into_it = (p.distance for p in free.pathing)
    assert straight == 10 and 11 < round_the_base < 15 and into_it == 0
    poor = game.ask(query=query)
    assert poor.placements[0].result == results.NotEnoughMinerals
    offered = [{a.ability_id for a in reply.abilities[0].abilities} for reply in (free, poor)]
    assert offered[0] - offered[1] == {318, 319, 320} and 295 in offered[1]
    (base,) = [unit for unit in game.ask(data={}).units if unit.name == "CommandCenter"]
    assert (base.mineral_cost, base.food_provided, game.seen.player_common.food_cap) == (
        300,
        13,
        13,
    )


def test_it_names_itself_and_what_it_cannot_do():
    game = Client()

    def refusal(**request):
        (error,) = game.send(**request).error
        assert error.startswith("The sc2-a2c simulator does not support")
        return error

    beacon = dict(map_path="mini_games/MoveToBeacon.SC2Map")
    assert game.ask(ping={}).game_version == "sc2-a2c simulator"
    assert "Simple64" in refusal(create_game=dict(local_map=dict(map_path="Simple64.SC2Map")))
    assert "edited" in refusal(create_game=dict(local_map=beacon | dict(map_data=b"my own")))
    two_agents = [dict(type=api.Participant)] * 2
    assert "one agent" in refusal(create_game=dict(local_map=beacon, player_setup=two_agents))
    assert "replay" in refusal(replay_info=dict(replay_data=b"MPQ\x1b from the real game"))
    game.ask(create_game=dict(local_map=beacon))
    assert "RGB" in refusal(join_game=dict(options=dict(render=layers())))
    assert "resolutions" in refusal(join_game=dict(options=dict(feature_layer=layers(0))))
    game.ask(join_game=dict(options=dict(render=layers(), feature_layer=layers())))
    assert not game.ask(game_info={}).options.HasField("render")
    assert "debug" in refusal(debug=dict(debug=[dict(game_state="god")]))


def test_a_fights_kills_losses_and_damage_are_scored():
    game = Client("DefeatRoaches")
    game.order(fn.ATTACK_SCREEN, game.all(u.MARINE)[0], target=game.all(u.MARINE)[1])
    details = game.step(160).observation.score.score_details
    assert details.friendly_fire_minerals.army == details.lost_minerals.army == 50
    assert (details.total_damage_taken.life, details.total_damage_dealt.life) == (45, 0)
    game.order(fn.ATTACK_SCREEN, *game.all(u.MARINE), target=game.all(u.ROACH)[0])
    game.until(lambda: len(game.all(u.ROACH)) == 3)
    details, marines = game.seen.score.score_details, game.all(u.MARINE)
    assert (details.killed_minerals.army, details.killed_vespene.army) == (75, 25)
    assert details.killed_value_units == 100 and details.total_damage_dealt.life >= 145
    assert details.total_damage_taken.life == 9 * 45 - sum(marine.health for marine in marines)
    assert (
        details.lost_minerals.army + details.used_minerals.army == details.total_value_units == 450
    )


def test_an_economys_spending_is_scored_and_a_restart_clears_only_what_the_games_does():
    game = Client("BuildMarines")
    for function, kind, site in (
        (fn.BUILD_DEPOT, u.DEPOT, (37, 24)),
        (fn.BUILD_BARRACKS, u.BARRACKS, (40.5, 30.5)),
    ):
        game.until(lambda: game.seen.player_common.minerals >= 150)
        game.order(function, game.all(u.SCV)[0], target=site)
        game.until(lambda kind=kind: any(b.build_progress == 1 for b in game.all(kind)))
    game.order(fn.TRAIN_MARINE, *game.all(u.BARRACKS))
    player = game.step(160).observation.player_common
    details = game.seen.score.score_details
    assert (player.food_army, player.army_count, details.food_used.army) == (1, 0, 1)
    assert details.spent_minerals == 300 == 50 + details.collected_minerals - player.minerals
    assert (details.total_value_units, details.total_value_structures) == (600, 650)
    assert details.idle_production_time == pytest.approx(game.seen.game_loop / 16, abs=1)
    assert details.idle_worker_time == pytest.approx(10, abs=2)
    assert details.collection_rate_minerals == pytest.approx(11 / 12 * 0.508 * 1344, rel=0.25)
    game.ask(restart_game={})
    after = game.observe().observation.score.score_details
    assert (after.spent_minerals, after.total_value_structures) == (300, 650 + 400)
    assert (after.collected_minerals, after.used_minerals.technology) == (0, 0)


@pytest.mark.parametrize("loop", [3504, 5392, 9288])
def test_the_score_details_are_those_of_a_recorded_observation(recordings, loop):
    """A game is given the recorded units. The running totals began in episodes that are lost."""
    recorded = np.load(recordings / f"build-marines-observation-{loop}.npz")
    cumulative, by_category = recorded["score_cumulative"], recorded["score_by_category"]
    _, minerals, _, _, _, food_army, _, _, army_count, *_ = recorded["player"]
    game = Client("BuildMarines", feature_layer=layers())
    match, state = game.session.match, game.session.match.game
    kinds = u.KIND_OF_TYPE_ID[recorded["feature_units"][:, 0]]
    state.living[:] = np.bincount(kinds, minlength=len(u.UNIT_TYPES))
    state.training[u.MARINE] = food_army - army_count
    state.completed[[u.DEPOT, u.BARRACKS]] = state.living[[u.DEPOT, u.BARRACKS]]
    state.recent_minerals[0] = 5 * round(cumulative[9] / 28)
    write_score(match, game.seen.score)
    ours = game.features().transform_obs(game.reply)
    running = 9  # The row of total_used_minerals.
    assert np.array_equal(
        np.delete(np.asarray(ours["score_by_category"]), running, 0),
        np.delete(by_category, running, 0),
    )
    assert np.array_equal(ours["score_by_vital"], recorded["score_by_vital"])
    assert ours["score_cumulative"][9] == pytest.approx(cumulative[9], abs=1)
    # All that is in use was paid for in this episode, except the base and the 12 SCVs.
    assert ours["score_by_category"][7].sum() - 1000 == 50 + cumulative[7] - minerals
    for totals, rows in (
        (cumulative, by_category),
        (ours["score_cumulative"], ours["score_by_category"]),
    ):
        assert totals[3] + totals[4] == rows[running].sum()
        assert not np.asarray(totals)[[5, 6, 8, 10, 12]].any()
