"""How a run ended, read from its folder. Another process may be training it meanwhile."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

from common.config.settings import Settings
from common.config.settings_file import read_settings
from common.runs.budget import budget_used
from common.runs.folder import RUN_FORMAT, RunFolder
from common.runs.results import Result
from common.storage import DamagedFile, read_json


def record_of(folder: RunFolder) -> dict[str, Any]:
    """Unlike `RunFolder.read_record`, it never changes the folder."""
    with contextlib.suppress(DamagedFile, OSError):
        return read_json(folder.record, RUN_FORMAT)
    return {}


def final_result(folder: RunFolder) -> Result | None:
    """None if the run has never finished, or has trained on since."""
    with contextlib.suppress(KeyError, TypeError, ValueError):
        result = Result(**record_of(folder)["result"] | {"run_dir": folder.path})
        if folder.checkpoints()[:1] == [folder.checkpoint_at(result.steps)]:
            return result
    return None


def spent_its_budget(settings: Mapping[str, Any], result: Result) -> bool:
    budget = Settings(timesteps=settings.get("timesteps"), minutes=settings.get("minutes"))
    return budget_used(budget, result.steps, result.seconds) == 1


def mark_diverged(folder: RunFolder) -> None:
    folder.update_record(diverged=read_settings(folder.settings))


def has_diverged(folder: RunFolder) -> bool:
    """Only under the settings that it has now, since it may yet succeed with a lower rate."""
    settings = record_of(folder).get("diverged")
    return bool(settings) and json.dumps(settings) == json.dumps(read_settings(folder.settings))
