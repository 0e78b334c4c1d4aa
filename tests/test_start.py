"""start.py, with the real venv and pip, on a stand-in project whose packages are tiny and local."""

import os
import runpy
import shutil
import signal
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import a2c
from start import supported_python, venv_for
from tests.helpers import ROOT, wait_for
from tests.test_layout import LEVELS, every_import

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[dependency-groups]
pysc2 = ["client"]
"""
BACKEND = """
import shutil

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    shutil.copy("project-1-py3-none-any.whl", wheel_directory)
    return "project-1-py3-none-any.whl"
"""
TRAIN = "import start; start.ensure_environment('train'); import engine"
REQUIREMENTS = """Provides-Extra: dev
Provides-Extra: ray
Provides-Extra: course
Requires-Dist: engine
Requires-Dist: pytest; extra == "dev"
Requires-Dist: ray; extra == "ray"
Requires-Dist: notebook; extra == "course"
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
    if name == "engine":
        files |= {f"{package}.py": "" for package in ("numba", "gymnasium", "tensorflow")}
    with zipfile.ZipFile(Path(folder, f"{name}-1-py3-none-any.whl"), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


@pytest.fixture(autouse=True)
def project(monkeypatch):
    shutil.copy(ROOT / "start.py", ".")
    Path("pyproject.toml").write_text(PYPROJECT)
    Path("backend.py").write_text(BACKEND)
    Path("train.py").write_text(TRAIN)
    Path("wheels").mkdir()
    write_wheel(".", "project", REQUIREMENTS)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", "wheels")


def start(*arguments, program="start.py"):
    """-S hides the packages of this Python, as if no environment had been activated."""
    command = [sys.executable, "-S", program, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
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
    done = start(program="train.py")
    assert done.returncode == 1 and "run: python start.py train" in done.stderr
    interrupt_before_pip_is_there()
    write_wheel("wheels", "client", "Requires-Dist: pygame")  # No such wheel is on offer.
    for name in ("engine", "pytest", "notebook"):
        write_wheel("wheels", name)
    done = start("train", "--seed", "1")
    assert (done.returncode, done.stdout) == (0, "engine --seed 1\n")
    assert len(done.stderr.splitlines()) == 1 and installed("client") and not installed("pytest")

    done = start("train", "--ray_address", "local")
    assert done.returncode == 1 and "No matching distribution found for ray" in done.stderr
    done = start("--seed", "2", program="train.py")
    assert (done.stdout, done.stderr) == ("engine --seed 2\n", "")

    installed("engine").unlink()  # As if pip had been stopped while it wrote this package.
    write_wheel("wheels", "ray")
    done = start("test", "-x")
    assert done.stdout.startswith("pytest") and done.stdout.endswith("-x\n")
    assert "Running the test suite" in done.stderr and installed("engine") and installed("ray")

    course = Path("examples/course").resolve()
    assert start("learn").stdout == f"notebook --ip=127.0.0.1 --notebook-dir={course}\n"


def test_an_environment_of_another_python_is_refused_and_left_as_it_is():
    Path(".venv").mkdir()
    Path(".venv/pyvenv.cfg").write_text("home = /usr/bin\nversion = 3.11.7\n")
    done = start("train")
    assert done.returncode == 1 and "needs Python 3.14. Delete" in done.stderr
    assert [path.name for path in Path(".venv").iterdir()] == ["pyvenv.cfg"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no python3.14.exe in an environment")
def test_another_python_hands_the_installation_to_the_supported_one(monkeypatch):
    monkeypatch.setattr("start.sys", SimpleNamespace(version_info=(3, 15, 1), exit=sys.exit))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    assert Path(supported_python()).name == "python3.14"
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SystemExit, match=r"needs Python 3\.14"):
        supported_python()


def test_without_pysc2_the_real_game_is_refused_with_the_command_that_adds_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pysc2_evolved", None)
    with pytest.raises(a2c.UserError, match="pip install --no-deps --group pysc2"):
        a2c.evaluate("script", "MoveToBeacon", 1, backend="sc2")


def test_on_windows_a_deep_checkout_gets_an_environment_of_its_own_in_the_home_folder(tmp_path):
    shallow, deep, other = Path("/sc2-a2c"), tmp_path / ("a" * 60), tmp_path / ("b" * 60)
    assert venv_for(shallow, True) == shallow / ".venv" and venv_for(deep, False) == deep / ".venv"
    assert venv_for(deep, True).parents[1] == Path.home()
    assert venv_for(deep, True) != venv_for(other, True)
    (deep / ".venv").mkdir(parents=True)
    (deep / ".venv" / "installed-base.toml").touch()  # Long paths must be switched on there.
    assert venv_for(deep, True) == deep / ".venv"


@pytest.mark.parametrize(
    ("present", "by_start", "wanted"),
    [
        (None, False, "^tensorflow>=2"),
        ("tensorflow-2.22.0", False, "^tensorflow$"),
        ("tensorflow_cpu-2.22.1", False, "^tensorflow-cpu$"),
        ("tensorflow-2.21.0", True, "^tensorflow>=2"),
        ("tensorflow-2.21.0", False, "will not replace your tensorflow 2.21.0"),
    ],
)
def test_installing_never_replaces_a_users_tensorflow(monkeypatch, present, by_start, wanted):
    if present:
        Path(f"{present}.dist-info").mkdir()
        Path(f"{present}.dist-info/METADATA").write_text(f"Version: {present.split('-')[1]}")
    if by_start:
        monkeypatch.setenv("SC2_A2C_OWN_VENV", "1")
    shutil.copy(ROOT / "pyproject.toml", ".")
    monkeypatch.setattr("site.getsitepackages", lambda: ["."])
    monkeypatch.setattr("site.ENABLE_USER_SITE", False)
    monkeypatch.setattr("setuptools.setup", lambda install_requires: sys.exit(install_requires[0]))
    with pytest.raises(SystemExit, match=wanted):
        runpy.run_path(str(ROOT / "setup.py"))


def test_every_package_that_the_product_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    lists = [
        *project["dependency-groups"].values(),
        *project["project"]["optional-dependencies"].values(),
    ]
    declared = {canonicalize_name(Requirement(line).name) for lines in lists for line in lines}
    imported = {name.split(".")[0] for _, name in every_import()} - sys.stdlib_module_names
    # setup.py adds TensorFlow, and IPython is imported only in a notebook.
    theirs, providers = (
        imported - {*LEVELS, "start", "tensorflow", "IPython"},
        packages_distributions(),
    )
    for name in theirs:
        assert declared & set(map(canonicalize_name, providers.get(name, [name]))), name


@pytest.mark.parametrize(("arguments", "status"), [([], 1), (["play"], 1), (["--help"], 0)])
def test_without_a_command_it_lists_them_and_installs_nothing(arguments, status):
    done = start(*arguments)
    assert done.returncode == status and "test suite" in done.stdout + done.stderr
    assert not Path(".venv").exists()
