"""Tells a person why an order had no effect, from what pysc2 shows of either backend."""

from minigames import units as u
from minigames.records import Record
from minigames.spec import functions as fn

_NEEDS = {
    fn.SELECT_ARMY: "There is no army.",
    fn.SELECT_IDLE_WORKER: "No SCV is idle.",
    fn.RETURN_CARGO: "Select an SCV that carries something.",
    fn.GATHER: "Select an SCV first.",
    fn.RALLY_SCREEN: "Select a base first.",
    fn.RALLY_MINIMAP: "Select a base first.",
}
_MAKERS = {  # SCVs make everything else.
    fn.TRAIN_SCV: (u.COMMAND_CENTER, "a finished base"),
    fn.TRAIN_MARINE: (u.BARRACKS, "a finished barracks"),
}
_REJECTIONS = {
    fn.BUILD_REFINERY: "A refinery needs a free geyser.",
    fn.BUILD_COMMAND_CENTER: "That site is blocked, or too near the resources.",
    fn.BUILD_DEPOT: "That site is blocked.",
    fn.BUILD_BARRACKS: "That site is blocked.",
    fn.GATHER: "SCVs gather at a mineral field or a finished refinery.",
}


def why_unavailable(function: int, units: Record, minerals: int) -> str:
    """`units` are the SCENE records of the present frame."""
    selected = units[(units["selected"] > 0) & (units["progress"] >= 1)]
    if not (product := fn.PRODUCT[function]):
        if function in _NEEDS:
            return _NEEDS[function]
        return "The selection cannot do that now." if len(selected) else "Select a unit first."
    (maker, name), kind = _MAKERS.get(function, (u.SCV, "an SCV")), u.UNIT_TYPES[product]
    if maker not in selected["kind"]:
        return f"Select {name} first."
    if product == u.BARRACKS and u.DEPOT not in units["kind"][units["progress"] >= 1]:
        return "A barracks needs a finished supply depot."
    if minerals < kind.cost:
        return "Not enough minerals."
    return "This map does not allow that, or it costs more here."


def why_rejected(function: int) -> str:
    """For a function that was available, but whose call the game did not take."""
    return _REJECTIONS.get(function, "The queue is full.")
