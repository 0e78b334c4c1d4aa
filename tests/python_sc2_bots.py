"""Two small bots for python-sc2. As a program, it plays both and prints how they did as JSON."""

import json

from loguru import logger
from sc2 import maps
from sc2.bot_ai import BotAI
from sc2.data import Difficulty, Race
from sc2.ids.unit_typeid import UnitTypeId
from sc2.main import run_game
from sc2.player import Bot, Computer
from sc2.position import Point2


class ShardBot(BotAI):
    """Each marine walks to the nearest shard that the other has not taken."""

    destroyed = 0

    async def on_step(self, iteration):
        self.client.game_step = 8
        shards = list(self.destructables)  # Where python-sc2 puts other neutral units.
        for marine in self.units:
            if shards:
                shard = min(shards, key=marine.distance_to)
                shards.remove(shard)
                marine.move(shard.position)

    async def on_unit_destroyed(self, unit_tag):
        self.destroyed += 1


class MarineBot(BotAI):
    async def on_start(self):
        self.client.game_step = 32
        await self.chat_send("glhf")

    async def on_step(self, iteration):
        depot, barracks = UnitTypeId.SUPPLYDEPOT, UnitTypeId.BARRACKS
        planned = self.structures(barracks).amount + self.worker_en_route_to_build(barracks)
        self.client.debug_text_simple(f"{self.supply_army} marines")
        for scv in self.workers.idle:
            scv.gather(self.mineral_field.closest_to(scv))
        if self.supply_left < 5 and not self.already_pending(depot):
            await self.build(depot, near=Point2((35, 34)), random_alternative=False)
        elif self.townhalls.idle and self.supply_workers < 19:
            self.train(UnitTypeId.SCV)
        elif self.structures(barracks).ready.idle:
            self.train(UnitTypeId.MARINE, 7)
        elif self.tech_requirement_progress(barracks) == 1 and planned < 7:
            east = Point2((40.5, 25.5))
            await self.build(barracks, east, random_alternative=False, placement_step=4)


if __name__ == "__main__":
    logger.remove()
    shard_bot, marine_bot = ShardBot(), MarineBot()
    games = {
        "CollectMineralShards": [Bot(Race.Terran, shard_bot)],
        "BuildMarines": [Bot(Race.Terran, marine_bot), Computer(Race.Zerg, Difficulty.Easy)],
    }
    results = [
        run_game(maps.get(name), players, realtime=False, random_seed=1).name
        for name, players in games.items()
    ]
    scores = [bot.state.score.score for bot in (shard_bot, marine_bot)]
    print(json.dumps({"results": results, "scores": scores, "destroyed": shard_bot.destroyed}))
