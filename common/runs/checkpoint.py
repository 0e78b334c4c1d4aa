"""The checkpoint file. docs/formats.md describes it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from common.config.settings import Settings, parse_stored_settings
from common.runs.migrations import from_version_1, from_version_2
from common.storage import DamagedFile, Format, read_archive, write_archive
from minigames.errors import UserError
from minigames.records import Arrays
from minigames.spec.maps import find_map

FORMAT = Format("checkpoint", 3, 4 * 2**30)


class Checkpoint(NamedTuple):
    """A `best` checkpoint and a shipped agent have only weights, and no `training` state."""

    settings: Settings
    steps: int
    features_version: int
    rules_version: int
    weights: Arrays
    inherited_steps: int = 0  # Steps of training that the first weights had had, in earlier runs.
    taught_seeds: Sequence[int] = ()  # Of the recorded episodes that have taught these weights.
    validation: dict[str, Any] | None = None  # The validation of these weights.
    training: dict[str, Any] | None = None
    learner: Arrays = {}  # noqa: RUF012
    games: Arrays = {}  # noqa: RUF012

    def steps_on(self, map_name: str) -> int:
        """The training behind these weights. On another map they begin as if untrained."""
        return (self.inherited_steps + self.steps) * (map_name == self.settings.map)


_GROUPS = ("weights", "learner", "games")


def _actions(settings: Settings) -> list[list[int]]:
    """What each base action does. Its label is free to change."""
    return [list(action[1:]) for action in find_map(settings.map).rows]


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    header: dict[str, Any] = checkpoint._asdict() | {
        "settings": vars(checkpoint.settings),
        "actions": _actions(checkpoint.settings),
    }
    arrays = {f"{g}/{name}": array for g in _GROUPS for name, array in header.pop(g).items()}
    write_archive(path, FORMAT, header, arrays)


def load_checkpoint(path: Path) -> Checkpoint:
    header, arrays = read_archive(path, FORMAT)
    for group in _GROUPS:
        prefix = f"{group}/"
        header[group] = {
            n.removeprefix(prefix): a for n, a in arrays.items() if n.startswith(prefix)
        }
    try:
        if header["format_version"] == 1:
            header = from_version_1(header)
        if header["format_version"] <= 2:
            header = from_version_2(header)
        settings, known = parse_stored_settings(header["settings"]), header["actions"]
        grown = len(known) < len(find_map(settings["map"]).rows)
        if grown and settings.get("interface", "table") == "table":
            settings["base_actions"] = settings.get("base_actions") or len(known)
        header["settings"] = Settings(**settings)
        checkpoint = Checkpoint(**{name: header[name] for name in Checkpoint._fields})
    except (KeyError, TypeError, AttributeError) as error:
        raise DamagedFile(f"{path} has a damaged header: {error}") from error
    except UserError as error:  # The file is intact, but names a network or map that is not here.
        raise UserError(f"{path} needs something that this installation lacks: {error}") from error
    if known != _actions(checkpoint.settings)[: len(known)]:
        raise UserError(f"{path} was trained with other base actions than this release has.")
    return checkpoint
