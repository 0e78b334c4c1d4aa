"""Each program in examples/, and the notebook."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.helpers import ROOT, SHRINK_DEFAULTS, run_program
from tests.pages import blocks

EXAMPLES = ROOT / "examples"


def means(text):
    return [float(mean) for mean in re.findall(r"mean ([\d.]+)", text)]


def test_own_agent():
    nearest, first, together, script = means(run_program(EXAMPLES / "own_agent.py"))
    assert 30 < first < min(together, nearest) and 80 < together < script and 70 < nearest < script


def test_own_training():
    said = run_program(EXAMPLES / "own_training.py", SHRINK_DEFAULTS)
    assert (
        "'penalty_loss'" in said and "largest weight" in said and "trained on MoveToBeacon" in said
    )


def test_own_map():
    said = run_program(EXAMPLES / "own_map.py")
    assert said.count("with shards = 40") == 2 and "published" not in said
    assert min(means(said)) > 220


def test_own_play():
    assert float(run_program(EXAMPLES / "own_play.py", SHRINK_DEFAULTS)) > 0
    assert len(list(Path("demonstrations").iterdir())) == 20


def test_own_paper():
    said = run_program(EXAMPLES / "own_paper.py", SHRINK_DEFAULTS)
    assert said.count("| 0 1 2 |") == 2 and Path("rates.png").read_bytes().startswith(b"\x89PNG")


def test_the_stable_baselines_recipe_is_short_is_the_one_in_the_docs_and_learns():
    recipe = (EXAMPLES / "stable_baselines.py").read_text()
    assert ("python", recipe) in blocks("docs/other-trainers.md") and recipe.count("\n") < 30
    pytest.importorskip("stable_baselines3")
    assert float(run_program(EXAMPLES / "stable_baselines.py").split()[0]) >= 24


def test_the_tutorial_goes_from_a_hand_written_agent_to_a_better_trained_one(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = NotebookClient(nbformat.read(EXAMPLES / "tutorial.ipynb", 4), timeout=400).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pages = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert pages.count("<video") == 2 and "learner" in pages
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 1
    said = "".join(output.get("text", "") for output in outputs)
    mine, trained = map(int, re.search(r"Yours: (\d+). Trained: (\d+)", said).groups())
    assert 80 < mine < trained - 30
