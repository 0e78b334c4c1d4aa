"""Ray's speed with one worker and two, and what one update costs in bytes and time."""

import pickle
import statistics
import time
from collections.abc import Callable

from a2c.cluster.connection import connected
from a2c.cluster.placement import place
from benchmarks.runs import brief, folder_for_runs, train
from benchmarks.tables import header, row

_GAMES, _TIMES = 32, 200
_BITS_A_MILLISECOND = 1e6  # Gigabit Ethernet.
_REAL_ROLLOUT = 640  # Milliseconds for 64 steps at 100 a second, four games at once.


def _milliseconds(job: Callable[[], object]) -> float:
    spans = []
    for _ in range(_TIMES):
        began = time.perf_counter()
        job()
        spans.append(time.perf_counter() - began)
    return 1000 * statistics.median(spans)


def _estimate() -> None:
    """Measures one worker's update, and scales up the parts that the driver does in turn."""
    from a2c.acting.pool import combine
    from a2c.cluster.pool import RayPool
    from benchmarks.loop import Loop

    loop = Loop(threads=1, num_agents=_GAMES, num_scripts=0)
    part, learner = loop.pool.collect(0), loop.learner
    pool = RayPool(loop.settings, learner, 1, lambda: None)
    pool.start({}, 0, 0)
    pool.collect(0)
    sizes = learner.get_weights().nbytes, len(pickle.dumps(part))
    before = time.process_time()
    trip = _milliseconds(lambda: pool.collect(0))
    calling = 1000 * (time.process_time() - before) / _TIMES
    adding = _milliseconds(lambda: combine([part] * 64)) / 64
    adam = _milliseconds(lambda: learner.apply(part.gradient, part.sums, 0))
    header(f"One worker's update: {_GAMES} games of shards, 16 steps each", "Cost")
    row("Weights out; gradient and counts back", "; ".join(f"{s / 1000:.0f} KB" for s in sizes))
    row("Round trip, with the rollout and its gradient", f"{trip:.1f} ms")
    row("The driver's CPU for the call and the sum", f"{calling + adding:.2f} ms")
    row("Adam", f"{adam:.2f} ms")
    each = calling + adding + 8 * sum(sizes) / _BITS_A_MILLISECOND
    header("Workers", "Simulator, steps/s", "Real game, steps/s")
    for workers in (1, 16, 128):
        driver = workers * each + adam
        speeds = (_GAMES * 16 / (trip + driver), 4 * 64 / (_REAL_ROLLOUT + trip + driver))
        row(workers, *(f"{round(1000 * workers * speed, -2):,.0f}" for speed in speeds))


def main() -> None:
    header("Workers", "Games of shards", "Steps/s", "Two workers against this")
    with folder_for_runs() as folder:
        speeds = []
        for workers, games in ((2, 128), (1, 128), (1, 64)):
            run = train(
                folder / f"{workers}-{games}",
                *("--ray_workers", workers, "--num_agents", games * 3 // 4),
                *("--num_scripts", games // 4, *brief(1_500_000)),
            )
            speeds.append(run.speed)
            row(workers, games, f"{run.speed:,.0f}", f"{speeds[0] / run.speed:.2f}x")
    with connected(place("local", 1), 1):
        _estimate()


if __name__ == "__main__":
    main()
