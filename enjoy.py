"""Watches, scores and records agents. With no flags, plays the newest run's best agent."""

import contextlib
import dataclasses
import itertools
import json
import logging
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

if __name__ == "__main__":
    from start import ensure_environment

    ensure_environment("enjoy")  # It moves to .venv if this Python lacks our packages.

from a2c.evaluators import choose_map, find_runs, make_evaluators
from a2c.players import load_trained
from common.cli.command import run_command
from common.cli.flags import parse_flags, path_flag, switch_flag
from common.config.options import Option
from common.config.playing import PLAY_OPTIONS
from common.config.settings import MAX_EPISODES
from common.config.user_code import split_list
from common.evaluation.episodes import Evaluator, play_in_turn
from common.evaluation.recordings import recorded_seeds
from common.evaluation.replay import Track, load_replay
from common.evaluation.report import describe_scores, prints_to_stderr
from common.evaluation.scoring import Evaluation, evaluate
from common.runs.search import NoAgent
from minigames.backends import BACKENDS
from minigames.errors import PlayerQuit, UserError
from minigames.spec.seeds import Purpose
from viewer.outputs import (
    Outputs,
    game_replay_saver,
    is_game_replay,
    record_in,
    show,
)

FLAGS = {
    "run_dir": path_flag(
        "A run's folder or a checkpoint, by default the newest. Several (A,B) play side by side."
    ),
    "agent": Option(
        "trained, script, random, human or FILE.py:Name. Several (A,B) play side by side."
    ),
    **PLAY_OPTIONS,
    "video": path_flag("Write the first episode as .mp4, .gif or .html, or one frame as .png."),
    "step": Option("The step after which a .png is drawn. By default the last.", int, 0, 10**6),
    "save_replay": path_flag(
        "Write the first episode to this replay file (the game's own, if .SC2Replay)."
    ),
    "record": path_flag("Add new episodes to this folder, as replays that can teach."),
    "replay": path_flag("Play this replay file. A .SC2Replay plays in the game."),
    "export": path_flag("Write the trained agent to this new folder as a TensorFlow SavedModel."),
    "json": switch_flag("Open no window, and print the scores as one JSON object."),
}
DEFAULTS = {"checkpoint": "best", "backend": "sim", "seed": 0}  # For --help.

Flags = dict[str, Any]

log = logging.getLogger("sc2-a2c")


def _outputs(flags: Flags) -> Outputs:
    return Outputs(flags.get("video"), flags.get("save_replay"), flags.get("step"))


def _allow_only(flags: Flags, allowed: set[str], reason: str) -> None:
    if clash := sorted(flags.keys() - allowed):
        raise UserError(f"--{clash[0]} cannot go with {reason}.")


def _evaluators(flags: Flags) -> list[Evaluator]:
    try:
        return make_evaluators(split_list(flags.get("agent", "trained")), flags)
    except NoAgent:
        if flags.keys() & {"agent", "run_dir"}:
            raise
    log.info("No run found, and no agent is shipped for this map. Playing its script.")
    return make_evaluators(["script"], flags)


def _changed(evaluators: list[Evaluator], **changes: Any) -> list[Evaluator]:
    return [Evaluator(player, dataclasses.replace(old, **changes)) for player, old in evaluators]


def _for_recording(evaluators: list[Evaluator], folder: Path) -> list[Evaluator]:
    """Recordings have episodes of their own, and go on from those that the folder has."""
    folder.mkdir(parents=True, exist_ok=True)
    conditions = evaluators[0].conditions
    taught = conditions.taught | recorded_seeds(folder, conditions.map.name)
    return _changed(evaluators, purpose=Purpose.RECORDING, taught=taught)


def _play_in_turn(evaluators: list[Evaluator], flags: Flags, watched: bool) -> list[Evaluation]:
    """Each agent's scores over the episodes that ended, with its track of the first."""
    totals: list[Evaluation] = []

    def episodes() -> Iterator[list[Track]]:
        for results in play_in_turn(evaluators, flags.get("episode")):
            tracks = [result.track for result in results if result.track]
            if "record" in flags:
                record_in(flags["record"], tracks)
            if watched:
                print("\n".join(describe_scores(r.summary(), with_episodes=True) for r in results))
            for total, result in zip(totals, results, strict=False):
                total.scores.extend(result.scores)
            totals[:] = totals or results
            yield tracks

    try:
        if watched:
            show(episodes())
        else:
            for _ in itertools.islice(episodes(), 1 if "episode" in flags else None):
                pass
    except PlayerQuit:
        if not totals:
            raise
    if "record" in flags:
        count = sum(len(total.scores) for total in totals)
        log.info("Saved %s replay%s in %s", count, "s" * (count > 1), flags["record"].resolve())
    # The scores of watched episodes have been printed, so only their mean is left to say.
    return [t for t in totals if not watched or (len(t.scores) > 1 and "episode" not in flags)]


def _play(flags: Flags) -> list[Evaluation]:
    outputs, takes_replay = _outputs(flags), "on_replay" in BACKENDS[flags["backend"]].options
    if is_game_replay(outputs.replay) and not takes_replay:
        raise UserError(
            "Only the game writes a .SC2Replay. Add --backend sc2, or use another name."
        )
    if {"episode", "record"} <= flags.keys():
        raise UserError("--episode cannot go with --record, which plays episodes of its own.")
    evaluators = _evaluators(flags)
    is_human = "human" in split_list(flags.get("agent", "").lower())
    is_batch = bool(flags.keys() & {"episodes", "record"}) and "episode" not in flags
    watched = not (outputs.video or outputs.replay or flags.get("json")) and (
        is_human or not is_batch
    )
    if watched and "episodes" not in flags and not isinstance(flags.get("episode"), str):
        evaluators = _changed(evaluators, episodes=MAX_EPISODES)
    if "record" in flags:
        evaluators = _for_recording(evaluators, flags["record"])
    if takes_replay:
        saver = game_replay_saver(outputs.replay, evaluators[0].conditions.map.name)
        for evaluator in evaluators:
            evaluator.conditions.backend_options["on_replay"] = saver
        if is_game_replay(outputs.replay):
            outputs = outputs._replace(replay=None)
    if watched or flags.keys() & {"episode", "record"}:
        results = _play_in_turn(evaluators, flags, watched)
    else:
        keep_first = bool(outputs.video or outputs.replay)
        results = [evaluate(*evaluator, record=keep_first) for evaluator in evaluators]
    outputs.write([result.track for result in results if result.track])
    return results


def _as_json(summaries: list[dict[str, Any]]) -> str:
    """With several agents, the object is the first one's, with all of them under "agents"."""
    return json.dumps(summaries[0] | ({"agents": summaries} if len(summaries) > 1 else {}))


def _score(flags: Flags) -> str:
    summaries = [result.summary() for result in _play({"backend": "sim"} | flags)]
    if flags.get("json"):
        return _as_json(summaries)
    return "\n".join(describe_scores(summary, with_episodes=True) for summary in summaries)


def _replay(flags: Flags) -> str:
    allowed = {"replay", "json", "video", "step", "save_replay"}
    _allow_only(flags, allowed, "this --replay, which shows what was recorded")
    tracks = load_replay(flags["replay"])
    _outputs(flags).write(tracks)
    if flags.get("json"):
        return _as_json([track.summary() for track in tracks])
    if not flags.keys() & {"video", "save_replay"}:
        show([tracks])
    return ""


def _replay_in_game(flags: Flags) -> str:
    _allow_only(flags, {"replay", "json", "backend"}, "this --replay, which the game plays")
    if flags.get("backend") == "sim":
        raise UserError("Only the game plays a .SC2Replay. Use --backend sc2.")
    from minigames.sc2.client.playback import play_in_game

    summary = play_in_game(flags["replay"], watch=not flags.get("json"))
    text = "The replay of {map} ({label}) ends on a score of {mean:.0f}.".format(**summary)
    return json.dumps(summary) if flags.get("json") else text


def _export(flags: Flags) -> str:
    allowed = {"export", "run_dir", "checkpoint", "map", "policy", "json"}
    _allow_only(flags, allowed, "--export, which plays nothing")
    folder = flags["export"]
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Export to a new folder.")
    trained, *others = find_runs(["trained"], flags)
    if others:
        raise UserError("--export takes one run.")
    spec = choose_map(trained.checkpoint.settings, flags)
    network = load_trained(trained, spec, flags.get("policy"))
    from a2c.export import export

    export(network, trained.checkpoint, folder)
    text = f"Exported to {folder}. Its README.md describes the inputs and outputs."
    return json.dumps({"map": spec.name, "export": str(folder)}) if flags.get("json") else text


def command(arguments: Sequence[str]) -> int:
    flags = parse_flags(arguments, __doc__, FLAGS, DEFAULTS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that any game is closed.
    _outputs(flags).check()
    if "run_dir" in flags:
        flags["run_dir"] = [Path(name).expanduser() for name in split_list(str(flags["run_dir"]))]
    if "replay" in flags:
        task = _replay_in_game if is_game_replay(flags["replay"]) else _replay
    else:
        task = _export if "export" in flags else _score
    try:
        with prints_to_stderr() if flags.get("json") else contextlib.nullcontext():
            result = task(flags)
    except PlayerQuit as notice:
        log.info("%s", notice)
        return 0
    if result:
        print(result)
    return 0


def main() -> None:
    run_command(command)


if __name__ == "__main__":
    main()
