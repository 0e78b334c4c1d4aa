"""Training on Ray: a real cluster of two nodes on loopback, and a private local one."""

import contextlib
import ipaddress
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import psutil
import pytest

import a2c
from a2c.cluster.connection import connected
from a2c.cluster.placement import place
from common.runs.folder import RunFolder
from common.runs.metrics_log import read_rows
from tests.helpers import (
    ROOT,
    TINY,
    all_gone,
    assert_refused,
    command,
    copy_of_the_checkout,
    family,
    flags,
    run,
    same_arrays,
    wait_for,
)

pytest.importorskip("ray")

TOKEN = secrets.token_hex(32)  # Ray keeps the first that a process sees.
SMALL = f"{ROOT}/tests/networks.py:Small"  # Every worker traces the network for itself.
ENDLESS = TINY | dict(policy=SMALL, timesteps=10**9, report_steps=24, validations=1)


@pytest.fixture(autouse=True)
def own_token(monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", TOKEN)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def kill_whole(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        for member in [*process.children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()


@contextlib.contextmanager
def running(arguments, **options):
    with psutil.Popen(list(map(str, arguments)), text=True, **options) as process:
        try:
            yield process
        finally:
            kill_whole(process)


@contextlib.contextmanager
def node(*arguments, python=sys.executable, folder=ROOT):
    start = [python, "-m", "a2c.cluster", "--cores", 1, *arguments]
    with running(start, stdout=subprocess.PIPE, cwd=folder) as process:
        assert process.stdout.readline().startswith("Ready.")
        yield process


def command_lines(*parents):
    lines = {}
    for process in (child for parent in parents for child in parent.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            lines[process] = " ".join(process.cmdline())
    return lines


def actors(*parents):
    return [p for p, line in command_lines(*parents).items() if line.startswith("ray::Actor")]


def assert_private(*parents):
    lines, addresses = command_lines(*parents), set()
    assert not any("dashboard.py" in line for line in lines.values())
    for process in (*parents, *lines):
        with contextlib.suppress(psutil.NoSuchProcess):
            for link in process.net_connections():
                addresses |= {end.ip for end in (link.laddr, link.raddr) if end}
    assert addresses
    assert all(ipaddress.ip_address(a.removeprefix("::ffff:")).is_loopback for a in addresses)


def last_row(folder):
    return (read_rows(folder.metrics) or [{}])[-1] if folder.metrics.exists() else {}


def test_updates_over_workers_are_those_of_one_process():
    from a2c.acting.pool import ThreadPool
    from a2c.algorithms.losses import Coefficients
    from a2c.mixing.handover import Handover
    from a2c.networks.base import build_network
    from a2c.rollout import Minibatch
    from a2c.training.learner import Learner
    from a2c.training.schedule import Rates

    settings = a2c.Settings(
        **TINY | dict(threads=1, nsteps=8, algo="ppo", minibatches=2, mixing="steps")
    )
    network = build_network(settings)
    learner = Learner(settings, network)
    with connected(place("local", 2), settings.games) as workers:
        from a2c.cluster.pool import RayPool

        pools = ThreadPool(settings, network), RayPool(settings, network, workers, lambda: None)
        for pool in pools:
            pool.start({}, 0)

        def on_both(minibatch: Minibatch, weights: Coefficients):
            here, there = (pool.gradient(minibatch, weights) for pool in pools)
            np.testing.assert_allclose(
                there.flat, here.flat, rtol=1e-3, atol=1e-4 * abs(here.flat).max()
            )
            assert there.sums == pytest.approx(here.sums, rel=1e-3, abs=1e-4)
            return there

        for update in range(3):
            here, there = (pool.collect(Handover(0.5, labels=True)) for pool in pools)
            assert there[1:5] == here[1:5] and 0 < there.script_steps < there.steps
            assert there.returns.mean == pytest.approx(here.returns.mean, rel=1e-3, abs=1e-4)
            assert sorted(there.episodes) == sorted(here.episodes)
            learner.update(on_both, there, Rates(0.02, 1, 1, 0), update)
        figures = learner.diagnose(on_both, there, Rates(0.02, 1, 0, 0))
        assert figures["policy_gradient_norm"].value > figures["imitation_gradient_norm"].value == 0
        states = [pool.state() for pool in pools]
    assert same_arrays(*states) and len(set(states[1]["seeds"])) == settings.games


def test_a_tree_of_workers_adds_up_and_outlives_a_parent(monkeypatch):
    from a2c.algorithms.losses import Coefficients
    from a2c.mixing.handover import Handover
    from a2c.networks.base import build_network
    from a2c.rollout import Minibatch

    settings = a2c.Settings(**TINY | dict(policy=SMALL, num_scripts=0, num_agents=6))
    with connected(place("local", 3), settings.games) as workers:
        import ray

        from a2c.cluster.pool import RayPool

        monkeypatch.setattr("a2c.cluster.pool._CHILDREN", 1)  # A chain of three.
        pool = RayPool(settings, build_network(settings), workers, lambda: None)
        pool.start({}, 0)

        def gradient_steps():
            return pool.gradient(Minibatch(), Coefficients(1, 1, 0, 0)).steps

        assert pool.collect(Handover()).steps == gradient_steps() == 24
        ray.kill(pool._actors[1])
        assert gradient_steps() == 16
        counts = pool.collect(Handover())
        assert (counts.steps, counts.crashes, gradient_steps()) == (24, 2, 24)
        assert (
            len(pool.collect(Handover()).episodes) == 4
        )  # Of twelve steps, in the games not lost.


def python_with_the_wheel(folder):
    """An environment with the project in it, as after `pip install`."""
    source = copy_of_the_checkout(folder / "source")
    venv.create(folder / "env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", dict.fromkeys(("base", "platbase"), folder / "env"))
    site, ours = Path(paths["purelib"]), Path(sysconfig.get_path("purelib"))
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, source]
    subprocess.run(pip, check=True)
    for code in ROOT.glob("[ms]*/**/*.nbc"):  # Or this copy would compile the games again.
        shutil.copy(code, site / code.relative_to(ROOT))
    (site / "dependencies.pth").write_text(str(ours))
    return Path(paths["scripts"], "python")


def test_a_run_outlives_a_worker_a_node_and_its_driver(tmp_path):
    """The head is started from the checkout, and the other node from a built wheel."""
    installed = dict(python=python_with_the_wheel(tmp_path), folder=tmp_path)
    address, folder = f"localhost:{(port := free_port())}", RunFolder(tmp_path / "run")
    train = command("train", *flags(ENDLESS), "--run_dir", folder.path, "--ray_address", address)
    with node("--port", port) as head, node("--join", address, **installed) as other:
        assert_refused(run("train", "--ray_address", address, "--ray_workers", 3), "has 2 cores")
        stranger = os.environ | {"RAY_AUTH_TOKEN": "another"}
        assert_refused(run("train", "--ray_address", address, env=stranger), "token")
        with running(train, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as driver:
            wait_for(lambda: last_row(folder).get("episodes"))
            assert_private(head, other, driver)
            (first,) = actors(other)
            first.kill()
            wait_for(lambda: last_row(folder)["crashes"] == 3)
            assert len(actors(head)) == len(actors(other)) == 1
            kill_whole(other)
            wait_for(lambda: last_row(folder)["crashes"] == 6)
            steps, (survivor,) = last_row(folder)["steps"], actors(head)
            wait_for(lambda: folder.checkpoints()[0] >= folder.checkpoint_at(int(steps)))
            driver.kill()
            wait_for(lambda: all_gone([survivor]), 30)
            said = driver.stderr.read()
            assert not driver.stdout.read()
    assert "Going on with 2" in said and "Going on with 1" in said and "Traceback" not in said
    budget = folder.latest().steps + 240
    result = a2c.resume(folder.path, timesteps=budget, policy=SMALL)
    assert result.finished and result.steps == budget == 24 * result.updates
    assert [row["steps"] for row in read_rows(folder.metrics)] == list(range(24, budget + 1, 24))


def test_local_ray_plays_real_games_privately_and_ctrl_c_leaves_nothing(game, tmp_path):
    folder = RunFolder(tmp_path / "run")
    real = ENDLESS | dict(handover=0, backend="sc2", num_agents=1, num_scripts=0, report_steps=4)
    train = command("train", *flags(real), "--run_dir", folder.path, "--ray_address", "local")
    with running(train, stdout=subprocess.PIPE, start_new_session=True) as driver:
        wait_for(lambda: last_row(folder).get("episodes"))
        assert_private(driver)
        assert len(actors(driver)) == len(family(driver)["games"]) == 1
        everyone = driver.children(recursive=True)
        os.killpg(driver.pid, signal.SIGINT)  # As a terminal does.
        assert driver.wait(20) == 130
        wait_for(lambda: all_gone(everyone), 10)
        said = driver.stdout.read()
    assert "Stopped and saved" in said and "--ray_address=local" in said
    assert folder.latest().steps == last_row(folder)["steps"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--ray_address 127.0.0.1:{closed}", "No Ray cluster answers"),
        ("--ray_address 127.0.0.1:{closed} --map all", "No Ray cluster answers"),
        ("--ray_address 127.0.0.1:{silent}", "Ray could not use"),
        ("--ray_address 127.0.0.1", "HOST:PORT"),
        ("--ray_address 127.0.0.1:99999", "HOST:PORT"),
        ("--ray_address ray://127.0.0.1:10001", "HOST:PORT"),
        ("--ray_workers 0", "from 1 to"),
        ("--ray_workers 500", "cannot share 128 games"),
    ],
)
def test_a_bad_placement_gets_one_line_and_makes_no_run(tmp_path, arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ports = dict(closed=free_port(), silent=silent.getsockname()[1])
        done = run("train", *arguments.format(**ports).split(), timeout=60)
    assert_refused(done, cause)
    assert len(done.stderr.splitlines()) == 1 and not (tmp_path / "runs").exists()


def test_without_the_extra_only_ray_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(a2c.UserError, match="Ray is not installed"):
        a2c.train(a2c.Settings(), ray_address="local")
    imports = "import sys; sys.modules['ray'] = None; import train, enjoy, a2c.training.trainer"
    subprocess.run([sys.executable, "-c", imports], cwd=ROOT, check=True)
