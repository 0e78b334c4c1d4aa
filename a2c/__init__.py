"""A2C with scripted mixing. See docs/training.md.

result = a2c.train(a2c.Settings(map="MoveToBeacon"))
"""

from a2c.api import resume, train
from common.results import Progress, Result
from common.settings import Settings
from minigames.errors import UserError

__all__ = ["Progress", "Result", "Settings", "UserError", "resume", "train"]
