"""Imports users' files, and keeps each folder's modules apart from all others.

Two students may each have a `utils.py`, and either may have a `common.py`. So each folder becomes
a package with a name of its own, in which `import utils` means that folder's file.
"""

import builtins
import hashlib
import importlib
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

_ROOT = Path(__file__).resolve().parents[2]
_EVERYDAY_PACKAGES = ("common", "scripted", "viewer")  # Ours, but a user's own come first.
_NEVER_USERS = {"a2c", "minigames", *sys.stdlib_module_names}
_NOT_USERS_PLACES = [
    *(Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")),
    *(_ROOT / name for name in ("a2c", "minigames", *_EVERYDAY_PACKAGES, "train.py", "enjoy.py")),
]

_packages: dict[str, _Package] = {}


def is_users_file(file: str) -> bool:
    """Whether it belongs to neither Python, an installed library nor this project."""
    path = Path(file).resolve()
    installed = "site-packages" in path.parts or any(map(path.is_relative_to, _NOT_USERS_PLACES))
    return not installed and not file.startswith("<frozen")


def _package_of(module_name: str) -> _Package | None:
    return _packages.get(module_name.partition(".")[0])


def was_imported_here(module_name: str) -> bool:
    return _package_of(module_name) is not None


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        own_import = _packages[self.name.partition(".")[0]].own_import
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": own_import}
        super().exec_module(module)


class _Finder:
    """Gives every module of a user's package that package's import function."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if was_imported_here(name) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Package:
    def __init__(self, name: str, folder: Path) -> None:
        self.name, self._places = name, [str(folder)]
        self._usual_path: list[str] | None = None  # sys.path before the file now being imported.
        self._aliases: set[str] = set()
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = self._places

    def load(self, path: Path) -> ModuleType:
        name = f"{self.name}.{path.stem.replace('.', '_')}"
        if name in sys.modules:
            return sys.modules[name]
        spec = importlib.util.spec_from_file_location(name, path, loader=_Loader(name, str(path)))
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        self._usual_path = list(sys.path)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
        finally:
            self._adopt_added_places()
            self._usual_path = None
        return module

    def own_import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        for other in _packages.values():
            if other is not self:
                other.drop_aliases()
        if level or not self.has(name, (globals or {}).get("__file__")):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self.name}.{name}", fromlist=fromlist or ["__name__"])
        if top in self._aliases or not _has_source(top):
            for plain in (top, name):  # pickle looks a class's module up by its plain name.
                sys.modules[plain] = sys.modules[f"{self.name}.{plain}"]
                self._aliases.add(plain)
        return module if fromlist else sys.modules[f"{self.name}.{top}"]

    def drop_aliases(self) -> None:
        while self._aliases:
            sys.modules.pop(self._aliases.pop(), None)

    def has(self, name: str, importer: str | None = None) -> bool:
        """Whether `import name` means one of this user's files."""
        self._adopt_added_places()
        top, *inner = name.split(".")
        spec = None if top in _NEVER_USERS else PathFinder.find_spec(top, self._places)
        if not spec or top in self._aliases:
            return bool(spec)
        places = list(spec.submodule_search_locations or ())
        if top in _EVERYDAY_PACKAGES and inner and not PathFinder.find_spec(inner[0], places):
            return False  # Their folder `scripted` does not hide our `scripted.player`.
        if not spec.origin:  # A bare folder gives way to a library of the same name.
            return top in _EVERYDAY_PACKAGES or not _has_source(top)
        if spec.origin == importer and not spec.submodule_search_locations:
            return False  # A gymnasium.py that imports gymnasium means the library.
        imported_as_usual = spec.origin == getattr(sys.modules.get(top), "__file__", None)
        return is_users_file(spec.origin) and not imported_as_usual

    def _adopt_added_places(self) -> None:
        """The folders that a user's file adds to sys.path count for that user alone."""
        if self._usual_path is None:
            return
        for place in [place for place in sys.path if place not in self._usual_path]:
            if is_users_file(str(place)):
                sys.path.remove(place)
                self._places.append(os.path.realpath(place))


def _has_source(top: str) -> bool:
    """Whether a plain import of this name would find a module, and not just a bare folder."""
    if top in sys.modules:
        return bool(getattr(sys.modules[top], "__file__", None))
    spec = importlib.util.find_spec(top)
    return bool(spec and spec.origin)


def _package_in(folder: Path) -> _Package:
    name = f"user_{hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]}"
    if not _packages:
        sys.meta_path.insert(0, _Finder)
    if name not in _packages:
        _packages[name] = _Package(name, folder)
    importlib.invalidate_caches()  # The file may have been written a moment ago.
    return _packages[name]


def import_file(path: Path) -> ModuleType:
    """Each file is imported once."""
    path = path.resolve()
    return _package_in(path.parent).load(path)


def import_module(name: str) -> ModuleType:
    """From the current folder, as `python -m` has it, or else from what is installed."""
    return _package_in(Path.cwd().resolve()).own_import(name, fromlist=["__name__"])
