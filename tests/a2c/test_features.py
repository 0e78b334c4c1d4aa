"""The networks' named features, and leaving them out."""

import pkgutil
import re

import numpy as np
import pytest

from a2c.framework import tf
from common.config.defaults import POLICIES
from common.config.settings import Settings
from minigames.envs.vector import MinigameVectorEnv
from minigames.errors import UserError
from minigames.spec.interfaces import VARYING_MINIMAP, VARYING_SCREEN
from minigames.units import UNIT_TYPES
from tests.helpers import ROOT

MAPS = ("CollectMineralShards", "DefeatRoaches", "FindAndDefeatZerglings", "BuildMarines")
NETWORKS = [
    *(dict(policy=policy, map=name) for policy in ("attention", "units") for name in MAPS),
    dict(policy="fullyconv", map="DefeatRoaches"),
    dict(policy="fullyconv", map="DefeatRoaches", interface="pysc2"),
    *(dict(policy="relational", map=name, interface="pysc2") for name in MAPS[2:]),
    dict(policy="paper", map="DefeatRoaches", interface="pysc2"),
]


def features(choice, *without):
    """They are of an episode's first observation."""
    settings = Settings(**choice, without_features=without)
    network = pkgutil.resolve_name(POLICIES[settings.policy])(settings)
    layers = {"layers": True} if settings.interface == "table" else {"screen": settings.screen}
    env = MinigameVectorEnv(settings.map, interface=settings.interface, **layers)
    observation = env.reset(seed=0)[0] | {"history": np.zeros((1, network.history_size), "f4")}
    prepared = network.prepare(tf.nest.map_structure(tf.constant, observation))
    return {name: part.numpy() for name, part in prepared.items()}


def names_of(choice):
    with pytest.raises(UserError, match="has no feature 'nonsense'") as refusal:
        features(choice, "nonsense")
    return str(refusal.value).partition("Its features are ")[2].rstrip(".").split(", ")


@pytest.mark.parametrize("choice", NETWORKS, ids=lambda choice: "-".join(choice.values()))
def test_every_input_has_a_documented_name_by_which_it_can_be_left_out(choice):
    names = names_of(choice)
    plain, bare = features(choice), features(choice, *names)
    for part in plain.keys() - {"geometry", "swapped", "camera"}:
        assert plain[part].any() and bare[part].shape == plain[part].shape and not bare[part].any()

    page = (ROOT / "docs/networks.md").read_text("utf-8")
    kinds, layers = (unit.name.lower() for unit in UNIT_TYPES), VARYING_SCREEN + VARYING_MINIMAP
    listed = "|".join(re.findall(r"`(\w+)`", page))
    listed = listed.replace("KIND", f"({'|'.join(kinds)})").replace(
        "LAYER", f"({'|'.join(layers)})"
    )
    assert [name for name in names if not re.fullmatch(listed, name)] == []


def test_leaving_a_feature_out_zeroes_its_columns_and_no_others():
    expected = features(NETWORKS[0])
    assert expected["tokens"][..., 2:4].all() and expected["context"][:, -2:].all()
    expected["tokens"][..., 2:4] = expected["context"][:, -2:] = 0
    np.testing.assert_equal(features(NETWORKS[0], "other_distance", "ending"), expected)
