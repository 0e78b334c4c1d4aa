"""Ray's speed with one worker and two, and what one update costs in bytes and time."""

import functools
import pickle
import statistics
import time
from collections.abc import Callable

from a2c.cluster.connection import connected
from a2c.cluster.placement import place
from benchmarks.runs import brief, folder_for_runs, train
from benchmarks.tables import header, row
from common.settings import Settings


def _milliseconds(job: Callable[[], object], times: int = 200) -> float:
    spans = []
    for _ in range(times):
        began = time.perf_counter()
        job()
        spans.append(time.perf_counter() - began)
    return 1000 * statistics.median(spans)


def _costs() -> None:
    """For a worker with 64 games of shards. Its round trip is timed with a one-step rollout."""
    from a2c.cluster.team import RayTeam
    from a2c.workers import combine
    from benchmarks.loop import Loop

    loop = Loop(threads=1, num_agents=64, num_scripts=0)
    part, learner = loop.team.collect(0), loop.learner
    header("One worker's update", "Cost")
    row("Weights out", f"{learner.lead().nbytes / 1000:.0f} KB")
    row("Gradient and counts back", f"{len(pickle.dumps(part)) / 1000:.0f} KB")
    row(
        "Driver: adding one worker's part",
        f"{_milliseconds(lambda: combine([part] * 64)) / 64:.2f} ms",
    )
    row(
        "Driver: Adam",
        f"{_milliseconds(lambda: learner.apply(part.gradient, part.sums, 0)):.2f} ms",
    )
    for label, games, nsteps in (("64 games, 16 steps", 64, 16), ("1 game, 1 step", 1, 1)):
        team = RayTeam(Settings(num_agents=games, num_scripts=0, nsteps=nsteps), learner, 1, print)
        team.start({}, 0, 0)
        team.collect(0)
        before = time.process_time()
        row(f"Round trip, {label}", f"{_milliseconds(functools.partial(team.collect, 0)):.2f} ms")
        row("Driver's CPU for it", f"{1000 * (time.process_time() - before) / 200:.2f} ms")
        team.close()


def main() -> None:
    header("Workers", "Steps/s", "Against one")
    with folder_for_runs() as folder:
        speeds = []
        for workers in (1, 2):
            run = train(folder / str(workers), "--ray_workers", workers, *brief(2_000_000))
            speeds.append(run.speed)
            row(workers, f"{run.speed:,.0f}", f"{run.speed / speeds[0]:.2f}x")
    with connected(place("local", 1), 1):
        _costs()


if __name__ == "__main__":
    main()
