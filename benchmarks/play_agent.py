"""Plays any pysc2 agent class against the server: play_agent MODULE:CLASS --map NAME."""

import argparse
import collections
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from common.cli.command import run_command
from common.evaluation.scoring import Evaluation, EvaluationSettings
from minigames.errors import UserError
from minigames.sc2.server.stand_in import install_simulator
from minigames.spec.maps import find_map


class Job(NamedTuple):
    """The defaults are those of pysc2's command line, with feature units."""

    agent: str
    map: str
    episodes: int = 20
    seed: int = 0
    step_mul: int = 8
    screen: int = 84
    minimap: int = 64
    feature_units: bool = True
    path: str = "."


def play_agent(job: Job, python: str = sys.executable) -> dict[str, Any]:
    """Sums the scores up. `errors` has each episode's crash, or None.

    An episode in which the agent crashes counts with the score that it had reached.
    """
    spec = find_map(job.map)
    if job.agent.count(":") != 1 or not all(job.agent.split(":")):
        raise UserError(f"Name the agent as module:Class, not {job.agent!r}.")
    if min(job.episodes, job.step_mul, job.screen, job.minimap) < 1 or not 0 <= job.seed < 2**32:
        raise UserError("Counts and sizes must be at least 1, and the seed from 0 to 2**32 - 1.")
    job = job._replace(map=spec.name, path=str(Path(job.path).expanduser().resolve()))
    with tempfile.TemporaryDirectory() as folder:
        game, answer = Path(folder, "game"), Path(folder, "result.json")
        install_simulator(game)
        loop = Path(__file__).with_name("agent_loop.py")
        done = subprocess.run(
            [python, str(loop), json.dumps(job._asdict()), str(answer)],
            env=os.environ | {"SC2PATH": str(game)},
            stdout=subprocess.DEVNULL,  # Agents print as they please.
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        if not answer.exists():
            last = (done.stderr.strip().splitlines() or ["no message"])[-1]
            raise UserError(f"{python} stopped with exit code {done.returncode}: {last}")
        result = json.loads(answer.read_bytes())
    if "error" in result:
        raise UserError(result["error"])
    settings = EvaluationSettings(spec, job.episodes, "sc2", job.step_mul, job.seed)
    evaluation = Evaluation(settings, job.agent, "simulated", result["scores"])
    return evaluation.summary() | {"errors": result["errors"]}


def mean_and_margin(result: dict[str, Any]) -> str:
    mean, interval = statistics.fmean(result["scores"]), result["interval"]
    return f"{mean:,.2f}" + (f" ± {interval[1] - mean:,.2f}" if interval else "")


def command(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", help="module:Class")
    parser.add_argument("--map", required=True)
    for name in ("episodes", "seed", "step_mul", "screen", "minimap"):
        parser.add_argument(f"--{name}", type=int, default=Job._field_defaults[name])
    parser.add_argument("--feature_units", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--path", default=".", help="The folder to import the agent from.")
    parser.add_argument("--python", default=sys.executable, help="One with the agent's pysc2.")
    parser.add_argument("--json", action="store_true", help="Print one JSON object.")
    flags = vars(parser.parse_args(arguments))
    result = play_agent(Job(**{name: flags[name] for name in Job._fields}), flags["python"])
    if flags["json"]:
        print(json.dumps(result))
        return 0
    print(
        f"{result['agent']} on {result['map']}, simulated: {mean_and_margin(result)} (95%),"
        f" from {result['min']} to {result['max']}, in {result['episodes']} episodes"
        f" with seed {result['seed']}"
    )
    for error, count in collections.Counter(filter(None, result["errors"])).most_common():
        print(f"Crashed in {count}: {error}")
    return 0


if __name__ == "__main__":
    run_command(command)
