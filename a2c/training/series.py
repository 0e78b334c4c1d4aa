"""Runs in folders side by side: one for each of several maps, and for each point of a sweep."""

import dataclasses
import itertools
import logging
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from a2c.api import check_parts, resume, train
from common.config.options import Sweep
from common.config.settings import OPTIONS, overlay, parse_settings, parse_stored_settings
from common.config.user_code import is_code
from common.runs.context import inherit
from common.runs.folder import SERIES_FILE, RunFolder, check_vacant, locked, new_folder
from common.runs.results import Callback, Result
from common.storage import DamagedFile, Format, read_json, write_json
from minigames.backends import check_backend
from minigames.errors import UserError
from minigames.spec.maps import MAPS

FORMAT = Format("series", 2)
MAX_RUNS = 1000

log = logging.getLogger("sc2-a2c")


@dataclasses.dataclass
class _Plan:
    maps: list[str]  # Their folders' names. It is empty in a sweep that names no map.
    settings: dict[str, Any]
    init_from: str | None
    # Version 1 had neither of these.
    sweep: dict[str, list[Any]] = dataclasses.field(default_factory=dict)
    own: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)  # By name in `maps`.

    def runs(self) -> dict[str, dict[str, Any]]:
        """Each folder's name and own settings. Seeds change last, to keep a sweep balanced."""
        names = sorted(self.sweep, key=lambda name: name != "seed")
        count = math.prod(map(len, self.sweep.values())) * max(len(self.maps), 1)
        if count > MAX_RUNS:
            raise UserError(f"A sweep has at most {MAX_RUNS:,} runs, not {count:,}.")
        runs = {}
        for values in itertools.product(*(self.sweep[name] for name in names)):
            point = parse_settings(dict(zip(names, values, strict=True)))
            words = [f"{name}={point[name]}" for name in sorted(point, key="seed".__eq__)]
            for name in self.maps or [""]:
                own = self.own.get(name, {"map": name} if name else {})
                runs["-".join([name] * (len(self.maps) > 1 or not words) + words)] = own | point
        return runs

    def write(self, path: Path) -> None:
        write_json(path / SERIES_FILE, FORMAT, vars(self))


def split_sweep(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """The settings with one value, and those with several."""
    sweep = {name: list(value) for name, value in given.items() if isinstance(value, Sweep)}
    return {name: value for name, value in given.items() if name not in sweep}, sweep


def code_in(given: Mapping[str, Any]) -> dict[str, Any]:
    """A plan only names it, so it has to be given to `run_series` too."""
    return {name: value for name, value in given.items() if OPTIONS[name].code and is_code(value)}


def _folder_names(maps: list[str]) -> list[str]:
    names = [name if name in MAPS else Path(name).stem for name in maps]
    if len(set(map(str.lower, names))) < len(names):
        raise UserError("Two of these maps would share a folder. Rename a variation's file.")
    return names


def begin_series(
    maps: list[str], given: Mapping[str, Any], path: Path | None, init_from: Path | None
) -> Path:
    """Checks every run's settings before any of them trains, and writes the plan down."""
    fixed, sweep = split_sweep(given)
    names, source = _folder_names(maps), str(init_from.resolve()) if init_from else None
    own = {name: parse_settings({"map": file}) for name, file in zip(names, maps, strict=True)}
    plan, checked = _Plan(names, parse_settings(fixed), source, sweep, own), set()
    for point in plan.runs().values():
        settings, _ = inherit(fixed | point, init_from)
        if (key := (settings.map, str(settings.variation), settings.step_mul)) not in checked:
            check_backend(settings.backend, settings.spec)
            check_parts(settings)
            checked.add(key)
    path = path or new_folder("sweep" if sweep else "maps")
    check_vacant(path)
    path.mkdir(parents=True, exist_ok=True)
    plan.write(path)
    return path


def _read_plan(path: Path) -> _Plan:
    try:
        content = read_json(path / SERIES_FILE, FORMAT)
        plan = _Plan(**{k: v for k, v in content.items() if k not in FORMAT.stamp()})
        plan.settings = parse_stored_settings(plan.settings)
        plan.own = {name: parse_stored_settings(own) for name, own in plan.own.items()}
        swept = [OPTIONS[name].kind in (int, float) for name in plan.sweep]
        if all(swept) and all(Path(name).name == name != ".." for name in plan.runs()):
            return plan
    except (DamagedFile, KeyError, TypeError, AttributeError):
        pass
    begun = sorted(folder.name for folder in path.glob("*/") if RunFolder(folder).exists())
    if not begun:
        raise DamagedFile(f"{path / SERIES_FILE} is damaged, and no map has begun.")
    log.warning("%s is damaged. Going on with the runs that have begun.", path / SERIES_FILE)
    return _Plan(begun, {}, None)


def _revised(plan: _Plan, maps: list[str], overrides: Mapping[str, Any]) -> _Plan:
    """A sweep may gain values, such as more seeds, but it has to vary the same settings."""
    fixed, sweep = split_sweep(overrides)
    if maps and plan.maps and _folder_names(maps) != plan.maps:
        raise UserError(f"map cannot change on resume (the run has {','.join(plan.maps)}).")
    for name in sweep.keys() - plan.sweep.keys():
        raise UserError(f"{name} cannot be swept on resume. Start a new sweep.")
    more = sweep | {name: [fixed.pop(name)] for name in plan.sweep.keys() & fixed.keys()}
    grown = {n: list(dict.fromkeys(values + more.get(n, []))) for n, values in plan.sweep.items()}
    settings = overlay(plan.settings, parse_settings(fixed))
    return dataclasses.replace(plan, settings=settings, sweep=grown)


def run_series(
    path: Path, maps: list[str], overrides: Mapping[str, Any], callback: Callback, **options: Any
) -> Iterator[Result]:
    """Trains or resumes each run in turn, until one is stopped. Any `maps` must be the plan's."""
    with locked(path):
        written = _read_plan(path)
        plan = _revised(written, maps, overrides)
        changes = {name: value for name, value in overrides.items() if name not in plan.sweep}
        runs = plan.runs()
        if budget := [f"--{name}" for name in ("timesteps", "minutes") if plan.settings.get(name)]:
            what = "runs" if plan.sweep else "maps"
            log.info(
                "Each of the %s %s gets the whole of %s.", len(runs), what, " and ".join(budget)
            )

        def relay(progress: Any) -> bool | None:
            nonlocal written
            if plan != written:  # The overrides were accepted: later runs get them too.
                plan.write(path)
                written = plan
            return callback(progress)

        for name, own in runs.items():
            if RunFolder(path / name).exists():
                result = resume(path / name, callback=relay, **options, **changes)
            else:
                source = plan.init_from
                settings, _ = inherit(plan.settings | own, Path(source) if source else None)
                result = train(settings, path / name, init_from=source, callback=relay, **options)
            yield result
            if not result.finished:
                return
