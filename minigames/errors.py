"""The one kind of error that the commands show as a single line."""


class UserError(Exception):
    """Something the user can put right. The message names the cause."""


class GameFailure(UserError):
    """The games cannot go on, though what has been learned from them is sound."""


class PlayerQuit(UserError):
    """A person closed the window in the middle of an episode."""


class Diverged(UserError):
    """The loss is no longer finite, and the weights are past saving."""
