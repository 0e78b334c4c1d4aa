"""Ray's speed with one worker and two, and what one update costs in bytes and time."""

import pickle
import statistics
import time
from collections.abc import Callable

from a2c.acting.rollout import Minibatch
from a2c.algorithms.losses import Coefficients
from a2c.cluster.connection import connected
from a2c.cluster.placement import place
from a2c.training.gradients import add_gradients
from a2c.training.schedule import Teaching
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
    from a2c.cluster.pool import RayPool
    from benchmarks.loop import Loop

    loop = Loop(threads=1, num_agents=_GAMES, num_scripts=0)
    _, counts = loop.pool.collect(Teaching())
    part = loop.pool.gradient(Minibatch(), Coefficients(1, 1, 0, 0))
    optimiser = _milliseconds(lambda: loop.learner.update(lambda *_: part, counts, loop.rates, 0))
    adding = _milliseconds(lambda: add_gradients([part] * 64)) / 64
    loop.pool = RayPool(loop.settings, loop.network, 1, lambda: None)
    loop.pool.start({}, 0, 0)
    loop.update()
    sizes = loop.learner.weights.get().nbytes, len(pickle.dumps(part))
    before = time.process_time()
    trip = _milliseconds(loop.update) - optimiser
    calling = 1000 * (time.process_time() - before) / _TIMES - optimiser
    header(f"One worker's update: {_GAMES} games of shards, 16 steps each", "Cost")
    row("Weights out; gradient and counts back", "; ".join(f"{s / 1000:.0f} KB" for s in sizes))
    row("Round trips, with the rollout and its gradient", f"{trip:.1f} ms")
    row("The trainer's CPU for the calls and the sum", f"{calling + adding:.2f} ms")
    row("The optimiser", f"{optimiser:.2f} ms")
    each = calling + adding + 8 * sum(sizes) / _BITS_A_MILLISECOND
    header("Workers", "Simulator, steps/s", "Real game, steps/s")
    for workers in (1, 16, 128):
        driver = workers * each + optimiser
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
                *("--num_scripts", games // 4, *brief(300_000)),
            )
            speeds.append(run.speed)
            row(workers, games, f"{run.speed:,.0f}", f"{speeds[0] / run.speed:.2f}x")
    with connected(place("local", 1), 1):
        _estimate()


if __name__ == "__main__":
    main()
