"""Compares the simulator with a recording of the real game: fidelity.py FILE [--json]."""

import collections
import gzip
import json
import statistics
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # So that it runs as a file too.

from benchmarks.rerun import KINDS, Episode, Rerun
from common.cli.command import run_command
from common.cli.flags import parse_flags, switch_flag
from common.config.options import Option
from minigames.errors import UserError
from minigames.sim.rules.fight import CLUMP
from minigames.sim.state import SCAN_PERIOD
from minigames.spec.maps import Map, find_map
from minigames.spec.physics import Physics
from minigames.units import SHARD

FLAGS = {
    "json": switch_flag("Print one JSON object."),
    "repeats": Option("Re-runs of each fight, with different random numbers.", int, 1, 100),
    "reach": Option("The shards' pick-up reach.", float, 0, 10),
    "delay": Option("Loops from a shard's finding a marine to its vanishing.", int, 0, 7),
}
DEFAULTS = {"repeats": 5, "reach": Physics().shard_reach, "delay": Physics().shard_delay}
POINTS = {"Marine": -1, "Roach": 10, "Zergling": 5, "Baneling": 5}
_GRACE_LOOPS = 160
_MAX_BYTES = 2**28


class Outcome(NamedTuple):
    """One stretch of play, real or simulated."""

    score: int
    events: dict[int, int]  # By unit id, the loop at which it died, vanished or was trained.


def _centre(unit: dict[str, Any]) -> tuple[float, float]:
    x, y = unit.get("pos") or (unit["cell"][0] + 0.5, unit["cell"][1] + 0.5)
    return x, y


def rerun_shards(run: Rerun) -> tuple[Outcome, Outcome]:
    """Waves appear as recorded. What is left of the last one then counts as missed."""
    episode, births = run.episode, collections.defaultdict(list)
    delay = int(run.sim.games["physics"]["shard_delay"][0])
    for unit in episode["units"]:
        births[unit["born"]].append(unit)
    for loop in range(episode["loops"]):
        if loop in births:
            run.discard(SHARD)
        for unit in births.get(loop, ()):
            # A shard can vanish on one loop in 8, set by its slot. It scans `delay` loops earlier.
            phase = (unit["slot"] - episode["start_loop"] + 1 - delay) % SCAN_PERIOD
            x, y = _centre(unit)
            run.add(unit, x, y, phase)
        run.advance()
    real = {u["id"]: u["gone"] for u in episode["units"] if u.get("fate") == "collected"}
    return Outcome(len(real), real), Outcome(len(run.gone), run.gone)


def _rerun_marines(run: Rerun, seed: int) -> tuple[Outcome, Outcome]:
    """The map's own start, with the SCVs in their recorded cells."""
    episode, units = run.episode, run.units
    run.sim.start(np.ones(1, bool), np.array([seed]))
    recorded = collections.defaultdict(list)
    for unit in episode["units"]:
        recorded[KINDS[unit["type"]]].append(unit)
    for slot, unit in zip(
        np.flatnonzero(units["kind"] == KINDS["SCV"]), recorded[KINDS["SCV"]], strict=False
    ):
        units["x"][slot], units["y"][slot] = _centre(unit)
    known: set[int] = set()
    born: dict[int, int] = {}
    while run.loop < episode["loops"]:
        if run.sim.games["serial"][0] > len(known):  # New units take the next id of their kind.
            for unit in units[units["tag"] > 0]:
                if unit["tag"] not in known and recorded[unit["kind"]]:
                    twins = recorded[unit["kind"]]
                    cell = [int(unit["x"]), int(unit["y"])]
                    twin = next(
                        (u for u in twins if u["cell"] == cell and u["type"] != "Marine"), twins[0]
                    )
                    twins.remove(twin)
                    run.tags[twin["id"]], born[twin["id"]] = int(unit["tag"]), run.loop
                known.add(unit["tag"])
        run.advance(rules=True)
    real = {u["id"]: u["born"] for u in episode["units"] if u["born"] > 0}
    trained = int(run.sim.games["score"][0])
    return Outcome(episode["score"], real), Outcome(
        trained, {i: born[i] for i in real if i in born}
    )


def _starting_points(wave: list[dict[str, Any]], spec: Map, rng: np.random.Generator) -> np.ndarray:
    """[unit, 2]: a random start among those that agree with the recorded cells."""
    cells = np.array([unit["cell"] for unit in wave], float)
    if spec.fog:
        return cells + rng.random(cells.shape)
    ours = np.array([unit["owner"] == 1 for unit in wave])
    points = cells + np.where(ours[:, None], rng.random(2), rng.random(2))  # Each side is a line.
    if spec.name == "DefeatZerglingsAndBanelings" and (~ours).sum() == len(CLUMP):
        lowest_anchors = cells[~ours] - CLUMP
        low, high = lowest_anchors.max(0), lowest_anchors.min(0) + 1
        points[~ours] = low + (high - low) * rng.random(2) + CLUMP
    return points


def _rerun_fight(run: Rerun, spec: Map, seed: int) -> tuple[Outcome, Outcome]:
    """The first wave. Where the real one ended early, the simulated one has time to end too."""
    episode, rng = run.episode, np.random.default_rng(seed)
    first = min(unit["born"] for unit in episode["units"])
    wave = [unit for unit in episode["units"] if unit["born"] <= first + 2]
    end = min([u["born"] for u in episode["units"] if u not in wave] + [episode["loops"]])
    marines = [unit["id"] for unit in wave if unit["owner"] == 1]
    enemies = [unit["id"] for unit in wave if unit["owner"] == 2]
    for unit, (x, y) in zip(wave, _starting_points(wave, spec, rng), strict=True):
        run.add(unit, x, y)
    run.settle()
    real = {u["id"]: u["gone"] for u in wave if u.get("fate") == "killed" and u["gone"] <= end}

    attacked = list(
        dict.fromkeys(c[6] for c in episode["commands"] if c[1] == "attack" and c[6] in real)
    )

    def adapt(command: list) -> list:
        """Units die at other moments here, so two kinds of order are read as they were meant.

        One for the whole army goes to the whole simulated army. And an attack on one of the
        recording's victims goes to the first of them that is still alive, in the order attacked.
        """
        loop, ability, queued, selected, x, y, target = command
        if loop >= end:
            return [loop, "none", *command[2:]]
        if all(id_ in selected for id_ in marines if real.get(id_, loop + 1) > loop):
            selected = marines
        if ability == "attack" and target in enemies and target in attacked:
            target = next((id_ for id_ in attacked if id_ in enemies and run.is_alive(id_)), target)
        return [loop, ability, queued, selected, x, y, target]

    while (
        run.loop < min(end + _GRACE_LOOPS, spec.loops)
        and any(map(run.is_alive, marines))
        and any(map(run.is_alive, enemies))
    ):
        run.advance(adapt=adapt)
    points = POINTS | ({"Zergling": 1} if spec.fog else {})
    worth = {unit["id"]: points[unit["type"]] for unit in wave}
    return Outcome(sum(map(worth.__getitem__, real)), real), Outcome(
        sum(map(worth.__getitem__, run.gone)), run.gone
    )


def _first_events(episodes: list[Episode], outcomes: list[Outcome]) -> dict[str, float]:
    """For each type of unit, the median loop of the first event that befell one."""
    loops = collections.defaultdict(list)
    for episode, outcome in zip(episodes, outcomes, strict=True):
        firsts: dict[str, int] = {}
        for id_, loop in sorted(outcome.events.items(), key=lambda event: event[1]):
            firsts.setdefault(episode["units"][id_]["type"], loop)
        for name, loop in firsts.items():
            loops[name].append(loop)
    return {name: statistics.median(values) for name, values in sorted(loops.items())}


def _event_counts(episodes: list[Episode], outcomes: list[Outcome]) -> dict[str, float]:
    """For each type of unit, the mean number of events that befell one."""
    counts = collections.Counter(
        episode["units"][id_]["type"]
        for episode, outcome in zip(episodes, outcomes, strict=True)
        for id_ in outcome.events
    )
    return {name: count / len(episodes) for name, count in sorted(counts.items())}


def compare(
    recording: dict[str, Any], repeats: int = 5, physics: Physics | None = None
) -> dict[str, Any]:
    spec, physics = find_map(recording["map"]), physics or Physics()
    complete = [episode for episode in recording["episodes"] if episode["complete"]]
    if not complete or spec.rules in ("beacon", "minerals"):
        raise UserError("That recording has no complete episode of a map that can be re-run.")
    episodes = complete * (1 if spec.rules in ("shards", "marines") else repeats)
    pairs = []
    for seed, episode in enumerate(episodes):
        run = Rerun(spec, episode, seed, physics)
        if spec.rules == "shards":
            pairs.append(rerun_shards(run))
        else:
            pairs.append(
                _rerun_marines(run, seed)
                if spec.rules == "marines"
                else _rerun_fight(run, spec, seed)
            )
    real, sim = ([pair[side] for pair in pairs] for side in (0, 1))
    errors = [
        abs(s.events.get(id_, -99) - loop) for r, s in pairs for id_, loop in r.events.items()
    ]
    return {
        "map": spec.name,
        "episodes": len(complete),
        "real_mean": statistics.fmean(outcome.score for outcome in real),
        "sim_mean": statistics.fmean(outcome.score for outcome in sim),
        "same_loop": errors.count(0) / max(len(errors), 1),
        "within_8_loops": sum(error <= 8 for error in errors) / max(len(errors), 1),
        "real_first": _first_events(episodes, real),
        "sim_first": _first_events(episodes, sim),
        "real_events": _event_counts(episodes, real),
        "sim_events": _event_counts(episodes, sim),
        "real_scores": [outcome.score for outcome in real[: len(complete)]],
        "sim_scores": [outcome.score for outcome in sim],
    }


def read_recording(path: Path) -> dict[str, Any]:
    try:
        with gzip.open(path) as file:
            recording = json.loads(file.read(_MAX_BYTES))
        return {"map": recording["map"], "episodes": list(recording["episodes"])}
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not a whole .json.gz recording of under 256 MB.") from error


def command(arguments: Sequence[str]) -> int:
    files = [
        argument for argument in arguments if argument.endswith(".gz") or Path(argument).is_file()
    ]
    flags = DEFAULTS | parse_flags(
        [a for a in arguments if a not in files], __doc__, FLAGS, DEFAULTS
    )
    if len(files) != 1:
        raise UserError("Name one .json.gz recording.")
    physics = Physics(shard_reach=flags["reach"], shard_delay=flags["delay"])
    result = compare(read_recording(Path(files[0]).expanduser()), int(flags["repeats"]), physics)
    if flags.get("json"):
        print(json.dumps(result))
        return 0
    print(
        "{map}, {episodes} episodes: real {real_mean:.2f}, simulated {sim_mean:.2f}".format(
            **result
        )
    )
    print(
        "Events on the same loop {same_loop:.1%}, within 8 loops {within_8_loops:.1%}".format(
            **result
        )
    )
    for name, loop in result["real_first"].items():
        print(f"First {name}, median loop: real {loop}, simulated {result['sim_first'].get(name)}")
        real, simulated = result["real_events"][name], result["sim_events"].get(name, 0)
        print(f"{name} events an episode: real {real:.2f}, simulated {simulated:.2f}")
    return 0


if __name__ == "__main__":
    run_command(command)
