"""Makes a player of any kind of agent. Only a trained one needs TensorFlow."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from common.config.user_code import is_code, load_code, name_of, same_code, with_stored_parameters
from common.evaluation.scoring import Player
from common.runs.checkpoint import Checkpoint, load_checkpoint
from common.runs.folder import RUNS
from common.runs.search import NoAgent, find_agent
from minigames.errors import UserError
from minigames.spec.interfaces import pysc2_interface
from minigames.spec.maps import Map

if TYPE_CHECKING:
    from a2c.networks.base import Network

SHIPPED = Path(__file__).parent / "agents"


class Trained(NamedTuple):
    checkpoint: Checkpoint
    description: str
    name: str = "trained"


def shipped(map_name: str, interface: str | None = None) -> Path:
    return (SHIPPED / "pysc2" if interface == "pysc2" else SHIPPED) / f"{map_name}.npz"


def find_trained(
    run_dir: Path | None,
    which: str,
    map_name: str | None,
    default_map: str,
    interface: str | None = None,
) -> Trained | None:
    """From `run_dir`, else the newest run in that interface, else the agent shipped for the map."""
    try:
        if run_dir:
            path, checkpoint = find_agent(run_dir, which, map_name)
        else:
            path, checkpoint = find_agent(RUNS, which, map_name, True, interface)
    except NoAgent:
        if run_dir:
            raise
        path = shipped(map_name or default_map, interface)
        if not path.exists():
            return None
        return Trained(
            load_checkpoint(path),
            f"No trained run found. Playing the agent shipped for {path.stem}.",
        )
    return Trained(checkpoint, f"Using {path}, trained for {checkpoint.steps:,} steps.")


def load_trained(trained: Trained, spec: Map, policy: Any = None) -> Network:
    """Its network, for this map and variation. `policy` names again any code that it used."""
    changes: dict[str, Any] = {"map": spec.name, "variation": spec.variation}
    stored = trained.checkpoint.settings.policy
    if is_code(stored):
        policy = name_of(policy) if callable(policy) else policy
        changes["policy"] = with_stored_parameters(policy, stored) or load_code(stored, "policy")
        if not same_code(changes["policy"], stored):
            raise UserError(f"That run's network is {stored}, not {policy}.")
    from a2c.networks.weights import load_network

    return load_network(trained.checkpoint, **changes)


def make_player(agent: Any, spec: Map, step_mul: int, options: Mapping[str, Any]) -> Player:
    """For a `Trained`, a built-in agent's name, or a user's agent or its name."""
    sizes = {name: options[name] for name in ("screen", "minimap") if name in options}
    if isinstance(agent, Trained):
        network = load_trained(agent, spec, options.get("policy"))
        from a2c.acting.policy import as_player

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
        return Player(
            agent, lambda games: Human(games, options.get("physics")), interface, most_games=1
        )
    from common.evaluation.own_agents import own_player

    kind = load_code(agent, "agent").target if isinstance(agent, str) else agent
    return own_player(kind, spec, **sizes)
