"""One learner for each of several maps, in folders side by side."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from a2c.api import resume, train
from common.config.settings import overlay
from common.runs.context import inherit
from common.runs.folder import SERIES_FILE, RunFolder, check_vacant, locked, new_folder
from common.runs.results import Callback, Result
from common.storage import DamagedFile, Format, read_json, write_json
from minigames.backends import check_backend
from minigames.errors import UserError
from minigames.spec.maps import MAPS

FORMAT = Format("series", 1)

log = logging.getLogger("sc2-a2c")


def begin_series(
    maps: list[str], given: Mapping[str, Any], path: Path | None, init_from: Path | None
) -> Path:
    """Checks every map's settings before any of them trains, and writes the plan down."""
    for name in maps:
        settings, _ = inherit({**given, "map": name}, init_from)
        check_backend(settings.backend, name)
    path = path or new_folder("maps")
    check_vacant(path)
    path.mkdir(parents=True, exist_ok=True)
    source = str(init_from.resolve()) if init_from else None
    write_json(
        path / SERIES_FILE, FORMAT, {"maps": maps, "settings": dict(given), "init_from": source}
    )
    return path


def _read_plan(path: Path) -> dict[str, Any]:
    try:
        plan = read_json(path / SERIES_FILE, FORMAT)
        return {name: plan[name] for name in ("maps", "settings", "init_from")}
    except (DamagedFile, KeyError):
        maps = [name for name in MAPS if RunFolder(path / name).exists()]
        if not maps:
            raise DamagedFile(f"{path / SERIES_FILE} is damaged, and no map has begun.") from None
        log.warning("%s is damaged. Going on with the maps that have begun.", path / SERIES_FILE)
        return {"maps": maps, "settings": {}, "init_from": None}


def run_series(
    path: Path, maps: list[str], overrides: Mapping[str, Any], callback: Callback, **ray: Any
) -> Iterator[Result]:
    """Trains or resumes each map in turn, until one is stopped. Any `maps` must be the plan's."""
    with locked(path):
        plan = _read_plan(path)
        if maps and maps != plan["maps"]:
            raise UserError(f"map cannot change on resume (the run has {','.join(plan['maps'])}).")
        given = overlay(plan["settings"], overrides)

        if budget := [f"--{name}" for name in ("timesteps", "minutes") if given.get(name)]:
            log.info(
                "Each of the %s maps gets the whole of %s.", len(plan["maps"]), " and ".join(budget)
            )

        def relay(progress: Any) -> bool | None:
            if given != plan["settings"]:  # The overrides were accepted: later maps get them too.
                plan["settings"] = given
                write_json(path / SERIES_FILE, FORMAT, plan)
            return callback(progress)

        for name in plan["maps"]:
            if RunFolder(path / name).exists():
                result = resume(path / name, callback=relay, **ray, **overrides)
            else:
                source = plan["init_from"]
                settings, _ = inherit({**given, "map": name}, source and Path(source))
                result = train(settings, path / name, init_from=source, callback=relay, **ray)
            yield result
            if not result.finished:
                return
