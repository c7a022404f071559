"""The tables that say what becomes of an ATen operator, by its name.

A rule has the arguments of the operator's functional form, and serves its in-place and `out=` forms too. It
declines a call by returning NotImplemented or by raising one of `REFUSALS`, before it changes any tensor.
PyTorch then runs the call, or raises its own error.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import torch
from torch._decomp import decomposition_table

Tensor: TypeAlias = Any
Number: TypeAlias = Any
Rule: TypeAlias = Callable[..., Any]
_Function = TypeVar("_Function", bound=Rule)

REFUSALS = (TypeError, ValueError, IndexError, OverflowError)
HALVES = (torch.float16, torch.bfloat16)

CONDITIONS: dict[str, Callable[..., bool]] = {}
"""Whether PyTorch's own kernel is safe for these arguments."""
KERNELS: dict[str, Rule] = {}
"""These run outside the mode, and so may use only the library and operators that are safe."""
COMPOSITES: dict[str, Rule] = {}
"""These run inside the mode, which replaces or reports each operator that they use."""


def _registrar(table: dict[str, Rule]) -> Callable[..., Callable[[_Function], _Function]]:
    def for_names(*names: str) -> Callable[[_Function], _Function]:
        def register(function: _Function) -> _Function:
            table.update(dict.fromkeys(names, function))
            return function

        return register

    return for_names


safe_when = _registrar(CONDITIONS)
kernel = _registrar(KERNELS)
composite = _registrar(COMPOSITES)


def decomposition_of(name: str) -> Any:
    """PyTorch's definition of an operator in terms of simpler ones, which it keeps for its compiler."""
    overloads = getattr(torch.ops.aten, name)
    return decomposition_table[overloads.Tensor if name == "xlogy" else overloads.default]


def require(condition: object, reason: str) -> None:
    if not condition:
        raise ValueError(reason)


def require_all(is_valid: Tensor, reason: str) -> None:
    """As in PyTorch, a GPU finds such a fault without waiting, and stops with an assertion."""
    if is_valid.is_cpu:
        require(is_valid.all(), reason)
    else:
        torch._assert_async(is_valid.all(), reason)


def work_dtype(dtype: Any) -> Any:
    """The type of the arithmetic for a result of this type."""
    return torch.float32 if dtype in HALVES else dtype


def widened(x: Tensor | None) -> Tensor:
    """x in the type of its arithmetic. None stays None."""
    return x if x is None else x.to(work_dtype(x.dtype))
