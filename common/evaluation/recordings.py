"""Finds the replays that `enjoy.py --record` wrote, and what they were played under."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from common.config.settings import parse_settings
from common.evaluation.replay import Track, load_replay
from common.evaluation.report import title_with_changes
from minigames.errors import UserError
from minigames.spec.physics import changed_numbers, physics_from

_PATTERN = "[!.]*.replay"


def read_recordings(source: Path) -> Iterator[tuple[Path, Track]]:
    """Every track in a replay, or in a folder of replays."""
    if not source.exists():
        raise UserError(f"There are no demonstrations at {source}.")
    paths = sorted(source.rglob(_PATTERN)) if source.is_dir() else [source]
    if not paths:
        raise UserError(f"There is no .replay file in {source}. enjoy.py --record writes them.")
    return ((path, track) for path in paths for track in load_replay(path))


def recorded_seeds(folder: Path, map_name: str) -> frozenset[int]:
    """The seeds of a map's episodes that are already in the folder."""
    seeds: set[int] = set()
    for path in folder.rglob(_PATTERN):
        with contextlib.suppress(UserError):
            seeds |= {track.seed for track in load_replay(path) if track.map == map_name}
    return frozenset(seeds)


def settings_of(track: Track) -> dict[str, Any]:
    """The settings that a run needs to play this episode again."""
    names = ("map", "variation", "step_mul", "screen", "minimap")
    physics = changed_numbers(physics_from(track.physics))
    return {name: getattr(track, name) for name in names} | {"physics": physics}


def describe_maps(recorded: list[dict[str, Any]]) -> str:
    titles = {title_with_changes(each["map"], each["variation"], {}) for each in recorded}
    return " and ".join(sorted(titles))


def with_recorded_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Fills in the map, `step_mul` and so on from any demonstrations, where they are not given."""
    given = parse_settings(given)
    if not given.get("demonstrations"):
        return given
    source = Path(given["demonstrations"])
    recorded = [settings_of(track) for _, track in read_recordings(source)]
    if "map" not in given:
        first = {name: recorded[0][name] for name in ("map", "variation")}
        if any(each | first != each for each in recorded):
            raise UserError(
                f"{source} has replays of {describe_maps(recorded)}. Choose one with --map."
            )
        given = first | given
    chosen = {"map": given["map"], "variation": given.get("variation", {})}
    recorded = [each for each in recorded if each | chosen == each]
    sizes = ("screen", "minimap") if given.get("interface") == "pysc2" else ()
    # A replay that differs from the first one is refused when it is loaded.
    taken = {name: each[name] for each in recorded[:1] for name in ("step_mul", "physics", *sizes)}
    return taken | given
