"""The sc2 backend against a game that has the real one's awkward habits."""

import contextlib
import json
import multiprocessing.connection
import struct
import time
from pathlib import Path

import mpyq
import numpy as np
import pytest

from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import GameFailure, UserError
from minigames.records import CALL
from minigames.sc2.client import pysc2_internals
from minigames.sc2.client.backend import RealGames
from minigames.sc2.client.game import Game
from minigames.sc2.client.installation import find_game
from minigames.sc2.client.playback import play_in_game
from minigames.spec import functions as fn
from minigames.spec import seeds
from minigames.spec.interfaces import Interface
from minigames.spec.maps import MAPS
from minigames.units import FIELD
from scripted.player import ScriptedPlayer
from tests import quirky_game
from tests.helpers import same_arrays


@pytest.fixture
def folder(game, tmp_path, monkeypatch):
    monkeypatch.setenv("SC2PATH", str(tmp_path / "game"))
    return tmp_path / "game"


def play_script(env, observation):
    """Returns the episode's score, and the next one's first observation."""
    script, ended = ScriptedPlayer(env.map, 1, env.step_mul), [False]
    script.begin(np.ones(1, bool), env.episode_seeds)
    while not ended[0]:
        observation, _, ended, broken, info = env.step(script.act(observation))
        assert not broken
    return info["final_info"]["score"][0], observation


@pytest.mark.parametrize("name", ["CollectMineralsAndGas", "BuildMarines"])
def test_the_economy_scripts_hold_their_scores_in_a_retail_game(folder, name):
    """It has 5.0.16's supply, and no idle worker at step 0. A call not on offer would break it."""
    quirky_game.install(folder, "--physics", "5.0.16")
    sim = MinigameVectorEnv(name, 1)
    expected, _ = play_script(sim, sim.reset(seed=0)[0])
    with contextlib.closing(MinigameVectorEnv(name, 1, "sc2", max_restarts=0)) as real:
        observation, _ = real.reset(seed=0)
        frames = real.backend.frames
        assert frames.player["supply_cap"] == 13
        assert not frames.status["available"] & fn.BIT[fn.SELECT_IDLE_WORKER]
        score, _ = play_script(real, observation)
    assert score > 0.93 * expected > 0


def test_mined_out_fields_come_back_with_the_next_seed_and_no_relaunch(folder):
    (folder.parent / "quick.toml").write_text("format_version = 1\nmining_loops = 1\n")
    quirky_game.install(folder, "--physics", str(folder.parent / "quick.toml"))
    sim, wait = MinigameVectorEnv("BuildMarines", 1, step_mul=14400), np.zeros((1, 3), int)
    with contextlib.closing(MinigameVectorEnv("BuildMarines", 1, "sc2", 14400)) as real:
        assert same_arrays(sim.reset(seed=3)[0], real.reset(seed=3)[0])
        starts = set()
        for _ in range(5):
            observation, *_, info = real.step(wait)
            assert (info["final_obs"][0]["units"][:, 0] == FIELD).sum() < 8
            assert same_arrays(observation, sim.step(wait)[0])
            starts.add(observation["units"].tobytes())
    assert len(starts) == 2  # The SCVs start to the east or to the west, by the seed.
    assert len((folder / "launches.txt").read_text().splitlines()) == 1


def test_workers_have_their_own_temp_and_an_interrupted_wait_is_no_crash(folder, monkeypatch):
    quirky_game.install(folder)
    poll, interrupted = multiprocessing.connection.Connection.poll, []

    def interrupt_every_other(connection, timeout):
        interrupted.append(len(interrupted) % 2 == 0)
        if interrupted[-1]:
            raise InterruptedError
        return poll(connection, timeout)

    monkeypatch.setattr(multiprocessing.connection.Connection, "poll", interrupt_every_other)
    with contextlib.closing(RealGames(MAPS["MoveToBeacon"], 2, max_restarts=0)) as games:
        games.start(np.ones(2, bool), np.array([1, 2]))
        games.step(np.zeros(2, CALL))
        assert games.frames.player["loop"].tolist() == [8, 8] and any(interrupted)
        first, second = (s.split("|") for s in (folder / "launches.txt").read_text().splitlines())
        assert first[0] == first[1] != second[0] == second[1] and Path(first[0]).is_dir()
    assert not Path(first[0]).exists()


def test_a_game_that_exits_at_launch_is_reported_with_its_code_at_once(folder):
    quirky_game.replace_program(folder, "exit 42")
    began = time.monotonic()
    with (
        contextlib.closing(RealGames(MAPS["MoveToBeacon"], 1)) as games,
        pytest.raises(GameFailure, match="ended at launch with exit code 42"),
    ):
        games.start(np.ones(1, bool), np.array([1]))
    assert time.monotonic() - began < 30  # pysc2 alone waits out its whole timeout.


def test_a_timeout_that_is_no_number_is_refused(game, monkeypatch):
    monkeypatch.setenv("TIMEOUT_SECONDS", "6 minutes")
    with pytest.raises(UserError, match="TIMEOUT_SECONDS must be a whole number"):
        MinigameVectorEnv("MoveToBeacon", 1, "sc2")


def mpq_archive(files):
    """The least that mpyq reads: a header, the files as they are, and two encrypted tables."""
    cipher = mpyq.MPQArchive.__new__(mpyq.MPQArchive)

    def encrypt(plain, name):
        # Each word is XORed with a key that depends only on the words before it.
        done = b""
        for (word,) in struct.iter_unpack("<I", plain):
            key = cipher._decrypt(done + bytes(4), cipher._hash(name, "TABLE"))[-4:]
            done += struct.pack("<I", word ^ int.from_bytes(key, "little"))
        return done

    files = files | {"(listfile)": "\n".join(files).encode()}
    body = hashes = blocks = b""
    for index, (name, data) in enumerate(files.items()):
        name_hashes = cipher._hash(name, "HASH_A"), cipher._hash(name, "HASH_B")
        hashes += struct.pack("<4I", *name_hashes, 0, index)
        flags = mpyq.MPQ_FILE_EXISTS | mpyq.MPQ_FILE_SINGLE_UNIT
        blocks += struct.pack("<4I", 32 + len(body), len(data), len(data), flags)
        body += data
    tables, count = 32 + len(body), len(files)
    header = struct.pack(
        "<4s2I2H4I", b"MPQ\x1a", 32, 0, 0, 3, tables, tables + len(hashes), count, count
    )
    return header + body + encrypt(hashes, "(hash table)") + encrypt(blocks, "(block table)")


def test_a_replay_launches_the_build_that_recorded_it(folder):
    def play(build, cut=None):
        metadata = dict(GameVersion=f"5.0.15.{build}", BaseBuild=f"Base{build}", DataVersion="AB12")
        archive = mpq_archive({"replay.gamemetadata.json": json.dumps(metadata).encode()})
        Path("old.SC2Replay").write_bytes(archive[:cut])
        play_in_game(Path("old.SC2Replay"), watch=False)

    quirky_game.replace_program(folder, 'echo "$@" > flags.txt; exit 3', build=95299)
    quirky_game.replace_program(folder, "exit 4", build=99999)
    with pytest.raises(UserError, match=r"Base95299.* exit code 3"):
        play(95299)
    assert "-dataVersion AB12" in Path("flags.txt").read_text()
    with pytest.raises(UserError, match=r"needs StarCraft II 5\.0\.15.*Base95000"):
        play(95000)
    with pytest.raises(UserError, match="cut short or damaged"):
        play(95299, cut=60)


def test_pysc2s_private_parts_are_where_we_use_them(game):
    """`noticing_exit` has the tests of exit codes above."""
    assert pysc2_internals.program_of(find_game()).is_file()
    real = Game(MAPS["MoveToBeacon"], 8, Interface())
    first = real.reset(7)
    with contextlib.closing(real._env) as env:
        assert pysc2_internals.controller_of(env).ping().base_build == 75689
        assert real.reset(seeds.advance(7, 1)) != first
        pysc2_internals.create_afresh(env, 7)
        raw = pysc2_internals.response_of(env.reset()[0]).observation.raw_data
        assert real.reset(7) == first and raw == real._raw
