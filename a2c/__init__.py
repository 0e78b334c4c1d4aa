"""A2C with scripted mixing. See docs/training.md.

result = a2c.train(a2c.Settings(map="MoveToBeacon"))
"""

from a2c import shadowing

shadowing.check()

# ruff: noqa: E402
from a2c.api import resume, train
from a2c.playing import evaluate, watch
from common.config.settings import Settings
from common.runs.results import Progress, Result
from minigames.errors import UserError

__all__ = ["Progress", "Result", "Settings", "UserError", "evaluate", "resume", "train", "watch"]
