"""The game's abilities, for the pysc2 functions and the orders that the simulator has."""

from typing import NamedTuple

from minigames.spec import functions as fn


class Ability(NamedTuple):
    name: str
    ids: tuple[int, ...]  # The general id that pysc2 sends, then any specific one.
    target: str  # A value of the protocol's AbilityData.Target.
    hotkey: str = ""  # For pysc2's window.

    def ids_without(self, unknown: tuple[int, ...]) -> list[int]:
        """The first of them is the one that the game offers."""
        return [id_ for id_ in self.ids if id_ not in unknown]


# By screen or quick function.
ABILITIES = {
    fn.ATTACK_SCREEN: Ability("Attack", (3674, 23), "PointOrUnit", "A"),
    fn.MOVE_SCREEN: Ability("Move", (3794, 16), "PointOrUnit", "M"),
    fn.PATROL_SCREEN: Ability("Patrol", (3795, 17), "PointOrUnit", "P"),
    fn.HOLD: Ability("HoldPosition", (3793, 18), "None", "H"),
    fn.STOP: Ability("Stop", (3665, 4), "None", "S"),
    fn.SMART_SCREEN: Ability("Smart", (1,), "PointOrUnit"),
    fn.GATHER: Ability("Harvest Gather", (3666, 295), "Unit", "G"),
    fn.RETURN_CARGO: Ability("Harvest Return", (3667, 296), "None", "C"),
    fn.RALLY_SCREEN: Ability("Rally Workers", (3690, 203), "PointOrUnit", "Y"),
    fn.BUILD_BARRACKS: Ability("Build Barracks", (321,), "Point", "BB"),
    fn.BUILD_COMMAND_CENTER: Ability("Build CommandCenter", (318,), "Point", "BC"),
    fn.BUILD_DEPOT: Ability("Build SupplyDepot", (319,), "Point", "BS"),
    fn.BUILD_REFINERY: Ability("Build Refinery", (320,), "Unit", "BR"),
    fn.TRAIN_MARINE: Ability("Train Marine", (560,), "None", "A"),
    fn.TRAIN_SCV: Ability("Train SCV", (524,), "None", "S"),
}

# These units have them in the game. python-sc2 looks an ability up before it sends it, so they
# are in the data, and are refused when they come.
LACKING = (
    Ability("Build EngineeringBay", (322,), "Point"),
    Ability("Cancel", (3659, 314), "None"),
    Ability("Cancel Last", (3671, 306), "None"),
    Ability("Effect Repair", (3685, 316), "Unit"),
    Ability("Effect Spray", (3684, 26), "Point"),
    Ability("Effect Stim", (3675, 380), "None"),
    Ability("Halt", (3660, 348), "None"),
    Ability("Lift", (3679, 417), "None"),
    Ability("LoadAll", (3663, 416), "None"),
    Ability("Morph SupplyDepot Lower", (556,), "None"),
    Ability("Rally Units", (3673, 195), "PointOrUnit"),
)

FUNCTION_OF = {id_: function for function, ability in ABILITIES.items() for id_ in ability.ids}

# By kind of unit, the id of the ability that makes it.
MAKING = {
    int(fn.PRODUCT[function]): ability.ids[0]
    for function, ability in ABILITIES.items()
    if fn.PRODUCT[function]
}
