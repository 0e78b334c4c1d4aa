"""The two ways in which the server says no: to a whole request, or to one action."""

from s2clientprotocol import error_pb2 as results

from minigames.sim import refusals

# The game's ActionResult for each of the simulator's answers.
RESULT_OF = {
    refusals.ACCEPTED: results.Success,
    refusals.NOT_AVAILABLE: results.NotSupported,
    refusals.NOT_ENOUGH_MINERALS: results.NotEnoughMinerals,
    refusals.NEEDS_DEPOT: results.TechRequirementsNotMet,
    refusals.QUEUE_FULL: results.QueueIsFull,
    refusals.CANNOT_PLACE: results.CantBuildLocationInvalid,
    refusals.TOO_NEAR_RESOURCES: results.CantBuildTooCloseToResources,
    refusals.NEEDS_GEYSER: results.CantBuildOnThat,
    refusals.BAD_TARGET: results.MustTargetResources,
    refusals.CANNOT_REACH: results.CouldntReachTarget,
}


class Unsupported(Exception):
    """A protocol error. It completes the sentence "The simulator does not support ..."."""


class Refused(Exception):
    """An action is not carried out, and the game plays on."""

    def __init__(self, result: int) -> None:
        super().__init__(results.ActionResult.Name(result))
        self.result = result
