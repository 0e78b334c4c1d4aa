"""Adds TensorFlow to the dependencies in pyproject.toml, without replacing the user's own.

TensorFlow's builds have different names and the same files, so pip writes one over another.
"""

import os
import platform
import site
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

from setuptools import setup

BUILDS = [f"tensorflow{end}" for end in ("", "-cpu", "-rocm", "-macos")] + ["tf-nightly"]
OLDEST, TOO_NEW = (2, 22), (2, 23)


def tensorflow_requirement() -> str:
    bounds = ">={}.{},<{}.{}".format(*OLDEST, *TOO_NEW)
    ours = "SC2_A2C_OWN_VENV" in os.environ  # start.py keeps its environment up to date.
    # pip hides the environment from sys.path while it builds, so its folders are named.
    folders = [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE) + site.getsitepackages()
    for build in BUILDS:
        for found in distributions(name=build, path=folders):
            if not (ours or OLDEST <= tuple(map(int, found.version.split(".")[:2])) < TOO_NEW):
                sys.exit(
                    f"Error: sc2-a2c needs TensorFlow {bounds}, and will not replace your {build}"
                    f" {found.version}. Change that yourself, or use python start.py, which"
                    " installs into an environment of its own."
                )
            return build + bounds if ours else build
    # The CPU build is half the size, but it is safe only where no other build can be present.
    has_cpu_build = platform.machine() in ("x86_64", "AMD64")
    return ("tensorflow-cpu" if ours and has_cpu_build else "tensorflow") + bounds


project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))
setup(install_requires=[tensorflow_requirement(), *project["dependency-groups"]["base"]])
