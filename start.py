"""Sets the project up in .venv if need be, then runs a command there. It needs only Python.

python start.py train [flags]    train an agent
python start.py enjoy [flags]    watch or score an agent
python start.py compare DIR...   put runs side by side
python start.py rank AGENT...    mark agents on the same episodes
python start.py learn            open the course's notebooks
python start.py node [flags]     join this machine to a Ray cluster
python start.py test [flags]     run the project's test suite, with pytest's flags
"""

from __future__ import annotations  # So that an old Python gets as far as the message below.

import hashlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VERSION = "3.14"
# Windows allows a path 260 characters, and our packages' own paths take up to 200 of them.
_DEEPEST_ON_WINDOWS = 60


def venv_for(root: Path, on_windows: bool) -> Path:
    """It is .venv, unless that would be too deep for the packages to be installed in it."""
    usual = root / ".venv"
    if not on_windows or len(str(root)) <= _DEEPEST_ON_WINDOWS or any(usual.glob("installed-*")):
        return usual
    return Path.home() / ".sc2-a2c" / hashlib.sha256(bytes(root)).hexdigest()[:8]


VENV = venv_for(ROOT, os.name == "nt")
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
UNFINISHED = VENV / "install-unfinished"
COMMANDS = {
    "train": [str(ROOT / "train.py")],
    "enjoy": [str(ROOT / "enjoy.py")],
    "compare": ["-m", "a2c.compare"],
    "rank": ["-m", "a2c.rank"],
    "learn": ["-m", "notebook", "--ip=127.0.0.1", f"--notebook-dir={ROOT / 'examples/course'}"],
    "node": ["-m", "a2c.cluster"],
    "test": ["-m", "pytest", "-n", "2", "--dist", "loadfile"],
}
EXTRAS = {"learn": ["course"], "node": ["ray"], "test": ["dev", "ray"]}


def run_quietly(*command: str | Path) -> None:
    """Shows the command's output only if it fails."""
    environment = os.environ | {"SC2_A2C_OWN_VENV": "1"}  # setup.py reads it.
    done = subprocess.run(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode:
        sys.stderr.buffer.write(done.stdout)
        sys.exit("The installation failed, for the reason above. Run this again to retry.")


def supported_python() -> str:
    if "{}.{}".format(*sys.version_info) == VERSION:
        return sys.executable
    return shutil.which(f"python{VERSION}") or sys.exit(
        f"Error: sc2-a2c needs Python {VERSION}, the newest for which TensorFlow is built."
        " Install it, and run start.py with it."
    )


def install(extras: list[str]) -> None:
    """Each part that is installed leaves a stamp: a copy of the pyproject.toml that it followed."""
    wanted = (ROOT / "pyproject.toml").read_bytes()
    stamps = [VENV / f"installed-{part}.toml" for part in ("base", *extras)]
    if all(stamp.exists() and stamp.read_bytes() == wanted for stamp in stamps):
        return
    config = VENV / "pyvenv.cfg"
    if config.exists() and f"= {VERSION}" not in config.read_text("utf-8"):
        sys.exit(f"Error: sc2-a2c now needs Python {VERSION}. Delete {VENV}, and run this again.")
    is_new = UNFINISHED.exists() or not any(VENV.glob("installed-*.toml"))
    python = supported_python() if is_new else None
    target = f".[{','.join(extras)}]" if extras else "."
    print(f"Installing into {VENV}, once. It takes a few minutes and 2 GB.", file=sys.stderr)
    pip = ["-m", "pip", "install", "--quiet", "--no-input"]
    if python:
        run_quietly(python, "-m", "venv", VENV)  # Adds what is missing, such as pip.
    if UNFINISHED.exists():
        pip.append("--ignore-installed")  # pip would take a half-written package for a whole one.
    UNFINISHED.touch()
    run_quietly(PYTHON, *pip, "--editable", target)
    run_quietly(PYTHON, *pip, "--no-deps", "--group", "pysc2")  # pyproject.toml says why.
    for stamp in stamps:
        stamp.write_bytes(wanted)
    UNFINISHED.unlink()


def launch(name: str, flags: list[str]) -> None:
    if name == "test":
        print("Running the test suite. To test an agent, use enjoy instead.", file=sys.stderr)
        os.chdir(ROOT)
    command = [str(PYTHON), *COMMANDS[name], *flags]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # The command gets Ctrl-C too, and saves.
    sys.exit(subprocess.call(command))


def run(name: str, flags: list[str]) -> None:
    """Installs what the command needs, and then hands this process over to it."""
    uses_ray = any(flag.startswith("--ray") for flag in flags)
    try:
        install(EXTRAS.get(name, ["ray"] if uses_ray else []))
        launch(name, flags)
    except KeyboardInterrupt:
        print("The installation was interrupted. Run this again to finish it.", file=sys.stderr)
        sys.exit(130)
    except OSError as error:
        sys.exit(f"Error: cannot use {VENV}: {error.strerror}. If it is broken, delete it.")


def ensure_environment(name: str) -> None:
    """train.py and enjoy.py call this first, so that nobody has to activate the environment."""
    needed = ("numba", "gymnasium", "tensorflow")
    missing = [package for package in needed if not importlib.util.find_spec(package)]
    if not missing:
        return
    if Path(sys.prefix).resolve() == VENV.resolve():
        sys.exit(f"Error: {VENV} lacks {missing[0]}. Delete it, and run: python start.py {name}")
    if not any(VENV.glob("installed-*.toml")):
        sys.exit(f"Error: this Python lacks {missing[0]}. To set up, run: python start.py {name}")
    run(name, sys.argv[1:])


def main() -> None:
    if sys.argv[1:2] in (["-h"], ["--help"]):
        print(__doc__)
        return
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    os.environ["SC2_A2C_LAUNCHER"] = sys.argv[0]  # For the commands that they suggest.
    run(sys.argv[1], sys.argv[2:])


if __name__ == "__main__":
    main()
