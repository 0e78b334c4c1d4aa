"""The agents inside the package."""

import re

import pytest

from a2c.acting.policy import as_player
from a2c.networks.weights import load_network
from a2c.players import SHIPPED
from common.config.settings import Settings
from common.evaluation.scoring import EvaluationSettings, evaluate
from common.runs.checkpoint import load_checkpoint
from minigames.spec.maps import MAPS
from tests.helpers import ROOT


def documented_score(name):
    table = (ROOT / "docs" / "results.md").read_text("utf-8").partition("| Shipped agent |")[2]
    return float(re.search(rf"\| {name} \|[^|]*\|[^|]*\| ([\d,.]+)", table)[1].replace(",", ""))


@pytest.mark.parametrize("name", MAPS)
def test_each_map_has_a_small_agent_from_the_defaults_that_scores_as_documented(name):
    path = SHIPPED / f"{name}.npz"
    checkpoint = load_checkpoint(path)
    own = {key: getattr(checkpoint.settings, key) for key in ("seed", "timesteps", "handover")}
    assert path.stat().st_size < 10**6 and checkpoint.settings == Settings(map=name, **own)
    episodes = 100 if MAPS[name].loops < 2000 else 16
    result = evaluate(as_player(load_network(checkpoint)), EvaluationSettings(MAPS[name], episodes))
    noise = 4 * checkpoint.validation["std"] / episodes**0.5
    assert result.mean == pytest.approx(documented_score(name), abs=noise, rel=0.01)
