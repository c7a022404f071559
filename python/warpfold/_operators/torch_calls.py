"""A public function's call on tensors that need an operator."""

from typing import Any

import torch

from .._frameworks.torch_ import is_transformed
from .._types import Array
from . import torch_library, torch_repeats  # noqa: F401
from .backend import Backend
from .calls import as_returned, bypass_for_keywords, flatten, tracked_arrays
from .staging import stage
from .table import OPERATIONS, Operation
from .torch_backend import backend_on


def call(operation: Operation, arguments: tuple[Any, ...]) -> Any:
    key = torch_repeats.key_of(operation, arguments)
    if (repeat := torch_repeats.known.get(key)) is not None:
        return repeat.run(operation, arguments)
    values = flatten(operation, arguments)
    if "out" in values or "stream" in values:
        return bypass_for_keywords(operation, arguments, values)
    if _names_axis_of_scalar(operation.name, values):
        return as_returned(operation, values, _bind_with_one_axis(operation.name, values))
    # A dispatch mode sees any call that gives a tensor, and the first array chooses the kind of the result.
    is_watched = is_transformed() and torch.is_tensor(values.get(operation.required[0]))
    if not is_watched and not any(tracked_arrays(values)):
        return operation.direct(*arguments)
    backend = _backend_for(operation.name, values)
    staged = stage(backend, operation.name, values)
    results = backend.bind(staged)
    if key is not None:
        torch_repeats.remember(key, backend, staged, arguments)
    return as_returned(operation, values, results)


def bind(name: str, values: dict[str, Any]) -> list[Array]:
    """Takes what `flatten` gives."""
    if _names_axis_of_scalar(name, values):
        return _bind_with_one_axis(name, values)
    backend = _backend_for(name, values)
    return backend.bind(stage(backend, name, values))


def _backend_for(name: str, values: dict[str, Any]) -> Backend:
    """The first array may be a list, but then another is a tensor."""
    candidates = values.get(OPERATIONS[name].required[0]), *values.values()
    return backend_on(next(filter(torch.is_tensor, candidates)).device)


def _names_axis_of_scalar(name: str, values: dict[str, Any]) -> bool:
    """PyTorch treats a tensor with no axes as having one, numbered 0 and -1."""
    first = values.get(OPERATIONS[name].required[0])
    if not isinstance(first, torch.Tensor) or first.ndim > 0:
        return False
    has_axes = any(torch.is_tensor(value) and value.ndim > 0 for value in values.values())
    is_divided = values.keys() & {"by", "offsets", "begins", "keys"}
    return values.get("axis") in (0, -1, (0,), (-1,), [0], [-1]) and not has_axes and not is_divided


def _bind_with_one_axis(name: str, values: dict[str, Any]) -> list[Array]:
    reshaped = {
        role: values[role].reshape(1)
        for role in OPERATIONS[name].required
        if torch.is_tensor(values.get(role))
    }
    results = bind(name, values | reshaped)
    return results if values.get("include_initial") else [result.reshape(()) for result in results]
