"""The manual's tables of games, actions and observations say what the code does."""

import pytest
from pysc2_evolved.lib.actions import FUNCTIONS

from common.config.settings import OPTIONS, Settings
from minigames import records, units
from minigames.spec import action_tables
from minigames.spec import functions as fn
from minigames.spec.arguments import ARGUMENTS, action_sizes
from minigames.spec.interfaces import pysc2_interface, table_interface
from minigames.spec.maps import MAPS
from minigames.spec.setups import AREAS, LIMITS
from tests.pages import tables

PAGE = "docs/environments.md"
COLUMNS = {
    "units": records.SEEN.names,
    "player": records.PLAYER.names,
    "last_order": records.LAST_ORDER.names,
    "marines": records.MARINE_ESTIMATE.names,
    "screen": records.SCREEN_LAYERS,
    "minimap": records.MINIMAP_LAYERS,
}


def as_text(rows):
    return [list(map(str, row)) for row in rows]


def test_the_games_lengths_and_published_scores():
    (table,) = tables("docs/games.md", "The seven games")
    assert [[row[0], *row[2:4], *row[5:]] for row in table] == as_text(
        (
            name,
            spec.loops // units.LOOPS_PER_SECOND,
            spec.steps(8),
            spec.published.random,
            spec.published.grandmaster,
        )
        for name, spec in MAPS.items()
    )


@pytest.mark.parametrize("name", MAPS)
def test_base_actions(name):
    targets = {"xy0": action_tables.XY0, "xy1": action_tables.XY1}
    assert tables(PAGE, name)[0] == as_text(
        (
            base,
            action.name,
            FUNCTIONS[action.function].name + ", queued" * (action.mode == fn.QUEUED),
            ", ".join(target for target, bit in targets.items() if action.targets & bit),
        )
        for base, action in enumerate(MAPS[name].rows)
    )


@pytest.mark.parametrize("layers", [False, True])
@pytest.mark.parametrize("name", MAPS)
def test_observation_keys_shapes_and_types(name, layers):
    keys, sizes = tables(PAGE, "Observations")
    listed, actions = next(row[1:] for row in sizes if row[0] == name)
    documented = {
        key: (shape.replace("N", listed).replace("A", actions), kind)
        for key, shape, kind, when, _ in keys
        if when == "always" or name in when or (layers and "layers" in when)
    }
    space = table_interface(MAPS[name].fog, layers).observation_space(MAPS[name])
    assert documented == {key: (str(list(part.shape)), part.dtype) for key, part in space.items()}


@pytest.mark.parametrize("key", COLUMNS)
def test_observation_columns(key):
    assert [row[:2] for row in tables(PAGE, key)[0]] == as_text(enumerate(COLUMNS[key]))


def test_unit_kinds():
    sides = {0: "", units.OWN: "own", units.NEUTRAL: "neutral", units.ENEMY: "enemy"}
    assert [row[:-1] for row in tables(PAGE, "Unit kinds")[0]] == as_text(
        (kind, unit.name, unit.type_id, sides[unit.alliance], unit.health or "", unit.cost or "")
        for kind, unit in enumerate(units.UNIT_TYPES)
    )


def test_each_maps_defaults():
    (table,) = tables("docs/training.md", "Defaults")
    defaults = [vars(Settings(map=name)) for name in MAPS]
    rows = [[name, *(default[name] for default in defaults)] for name in OPTIONS if name != "map"]
    assert table == as_text(row for row in rows if any(value != row[1] for value in row[2:]))


def test_the_pysc2_interfaces_layers_and_arguments():
    page, interface = "docs/pysc2-interface.md", pysc2_interface()
    layers = [", ".join(names) for names in (interface.screen_layers, interface.minimap_layers)]
    assert [row[1] for row in tables(page, "Layers")[0]] == layers
    sizes = ["screen²", "minimap²", "screen²", *action_sizes(interface)[4:]]
    rows = zip(range(1, 14), ARGUMENTS, sizes, strict=True)
    assert [row[:3] for row in tables(page, "Actions")[0][1:]] == as_text(rows)


def test_every_parameter_of_a_variation_is_listed():
    numbers, areas = tables("docs/variations.md", "Parameters")
    assert {name for row in numbers[1:-1] for name in row[0].split(", ")} == set(LIMITS)
    assert {name for row in areas for name in row[0].split(", ")} == set(AREAS)
