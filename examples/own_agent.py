"""Three kinds of agent. Try: python enjoy.py --agent examples/own_agent.py:Nearest,script"""

import numpy as np
from pysc2_evolved.agents.base_agent import BaseAgent
from pysc2_evolved.lib.actions import FUNCTIONS

import a2c


class Nearest:
    """A plain class, made once for each game. Each marine goes to the shard nearest it."""

    def act(self, observation):
        number = 1 if observation.last_order.base == 0 else 0  # The marines take turns.
        shard = observation.nearest("shard", observation.marines[number])
        return observation.action(f"marine {number} moves", shard)


class FirstShard:
    """A batched agent plays all the games at once. Marine 0 takes the shards from west to east."""

    def __init__(self, games):
        self.actions = np.zeros((games, 3), int)

    def begin(self, which, seeds):
        """The games marked in `which` have begun new episodes."""

    def act(self, observation):
        x, y = observation["units"][:, 0, 1:3].T
        self.actions[:, 1] = 32 * y + x
        return self.actions


class Together(BaseAgent):
    """An ordinary pysc2 agent, which moves both marines as one."""

    def step(self, obs):
        super().step(obs)
        if FUNCTIONS.Move_screen.id not in obs.observation.available_actions:
            return FUNCTIONS.select_army("select")
        sides = np.array(obs.observation.feature_screen.player_relative).T
        shards, marines = np.argwhere(sides == 3), np.argwhere(sides == 1)
        nearest = np.linalg.norm(shards - marines.mean(0), axis=1).argmin()
        return FUNCTIONS.Move_screen("now", shards[nearest])


if __name__ == "__main__":
    for agent in (Nearest, FirstShard, Together, "script"):
        print(a2c.evaluate(agent, "CollectMineralShards", episodes=4))
