import gc
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.helpers import ROOT, TINY

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
gc.set_threshold(100_000)  # As the commands do. Tracing and compiling make millions of objects.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"  # It compiles in half the time.

# Two workers end together if the long files go first. The first two need different things compiled.
LONGEST_FIRST = (
    *("test_scripts", "test_start", "test_training", "test_docs", "test_real_game"),
    *("test_pysc2_interface", "test_examples", "test_cluster", "test_extensions", "test_commands"),
    *("test_recovery", "test_check", "test_finetuning", "test_memory", "test_sweeps"),
)


def pytest_configure(config):
    config.option.loadscopereorder = False  # xdist would order the files by their numbers of tests.


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """No test sees the checkout's runs, the user's game or a screen."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SC2PATH", str(tmp_path / "no game"))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SC2_A2C_LAUNCHER"):
        monkeypatch.delenv(name, raising=False)
    if sys.platform != "linux":
        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in handlers.items():  # A command that ran in this process sets its own.
        signal.signal(number, handler)


@pytest.fixture
def recordings():
    if not os.environ.get("SC2_RECORDINGS"):
        pytest.skip("SC2_RECORDINGS does not name a folder of real-game recordings")
    return Path(os.environ["SC2_RECORDINGS"])


@pytest.fixture(scope="session")
def installed_server(tmp_path_factory):
    if os.name == "nt":
        pytest.skip("pysc2 on Windows launches only an .exe, so the simulator cannot stand in")
    folder = tmp_path_factory.mktemp("game") / "StarCraft II é"
    command = [sys.executable, "-m", "minigames.sc2.server", "--install", folder]
    subprocess.run(command, check=True, cwd=ROOT)
    return folder


@pytest.fixture
def game(installed_server, own_folder, monkeypatch):
    monkeypatch.setenv("SC2PATH", str(installed_server))
    return installed_server


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    """A short run on shards. Tests that change it copy it first."""
    import a2c

    folder = tmp_path_factory.mktemp("finished") / "run"
    return a2c.train(a2c.Settings(**TINY | {"map": "CollectMineralShards"}), folder)


@pytest.fixture
def small(monkeypatch):
    """A small network in the default's place. Short runs spend most of their time on tracing."""
    from tests.networks import use_small_network

    use_small_network(monkeypatch)


@pytest.fixture(scope="session", autouse=True)
def no_xla():
    """Most networks here play only a few steps, and XLA takes seconds over each graph."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("a2c.networks.base.Network.use_xla", False)
        yield


@pytest.fixture
def xla(monkeypatch):
    """For a test that trains in earnest. A command in a process of its own always has XLA."""
    monkeypatch.setattr("a2c.networks.base.Network.use_xla", True)


@pytest.fixture
def screen(monkeypatch, tmp_path):
    """A virtual display, whose pixels are in the returned file."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    arguments = [
        "Xvfb",
        "-displayfd",
        "1",
        "-noreset",  # A reset follows each xdotool call, and refuses whoever connects meanwhile.
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        "1280x800x24",
        "-fbdir",
        tmp_path,
    ]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield tmp_path / "Xvfb_screen0"
        server.terminate()
