"""Each program in examples/, and the course's notebooks."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import a2c
from common.runs.checkpoint import load_checkpoint
from common.runs.metrics_log import read_rows
from tests.helpers import ROOT, run_program
from tests.pages import blocks, run_here, shrink_training

EXAMPLES = ROOT / "examples"


def means(text):
    return [float(mean) for mean in re.findall(r"mean ([\d.]+)", text)]


def test_own_agent():
    nearest, first, together, script = means(run_here(EXAMPLES / "own_agent.py"))
    assert 30 < first < min(together, nearest) and 80 < together < script and 70 < nearest < script


def test_own_training():
    said = run_here(EXAMPLES / "own_training.py")
    assert (
        "'penalty_loss'" in said and "largest weight" in said and "trained on MoveToBeacon" in said
    )


def test_own_map():
    said = run_here(EXAMPLES / "own_map.py")
    assert said.count("with shards = 40") == 2
    assert min(means(said)) > 220


def test_own_play():
    assert float(run_here(EXAMPLES / "own_play.py")) > 0
    assert len(list(Path("demonstrations").iterdir())) == 20


def test_own_paper():
    said = run_here(EXAMPLES / "own_paper.py")
    assert said.count("| 0 1 2 |") == 2 and Path("rates.png").read_bytes().startswith(b"\x89PNG")


def test_own_research():
    lines = run_here(EXAMPLES / "own_research.py").splitlines()
    logs = [Path(line.split(maxsplit=1)[1]) for line in lines]
    turns, head = map(read_rows, logs)
    assert turns[0]["vtrace_loss"] and 0 < turns[-1]["script_steps"] < turns[-1]["steps"]
    first, last = (load_checkpoint(path) for path in sorted(logs[1].parent.glob("checkpoint-*")))
    assert head[-1]["reward_loss"] > 0
    assert (first.weights["reward/kernel"] != last.weights["reward/kernel"]).any()


def test_the_stable_baselines_recipe_is_short_is_the_one_in_the_docs_and_learns():
    recipe = (EXAMPLES / "stable_baselines.py").read_text()
    assert ("python", recipe) in blocks("docs/other-trainers.md") and recipe.count("\n") < 30
    pytest.importorskip("stable_baselines3")
    assert float(run_program(EXAMPLES / "stable_baselines.py").split()[0]) >= 24


def run_notebook(name, *preludes):
    """Runs it in a real kernel. Returns its text, its HTML and its number of pictures."""
    notebook = nbformat.read(next((EXAMPLES / "course").glob(f"{name}_*.ipynb")), 4)
    brief_videos = "import viewer.video; viewer.video._LOOPS_PER_FRAME = 1000"
    setup = [f"import sys; sys.path.insert(0, {str(ROOT)!r})", brief_videos, *preludes]
    notebook.cells.insert(0, nbformat.v4.new_code_cell("\n".join(setup)))
    NotebookClient(notebook, timeout=400).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output.get("data", {"text/plain": output.get("text", "")}) for output in outputs]
    text, html = ("\n".join(s.get(kind, "") for s in shown) for kind in ("text/plain", "text/html"))
    return text, html, sum("image/png" in each for each in shown)


def test_the_first_notebook_scores_agents_and_opens_the_worst_episode():
    text, html, _ = run_notebook(1)
    lowest = re.search(r"range (\d+) to", text)[1]
    assert "reward 1 at" in text and means(text)[0] > 80 and f"Nearest {lowest} on" in text
    assert html.count("<video") == 2


def test_in_the_second_notebook_reinforce_and_a2c_learn_the_beacon():
    text, _, pictures = run_notebook(2)
    reinforce, a2c = (list(map(float, m)) for m in re.findall(r"from (\S+) to (\S+)\.", text))
    assert reinforce[0] < 2 and reinforce[1] > 19 and a2c[0] < 2 and a2c[1] > 23
    assert means(text)[0] > 23 and pictures == 2


def test_the_third_notebook_trains_alone_and_beside_each_teacher(monkeypatch, capsys):
    """Its runs take minutes, so here they last a moment, in this process."""
    notebook = nbformat.read(next((EXAMPLES / "course").glob("3_*.ipynb")), 4)
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    usual, names = a2c.Settings, {"__name__": "__main__"}
    shrink_training(monkeypatch)
    brief = dict(timesteps=216, step_mul=160)
    monkeypatch.setattr(a2c, "Settings", lambda **given: usual(**given | brief))
    monkeypatch.setattr("matplotlib.pyplot.show", lambda: None)
    exec(code, names)
    assert capsys.readouterr().out.count("95% interval") == 3 and all(names["curves"].values())
    first = [read_rows(names[n].run_dir / "metrics.csv")[0] for n in ("alone", "taught", "pupil")]
    assert [row["imitation_weight"] > 0 for row in first] == [False, True, True]
    assert names["train"]("the last exercise", mixing=names["Endgame"]).finished
