"""Watches, scores and records agents. With no flags, plays the newest run's best agent."""

import dataclasses
import functools
import json
import logging
import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from a2c.players import Entrant, choose, line_up, load_trained
from common.cli.command import run_command
from common.cli.flags import parse_flags, path_flag, switch_flag
from common.config.options import Option
from common.config.playing import PLAY_OPTIONS
from common.evaluation.replay import Track, load_replay
from common.evaluation.report import describe_scores
from common.evaluation.scoring import Evaluation, evaluate, one_by_one
from common.runs.search import NoAgent
from minigames.backends import BACKENDS
from minigames.errors import PlayerQuit, UserError
from viewer.outputs import (
    check_outputs,
    game_replay_saver,
    is_game_replay,
    record_in,
    show,
    write_outputs,
)

FLAGS = {
    "run_dir": path_flag(
        "A run's folder or a checkpoint, by default the newest. Several (A,B) play side by side."
    ),
    "agent": Option(
        "trained, script, random, human or FILE.py:Name. Several (A,B) play side by side."
    ),
    **PLAY_OPTIONS,
    "video": path_flag("Write the first episode to this .mp4 or .gif file."),
    "save_replay": path_flag(
        "Write the first episode to this replay file (the game's own, if .SC2Replay)."
    ),
    "record": path_flag("Write every episode to this folder, as replays that can teach."),
    "replay": path_flag("Play this replay file. A .SC2Replay plays in the game."),
    "export": path_flag("Write the trained agent to this new folder as a TensorFlow SavedModel."),
    "json": switch_flag("Open no window, and print the scores as one JSON object."),
}
DEFAULTS = {"checkpoint": "best", "backend": "sim", "seed": 0}

log = logging.getLogger("sc2-a2c")


def _listed(text: str) -> list[str]:
    """A comma may also be part of a path."""
    file, _, name = text.rpartition(":")
    whole = file if name.isidentifier() and file.endswith(".py") else text
    return [text] if os.path.exists(whole) else [n.strip() for n in text.split(",") if n.strip()]


def _watch(entrants: list[Entrant]) -> None:
    @functools.lru_cache(1)
    def episode(number: int) -> list[Track]:
        results = [
            evaluate(player, dataclasses.replace(conditions, first_episode=number), record=True)
            for player, conditions in entrants
        ]
        for result in results:
            print(describe_scores(result.summary()))
        return [result.track for result in results if result.track]

    show(episode)


def _record(entrant: Entrant, folder: Path) -> Evaluation:
    """Each episode is written as it ends. A person who quits is scored on those that did."""
    results: list[Evaluation] = []
    try:
        for result in one_by_one(*entrant):
            assert result.track
            record_in(folder, result.track)
            results.append(result._replace(track=None) if results else result)
    except PlayerQuit:
        if not results:
            raise
    log.info("Saved %s replay%s in %s", len(results), "s" * (len(results) > 1), folder.resolve())
    return results[0]._replace(scores=[result.scores[0] for result in results])


def _line_up(flags: dict[str, Any]) -> list[Entrant]:
    try:
        return line_up(_listed(flags.get("agent", "trained")), flags)
    except NoAgent:
        if flags.keys() & {"agent", "run_dir"}:
            raise
    log.info("No run found, and no agent is shipped for this map. Playing its script.")
    return line_up(["script"], flags)


def _play(flags: dict[str, Any]) -> None:
    takes_replay = "on_replay" in BACKENDS[flags["backend"]].options
    if is_game_replay(flags.get("save_replay")) and not takes_replay:
        raise UserError(
            "Only the game writes a .SC2Replay. Add --backend sc2, or use another name."
        )
    entrants = _line_up(flags)
    if takes_replay:
        saver = game_replay_saver(flags.get("save_replay"), entrants[0].conditions.map.name)
        for _, conditions in entrants:
            conditions.backend_options["on_replay"] = saver
        if is_game_replay(flags.get("save_replay")):
            del flags["save_replay"]
            flags.setdefault("episodes", 1)
    keep_first = "video" in flags or "save_replay" in flags
    if "record" in flags:
        flags["record"].mkdir(parents=True, exist_ok=True)
        results = [_record(entrant, flags["record"]) for entrant in entrants]
    elif keep_first or "episodes" in flags or flags.get("json"):
        results = [evaluate(*entrant, keep_first) for entrant in entrants]
    else:
        _watch(entrants)
        return
    tracks = [result.track for result in results if result.track]
    write_outputs(tracks, flags.get("video"), flags.get("save_replay"))
    _print([result.summary() for result in results], flags)


def _print(summaries: list[dict[str, Any]], flags: dict[str, Any]) -> None:
    """With several agents, the JSON object is the first one's, with all of them under "agents"."""
    if flags.get("json"):
        print(json.dumps(summaries[0] | ({"agents": summaries} if len(summaries) > 1 else {})))
    else:
        print("\n".join(map(describe_scores, summaries)))


def _replay(flags: dict[str, Any]) -> None:
    tracks = load_replay(flags["replay"])
    write_outputs(tracks, flags.get("video"), flags.get("save_replay"))
    if flags.get("json"):
        _print([track.summary() for track in tracks], flags)
    elif not flags.keys() & {"video", "save_replay"}:
        show(lambda _: tracks)


def _replay_in_game(flags: dict[str, Any]) -> None:
    from minigames.sc2.client.playback import play_in_game

    if flags.get("backend") == "sim":
        raise UserError("Only the game plays a .SC2Replay. Use --backend sc2.")
    summary = play_in_game(flags["replay"], watch=not flags.get("json"))
    text = "The replay of {map} ({label}) ends on a score of {mean:.0f}.".format(**summary)
    print(json.dumps(summary) if flags.get("json") else text)


def _export(flags: dict[str, Any]) -> None:
    folder = flags["export"]
    if clash := sorted(flags.keys() - {"export", "run_dir", "map", "policy", "json", *DEFAULTS}):
        raise UserError(f"--{clash[0]} cannot go with --export, which plays nothing.")
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Export to a new folder.")
    (trained, *others), spec, settings = choose(["trained"], flags)
    if others:
        raise UserError("--export takes one run.")
    network = load_trained(trained, spec, flags.get("policy"))
    from a2c.export import export

    export(network, trained.checkpoint, folder)
    text = f"Exported to {folder}. Its README.md describes the inputs and outputs."
    print(json.dumps({"map": settings.map, "export": str(folder)}) if flags.get("json") else text)


def command(arguments: Sequence[str]) -> int:
    given = parse_flags(arguments, __doc__, FLAGS, DEFAULTS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that any game is closed.
    check_outputs(given.get("video"), given.get("save_replay"))
    if "run_dir" in given:
        given["run_dir"] = [Path(name).expanduser() for name in _listed(str(given["run_dir"]))]
    if "replay" in given:
        in_game = is_game_replay(given["replay"])
        allowed = (
            {"replay", "json", "backend"} if in_game else {"replay", "json", "video", "save_replay"}
        )
        if clash := sorted(given.keys() - allowed):
            raise UserError(
                f"--{clash[0]} cannot go with this --replay, which shows what was recorded."
            )
        (_replay_in_game if in_game else _replay)(given)
    elif "export" in given:
        _export(DEFAULTS | given)
    else:
        try:
            _play(DEFAULTS | given)
        except PlayerQuit as notice:
            log.info("%s", notice)
    return 0


def main() -> None:
    run_command(command)


if __name__ == "__main__":
    main()
