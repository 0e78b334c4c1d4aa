"""Marking: a class's agents in one table, whatever each of them does."""

import contextlib
import csv
import json
import shutil
from pathlib import Path

import psutil
import pytest
import scipy.stats

import a2c
from a2c import rank
from a2c.marking.entries import Entry, find_entries
from a2c.marking.isolation import Mark
from a2c.marking.ranking import as_csv, as_table
from tests.helpers import wait_for

AGENT = """import os, sys, utils
class Agent:
    def act(self, observation):
        {}
"""
FOLLOWS = 'return observation.action("moves", utils.aim(observation.find("beacon")[0]))'
CLASS = {
    "ann": f'print("hello"); os.write(1, b"there"); {FOLLOWS}',
    "bob": FOLLOWS,
    "hangs": "utils.start_sleeper(); utils.spin()",
    "raises": "return 1 / (observation.player.loop - 320) and (1, 0, 0)",
    "forgets": "pass",
    "exits": "sys.exit(0)",
    "dies": "os._exit(3)",
}
UTILS = """import subprocess, sys, time
def aim(beacon): return (beacon.x + int(open("offset").read()), beacon.y)
def spin():
    while True: time.sleep(0.1)
def start_sleeper():
    sleeper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"])
    with open("pid", "w") as file: file.write(str(sleeper.pid))
"""


def hand_in(name):
    folder = Path("class", name)
    folder.mkdir(parents=True)
    (folder / "agent.py").write_text(AGENT.format(CLASS[name]))
    (folder / "utils.py").write_text(UTILS)
    (folder / "offset").write_text("0" if name == "ann" else "60")


def ranked(capfd, *arguments):
    assert rank.command(["--episodes=4", *map(str, arguments), "--json"]) == 0
    return {agent["name"]: agent for agent in json.loads(capfd.readouterr().out)["agents"]}


def test_no_agent_spoils_anothers_mark_and_each_failure_has_its_cause(capfd, caplog):
    for name in CLASS.keys() - {"hangs"}:
        hand_in(name)
    agents = ranked(
        capfd, "class/*/agent.py", "gone/a.py:A", "--map=MoveToBeacon", "--step_mul=160"
    )
    assert list(agents) == ["ann", "bob", "dies", "exits", "forgets", "raises", "gone"]
    ann, bob = agents["ann"], agents["bob"]
    alone = a2c.evaluate(
        lambda seen: seen.action("moves", seen.find("beacon")[0]), "MoveToBeacon", 4, step_mul=160
    )
    assert ann["scores"] == alone.scores and ann["error"] is None and bob["mean"] < ann["mean"]
    assert ann["difference"] == ann["mean"] - bob["mean"] and bob["difference"] is None
    assert "bob: Agent, in episode 0" in caplog.text and "off the screen" in caplog.text
    for name, words in {
        "raises": ["ZeroDivisionError", "(agent.py, line 4)", "episode 0", "step 2"],
        "exits": ["exit(0) (agent.py, line 4)"],
        "forgets": ["returned None", "`return`? The agent was Agent, in episode 0"],
        "dies": ["code 3"],
        "gone": ["There is no gone"],
    }.items():
        assert agents[name]["mean"] is None and all(w in agents[name]["error"] for w in words)


def test_an_agent_that_hangs_is_ended_with_what_it_started(capfd):
    hand_in("hangs")
    agents = ranked(capfd, "class/hangs/agent.py:Agent", "--map=MoveToBeacon", "--timeout=8")
    assert agents["hangs"]["error"] == "It did not finish within 8 s (utils.py, line 4)."
    pid = int(Path("class/hangs/pid").read_text())
    with contextlib.suppress(psutil.NoSuchProcess):
        wait_for(lambda: psutil.Process(pid).status() == psutil.STATUS_ZOMBIE, 10)


def test_a_run_is_ranked_on_the_given_map_at_its_own_pace(finished_run, capfd):
    shutil.copytree(finished_run.run_dir, "cat")
    Path("rich.toml").write_text('base = "CollectMineralShards"\nshard_reward = 7')
    (agent,) = ranked(capfd, "cat/best.npz", "--map=rich.toml", "--episodes=3").values()
    assert (agent["name"], agent["step_mul"]) == ("cat", 160)
    assert agent["scores"] == a2c.evaluate(finished_run, "rich.toml", 3).scores
    assert agent["mean"] > 3 * finished_run.score


@pytest.mark.parametrize(
    ("agents", "names"),
    [
        ("s/ann/agent.py:A s/bob/bot.py runs/x Script", "ann bob x script"),
        ("s/ann/src/a.py s/bob/src/a.py", "ann bob"),
        ("s/ann/week1/a.py:A s/bob/week1/a.py:A", "ann bob"),
        ("s/ann.py:A s/bob.py:A", "ann bob"),
        ("a.py:A a.py:A(k=2) b.py:B pack.mod:C", "A A(k=2) b C"),
        ("random/a.py:A random", "a random"),
    ],
)
def test_names_come_from_the_folders(agents, names):
    assert [entry.name for entry in find_entries(agents.split())] == names.split()


def test_the_tables_share_ranks_and_keep_students_text_as_text():
    def scored(name, scores, step_mul=8):
        conditions = dict(map="MoveToBeacon", backend="sim", label="simulated", seed=0, episodes=2)
        own = dict(scores=scores, mean=sum(scores) / 2, interval=(0, 9), step_mul=step_mul)
        return Mark(Entry(name, name), conditions | own)

    failed = Mark(Entry("=eve", "eve"), error="@SUM(A1)\n\x1b[2J")
    marks = [failed, scored("c", [0, 1], 4), scored("a", [3, 5]), scored("b", [4, 4])]
    rows = list(csv.DictReader(as_csv(marks).splitlines()))
    assert [(row["rank"], row["name"], row["difference"]) for row in rows] == [
        *(("1", "a", "0.0"), ("1", "b", "3.5"), ("3", "c", ""), ("", "'=eve", ""))
    ]
    paired = scipy.stats.ttest_rel([4, 4], [0, 1]).confidence_interval()
    shown = [float(rows[1][f"difference_{end}"]) for end in ("low", "high")]
    assert shown == pytest.approx(list(paired), abs=0.01)
    assert rows[3]["error"] == r"'@SUM(A1) \x1b[2J"
    table = as_table(marks)
    assert "\x1b" not in table and "=eve: @SUM" in table and table.count("step_mul") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("random", "Name the agents and their map"),
        ("random --map Mars", "Unknown map"),
        ("nobody/*.py --map MoveToBeacon", "Nothing matches"),
        ("random --map MoveToBeacon --policy a.py:Net", "--policy is for a run"),
        ("random --map MoveToBeacon --csv --json", "not both"),
    ],
)
def test_the_markers_own_mistakes_stop_the_command(arguments, cause):
    with pytest.raises(a2c.UserError, match=cause):
        rank.command(arguments.split())
