"""Traces functions for fixed shapes, and keeps their graphs so that later runs need not.

A graph takes its variables as arguments, so one serves every network of the same shape.
"""

import contextlib
import functools
import hashlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from a2c import tensorflow_internals as internals
from a2c import xla_cache
from a2c.framework import keras, tf
from common.storage import CannotWrite, Format, read_archive, write_archive
from minigames.errors import UserError

_FORMAT = Format("cached graph", 1, 2**28)
_ROOT = Path(__file__).parents[1]


class _Graph(NamedTuple):
    definition: Any  # A FunctionDef.
    layout: Any  # Of its outputs: lists and dictionaries, with 0 for each tensor.
    captures: list[Any]  # The names of the variables that follow its arguments, or else tensors.
    traced: Any = None  # It keeps alive any functions that this one calls.


_GRAPHS: dict[str, _Graph] = {}
_attempts = itertools.count(1)


@functools.cache
def _sources() -> bytes:
    """All that a built-in graph can depend on, besides its key."""
    digest = hashlib.sha256(f"{tf.__version__} {keras.__version__}".encode())
    for path in sorted([*(_ROOT / "a2c").rglob("*.py"), *(_ROOT / "minigames").rglob("*.py")]):
        digest.update(path.read_bytes())
    return digest.digest()


def _file(key: str) -> Path:
    return (
        xla_cache.folder() / f"graph-{hashlib.sha256(_sources() + key.encode()).hexdigest()[:32]}"
    )


def recall(key: str) -> tuple[dict[str, Any], dict[str, np.ndarray]] | None:
    """What `remember` kept, in any earlier run of the same source."""
    with contextlib.suppress(OSError, UserError):
        return read_archive(_file(key), _FORMAT)
    return None


def remember(key: str, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    with contextlib.suppress(CannotWrite):
        write_archive(_file(key), _FORMAT, header, arrays)


def _trace(
    function: Callable[..., Any], specs: Sequence[Any], xla: bool, variables: Mapping[str, Any]
) -> _Graph:
    traced = tf.function(function, jit_compile=xla, autograph=False).get_concrete_function(*specs)
    definition = internals.parse_function(traced.function_def.SerializeToString())
    # XLA knows a function by its name, so equal graphs under one name are compiled once.
    definition.signature.name = ""
    content = definition.SerializeToString(deterministic=True)
    definition.signature.name = f"graph_{hashlib.sha256(content).hexdigest()[:16]}"
    names = {id(variable.handle): name for name, variable in variables.items()}
    captures = [names.get(id(tensor), tensor) for tensor in traced.captured_inputs]
    layout = tf.nest.map_structure(lambda _: 0, traced.structured_outputs)
    return _Graph(definition, layout, captures, traced)


def _shared(key: str, trace: Callable[[], _Graph]) -> _Graph:
    if key not in _GRAPHS and (kept := recall(key)):
        header, arrays = kept
        definition = internals.parse_function(arrays["definition"].tobytes())
        _GRAPHS[key] = _Graph(definition, header["layout"], header["captures"])
    if key not in _GRAPHS:
        graph = trace()
        if not all(isinstance(capture, str) for capture in graph.captures):
            return graph
        _GRAPHS[key] = graph
        if not internals.calls_other_functions(graph.traced):
            content = np.frombuffer(graph.definition.SerializeToString(), np.uint8)
            remember(
                key, {"layout": graph.layout, "captures": graph.captures}, {"definition": content}
            )
    return _GRAPHS[key]


def _leaves(nest: Any) -> list[Any]:
    """As tf.nest.flatten, which like pack_sequence_as is slow beside a small network's step."""
    if isinstance(nest, dict):
        nest = [nest[key] for key in sorted(nest)]
    return (
        [leaf for part in nest for leaf in _leaves(part)]
        if isinstance(nest, list | tuple)
        else [nest]
    )


def _filled(layout: Any, leaves: Iterator[np.ndarray]) -> Any:
    if isinstance(layout, dict):
        return {key: _filled(layout[key], leaves) for key in sorted(layout)}
    return [_filled(part, leaves) for part in layout] if isinstance(layout, list) else next(leaves)


class Compiled:
    """A function for fixed shapes, which takes and returns NumPy arrays.

    `key` has to tell its graph from every other. Without one, as for users' code, it is traced.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        specs: Sequence[Any],
        xla: bool,
        variables: Mapping[str, Any],
        key: str | None,
    ) -> None:
        trace = functools.partial(_trace, function, specs, xla, variables)
        self._graph = graph = _shared(f"{key} {specs} {xla}", trace) if key else trace()
        self._captured = [variables[c].handle if isinstance(c, str) else c for c in graph.captures]
        self._name, self._outputs = (
            graph.definition.signature.name,
            len(tf.nest.flatten(graph.layout)),
        )
        self._has_run = False
        internals.register(graph.definition)

    def __call__(self, *arguments: Any) -> Any:
        tensors = [*map(internals.to_tensor, _leaves(arguments)), *self._captured]
        outputs = self._call(tensors) if self._has_run else self._first_call(tensors)
        self._has_run = True
        return _filled(self._graph.layout, map(np.asarray, outputs))

    def _call(self, tensors: list[tf.Tensor]) -> list[tf.Tensor]:
        return internals.call(self._name, tensors, self._outputs)

    def _first_call(self, tensors: list[tf.Tensor]) -> list[tf.Tensor]:
        """XLA fails on a damaged file in its cache, and on a full disk. It remembers the name."""
        try:
            return self._call(tensors)
        except tf.errors.OpError:
            xla_cache.prune(0)
        renamed = internals.parse_function(self._graph.definition.SerializeToString())
        renamed.signature.name = self._name = f"{self._name}_{next(_attempts)}"
        internals.register(renamed)
        try:
            return self._call(tensors)
        except tf.errors.OpError as error:
            if xla_cache.folder().name not in error.message:
                raise
            raise CannotWrite(f"Cannot write in {xla_cache.folder()}. Is its disk full?") from error
