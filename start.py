"""Sets the project up in .venv if need be, then runs a command there. It needs only Python.

python start.py train [flags]
python start.py enjoy [flags]
python start.py node [flags]
python start.py test [pytest's flags]
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
COMMANDS = {
    "train": [str(ROOT / "train.py")],
    "enjoy": [str(ROOT / "enjoy.py")],
    "node": ["-m", "a2c.cluster"],
    "test": ["-m", "pytest", "-n", "2", "--dist", "loadfile"],
}


def install(extra: str) -> None:
    wanted, stamp = (ROOT / "pyproject.toml").read_bytes(), VENV / f"installed-{extra}.toml"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing .[{extra}] into {VENV}, once. In all it takes 2 GB.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--editable", f".[{extra}]"]
    if subprocess.call(pip, cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed, for the reason above. Run this again to retry.")
    stamp.write_bytes(wanted)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit("sc2-a2c needs Python 3.11, 3.12 or 3.13.")
    needs_ray = sys.argv[1] in ("node", "test") or any(a.startswith("--ray") for a in sys.argv)
    for extra in ("dev", "ray")[: 1 + needs_ray]:
        install(extra)
    os.environ["SC2_A2C_LAUNCHER"] = sys.argv[0]  # For the commands that they suggest.
    if sys.argv[1] == "test":
        os.chdir(ROOT)
    command = [str(PYTHON), *COMMANDS[sys.argv[1]], *sys.argv[2:]]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # The command gets Ctrl-C too, and saves.
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
