"""Finds the agents that are asked for, and what they play. Only a trained one needs TensorFlow."""

import dataclasses
import functools
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from common.config.settings import Settings
from common.config.user_code import is_code, load_code
from common.evaluation.replay import MAX_TRACKS
from common.evaluation.scoring import EvaluationSettings, Player
from common.runs.checkpoint import Checkpoint, load_checkpoint
from common.runs.folder import RUNS
from common.runs.results import Result
from common.runs.search import NoAgent, find_agent
from minigames.backends import BACKENDS, check_backend
from minigames.errors import UserError
from minigames.spec.interfaces import pysc2_interface
from minigames.spec.maps import Map
from minigames.spec.physics import Physics
from minigames.spec.variations import open_map

if TYPE_CHECKING:
    from a2c.networks.base import Network

SHIPPED = Path(__file__).parent / "agents"
AGENTS = ("trained", "script", "random", "human")

log = logging.getLogger("sc2-a2c")


class Trained(NamedTuple):
    checkpoint: Checkpoint
    description: str
    name: str = "trained"


class Entrant(NamedTuple):
    player: Player
    conditions: EvaluationSettings


def find_trained(
    run_dir: Path | None, which: str, map_name: str | None, default_map: str
) -> Trained | None:
    """From `run_dir`, else the newest run, else the agent shipped for the map, if there is one."""
    try:
        path, checkpoint = find_agent(run_dir or RUNS, which, map_name, trained_only=not run_dir)
    except NoAgent:
        if run_dir:
            raise
        path = SHIPPED / f"{map_name or default_map}.npz"
        if not path.exists():
            return None
        return Trained(
            load_checkpoint(path),
            f"No trained run found. Playing the agent shipped for {path.stem}.",
        )
    return Trained(checkpoint, f"Using {path}, trained for {checkpoint.steps:,} steps.")


def as_player(network: "Network", greedy: bool = False, name: str = "trained") -> Player:
    from a2c.acting.policy import Policy

    make = functools.partial(Policy, network, greedy=greedy)
    at_once = 64 if network.interface.screen_layers else 256
    return Player(f"{name}, greedy" if greedy else name, make, network.interface, at_once)


def load_trained(trained: Trained, spec: Map, policy: Any = None) -> "Network":
    """Its network, for this variation of its map. `policy` names again any code that it used."""
    changes: dict[str, Any] = {"variation": spec.variation}
    stored = trained.checkpoint.settings.policy
    if is_code(stored):
        changes["policy"] = policy or load_code(stored, "policy")
    from a2c.networks.weights import load_network

    return load_network(trained.checkpoint, **changes)


def make_player(agent: Any, spec: Map, step_mul: int, options: Mapping[str, Any]) -> Player:
    """For a `Trained`, a built-in agent's name, or a user's agent or its name."""
    sizes = {name: options[name] for name in ("screen", "minimap") if name in options}
    if isinstance(agent, Trained):
        network = load_trained(agent, spec, options.get("policy"))
        return as_player(network, options.get("greedy", False), agent.name)
    if agent == "script":
        from scripted.player import ScriptedPlayer

        return Player(agent, lambda games: ScriptedPlayer(spec, games, step_mul))
    interface = pysc2_interface(screen_layers=(), minimap_layers=["visibility_map"], **sizes)
    if agent == "random":
        from common.evaluation.random_agent import RandomAgent, RandomCalls

        if options.get("interface") != "pysc2":
            return Player(agent, RandomAgent)
        return Player(agent, lambda games: RandomCalls(games, interface), interface)
    if agent == "human":
        from viewer.human import Human
        from viewer.window import has_display

        if not has_display():
            raise UserError("--agent human needs a display.")
        return Player(agent, Human, interface, most_games=1)
    from common.evaluation.own_agents import own_player

    kind = load_code(agent, "agent").target if isinstance(agent, str) else agent
    return own_player(kind, spec, **sizes)


def _is_run(agent: Any) -> bool:
    return isinstance(agent, Result | os.PathLike)


def _named(agent: Any) -> Any:
    if not isinstance(agent, str) or is_code(agent):
        return agent
    if agent.lower() in AGENTS:
        return agent.lower()
    if os.path.isdir(agent) or agent.endswith(".npz"):
        return Path(agent)
    if agent.endswith(".py"):
        raise UserError(f"Say which class of that file is the agent, as in {agent}:Name.")
    raise UserError(f"An agent is one of {', '.join(AGENTS)} or FILE.py:Name, not {agent!r}.")


def _find_runs(
    sources: Sequence[Any], options: Mapping[str, Any], name: str | None
) -> list[Trained]:
    """For each of `sources`: a run, a checkpoint, or None for the newest or the shipped agent."""
    found = []
    for source in sources:
        path = source and Path(getattr(source, "run_dir", source)).expanduser()
        trained = find_trained(path, options.get("checkpoint", "best"), name, Settings().map)
        if not trained:
            raise NoAgent(f"There is no trained agent for {name}. Train one first.")
        if name not in (None, trained.checkpoint.settings.map):
            raise UserError(
                f"That agent was trained on {trained.checkpoint.settings.map}, not {name}."
            )
        name = trained.checkpoint.settings.map
        found.append(
            trained._replace(name=path.resolve().name if path and sources[1:] else "trained")
        )
    return found


def choose(agents: Sequence[Any], options: Mapping[str, Any]) -> tuple[list[Any], Map, Settings]:
    """The agents with each trained one found, their map, and the settings of the first run, if any.

    `options` are enjoy.py's flags. Each of its `run_dir`s takes the place of "trained".
    """
    run_dirs = options.get("run_dir", [])
    expanded: list[Any] = []
    for agent in map(_named, agents):
        expanded += (run_dirs or [None]) if agent == "trained" else [agent]
    if not 1 <= len(expanded) <= MAX_TRACKS:
        raise UserError(f"From 1 to {MAX_TRACKS} agents can play at once, not {len(expanded)}.")
    spec = open_map(options["map"]) if "map" in options else None
    sources = [agent for agent in expanded if agent is None or _is_run(agent)]
    runs = _find_runs(sources or run_dirs[:1], options, spec.name if spec else None)
    for run in runs[: len(sources)]:
        log.info("%s", run.description)
    for name in {"greedy", "policy"} & {name for name, value in options.items() if value}:
        if not sources:
            raise UserError(f"--{name} is for a trained agent.")
    settings, waiting = runs[0].checkpoint.settings if runs else Settings(), iter(runs)
    chosen = [next(waiting) if agent is None or _is_run(agent) else agent for agent in expanded]
    return chosen, spec or settings.spec, settings


def line_up(agents: Sequence[Any], options: Mapping[str, Any]) -> list[Entrant]:
    """Each agent, on the same episodes. A trained one has its own `step_mul` by default."""
    chosen, spec, settings = choose(agents, options)
    backend = options.get("backend", "sim")
    check_backend(backend, spec)
    conditions = EvaluationSettings(
        spec, options.get("episodes", 1), backend, seed=options.get("seed", 0)
    )
    if "physics" in BACKENDS[backend].options:
        conditions.backend_options["physics"] = Physics(**options.get("physics", settings.physics))
    elif "physics" in options:
        raise UserError("--physics is for the simulator. The game has its own.")
    entrants = []
    for agent in chosen:
        own = agent.checkpoint.settings if isinstance(agent, Trained) else settings
        step_mul = options.get("step_mul", own.step_mul)
        player = make_player(agent, spec, step_mul, options)
        entrants.append(Entrant(player, dataclasses.replace(conditions, step_mul=step_mul)))
    return entrants
