"""The StarCraft II minigames. Importing this registers them with Gymnasium as sc2/<Map>-v0."""

import gymnasium

from minigames.spec.maps import MAPS

for _name in MAPS:
    gymnasium.register(
        f"sc2/{_name}-v0",
        entry_point="minigames.envs.single:MinigameEnv",
        vector_entry_point="minigames.envs.vector:MinigameVectorEnv",
        kwargs={"map_name": _name},
    )
