"""The game's ability ids, for the pysc2 functions and the orders that the simulator has."""

from minigames.spec import functions as fn

# By screen or quick function: the general id that pysc2 sends, then any specific one.
ABILITIES = {
    fn.ATTACK_SCREEN: (3674, 23),
    fn.MOVE_SCREEN: (3794, 16),
    fn.PATROL_SCREEN: (3795, 17),
    fn.HOLD: (3793, 18),
    fn.STOP: (3665, 4),
    fn.SMART_SCREEN: (1,),
    fn.GATHER: (3666, 295),
    fn.RETURN_CARGO: (3667, 296),
    fn.RALLY_SCREEN: (3690, 203),
    fn.BUILD_BARRACKS: (321,),
    fn.BUILD_COMMAND_CENTER: (318,),
    fn.BUILD_DEPOT: (319,),
    fn.BUILD_REFINERY: (320,),
    fn.TRAIN_MARINE: (560,),
    fn.TRAIN_SCV: (524,),
}
FUNCTION_OF = {ability: function for function, ids in ABILITIES.items() for ability in ids}
MAKING = {
    int(fn.PRODUCT[function]): ids[0] for function, ids in ABILITIES.items() if fn.PRODUCT[function]
}
