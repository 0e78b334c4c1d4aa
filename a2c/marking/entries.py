"""The agents to be ranked, and their names. Nothing here imports an agent's code."""

import contextlib
import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from common.config.user_code import is_code, parts_of
from common.runs.search import find_agent
from minigames.errors import UserError

BUILT_IN = ("trained", "script", "random")
_TELLS_NOTHING = ("src", "code", "best")  # A folder or file so named does not identify an agent.


class Entry(NamedTuple):
    name: str
    agent: str  # As it was given, with any pattern filled in.
    has_own_policy: bool = False  # It is a run whose network is a user's class.


def split_agent(agent: str) -> tuple[str, str]:
    """Its file, folder or module, and the ":Name" that may follow that."""
    if not is_code(agent) or os.path.exists(agent):
        return agent, ""
    place, attribute, parameters = parts_of(agent)
    return place, f":{attribute}{parameters}"


def _expand(agent: str) -> Iterator[str]:
    """Expands * and ?. Shells on Windows never do, and no shell does before ":Name"."""
    if agent.lower() in BUILT_IN:
        yield agent.lower()
        return
    if agent.lower() == "human":
        raise UserError("A person cannot be ranked here. Use enjoy.py --agent human.")
    place, rest = split_agent(os.path.expanduser(agent))
    if os.path.exists(place) or not set("*?") & set(place):
        yield place + rest
    elif matches := sorted(glob.glob(place)):
        yield from (match + rest for match in matches)
    else:
        raise UserError(f"Nothing matches {place}.")


def _possible_names(agent: str) -> list[str]:
    """From the best to the worst: its folder, its file, its class, and the folders further up."""
    place, rest = split_agent(agent)
    label = [parts_of(agent).label] if rest else []
    if agent in BUILT_IN or (rest and not place.lower().endswith(".py")):
        return [*label, agent]
    path = Path(os.path.abspath(place))
    is_file = path.suffix.lower() in (".py", ".npz")
    folder, stem = (path.parent, [path.stem]) if is_file else (path, [])
    folders = [name for name in reversed(folder.parts[1:]) if name not in _TELLS_NOTHING]
    if is_file and folder == Path.cwd():  # Then the folder is the marker's own.
        folders = []
    stem = [name for name in stem if name not in _TELLS_NOTHING]
    return [*folders[:1], *stem, *label, *folders[1:], agent]


def _names(agents: Sequence[str]) -> list[str]:
    """For each agent, the best name that no other could have."""
    possible = [_possible_names(agent) for agent in agents]
    names = []
    for own in possible:
        taken = {name for other in possible if other is not own for name in other}
        names.append(next((name for name in own if name not in taken), own[-1]))
    return names


def is_run(agent: str) -> bool:
    return agent not in BUILT_IN and (os.path.isdir(agent) or agent.endswith(".npz"))


def _has_own_policy(agent: str) -> bool:
    with contextlib.suppress(UserError, OSError):
        if is_run(agent):
            return is_code(find_agent(Path(agent)).checkpoint.settings.policy)
    return False


def find_entries(given: Sequence[str]) -> list[Entry]:
    agents = list(dict.fromkeys(agent for word in given for agent in _expand(word.strip())))
    pairs = zip(_names(agents), agents, strict=True)
    return [Entry(name, agent, _has_own_policy(agent)) for name, agent in pairs]
