"""start.py, with the real venv and pip, on a stand-in project whose packages are tiny and local."""

import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.helpers import ROOT, wait_for

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BACKEND = """
import shutil

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    shutil.copy("project-1-py3-none-any.whl", wheel_directory)
    return "project-1-py3-none-any.whl"
"""
REQUIREMENTS = """Provides-Extra: dev
Provides-Extra: ray
Requires-Dist: engine
Requires-Dist: pytest; extra == "dev"
Requires-Dist: ray; extra == "ray"
"""


def write_wheel(folder, name, requirements=""):
    """Its one module prints its name and the arguments."""
    files = {
        f"{name}.py": f"import sys; print({name!r}, *sys.argv[1:])",
        f"{name}-1.dist-info/METADATA": (
            f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{requirements}"
        ),
        f"{name}-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        f"{name}-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(Path(folder, f"{name}-1-py3-none-any.whl"), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


@pytest.fixture(autouse=True)
def project(monkeypatch):
    shutil.copy(ROOT / "start.py", ".")
    Path("pyproject.toml").write_text(PYPROJECT)
    Path("backend.py").write_text(BACKEND)
    Path("train.py").write_text("import engine")
    Path("wheels").mkdir()
    write_wheel(".", "project", REQUIREMENTS)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", "wheels")


def start(*arguments):
    done = subprocess.run([sys.executable, "start.py", *arguments], capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done


def installed(module):
    return next(Path(".venv").glob(f"**/site-packages/{module}.py"), None)


def interrupt_before_pip_is_there():
    command = [sys.executable, "start.py", "train"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(Path(".venv/bin/python").exists)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() == 130 and "Run this again" in process.stderr.read()
    assert not Path(".venv/bin/pip").exists()


@pytest.mark.skipif(os.name == "nt", reason="sends Ctrl-C to a process group")
def test_each_command_installs_only_what_it_needs_and_mends_an_unfinished_install():
    """One story, because making an environment takes seconds."""
    interrupt_before_pip_is_there()
    for name in ("engine", "pytest"):
        write_wheel("wheels", name)
    done = start("train", "--seed", "1")
    assert (done.returncode, done.stdout) == (0, "engine --seed 1\n")
    assert len(done.stderr.splitlines()) == 1 and not installed("pytest")

    done = start("train", "--ray_address", "local")
    assert done.returncode == 1 and "No matching distribution found for ray" in done.stderr
    done = start("train")
    assert (done.stdout, done.stderr) == ("engine\n", "")

    installed("engine").unlink()  # As if pip had been stopped while it wrote this package.
    write_wheel("wheels", "ray")
    done = start("test", "-x")
    assert done.stdout.startswith("pytest") and done.stdout.endswith("-x\n")
    assert "Running the test suite" in done.stderr and installed("engine") and installed("ray")


@pytest.mark.parametrize(("arguments", "status"), [([], 1), (["play"], 1), (["--help"], 0)])
def test_without_a_command_it_lists_them_and_installs_nothing(arguments, status):
    done = start(*arguments)
    assert done.returncode == status and "test suite" in done.stdout + done.stderr
    assert not Path(".venv").exists()
