"""The two recipes, and how a run passes from one to the other."""

import shutil

import pytest

import a2c
from a2c.players import SHIPPED
from a2c.training.schedule import Schedule
from common.config.settings import Settings
from common.runs.budget import Origin, budget_used, with_new_budget
from common.runs.checkpoint import FORMAT, load_checkpoint, save_checkpoint
from common.runs.folder import RunFolder
from common.runs.metrics import Metrics
from common.runs.metrics_log import read_rows
from common.storage import read_archive, write_archive
from examples.own_training import Teacher
from tests.helpers import FIXTURES, TINY, same_arrays


def rates_at(settings, steps, updates, origin=Origin()):  # noqa: B008
    return Schedule(settings, origin).at(Metrics(updates, behaviour_steps={"a2c": steps}))[0]


def test_imitation_anneals_to_nothing_and_the_critic_goes_first():
    given = dict(timesteps=100, handover=0.5, imitation_weight=16, critic_warmup=3, lr=0.01)
    rates = [rates_at(Settings(**given), *at) for at in ((0, 2), (25, 99), (50, 199))]
    assert [(r.policy, r.imitation) for r in rates] == [(0, 16), (1, 1), (1, 0)]
    assert [r.learning for r in rates] == pytest.approx(
        [0.003 / (1 + 2 / 300) ** 0.5, 0.0075 / 1.33**0.5, 0.005 / (1 + 199 / 300) ** 0.5]
    )
    constant = Settings(**given, lr_schedule="constant")
    assert rates_at(constant, 0, 0).learning == rates_at(constant, 99, 999).learning == 0.01


def test_a_budget_in_minutes_is_used_up_from_the_end_of_start_up():
    used = [budget_used(Settings(minutes=1), 10**9, seconds, 40) for seconds in (0, 40, 50, 60)]
    assert used == [0, 0, 0.5, 1]


@pytest.mark.parametrize(
    ("done", "before", "after", "progress", "fine_tunes"),
    [
        (8e6, 8e6, 3e7, 0, True),
        (1e6, 1e6, 1.2e6, 0, True),
        (1e4, 1e4, 1e7, 0.001, False),  # A trial becomes a real run.
        (3e6, 6e6, 3e7, 0.5, False),  # An unfinished run goes on from where it is.
        (3e6, 6e6, 4e6, 0.5, False),
    ],
)
def test_where_a_new_budget_leaves_the_recipe(done, before, after, progress, fine_tunes):
    metrics = Metrics(880, behaviour_steps={"a2c": int(done)})
    budgets = Settings(timesteps=before), Settings(timesteps=after)
    origin, begins = with_new_budget(Origin(), *budgets, metrics, 0)
    assert (origin.progress(done / after), begins) == (pytest.approx(progress), fine_tunes)
    assert origin.progress(1) == 1


def test_the_shipped_shards_agent_holds_its_score_and_its_reward_scale(xla):
    source = SHIPPED / "CollectMineralShards.npz"
    settings = Settings(timesteps=60_000, validations=1, validation_episodes=64, eval_episodes=1)
    folder = RunFolder(a2c.train(settings, "run", init_from=source).run_dir)
    first, *_, last = read_rows(folder.metrics)
    assert first["steps"] == 0 and first["validation_score"] > 190
    assert last["validation_score"] > 0.98 * first["validation_score"]
    assert last["script_steps"] == last["imitation_weight"] == 0
    scales = [c.weights["reward_scale"] for c in (load_checkpoint(source), folder.latest())]
    assert scales[1] == pytest.approx(scales[0], rel=0.03)


@pytest.fixture
def trained(small):
    return a2c.train(Settings(**TINY), "old").run_dir


@pytest.mark.parametrize("extended", [False, True], ids=["init_from", "extended"])
def test_fine_tuning_has_a_teacher_and_an_entropy_bonus_only_if_they_are_named(trained, extended):
    def last_rows(name, **named):
        if extended:
            shutil.copytree(trained, name)
            result = a2c.resume(name, timesteps=360, **named)
        else:
            given = {n: v for n, v in TINY.items() if n not in ("handover", "num_scripts")}
            result = a2c.train(
                Settings(**given | {"timesteps": 144, "nsteps": 1} | named),
                name,
                init_from=RunFolder(trained).checkpoints()[0],
            )
        return read_rows(result.run_dir / "metrics.csv")[-3:]

    plain, named = last_rows("plain"), last_rows("named", script=Teacher, entropy_weight=0.1)
    for term in ("imitation", "entropy"):
        assert not any(row[f"{term}_gradient_norm"] for row in plain)
        assert any(row[f"{term}_gradient_norm"] for row in named)
    assert 0 < plain[-1]["learning_rate"] < 0.1 * Settings(**TINY).lr
    assert last_rows("hot", finetune_rate=1)[-1]["learning_rate"] == pytest.approx(
        10 * plain[-1]["learning_rate"], rel=1e-4
    )


def test_the_starting_weights_stay_the_best_if_training_does_no_better(trained):
    frozen = a2c.train(Settings(**TINY | {"lr": 1e-9}), "new", init_from=trained)
    assert load_checkpoint(frozen.run_dir / "best.npz").steps == 0


def test_a_best_score_from_other_rules_is_taken_again(trained):
    folder = RunFolder(trained)
    best = load_checkpoint(folder.best)
    inflated = best.validation | {"mean": 479.7}
    save_checkpoint(folder.best, best._replace(rules_version=0, validation=inflated))
    a2c.resume(trained, timesteps=432, callback=lambda progress: progress.phase == "training")
    again = load_checkpoint(folder.best)
    assert again.validation == best.validation and same_arrays(again.weights, best.weights)


def test_a_run_that_version_2_was_fine_tuning_goes_on_without_a_teacher(tmp_path):
    run = RunFolder(shutil.copytree(FIXTURES / "sweep-v2" / "seed=0", tmp_path / "run"))
    header, arrays = read_archive(run.checkpoints()[0], FORMAT)
    header["training"]["stage"] = [1.0, 0.5, 4]
    write_archive(run.checkpoints()[0], FORMAT._replace(version=2), header, arrays)
    seen = []
    a2c.resume(run.path, callback=lambda progress: seen.append(progress.settings) or True)
    assert (seen[0].recipe, seen[0].handover, seen[0].entropy_weight) == ("finetune", 0, 0)


def test_the_python_api_inherits_a_first_release_runs_network_and_pace():
    seen = []
    a2c.train(
        Settings(map="CollectMineralShards"),
        init_from=FIXTURES / "series-v1",
        callback=lambda progress: seen.append(progress.settings) or True,
    )
    assert (seen[0].policy, seen[0].width, seen[0].step_mul) == ("units", 4, 160)
