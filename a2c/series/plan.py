"""The plan of a series: which runs it has, what their folders are called, and its file."""

import dataclasses
import itertools
import logging
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from common.config.options import Sweep, values_of
from common.config.settings import OPTIONS, overlay, parse_settings
from common.config.settings_file import parse_arms, parse_with_lists
from common.config.sweeps import name_code_again, refuse_settings_of_arms
from common.config.user_code import is_code, parts_of
from common.runs.folder import SERIES_FILE, RunFolder
from common.storage import DamagedFile, Format, read_json, write_json
from minigames.errors import UserError
from minigames.spec.maps import MAPS
from minigames.spec.physics import VERSIONS, changed_numbers

FORMAT = Format("series", 3)
MAX_RUNS = 1000
_LONGEST_WORD = 40  # Characters of one value in a folder's name.

log = logging.getLogger("sc2-a2c")


class PlannedRun(NamedTuple):
    settings: dict[str, Any]  # Those that were given. The rest take their defaults.
    arm: str


@dataclasses.dataclass
class Plan:
    maps: list[str]  # Their folders' names. It is empty in a sweep that names no map.
    settings: dict[str, Any]
    init_from: str | None
    # Version 2 added these two.
    sweep: dict[str, Sweep] = dataclasses.field(default_factory=dict)
    own: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)  # By name in `maps`.
    # Version 3 added these two. `revisions` has what each resume changed in `settings`.
    arms: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)
    revisions: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    def runs(self) -> dict[str, PlannedRun]:
        """By folder name. Every setting has its first seed before any has its second."""
        arms = {name: _split(arm) for name, arm in (self.arms or {"": {}}).items()}
        sweeps = {
            name: {n: values for n, values in (self.sweep | swept).items() if n not in fixed}
            for name, (fixed, swept) in arms.items()
        }
        count = sum(math.prod(map(len, sweep.values())) for sweep in sweeps.values())
        if (count := count * max(len(self.maps), 1)) > MAX_RUNS:
            raise UserError(f"A sweep has at most {MAX_RUNS:,} runs, not {count:,}.")
        runs = []
        for arm, sweep in sweeps.items():
            for point, words in _points(sweep):
                turn = sweep["seed"].index(point["seed"]) if "seed" in sweep else 0
                for name in self.maps or [""]:
                    names_map = len(self.maps) > 1 or not (words or arm)
                    folder = "-".join([name] * names_map + [arm] * bool(arm) + words)
                    runs.append((turn, folder, self._planned(name, arm, point)))
        if len({folder.casefold() for _, folder, _ in runs}) < len(runs):
            raise UserError("Two of these runs would share a folder. Rename an arm or a variation.")
        return {folder: run for _, folder, run in sorted(runs, key=lambda run: run[0])}

    def _planned(self, map_name: str, arm: str, point: dict[str, Any]) -> PlannedRun:
        shared = self.settings | self.own.get(map_name, {"map": map_name} if map_name else {})
        own = {name: point.get(name, value) for name, value in self.arms.get(arm, {}).items()}
        if "map" in own:
            shared.pop("variation", None)
        return PlannedRun(overlay(shared | point, own), arm)

    def revised(self, maps: list[str], overrides: Mapping[str, Any]) -> tuple[Plan, dict]:
        """The plan after a resume, and the settings that change for all of its runs.

        A sweep may gain values, such as more seeds, but it has to vary the same settings.
        """
        if maps and _folder_names(maps) != self.maps:
            planned = ",".join(self.maps) or "no --map"
            raise UserError(f"map cannot change on resume (the series has {planned}).")
        tables, new = name_code_again([self.settings, self.sweep, *self.arms.values()], overrides)
        settings, sweep, *arms = tables
        refuse_settings_of_arms(new, self.arms)
        for name in new.keys() & sweep.keys():
            sweep[name] = Sweep.of([*sweep[name], *values_of(new.pop(name))])
        changes, more = _split(new)
        for name in more:
            raise UserError(f"{name} cannot be swept on resume. Start a new sweep.")
        changes = parse_settings(changes)
        revised = overlay(settings, changes)
        # Code is named again at every resume, so no revision has to hold it.
        revision = {name: value for name, value in changes.items() if not is_code(value)}
        plan = dataclasses.replace(
            self,
            settings=revised,
            sweep=sweep,
            arms=dict(zip(self.arms, arms, strict=True)),
            revisions=self.revisions + [revision] * (revised != settings),
        )
        return plan, changes

    def write(self, path: Path) -> None:
        write_json(path / SERIES_FILE, FORMAT, vars(self))


def _split(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Sweep]]:
    """The settings with one value, and those with several."""
    sweep = {name: value for name, value in given.items() if isinstance(value, Sweep)}
    return {name: value for name, value in given.items() if name not in sweep}, sweep


def _word(value: Any) -> str:
    """A value as part of a folder's name, on any system."""
    if isinstance(value, dict):
        versions = (name for name in VERSIONS if changed_numbers(VERSIONS[name]) == value)
        value = next(versions, str(value).replace(": ", "="))
    text = re.sub("['\"]", "", parts_of(value).label if is_code(value) else str(value))
    return re.sub(r"[^\w.=+-]+", "_", text)[:_LONGEST_WORD].strip("_.") or "none"


def _points(sweep: Mapping[str, Sweep]) -> list[tuple[dict[str, Any], list[str]]]:
    """Each combination of values, with the words for it. Words that would clash are numbered."""
    axes = []
    for name, values in sweep.items():
        words = [_word(value) for value in values]
        folded = [word.casefold() for word in words]
        counts = [folded[:place].count(word) for place, word in enumerate(folded)]
        numbered = [word + f"~{n + 1}" * bool(n) for word, n in zip(words, counts, strict=True)]
        axes.append([(name, *pair) for pair in zip(values, numbered, strict=True)])
    return [
        (
            {name: value for name, value, _ in point},
            [f"{name}={word}" for name, _, word in sorted(point, key=lambda p: p[0] == "seed")],
        )
        for point in itertools.product(*axes)
    ]


def _folder_names(maps: list[str]) -> list[str]:
    return [name if name in MAPS else Path(name).stem for name in maps]


def new_plan(
    maps: list[str], given: Mapping[str, Any], arms: Mapping[str, Any], init_from: Path | None
) -> Plan:
    if len(maps) > 1 and any("map" in arm for arm in arms.values()):
        raise UserError("An arm names its own map, so the sweep cannot have several maps too.")
    fixed, sweep = _split(given)
    names, source = _folder_names(maps), str(init_from.resolve()) if init_from else None
    own = {name: parse_settings({"map": file}) for name, file in zip(names, maps, strict=True)}
    return Plan(names, parse_settings(fixed), source, sweep, own, dict(arms))


def read_plan(path: Path) -> Plan:
    try:
        content = read_json(path / SERIES_FILE, FORMAT)
        plan = Plan(**{k: v for k, v in content.items() if k not in FORMAT.stamp()})
        plan.settings = parse_with_lists(plan.settings)
        plan.sweep = {n: Sweep(values_of(v)) for n, v in parse_with_lists(plan.sweep).items()}
        plan.own = {name: parse_with_lists(own) for name, own in plan.own.items()}
        plan.arms = parse_arms(plan.arms)
        plan.revisions = [parse_with_lists(revision) for revision in plan.revisions]
        swept = all(OPTIONS[name].can_sweep for name in plan.sweep)
        if swept and all(Path(name).name == name and name.strip(".") for name in plan.runs()):
            return plan
    except DamagedFile, KeyError, TypeError, AttributeError:
        pass
    begun = sorted(folder.name for folder in path.glob("*/") if RunFolder(folder).exists())
    if not begun:
        raise DamagedFile(f"{path / SERIES_FILE} is damaged, and no map has begun.")
    log.warning("%s is damaged. Going on with the runs that have begun.", path / SERIES_FILE)
    return Plan(begun, {}, None)
