"""Every code block and link in README.md and docs/. A fence's language says what happens to it:

python      A page's blocks run in order, as one program, in a scratch folder.
sh, none    Each line is a command, and the first entry of COMMANDS that matches it says how it is
            checked. With no language, two spaces may begin a description; otherwise use #.
toml, json  It is parsed.
text, math  It is not code.

Any other language or command fails, so nothing is passed over unless this file says why.
"""

import functools
import importlib
import importlib.util
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import enjoy
from a2c.players import Trained, make_player
from common.cli.flags import parse_flags
from common.config.settings import OPTIONS
from minigames.spec.variations import find_maps
from tests.helpers import FIXTURES, ROOT, SHRINK_DEFAULTS, run_program
from tests.pages import PAGES, anchors, blocks, links, run_here

SHELL = ("sh", "bash", "")
PARSERS = {"toml": tomllib.loads, "json": json.loads}
NOT_CODE = ("text", "math")


def parse(program, arguments):
    flags = parse_flags(arguments, "", importlib.import_module(program).FLAGS, {}, OPTIONS)
    assert "map" not in flags or find_maps(flags["map"])


def parse_train(match):
    """Training takes too long here, and test_commands.py does it."""
    parse("train", shlex.split(match["flags"]))


def parse_node(match):
    parse("a2c.cluster.__main__", shlex.split(match["flags"]))


def play(match):
    """Lines for the real game, a person, absent runs or a long recording are only parsed."""
    arguments = shlex.split(match["flags"])
    parse("enjoy", arguments)
    if not re.search(r"--backend[ =]sc2|\.SC2Replay|human|runs/[A-W]|--record", match["flags"]):
        assert enjoy.command(arguments) == 0


def shell(line):
    folders = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = {"PATH": folders, "HOME": os.getcwd()}
    done = subprocess.run(
        line, shell=True, env=os.environ | variables, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, f"{line}\n{done.stderr[-3000:]}"
    return done.stdout


def run_as_written(match):
    if os.name == "nt":
        pytest.skip("written for a POSIX shell")
    shell(match.string)


@functools.cache
def flags_of(module):
    return set(re.findall(r"--[\w-]+", shell(f"python -m {module} --help")))


def find_flags_in_help(match):
    assert set(re.findall(r"--[\w-]+", match["flags"])) <= flags_of(match["module"])


def find_flags_of_command(match):
    assert set(re.findall(r"--[\w-]+", match["flags"])) <= flags_of(f"a2c.{match['name']}")


def find_program(match):
    assert importlib.util.find_spec(match["module"].removesuffix(".py").replace("/", "."))


_SETTING = r"(\w+=\S+ )*"  # Environment variables.
COMMANDS = {
    rf"{_SETTING}(python train\.py|python start\.py train|sc2-train)(?P<flags>.*)": parse_train,
    rf"{_SETTING}(python enjoy\.py|python start\.py enjoy|sc2-enjoy)(?P<flags>.*)": play,
    r"(python start\.py |sc2-)(?P<name>rank|compare)(?P<flags>.*)": find_flags_of_command,
    r"python (-m a2c\.cluster|start\.py node)(?P<flags>.*)": parse_node,
    r"python -m minigames\.sc2\.server --install ~/.*": run_as_written,
    r"SC2PATH=~/\S+ python -m pysc2_evolved\.bin\.agent .*": run_as_written,
    rf"{_SETTING}python -m (?P<module>(a2c|minigames)\.\S+)(?P<flags>.*)": find_flags_in_help,
    rf"{_SETTING}python (-m )?(?P<module>benchmarks[./]\S+).*": find_program,  # Minutes each.
    r"(?P<module>tensorboard) --logdir \S+": find_program,  # It serves until it is stopped.
    r"python examples/\w+\.py|jupyter .*|python start\.py learn": "test_examples.py runs it",
    r"python start\.py test.*|\.ci/run": "it runs this suite",
    r"(python\S* -m venv|[%!]?pip install|!unzip) .*": "it downloads packages",
    rf"{_SETTING}old(er)?/bin/python .*": "it needs an old Python and the original pysc2",
}


def commands_on(page):
    for language, text in blocks(page):
        if language in SHELL:
            for line in re.sub(r"\s*\\\n\s*", " ", text).splitlines():
                ending = r"(^|\s)#.*" if language else r"(^|\s)#.*|\s\s.*"
                if command := re.sub(ending, "", line.strip()).strip():
                    yield command


def treatment(command):
    """A function and its argument, or the reason for not checking this command."""
    for pattern, check in COMMANDS.items():
        if match := re.fullmatch(pattern, command):
            return check, match
    pytest.fail(f"Add {command!r} to COMMANDS, or mark its block as text if it is not code.")


def python_on(page):
    """Less any block that is a whole example, since test_examples.py runs those."""
    examples = [path.read_text("utf-8") for path in (ROOT / "examples").glob("*.py")]
    found = [text for language, text in blocks(page) if language == "python"]
    return "\n".join(text for text in found if text not in examples)


@pytest.fixture
def scratch(monkeypatch):
    """The pages may count on a finished run in runs/X."""
    shutil.copytree(FIXTURES / "series-v1" / "CollectMineralShards", "runs/X")
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if python_on(page)])
def test_python_blocks_run(page, scratch, request):
    code = python_on(page)
    assert not re.search(r"(?<![\d.])(?!127\.)\d+(\.\d+){3}", code), "it would contact that address"
    Path("page.py").write_text(code, encoding="utf-8")
    if 'load("DIR")' in code:
        enjoy.command(["--export", "DIR"])
    if re.search(r"sc2_env|backend=\"sc2\"", code):  # pysc2 keeps global flags.
        request.getfixturevalue("game")
        run_program("page.py", SHRINK_DEFAULTS)
    else:
        run_here(Path("page.py"))


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands_on(page))])
def test_commands_work_in_order(page, scratch, monkeypatch):
    def make_quick_player(agent, *arguments):  # tests/viewer plays real networks.
        return make_player("random" if isinstance(agent, Trained) else agent, *arguments)

    monkeypatch.setattr("a2c.evaluators.make_player", make_quick_player)
    monkeypatch.setattr("viewer.video._LOOPS_PER_FRAME", 500)  # Windows become short videos.
    for command in commands_on(page):
        print(command)  # pytest shows which one failed.
        check, match = treatment(command)
        if callable(check):
            check(match)


@pytest.mark.parametrize("page", PAGES)
def test_every_other_block_is_sound_data_or_marked_as_not_code(page):
    for language, text in blocks(page):
        assert language in ("python", *SHELL, *PARSERS, *NOT_CODE)
        if language in PARSERS:
            PARSERS[language](text)


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_and_anchors_resolve(page):
    broken = []
    for link in links(page):
        if not re.match(r"\w+:", link):
            file, _, anchor = link.partition("#")
            target = (ROOT / page).parent / file if file else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(link)
    assert not broken
