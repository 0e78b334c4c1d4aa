"""How well the shipped agent and the script do on variations that neither has met."""

from pathlib import Path

import gymnasium

import a2c
from a2c.players import SHIPPED

FORTY = Path(__file__).with_name("forty_shards.toml")

if __name__ == "__main__":
    for agent in (SHIPPED / "CollectMineralShards.npz", "script"):
        print(a2c.evaluate(agent, FORTY, episodes=8))

    # In Gymnasium, a variation is a file or a dictionary. A list is a range for each episode.
    variation = {"marines": [5, 12], "zerglings": 2, "roach_speed": [2, 3]}
    games = gymnasium.make_vec("minigames:sc2/DefeatRoaches-v0", num_envs=6, variation=variation)
    observation, _ = games.reset(seed=0)
    print("Marines in each game:", observation["player"][:, 7])
