"""Watches, scores and records agents. With no flags, plays the newest run's best agent."""

import dataclasses
import functools
import json
import logging
import signal
from collections.abc import Sequence
from typing import Any

from a2c.players import AGENTS, Trained, find_trained, make_player
from common.cli.command import run_command
from common.cli.flags import parse_flags, path_flag, switch_flag
from common.config.options import Option
from common.config.settings import MAX_EPISODES, MAX_SEED, OPTIONS, Settings
from common.evaluation.replay import MAX_TRACKS, Track, load_replay
from common.evaluation.report import describe_scores
from common.evaluation.scoring import EvaluationSettings, Player, evaluate
from minigames.backends import BACKENDS, check_backend
from minigames.errors import UserError
from minigames.spec.maps import find_map
from minigames.spec.physics import Physics
from viewer.outputs import check_outputs, game_replay_saver, is_game_replay, show, write_outputs

FLAGS = {
    "run_dir": path_flag("A run's folder or a checkpoint file. By default the newest run."),
    "checkpoint": Option("Which of the run's checkpoints.", choices=("best", "latest")),
    "agent": Option("trained, script or random. Several (trained,script) play side by side."),
    "map": Option("The minigame. By default the run's."),
    "backend": OPTIONS["backend"],
    "physics": OPTIONS["physics"],
    "step_mul": dataclasses.replace(
        OPTIONS["step_mul"], help="Game loops in a step. By default the run's."
    ),
    "episodes": Option("Score this many episodes instead of watching.", int, 1, MAX_EPISODES),
    "seed": Option("Decides the episodes, none of which training has seen.", int, 0, MAX_SEED),
    "greedy": switch_flag("Take the most likely action instead of sampling."),
    "video": path_flag("Write the first episode to this .mp4 or .gif file."),
    "save_replay": path_flag(
        "Write the first episode to this replay file (the game's own, if .SC2Replay)."
    ),
    "replay": path_flag("Play this replay file. A .SC2Replay plays in the game."),
    "export": path_flag("Write the trained agent to this new folder as a TensorFlow SavedModel."),
    "json": switch_flag("Open no window, and print the scores as one JSON object."),
}
DEFAULTS = {"checkpoint": "best", "backend": "sim", "seed": 0}

log = logging.getLogger("sc2-a2c")


def _agent_names(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",") if name.strip()]
    if not 1 <= len(names) <= MAX_TRACKS or not set(names) <= set(AGENTS):
        raise UserError(f"--agent takes up to {MAX_TRACKS} of {', '.join(AGENTS)}, not {text!r}.")
    return names


def _choose(flags: dict[str, Any]) -> tuple[list[str], Trained | None, Settings]:
    """The agents, the trained one if it is needed, and the settings that they play under."""
    names = _agent_names(flags.get("agent", "trained"))
    map_name = find_map(flags["map"]).name if "map" in flags else None
    settings, trained = Settings(map=map_name) if map_name else Settings(), None
    if "trained" in names or "run_dir" in flags:
        trained = find_trained(flags.get("run_dir"), flags["checkpoint"], map_name, settings.map)
    if trained:
        settings = trained.checkpoint.settings
        if map_name not in (None, settings.map):
            raise UserError(f"That agent was trained on {settings.map}, not {map_name}.")
        if "trained" in names:
            log.info("%s", trained.description)
    elif "trained" in names:
        if "agent" in flags:
            raise UserError(f"There is no trained agent for {settings.map}. Train one first.")
        log.info("No run found, and no agent is shipped for %s. Playing its script.", settings.map)
        names = ["script"]
    if flags.get("greedy") and "trained" not in names:
        raise UserError("--greedy is for a trained agent.")
    return names, trained, settings


def _watch(players: list[Player], conditions: EvaluationSettings) -> None:
    @functools.lru_cache(1)
    def episode(number: int) -> list[Track]:
        one = dataclasses.replace(conditions, episodes=1, first_episode=number)
        results = [evaluate(player, one, record=True) for player in players]
        for result in results:
            print(describe_scores(result.summary()))
        return [result.track for result in results if result.track]

    show(episode)


def _play(flags: dict[str, Any]) -> None:
    names, trained, settings = _choose(flags)
    spec, step_mul = find_map(settings.map), flags.get("step_mul", settings.step_mul)
    check_backend(flags["backend"], spec.name)
    players = [
        make_player(name, spec, step_mul, trained, flags.get("greedy", False)) for name in names
    ]
    conditions = EvaluationSettings(
        spec, flags.get("episodes", 1), flags["backend"], step_mul, flags["seed"]
    )
    takes = BACKENDS[flags["backend"]].options
    if "physics" in takes:
        conditions.backend_options["physics"] = Physics(**flags.get("physics", settings.physics))
    elif "physics" in flags:
        raise UserError("--physics is for the simulator. The game has its own.")
    if "on_replay" in takes:
        conditions.backend_options["on_replay"] = game_replay_saver(
            flags.get("save_replay"), spec.name
        )
        if is_game_replay(flags.get("save_replay")):
            del flags["save_replay"]
            flags.setdefault("episodes", 1)
    elif is_game_replay(flags.get("save_replay")):
        raise UserError(
            "Only the game writes a .SC2Replay. Add --backend sc2, or use another name."
        )
    record = "video" in flags or "save_replay" in flags
    if not (record or "episodes" in flags or flags.get("json")):
        _watch(players, conditions)
        return
    results = [evaluate(player, conditions, record) for player in players]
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
    if clash := sorted(flags.keys() - {"export", "run_dir", "map", "json", *DEFAULTS}):
        raise UserError(f"--{clash[0]} cannot go with --export, which plays nothing.")
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Export to a new folder.")
    _, trained, settings = _choose(flags | {"agent": "trained"})
    assert trained
    from a2c.export import export
    from a2c.networks.weights import load_network

    export(load_network(trained.checkpoint), trained.checkpoint, folder)
    text = f"Exported to {folder}. Its README.md describes the inputs and outputs."
    print(json.dumps({"map": settings.map, "export": str(folder)}) if flags.get("json") else text)


def command(arguments: Sequence[str]) -> int:
    given = parse_flags(arguments, __doc__, FLAGS, DEFAULTS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that any game is closed.
    check_outputs(given.get("video"), given.get("save_replay"))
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
        _play(DEFAULTS | given)
    return 0


def main() -> None:
    run_command(command)


if __name__ == "__main__":
    main()
