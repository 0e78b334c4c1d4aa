"""Searches for a script's TACTIC: all of its numbers at once, by the cross-entropy method.

    python -m benchmarks.tactics DefeatRoaches --start "" --start "hold_army=0 pull_army=20"

Each --start is a tactic to search from, given by how it differs from the script's own. After each
round the worse half of them is dropped. Games are simulated, on training seeds and with the
open numbers drawn anew for each.
"""

import argparse
import dataclasses

import numpy as np

from minigames.envs.vector import MinigameVectorEnv
from minigames.records import names_of, plain
from minigames.spec.maps import find_map
from minigames.spec.seeds import Purpose, first_seeds
from scripted.player import ScriptedPlayer

_ELITE_SHARE = 0.25
_SPREAD_RATE = 0.3  # Scores are noisy, so the spread follows the elite's only slowly.
_CANDIDATES_PER_SEED = 8


@dataclasses.dataclass
class Search:
    """A Gaussian over tactics."""

    start: str
    mean: np.ndarray
    spread: np.ndarray
    score: float = 0


class Arena:
    """A batch of games, each with a tactic of its own."""

    def __init__(self, map_name: str, games: int, step_mul: int) -> None:
        self.env = MinigameVectorEnv(map_name, games, step_mul=step_mul, randomise=True)
        self.player = ScriptedPlayer(self.env.map, games, step_mul)
        if self.player.tactics is None:
            raise SystemExit(f"The script of {map_name} has no TACTIC.")
        self.names, self.tactics = names_of(self.player.tactics.dtype), plain(self.player.tactics)
        self.default = self.tactics[0].copy()

    def play(self, tactics: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """The score [B] of one episode in each game."""
        self.tactics[:] = tactics
        observation, _ = self.env.reset(options={"seeds": seeds})
        scores, playing = np.zeros(len(seeds)), np.ones(len(seeds), bool)
        while playing.any():
            observation, _, ended, _, info = self.env.step(self.player.act(observation, playing))
            if ended.any():
                scores[ended & playing] = info["final_info"]["score"][ended & playing]
                playing &= ~ended
        return scores

    def search_from(self, start: str, spread: float) -> Search:
        mean = self.default.copy()
        for name, value in (change.split("=") for change in start.split()):
            mean[self.names.index(name)] = float(value)
        return Search(start, mean, spread * np.maximum(abs(mean), 0.5))


def improve(arena: Arena, search: Search, rng: np.random.Generator) -> None:
    """One generation. A candidate is compared with the others that had the same seed."""
    games = arena.env.num_envs
    noise = rng.standard_normal((games // 2, len(search.mean)))
    candidates = search.mean + search.spread * np.stack([noise, -noise], 1).reshape(games, -1)
    seeds = first_seeds(Purpose.TRAINING, int(rng.integers(1 << 30)), games // _CANDIDATES_PER_SEED)
    scores = arena.play(candidates, seeds.repeat(_CANDIDATES_PER_SEED)).reshape(len(seeds), -1)
    advantages = (scores - scores.mean(1, keepdims=True)).ravel()
    elite = candidates[np.argsort(-advantages)[: int(_ELITE_SHARE * games)]]
    search.mean = elite.mean(0)
    search.spread += _SPREAD_RATE * (elite.std(0) - search.spread)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map")
    parser.add_argument("--start", action="append", help='such as "retreat=8 pull_army=20"')
    parser.add_argument("--games", type=int, default=256, help="candidates in a generation")
    parser.add_argument("--generations", type=int, default=10, help="in a round")
    parser.add_argument("--spread", type=float, default=0.25, help="as a share of each number")
    parser.add_argument("--step_mul", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args(arguments)
    if flags.games < 1 or flags.games % _CANDIDATES_PER_SEED:
        parser.error(f"--games must be a multiple of {_CANDIDATES_PER_SEED}.")
    arena = Arena(find_map(flags.map).name, flags.games, flags.step_mul)
    rng = np.random.default_rng(flags.seed)
    seeds = first_seeds(Purpose.VALIDATION, flags.seed, flags.games)
    searches = [arena.search_from(start, flags.spread) for start in flags.start or [""]]
    while searches:
        for search in searches:
            for _ in range(flags.generations):
                improve(arena, search, rng)
            search.score = arena.play(search.mean, seeds).mean()
            found = zip(arena.names, search.mean, strict=True)
            numbers = " ".join(f"{name}={value:.3g}" for name, value in found)
            print(f"{search.score:.1f} from {search.start!r}: {numbers}", flush=True)
        searches = sorted(searches, key=lambda search: -search.score)[: len(searches) // 2]


if __name__ == "__main__":
    main()
