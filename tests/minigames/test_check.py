"""python -m minigames.sc2.check, against a server whose numbers we know."""

import json
import subprocess
import sys

import psutil

from minigames.sc2.check import economy, movement
from minigames.sc2.check.measurement import Inconclusive, Measurement
from minigames.sc2.check.probes import PROBES, Check, Result, physics_of
from minigames.sc2.server.stand_in import install_simulator
from minigames.spec.physics import RETIRED, Physics, changed_numbers, load_physics, save_physics
from tests.helpers import ROOT, assert_refused, family
from tests.quirky_game import replace_program

ALTERED = Physics(
    shard_reach=1.6,
    shard_delay=0,
    beacon_reach=1.6,
    marine_speed=2.4,
    scv_speed=2.5,
    zergling_speed=3.2,
    baneling_speed=2.2,
    roach_speed=2.0,
    formation_limit=9,
    enemy_scan_range=4.25,
    base_rallied=0,
    command_center_supply=13,
    command_center_cost=300,
    mining_loops=60,
    select_type_takes_unfinished=0,
    missed_click_keeps_selection=0,
)


def check(*arguments):
    command = [sys.executable, "-m", "minigames.sc2.check", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=600)


def test_it_recovers_every_number_when_all_are_changed(game, tmp_path, monkeypatch):
    changed = changed_numbers(ALTERED)
    assert changed.keys() == {probe.__name__ for probe in PROBES} & set(Physics._fields)
    save_physics(tmp_path / "altered.toml", ALTERED)
    install_simulator(tmp_path / "altered", "altered.toml")
    monkeypatch.setenv("SC2PATH", str(tmp_path / "altered"))
    save_physics(tmp_path / "measured.toml", Physics())  # An earlier result, which it may replace.
    done = check("--json", "--output", tmp_path / "measured.toml")
    assert done.returncode == 0, done.stderr
    summary, saved = json.loads(done.stdout), load_physics("measured.toml")
    assert "simulated" in summary["label"] and len(summary["numbers"]) == len(PROBES)
    for name, truth in changed.items():
        found = summary["numbers"][name]
        assert found["agrees"] is False and found["simulated"] == getattr(Physics(), name), name
        assert getattr(saved, name) == found["measured"], name
        assert abs(found["measured"] - truth) <= found["error"] < 0.25, name
    assert all(summary["numbers"][name]["agrees"] for name in RETIRED), summary
    rate = summary["numbers"]["mining_rate"]
    assert rate["measured"] < 0.9 * rate["simulated"]


def test_the_other_probes_go_on_when_one_fails_or_the_game_crashes(game):
    def depot_supply(_):
        raise Inconclusive("nothing was built")

    def scv_speed(probed):
        return probed.units[404]

    def shard_reach(probed):
        (server,) = family(psutil.Process())["games"]
        server.kill()
        probed.begin("CollectMineralShards")

    probes = [depot_supply, scv_speed, shard_reach, movement.marine_speed, economy.mining_rate]
    results = list(Check().run(probes))
    for result, cause in zip(results, ["nothing was built", "404", "game failed"], strict=False):
        assert result.measured is None and cause in result.failure
    assert all(result.measured and not result.differs for result in results[3:])
    assert physics_of(results) == Physics() and not family(psutil.Process())["games"]


def test_only_a_difference_beyond_the_error_is_saved():
    results = [
        Result("marine_speed", 2.25, Measurement(2.26, 0.02)),
        Result("roach_speed", 2.25, Measurement(2.5, 0.02)),
        Result("formation_limit", 6, Measurement(4, at_least=True)),
        Result("enemy_scan_range", 5, Measurement(6, at_least=True)),
        Result("target_slack", 0, Measurement(1.4, 0.1)),
    ]
    assert physics_of(results) == Physics(roach_speed=2.5, enemy_scan_range=6)


def test_it_refuses_without_a_working_game_and_keeps_a_file_of_another_kind(
    game, tmp_path, monkeypatch
):
    notes = tmp_path / "notes.toml"
    notes.write_text("mine = true\n")
    assert_refused(check("--output", notes), "not a physics file")
    assert notes.read_text() == "mine = true\n"
    replace_program(tmp_path / "broken", "exit 7")
    monkeypatch.setenv("SC2PATH", str(tmp_path / "broken"))
    assert_refused(check("--output", tmp_path / "new.toml"), "exit code 7")
    assert not (tmp_path / "new.toml").exists()
