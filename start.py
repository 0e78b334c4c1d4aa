"""Sets the project up in .venv if need be, then runs a command there. It needs only Python.

python start.py train [flags]    train an agent
python start.py enjoy [flags]    watch or score an agent
python start.py compare DIR...   put runs side by side
python start.py node [flags]     join this machine to a Ray cluster
python start.py test [flags]     run the project's test suite, with pytest's flags
"""

from __future__ import annotations  # So that an old Python gets as far as the message below.

import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
UNFINISHED = VENV / "install-unfinished"
COMMANDS = {
    "train": [str(ROOT / "train.py")],
    "enjoy": [str(ROOT / "enjoy.py")],
    "compare": ["-m", "a2c.compare"],
    "node": ["-m", "a2c.cluster"],
    "test": ["-m", "pytest", "-n", "2", "--dist", "loadfile"],
}


def run_quietly(*command: str | Path) -> None:
    """Shows the command's output only if it fails."""
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode:
        sys.stderr.buffer.write(done.stdout)
        sys.exit("The installation failed, for the reason above. Run this again to retry.")


def install(extras: list[str]) -> None:
    """Each part that is installed leaves a stamp: a copy of the pyproject.toml that it followed."""
    wanted = (ROOT / "pyproject.toml").read_bytes()
    stamps = [VENV / f"installed-{part}.toml" for part in ("base", *extras)]
    if all(stamp.exists() and stamp.read_bytes() == wanted for stamp in stamps):
        return
    target = f".[{','.join(extras)}]" if extras else "."
    print(f"Installing into {VENV}, once. It takes a few minutes and 2 GB.", file=sys.stderr)
    pip = ["-m", "pip", "install", "--quiet", "--no-input", "--editable", target]
    if UNFINISHED.exists() or not any(VENV.glob("installed-*.toml")):
        run_quietly(sys.executable, "-m", "venv", VENV)  # Adds what is missing, such as pip.
        pip.append("--ignore-installed")  # pip would take a half-written package for a whole one.
    UNFINISHED.touch()
    run_quietly(PYTHON, *pip)
    for stamp in stamps:
        stamp.write_bytes(wanted)
    UNFINISHED.unlink()


def extras_for(name: str, flags: list[str]) -> list[str]:
    if name == "test":
        return ["dev", "ray"]
    return ["ray"] if name == "node" or any(flag.startswith("--ray") for flag in flags) else []


def launch(name: str, flags: list[str]) -> None:
    os.environ["SC2_A2C_LAUNCHER"] = sys.argv[0]  # For the commands that they suggest.
    if name == "test":
        print("Running the test suite. To test an agent, use enjoy instead.", file=sys.stderr)
        os.chdir(ROOT)
    command = [str(PYTHON), *COMMANDS[name], *flags]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # The command gets Ctrl-C too, and saves.
    sys.exit(subprocess.call(command))


def main() -> None:
    if sys.argv[1:2] in (["-h"], ["--help"]):
        print(__doc__)
        return
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit("sc2-a2c needs Python 3.11, 3.12 or 3.13.")
    name, flags = sys.argv[1], sys.argv[2:]
    try:
        install(extras_for(name, flags))
        launch(name, flags)
    except KeyboardInterrupt:
        print("The installation was interrupted. Run this again to finish it.", file=sys.stderr)
        sys.exit(130)
    except OSError as error:
        sys.exit(f"Error: cannot use {VENV}: {error.strerror}. If it is broken, delete it.")


if __name__ == "__main__":
    main()
