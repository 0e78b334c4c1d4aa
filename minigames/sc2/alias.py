"""Lets an agent that imports `pysc2` have pysc2-evolved, where the original is not installed."""

import importlib
import importlib.abc
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Alias(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Both names give the same module, so that its classes and flags exist only once."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name.partition(".")[0] == "pysc2" else None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(name.replace("pysc2", "pysc2_evolved", 1))


def alias_pysc2() -> None:
    if "pysc2" not in sys.modules and not importlib.util.find_spec("pysc2"):
        sys.meta_path.insert(0, _Alias())
