"""The direction of imports, read from the source so that those inside functions count too."""

import ast
import functools
from importlib.util import resolve_name

import pytest

from tests.helpers import ROOT

LEVELS = ("train", "enjoy", "a2c", "scripted", "viewer", "common", "minigames")  # From the top.
ABOVE_MINIGAMES = LEVELS[:-1]
ROOMS = tuple(f"minigames.{room}" for room in ("control", "envs", "sim", "sc2", "backends"))
# The rooms of a2c/, from the top. The modules at its top may import any of them.
A2C_ROOMS = [
    *([f"a2c.{room}"] for room in ("training", "cluster", "acting", "mixing", "algorithms")),
    ["a2c.process"],
    ["a2c.networks"],
    ["a2c.distributions", "a2c.tensorflow_internals", "a2c.user_state"],
    ["a2c.rollout", "a2c.xla_cache"],
    ["a2c.framework"],
]

# Each rule: who may not import what, and the exceptions among the importers.
RULES = {
    **{
        f"{name} imports nothing above it": ((name,), LEVELS[:place], ())
        for place, name in enumerate(LEVELS)
        if place > 1
    },
    "the product needs no test or benchmark": (LEVELS, ("tests", "benchmarks"), ()),
    "only a2c imports TensorFlow": (LEVELS, ("tensorflow", "keras"), ("a2c",)),
    "only the cluster imports Ray": (LEVELS, ("ray",), ("a2c.cluster",)),
    "one module imports Numba's core": (LEVELS, ("numba.core",), ("minigames.numba_internals",)),
    "the simulator is reached only as a backend": (ABOVE_MINIGAMES, ("minigames.sim",), ()),
    "the controller sees no backend": (("minigames.control",), ROOMS[2:], ()),
    "the client does not know the server": (
        ("minigames.sc2.client",),
        ("minigames.sc2.server",),
        (),
    ),
    "spec imports no other room": (("minigames.spec",), ROOMS, ()),
}


def imported_by(source, package):
    """Full names. `from a import b` gives a.b, since b may be a module."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


@functools.cache
def every_import():
    pairs = set()
    for level in LEVELS:
        for path in list((ROOT / level).rglob("*.py")) or [ROOT / f"{level}.py"]:
            parts = path.relative_to(ROOT).with_suffix("").parts
            names = imported_by(path.read_bytes(), ".".join(parts[:-1]))
            pairs |= {(".".join(parts), name) for name in names}
    return sorted(pairs)


def within(name, packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


@pytest.mark.parametrize("rule", RULES)
def test_imports_point_down(rule):
    importers, forbidden, exceptions = RULES[rule]
    theirs = [pair for pair in every_import() if within(pair[0], importers)]
    assert theirs, "this rule is about modules that no longer exist"
    assert not [
        f"{module} imports {name}"
        for module, name in theirs
        if within(name, forbidden) and not within(module, exceptions)
    ]


@pytest.mark.parametrize("level", range(len(A2C_ROOMS)), ids=lambda level: A2C_ROOMS[level][0])
def test_the_rooms_of_a2c_form_no_circle(level):
    own_and_below = [room for rooms in A2C_ROOMS[level:] for room in rooms]
    theirs = [pair for pair in every_import() if within(pair[0], A2C_ROOMS[level])]
    assert theirs, "these rooms no longer exist"
    assert not [
        f"{module} imports {name}"
        for module, name in theirs
        if within(name, ["a2c"]) and not within(name, own_and_below)
    ]


def test_every_form_of_import_is_seen():
    source = "import ray.util\ndef late():\n    from ..sim import state\n    from a2c import api"
    found = set(imported_by(source, "minigames.spec"))
    assert found == {"ray.util", "minigames.sim.state", "a2c.api"}
