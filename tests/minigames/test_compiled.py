"""What minigames/numba_internals.py needs of Numba. Look there if an upgrade fails these."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from minigames.compiled import allocating_helper, helper
from tests.helpers import ROOT

PROGRAM = """
from beside import offset
from minigames.compiled import compiled
from minigames.spec.geometry import clamp

@compiled
def answer():
    return clamp(100, 0, 40) + offset()

print(answer(), sum(answer.stats.cache_hits.values()))
"""
BESIDE = """
from minigames.compiled import helper

@helper
def offset():
    return {}
"""


@pytest.fixture
def answer():
    """Runs the program on a copy of the package, and gives its result and its cache hits."""
    shutil.copytree(ROOT / "minigames", "minigames", ignore=shutil.ignore_patterns("__pycache__"))
    Path("program.py").write_text(PROGRAM)
    Path("beside.py").write_text(BESIDE.format(2))

    def run(**variables):
        environment = os.environ | {"NUMBA_CACHE_DIR": ""} | variables
        done = subprocess.run(
            [sys.executable, "-B", "program.py"], env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return tuple(map(int, done.stdout.split()))

    return run


def test_the_cache_is_used_until_a_helper_in_another_file_changes_or_it_is_damaged(answer):
    assert answer() == (42, 0)
    assert answer() == (42, 1)
    Path("beside.py").write_text(BESIDE.format(3))
    assert answer() == (43, 0)
    geometry = Path("minigames/spec/geometry.py")
    geometry.write_text(geometry.read_text().replace("min(max(value, low), high)", "value"))
    assert answer() == (103, 0)

    (entry,) = Path("__pycache__").glob("*.nbc")
    sound = entry.read_bytes()
    code = sound.index(b"answer") + 512
    for damaged in (sound[:code] + bytes(512) + sound[code + 512 :], sound[:code]):
        entry.write_bytes(damaged)
        assert answer() == (103, 0)
    entry.unlink()
    entry.mkdir()  # It can be neither read nor written, even by the superuser.
    assert answer() == (103, 0)


@pytest.mark.skipif(os.name == "nt", reason="no variable moves the user's cache on Windows")
def test_with_nowhere_to_write_it_compiles_without_a_cache(answer, tmp_path):
    for name in ("__pycache__", "home"):  # Files in place of folders stop even the superuser.
        Path(name).touch()
    home = str(tmp_path / "home")
    assert answer(HOME=home, XDG_CACHE_HOME=home) == (42, 0)
    assert not list(tmp_path.rglob("*.nbc"))


def test_only_an_allocating_helper_has_the_runtime_that_counts_references():
    lean = helper(lambda: len(np.empty(3)))
    full = allocating_helper(lambda: len(np.empty(4)))
    assert numba.njit(lambda: full())() == 4
    with pytest.raises(Exception, match=r"NRT|passed into the function"):
        numba.njit(lambda: lean())()
