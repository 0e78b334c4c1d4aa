"""The agents inside the package."""

import pytest

from a2c.acting.policy import as_player
from a2c.networks.weights import load_network
from a2c.players import shipped
from common.config.settings import Settings
from common.evaluation.scoring import EvaluationSettings, evaluate
from common.runs.checkpoint import load_checkpoint
from minigames.spec.maps import MAPS
from tests.pages import tables

FREE = ("seed", "timesteps", "threads", "eval_episodes")


def documented_score(name, interface):
    (table,) = tables("docs/results.md", f"The {interface} interface")
    cell = next(row[2] for row in table if row[0] == name)
    return float(cell.split()[0].replace(",", ""))


@pytest.mark.parametrize("interface", ["table", "pysc2"])
@pytest.mark.parametrize("name", MAPS)
def test_each_map_has_a_small_agent_that_was_trained_with_the_defaults(name, interface):
    path = shipped(name, interface)
    settings = load_checkpoint(path).settings
    own = {key: getattr(settings, key) for key in FREE}
    if (name, interface) == ("CollectMineralShards", "table"):  # As docs/results.md says.
        own["imitation_weight"] = 0.3
    assert path.stat().st_size < 10**6
    assert settings == Settings(map=name, interface=interface, **own)


# The relational network is the same on every map, so one map with fog and one without will do.
@pytest.mark.parametrize(
    ("name", "interface"),
    [
        *((name, "table") for name in MAPS),
        *((name, "pysc2") for name in ("CollectMineralShards", "FindAndDefeatZerglings")),
    ],
)
def test_a_shipped_agent_scores_as_documented(name, interface):
    checkpoint = load_checkpoint(shipped(name, interface))
    episodes = 32 if MAPS[name].loops < 2000 else 4
    result = evaluate(as_player(load_network(checkpoint)), EvaluationSettings(MAPS[name], episodes))
    noise = 4 * checkpoint.validation["std"] / episodes**0.5
    assert result.mean == pytest.approx(documented_score(name, interface), abs=noise, rel=0.02)
