"""A public function's call on JAX's arrays.

A traced call binds a primitive. Any other runs as a small compiled program, as those of jax.numpy do, or else
directly, which is far slower to start but can do all that the extension can.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .. import _core
from .._dtypes import NAMES
from .._frameworks.jax_ import is_spread
from .._types import Array, Groups
from .calls import as_returned, bypass, bypass_for_keywords, flatten
from .jax_primitives import BACKEND
from .shapes import check, size_error
from .staging import stage
from .table import Operation

# A value of such a type is wholly described by its repr.
_STATIC_TYPES = frozenset(
    (bool, int, float, str, type, type(jnp.float32), *(type(np.dtype(name)) for name in NAMES))
)
_CHECKED_ROLES = frozenset(("offsets", "targets"))  # On the CPU, by their values.
_MAX_PROGRAMS = 1024
# A call with groups waits for a result this large. JAX may otherwise report a failed allocation only later.
_RISKY_BYTES = 1 << 32

_programs: dict[tuple[str, str], Callable[[list[Array]], Any]] = {}


def call(operation: Operation, arguments: tuple[Any, ...]) -> Any:
    result = _run_compiled(operation, arguments)
    if result is not None:
        return result
    values = flatten(operation, arguments)
    if "out" in values or "stream" in values:
        return bypass_for_keywords(operation, arguments, values)
    arrays = [value for value in values.values() if isinstance(value, jax.Array)]
    if any(
        isinstance(array, jax.core.Tracer) or (not array.is_deleted() and is_spread(array))
        for array in arrays
    ):
        return _bind(operation, values)
    return bypass(operation, arguments, "a call on JAX's arrays cannot record; use one framework, or")


def _bind(operation: Operation, values: dict[str, Any]) -> Any:
    call = stage(BACKEND, operation.name, values)
    if call.sizing_role is None:
        return as_returned(operation, values, BACKEND.bind(call))
    check(BACKEND, call)
    deciding = values[call.sizing_role]
    if isinstance(deciding, jax.core.Tracer):
        raise size_error(call, "JAX")
    if operation.name == "select":
        return BACKEND.call(
            "take", x=call.first.reshape(-1), by=jnp.asarray(np.flatnonzero(deciding)), axis=(0,)
        )
    return jnp.asarray(_core.run_offsets(np.asarray(deciding), None, None))


def _run_compiled(operation: Operation, arguments: tuple[Any, ...]) -> Any:
    """None if the call does not suit a compiled program, or fails in one. The direct call then says why."""
    static, arrays = list(arguments), []
    for position, value in enumerate(arguments):
        if value is None or type(value) in _STATIC_TYPES:
            continue
        if operation.parameters[position] in operation.options:
            if type(value) not in (tuple, list) or any(type(each) is not int for each in value):
                return None
        elif _is_concrete(value):
            static[position] = ...
            arrays.append(value)
        else:
            return None
    key = operation.name, repr(static)
    program = _programs.get(key)
    if program is None:
        if len(_programs) >= _MAX_PROGRAMS:
            _programs.clear()
        program = _programs[key] = _program(operation, static)
        # A float, such as a discount, may never come again. It is compiled only when it does.
        if float in map(type, static):
            return None
    try:
        return program(arrays)
    except (RuntimeError, TypeError, ValueError):
        return None


def _is_concrete(value: Any) -> bool:
    """Whether it is an array with values, or a pair or the groups of such."""
    if type(value) is tuple:
        return len(value) == 2 and all(map(_is_concrete, value))
    array = value.order if type(value) is Groups else value
    return isinstance(array, jax.Array) and not isinstance(array, jax.core.Tracer)


def _program(operation: Operation, static: list[Any]) -> Callable[[list[Array]], Any]:
    """`static` holds the arguments, with an ellipsis in place of each array."""
    given = {
        name: value for name, value in zip(operation.parameters, static, strict=False) if value is not None
    }
    roles = [name for name, value in given.items() if value is ...]
    # JAX would narrow a number that stands for an array, and the direct call does not.
    numbers = given.keys() - operation.options - set(roles)
    needs_waiting = operation.family in ("compaction", "histogram")  # For a size, or to check the edges.
    lacks_main = operation.required[0] not in roles
    if needs_waiting or lacks_main or numbers - {"a", "initial"} or given.keys() & {"out", "stream"}:
        return lambda arrays: None
    main = roles.index(operation.required[0])

    def function(arrays: list[Array]) -> list[Array]:
        remaining = iter(arrays)
        arguments = [next(remaining) if value is ... else value for value in static]
        return BACKEND.bind(stage(BACKEND, operation.name, flatten(operation, arguments)))

    function.__name__ = f"warpfold_{operation.name}"
    compiled = jax.jit(function)
    is_checked = bool(given.keys() & _CHECKED_ROLES)

    def run(arrays: list[Array]) -> Any:
        results = _call_beside(arrays[main], compiled, arrays)
        if isinstance(results[0], jax.core.Tracer):
            return None  # Arrays with values give a result with values, even while something else is traced.
        is_risky = "group_count" in given and sum(each.nbytes for each in results) >= _RISKY_BYTES
        if is_risky or (is_checked and next(iter(results[0].devices())).platform == "cpu"):
            jax.block_until_ready(results)
        return (
            results[0]
            if operation.result_count == 1
            else as_returned(operation, {**given, "labels": arrays[0]}, results)
        )

    return run


def _call_beside(main: Any, compiled: Callable[[list[Array]], Any], arrays: list[Array]) -> Any:
    """Runs on the device of `main`. If `main` is uncommitted, JAX would otherwise use the default device."""
    first = jax.tree.leaves(main)[0]
    if first.committed:
        return compiled(arrays)
    with jax.default_device(first.device):
        return compiled(arrays)
