"""One learner for each of several maps, in folders side by side."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from a2c.api import resume, train
from common.config.settings import Settings, overlay
from common.runs.context import find_agent
from common.runs.folder import SERIES_FILE, RunFolder, check_vacant, locked, new_folder
from common.runs.results import Callback, Result
from common.storage import Format, read_json, write_json
from minigames.backends import check_backend
from minigames.errors import UserError

FORMAT = Format("series", 1)


def begin_series(
    maps: list[str], given: Mapping[str, Any], path: Path | None, init_from: Path | None
) -> Path:
    """Checks every map's settings before any of them trains, and writes the plan down."""
    for name in maps:
        check_backend(Settings(**given, map=name).backend, name)
        if init_from:
            find_agent(init_from, map_name=name)
    path = path or new_folder("maps")
    check_vacant(path)
    path.mkdir(parents=True, exist_ok=True)
    source = str(init_from.resolve()) if init_from else None
    write_json(
        path / SERIES_FILE, FORMAT, {"maps": maps, "settings": dict(given), "init_from": source}
    )
    return path


def run_series(
    path: Path, maps: list[str], overrides: Mapping[str, Any], callback: Callback, **ray: Any
) -> Iterator[Result]:
    """Trains or resumes each map in turn, until one is stopped. Any `maps` must be the plan's."""
    with locked(path):
        plan = read_json(path / SERIES_FILE, FORMAT)
        if maps and maps != plan["maps"]:
            raise UserError(f"map cannot change on resume (the run has {','.join(plan['maps'])}).")
        given = overlay(plan["settings"], overrides)

        def relay(progress: Any) -> bool | None:
            if given != plan["settings"]:  # The overrides were accepted: later maps get them too.
                plan["settings"] = given
                write_json(path / SERIES_FILE, FORMAT, plan)
            return callback(progress)

        for name in plan["maps"]:
            if RunFolder(path / name).exists():
                result = resume(path / name, callback=relay, **ray, **overrides)
            else:
                settings = Settings(**given, map=name)
                source = plan["init_from"]
                result = train(settings, path / name, init_from=source, callback=relay, **ray)
            yield result
            if not result.finished:
                return
