"""Naming users' classes, with parameters, and importing each user's files apart from the rest."""

import functools
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import common
from common.config.settings import OPTIONS, Settings
from common.config.settings_file import read_settings, write_settings
from common.config.user_code import (
    Stored,
    is_code,
    load_code,
    name_of,
    named_again,
    parts_of,
    same_code,
    split_list,
    with_stored_parameters,
)
from minigames.errors import UserError

SCALE = "class Scale:\n def __init__(self, env=None, k=1, mode=''): self.k, self.mode = k, mode\n"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def loaded(name):
    return load_code(name, "agent").target


ADD_TO_PATH = "import os, sys; sys.path.insert(0, os.path.dirname(__file__) + {!r})\n"


@pytest.mark.parametrize(
    ("helper", "text"),
    [
        ("utils.py", "import utils\ndef who(): return utils.WHO"),
        ("utils.py", "def who():\n from utils import WHO\n return WHO"),
        ("utils.py", "from .utils import WHO\ndef who(): return WHO"),
        ("utils.py", ADD_TO_PATH.format("") + "from utils import *\ndef who(): return WHO"),
        ("lib/utils.py", ADD_TO_PATH.format("/lib") + "import utils\ndef who(): return utils.WHO"),
        ("lib/utils.py", "import lib.utils\ndef who(): return lib.utils.WHO"),
        ("utils.py", "from package import WHO\ndef who(): return WHO"),
        ("common.py", "import a2c, common\ndef who(): return a2c.Settings and common.WHO"),
        ("viewer/utils.py", "from viewer import utils\ndef who(): return utils.WHO"),
        (
            "scripted/utils.py",
            "import scripted.utils\nfrom scripted.player import ScriptedPlayer\n"
            "def who(): return scripted.utils.WHO",
        ),
    ],
)
def test_each_users_files_are_kept_apart(helper, text):
    path = list(sys.path)
    for user in ("ann", "bob"):
        write({f"{user}/agent.py": text, f"{user}/{helper}": f"WHO = {user!r}"})
        write({f"{user}/package/__init__.py": "from package.inner import WHO"})
        write({f"{user}/package/inner.py": "from utils import WHO"})
    ann, bob = loaded("ann/agent.py:who"), loaded("bob/agent.py:who")
    assert [ann(), bob(), ann()] == ["ann", "bob", "ann"]
    assert sys.modules["common"] is common and sys.path == path


def test_a_user_never_gets_a_file_that_only_another_has():
    text = "import only_anns\ndef who(): pass"
    write({"ann/agent.py": text, "ann/only_anns.py": "", "bob/agent.py": text})
    loaded("ann/agent.py:who")
    with pytest.raises(ModuleNotFoundError):
        loaded("bob/agent.py:who")


def test_a_user_can_unpickle_their_own_classes_and_name_a_file_like_a_library():
    text = "import pickle, random\ndef who(): return pickle.loads(b'ctable\\nTable\\n.').WHO"
    for user in ("ann", "bob"):
        write({f"{user}/random.py": text, f"{user}/table.py": f"class Table: WHO = {user!r}"})
        assert loaded(f"{user}/random.py:who")() == user


def test_a_module_is_found_in_the_current_folder():
    write({"course/week.py": SCALE})
    assert loaded("course.week:Scale(k=2)")().k == 2
    with pytest.raises(UserError, match=r"no module course\.month"):
        loaded("course.month:Scale")


def test_a_windows_path_is_not_a_module():
    paths = ["C:/a/best.npz", r"C:\runs\a", "C:best.npz", "runs/12:30", r"C:\a\agent.py"]
    assert not any(map(is_code, paths))
    assert parts_of(r"C:\a (2)\b.py:Net(at='D:x')") == (r"C:\a (2)\b.py", "Net", "(at='D:x')")


LITERALS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.tuples(inner),
    max_leaves=3,
)


@given(LITERALS, LITERALS)
def test_a_partial_and_its_name_have_the_same_parameters(first, second):
    name = name_of(functools.partial(dict, b=first, a=second))
    assert loaded(str(name))() == {"a": second, "b": first}
    assert split_list(f"{name},none, {name}") == [name, "none", name]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ("(k=open('ran', 'w'))", "cannot read the parameters"),
        ("(k=1)(open('ran', 'w'))", "cannot read the parameters"),
        ("(mode=near)", "cannot read the parameters"),
        ("(2)", "cannot read the parameters"),
        ("(k=1, k=2)", "cannot read the parameters"),
        ("(**{'k': 1})", "cannot read the parameters"),
        ("(k=1", "cannot read the parameters"),
        ("(kk=1)", "'kk'. It takes env, k, mode"),
    ],
)
def test_parameters_are_named_literals_that_the_class_takes(parameters, cause):
    write({"w.py": SCALE})
    with pytest.raises(UserError, match=cause):
        loaded(f"w.py:Scale{parameters}")
    assert not Path("ran").exists()


def test_unlike_parameters_from_python_get_unlike_names():
    def make(k):
        class Scale:
            def reward(self):
                return k

        return Scale

    values = (1, -1, np.zeros(999), np.ones(999), abs, round)
    kinds = [make(1), make(2), *(functools.partial(dict, k=value) for value in values)]
    assert len({parts_of(name_of(kind)).label for kind in kinds}) == len(kinds)
    assert same_code(name_of(functools.partial(dict, k=np.float64(0.5))), "m:dict( k = .5 )")


def test_parameters_are_stored_and_come_back_when_the_class_is_named_again():
    write({"moved.py": SCALE})
    write_settings(Path("s.toml"), Settings(wrapper='w.py:Scale( mode="a,b", k=2 )'))
    stored = read_settings(Path("s.toml"))["wrapper"]
    assert stored == "w.py:Scale(k=2, mode='a,b')"
    with pytest.raises(UserError, match=r"never trusted.*--wrapper w\.py:Scale$"):
        load_code(stored, "wrapper")
    for name, k in (("Scale", 2), ("Scale()", 1), ("Scale(k=3)", 3)):
        assert loaded(with_stored_parameters(f"moved.py:{name}", stored))().k == k
    assert with_stored_parameters(name_of(loaded("moved.py:Scale")), stored).target().k == 2
    assert named_again(stored, ["moved.py:Other", "w.py:Scale(k=3)"]) is None
    assert isinstance(with_stored_parameters(Stored("other.py:Scale"), stored), Stored)
    assert pickle.loads(pickle.dumps(load_code("moved.py:Scale(k=2)", ""))).target().k == 2


def test_a_version_of_the_game_may_be_written_as_a_number():
    write({"s.toml": "physics = 4.10"})
    assert read_settings(Path("s.toml")) == {"physics": OPTIONS["physics"].parse("", "4.10")}
