"""A public function's call under torch.compile, whose tracer, Dynamo, runs the code of this module."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad

from .. import _routing
from .._frameworks.torch_ import HAS_OPERATORS
from .._types import Array
from .calls import as_returned, flatten
from .table import OPERATIONS

if HAS_OPERATORS:
    from .torch_calls import bind


def trace(name: str, arguments: tuple[Any, ...]) -> Any:
    operation = OPERATIONS[name]
    values = flatten(operation, arguments)
    if "out" in values or "stream" in values:
        return leave_out_and_stream_out_to_compile_this_call(name, arguments)
    tensors = [value for value in values.values() if isinstance(value, torch.Tensor)]
    # As in an eager call, the first array chooses the kind of the result unless a gradient is at stake.
    gives_tensor = isinstance(values.get(operation.required[0]), torch.Tensor) or any(
        tensor.requires_grad for tensor in tensors
    )
    has_plain_options = not any(_holds_array(values.get(option)) for option in operation.options)
    if not (HAS_OPERATORS and gives_tensor and has_plain_options):
        return pass_tensors_and_plain_options_to_compile_this_call(name, arguments)
    # Dynamo would make a NumPy array a tensor on the CPU.
    values = {
        role: torch.as_tensor(value, device=tensors[0].device) if isinstance(value, np.ndarray) else value
        for role, value in values.items()
    }
    return as_returned(operation, values, _operator(name, forward_ad._current_level, **values))


def _holds_array(value: Any) -> bool:
    """To Dynamo, a scalar of NumPy is an array too."""
    items = value if isinstance(value, (list, tuple)) else [value]
    return any(isinstance(item, (torch.Tensor, np.ndarray)) for item in items)


@torch.compiler.allow_in_graph  # type: ignore[misc, unused-ignore]
def _operator(name: str, dual_level: int, **values: Any) -> list[Array]:
    """Dynamo does not look inside, and the tracer that comes after it sees the operator."""
    values = {
        role: value if role in ("group_count", "labels_shape") else _specialise(value)
        for role, value in values.items()
    }
    # A compiled graph enters forward mode without setting this variable, which is_in_forward_mode reads.
    known_level, forward_ad._current_level = forward_ad._current_level, dual_level
    try:
        return bind(name, values)
    finally:
        forward_ad._current_level = known_level


def _specialise(value: Any) -> Any:
    """Dynamo makes a symbol of any number that may change, but an operator's options are constants."""
    if isinstance(value, list | tuple):
        return list(map(_specialise, value))
    if isinstance(value, torch.SymInt):
        return int(value)
    return float(value) if isinstance(value, torch.SymFloat) else value


@torch.compiler.disable  # type: ignore[misc, unused-ignore]
def run_eagerly(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


# Each of these two breaks the graph and runs eagerly. With fullgraph=True the error shows its name.
@torch.compiler.disable  # type: ignore[misc, unused-ignore]
def leave_out_and_stream_out_to_compile_this_call(name: str, arguments: tuple[Any, ...]) -> Any:
    return _routing.run(name, *arguments)


@torch.compiler.disable  # type: ignore[misc, unused-ignore]
def pass_tensors_and_plain_options_to_compile_this_call(name: str, arguments: tuple[Any, ...]) -> Any:
    return _routing.run(name, *arguments)
