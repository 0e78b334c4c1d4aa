"""The training loop: where its time goes, and its speed by map, policy and number of games."""

import argparse
import collections
import contextlib
import time
from collections.abc import Callable
from typing import Any

from a2c.acting.policy import as_player
from a2c.acting.pool import ThreadPool
from a2c.networks.base import build_network
from a2c.process import tune_process, usable_cores
from a2c.training.learner import Learner
from a2c.training.schedule import Schedule
from benchmarks.tables import header, row
from common.config.settings import Settings
from common.evaluation.scoring import EvaluationSettings, evaluate
from common.runs.budget import Origin
from common.runs.metrics import Metrics
from minigames.spec.maps import MAPS

_SECONDS = 4


class Loop:
    """Updates from random weights, already compiled."""

    def __init__(self, **changes: Any) -> None:
        self.settings = settings = Settings(**changes)
        tune_process(settings, min(settings.threads, usable_cores()))
        self.network = build_network(settings)
        self.learner = Learner(settings, self.network)
        self.pool: Any = ThreadPool(settings, self.network)
        self.pool.start({}, 0)
        self.rates, self.handover = Schedule(settings, Origin()).at(Metrics(settings.critic_warmup))
        self.update()

    def update(self) -> float:
        counts = self.pool.collect(self.handover)
        self.learner.update(self.pool.gradient, counts, self.rates, 0)
        return counts.steps

    def speed(self) -> float:
        began, steps = time.perf_counter(), 0.0
        with contextlib.closing(self.pool):
            while time.perf_counter() - began < _SECONDS:
                steps += self.update()
        return steps / (time.perf_counter() - began)


def _shares(scripts: int, **changes: Any) -> list[str]:
    """One thread's half of the games, so that no time is counted twice."""
    loop = Loop(threads=1, num_agents=64 - scripts, num_scripts=scripts, **changes)
    runner, spent = loop.pool.workers[0].runner, collections.defaultdict[str, float](float)

    def time_calls(part: str, owner: object, *names: str) -> None:
        def timed(function: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any, **keywords: Any) -> Any:
                before = time.perf_counter()
                result = function(*arguments, **keywords)
                spent[part] += time.perf_counter() - before
                return result

            return call

        spent[part] += 0
        for name in names:
            setattr(owner, name, timed(getattr(owner, name)))

    time_calls("acting", runner.policy, "_step")
    time_calls("learning", loop.learner, "update")
    time_calls("simulator", runner.env.backend, "step", "start")
    time_calls("simulator", runner.env.controller, "observe", "decide")
    time_calls("script", runner.mixer, "guide")
    began = time.perf_counter()
    loop.speed()
    whole = time.perf_counter() - began
    return [f"{part / whole:.0%}" for part in (*spent.values(), whole - sum(spent.values()))]


def shares() -> None:
    header("Shards", "Network, acting", "Network, learning", "Simulator", "Script", "Python")
    row("While a quarter of the games are scripted", *_shares(16))
    row("After the hand-over", *_shares(0))
    row("The same, with `units`", *_shares(0, policy="units"))


def games() -> None:
    header("Games of shards, a quarter scripted", "Steps/s")
    for count in (64, 256, 1024, 4096):
        row(count, f"{Loop(num_agents=count * 3 // 4, num_scripts=count // 4).speed():,.0f}")


def _evaluation(loop: Loop, episodes: int) -> float:
    """Steps/s over the first seconds, which is all that a long map has time for."""
    times: list[float] = []

    def each_step() -> None:
        times.append(time.perf_counter())
        if len(times) > 3 and times[-1] - times[1] > _SECONDS / 2:
            raise TimeoutError

    network = loop.network
    with contextlib.suppress(TimeoutError):
        evaluate(as_player(network), EvaluationSettings(network.map, episodes), each_step=each_step)
    return episodes * (len(times) - 2) / (times[-1] - times[1])


def maps() -> None:
    header(
        "Map", "Attention, training", "Attention, evaluating", "FullyConv, training", "Evaluating"
    )
    for name in MAPS:
        speeds = []
        for policy in ("attention", "fullyconv"):
            loop = Loop(map=name, policy=policy)
            speeds += [loop.speed(), _evaluation(loop, 200)]
        row(name, *(f"{round(speed, -2):,.0f}" for speed in speeds))


def main() -> None:
    tables = {table.__name__: table for table in (shares, games, maps)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    tables[parser.parse_args().table]()


if __name__ == "__main__":
    main()
