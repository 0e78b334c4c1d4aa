"""Turns the agents and options that a user gives into who plays which episodes.

`options` are enjoy.py's flags, and hold only what was given. One with no effect is refused.
"""

import collections
import contextlib
import dataclasses
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from a2c.players import Trained, find_trained, make_player
from common.config.playing import RANKED_EPISODES
from common.config.settings import Settings
from common.config.user_code import is_code, parts_of
from common.evaluation.episodes import Evaluator
from common.evaluation.replay import MAX_TRACKS
from common.evaluation.scoring import LEAST_EPISODE_SEED, UNKNOWN_SEEDS, EvaluationSettings, Player
from common.runs.results import Result
from common.runs.search import NoAgent
from minigames.backends import BACKENDS, check_backend
from minigames.errors import UserError
from minigames.spec.interfaces import TableInterface
from minigames.spec.maps import MAPS, Map
from minigames.spec.physics import Physics
from minigames.spec.variations import from_table, open_map, vary

BUILT_IN = ("trained", "script", "random", "human")

Options = Mapping[str, Any]

log = logging.getLogger("sc2-a2c")


def _recognise(agent: Any) -> Any:
    """A run becomes its path, and a built-in agent its name in lower case."""
    if isinstance(agent, Result):
        return agent.run_dir
    if isinstance(agent, os.PathLike):
        return Path(agent).expanduser()
    if not isinstance(agent, str):
        return agent
    if agent.lower() in BUILT_IN:
        return agent.lower()
    if os.path.isdir(os.path.expanduser(agent)) or agent.endswith(".npz"):
        return Path(agent).expanduser()
    if is_code(agent):
        return agent
    if agent.endswith(".py"):
        raise UserError(f"Say which class of that file is the agent, as in {agent}:Name.")
    raise UserError(f"An agent is one of {', '.join(BUILT_IN)} or FILE.py:Name, not {agent!r}.")


def _is_trained(agent: Any) -> bool:
    return isinstance(agent, Path) or agent == "trained"


def _expand(agents: Sequence[Any], run_dirs: list[Path]) -> list[Any]:
    """Replaces "trained" by the `run_dirs`. Beside other agents, one run may just name the map."""
    recognised = [_recognise(agent) for agent in agents]
    most_dirs = 0 if any(map(_is_trained, recognised)) else 1
    if "trained" not in recognised and len(run_dirs) > most_dirs:
        raise UserError("Add trained to --agent, or the runs in --run_dir do not play.")
    expanded: list[Any] = []
    for agent in recognised:
        expanded += run_dirs if agent == "trained" and run_dirs else [agent]
    if not 1 <= len(expanded) <= MAX_TRACKS:
        raise UserError(f"From 1 to {MAX_TRACKS} agents can play at once, not {len(expanded)}.")
    return expanded


def _given_map(options: Options) -> Map | None:
    given = options.get("map")
    if given is None:
        return None
    return from_table(given) if isinstance(given, Mapping) else open_map(given)


def _find_runs(sources: Sequence[Any], options: Options) -> list[Trained]:
    """Each source is a path, or "trained" for the newest run or else the shipped agent."""
    spec, found = _given_map(options), []
    name = spec.name if spec else None
    for source in sources:
        path = source if isinstance(source, Path) else None
        which = options.get("checkpoint", "best")
        trained = find_trained(path, which, name, Settings().map, options.get("interface"))
        if not trained:
            raise NoAgent(f"There is no trained agent for {name}. Train one first.")
        its_map = trained.checkpoint.settings.map
        if name not in (None, its_map) and not (
            spec and trained.checkpoint.settings.can_play(name)
        ):
            raise UserError(f"That agent was trained on {its_map}, not {name}.")
        name = name or its_map
        found.append(
            trained._replace(name=path.resolve().name) if path and sources[1:] else trained
        )
    return found


def find_runs(agents: Sequence[Any], options: Options) -> list[Trained]:
    """The checkpoints of the trained agents among these."""
    sources = list(filter(_is_trained, _expand(agents, options.get("run_dir", []))))
    runs = _find_runs(sources, options)
    for name in ("checkpoint", "greedy", "policy"):
        if options.get(name) and not runs:
            raise UserError(f"--{name} is for a trained agent.")
    if "policy" in options and not any(is_code(run.checkpoint.settings.policy) for run in runs):
        raise UserError("--policy is for a run that was trained with a network of your own.")
    # Only the latest checkpoint has training state, and a run with no best one plays that.
    kinds = {"latest" if run.checkpoint.training else "best" for run in runs}
    if "checkpoint" in options and options["checkpoint"] not in kinds:
        raise UserError(f"That agent has no {options['checkpoint']} checkpoint.")
    for run in runs:
        log.info("%s", run.description)
    return runs


def taught_seeds(agents: Sequence[Any], **options: Any) -> frozenset[int]:
    """The episodes that taught any of these agents. One that cannot be opened counts for none."""
    seeds: set[int] = set()
    for agent in agents:
        with contextlib.suppress(UserError, OSError):
            if _is_trained(source := _recognise(agent)):
                seeds.update(_find_runs([source], options)[0].checkpoint.taught_seeds)
    return frozenset(seeds)


def choose_map(settings: Settings, options: Options) -> Map:
    """The given map, or else the run's. Given physics replaces any in the run's variation."""
    spec = _given_map(options)
    if not spec:
        replaced = Physics._fields if "physics" in options else ()
        kept = {name: value for name, value in settings.variation.items() if name not in replaced}
        spec = vary(MAPS[settings.map], kept)
    if options.get("variation"):
        spec = vary(spec, options["variation"])
    if twice := spec.variation.keys() & options.get("physics", {}).keys():
        raise UserError(f"Both the variation and --physics set {min(twice)}. Give it once.")
    return spec


def _conditions(settings: Settings, options: Options, taught: frozenset[int]) -> EvaluationSettings:
    """What is not given comes from `settings`, which are the run's."""
    spec, backend = choose_map(settings, options), options.get("backend", "sim")
    backend_options = {}
    if "physics" in BACKENDS[backend].options:
        backend_options["physics"] = Physics(**options.get("physics", settings.physics))
    elif "physics" in options:
        raise UserError("--physics is for the simulator. The game has its own.")
    elif "episode" in options:
        raise UserError("--episode is for the simulator. The game cannot go back to an episode.")
    check_backend(backend, spec)
    is_ranked = isinstance(options.get("episode"), str)
    return EvaluationSettings(
        spec,
        options.get("episodes", RANKED_EPISODES if is_ranked else options.get("episode", 0) + 1),
        backend,
        options.get("step_mul", settings.step_mul),
        options.get("seed", 0),
        backend_options=backend_options,
        taught=taught,
    )


def _check_taught(conditions: EvaluationSettings) -> None:
    seed, taught = conditions.seed, conditions.taught
    if seed >= LEAST_EPISODE_SEED and seed in taught:
        raise UserError(f"This run learned from the episode with seed {seed}. Use another seed.")
    if LEAST_EPISODE_SEED <= seed < 3 * LEAST_EPISODE_SEED and UNKNOWN_SEEDS in taught:
        raise UserError(
            f"This run may have learned from the episode with seed {seed}. Use another."
        )
    usual = dataclasses.replace(conditions, taught=frozenset())
    if taught and conditions.episode_seeds() != usual.episode_seeds():
        log.info("Passing over recorded episodes from which a trained agent may have learned.")


def _check_interfaces(players: list[Player], options: Options) -> None:
    interfaces = [player.interface or TableInterface() for player in players]
    for option, field in (("interface", "name"), ("screen", "screen"), ("minimap", "minimap")):
        used = [getattr(interface, field) for interface in interfaces]
        if option in options and options[option] not in used:
            hint = " It needs --interface pysc2." * (players[0].name == "random")
            raise UserError(
                f"--{option} {options[option]} has no effect on {players[0].name}, whose {option}"
                f" is {used[0]}.{hint}"
            )


def _distinct_names(players: list[Player], agents: list[Any]) -> list[str]:
    """Agents of one name are told apart by their files or folders, or else by their places."""
    counts, names = collections.Counter(player.name for player in players), []
    for player, agent in zip(players, agents, strict=True):
        file = parts_of(agent).place if is_code(agent) else ""
        origin = agent.parent if isinstance(agent, Path) else file
        names.append(player.name + f" ({origin})" * (counts[player.name] > 1 and bool(origin)))
    return [f"{n} ({place})" if names.count(n) > 1 else n for place, n in enumerate(names, 1)]


def make_evaluators(agents: Sequence[Any], options: Options) -> list[Evaluator]:
    """Every agent plays the same seeds, none of which has taught any of them.

    By default each run plays with its own variation, physics and `step_mul`. Agents that are not
    runs play with those of the first run.
    """
    runs = find_runs(agents, options)
    agents = _expand(agents, options.get("run_dir", []))
    named_runs = runs or _find_runs(options.get("run_dir", []), options)
    first = named_runs[0].checkpoint.settings if named_runs else Settings()
    taught = frozenset(options.get("taught", ())).union(*(r.checkpoint.taught_seeds for r in runs))
    if "human" in agents and isinstance(options.get("episode"), str):
        raise UserError(f"A person cannot play --episode {options['episode']}. Give its number.")
    waiting = iter(runs)
    found = [next(waiting) if _is_trained(agent) else agent for agent in agents]
    conditions = [
        _conditions(a.checkpoint.settings if isinstance(a, Trained) else first, options, taught)
        for a in found
    ]
    _check_taught(conditions[0])
    players = [
        make_player(agent, own.map, own.step_mul, {**options, "physics": own.physics})
        for agent, own in zip(found, conditions, strict=True)
    ]
    _check_interfaces(players, options)
    names = _distinct_names(players, agents)
    return [
        Evaluator(player._replace(name=name), own)
        for player, name, own in zip(players, names, conditions, strict=True)
    ]
