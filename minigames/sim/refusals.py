"""Why an action was refused.

`game.refusal` answers the latest action. An order that was accepted and failed later, such as a
build whose site was taken on the way, is listed in `game.failures` until its reader sets
`game.failure_count` to 0.
"""

from minigames.compiled import helper
from minigames.records import Record

(
    ACCEPTED,
    NOT_AVAILABLE,  # The selection has no such button.
    NOT_ENOUGH_MINERALS,
    NEEDS_DEPOT,
    QUEUE_FULL,  # A building's five places, or a unit's orders.
    CANNOT_PLACE,
    TOO_NEAR_RESOURCES,  # A Command Center.
    NEEDS_GEYSER,
    BAD_TARGET,  # Gathering from what is no resource.
    CANNOT_REACH,
) = range(10)


@helper
def report_failure(game: Record, unit: Record, product: int, refusal: int) -> None:
    if game.failure_count < len(game.failures):
        failure = game.failures[game.failure_count]
        failure.tag, failure.product, failure.refusal = unit.tag, product, refusal
        game.failure_count += 1
