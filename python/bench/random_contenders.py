"""A random case as a user of each library would write it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import warpfold
from cases import FLOAT_BYTES
from random_cases import RandomCase

Function = Callable[..., Any]
"""Takes a case's operands."""

UNSUPPORTED = (NotImplementedError, RuntimeError, TypeError)
"""What a peer raises for a type that it lacks."""


def warpfold_options(case: RandomCase) -> dict[str, Any]:
    return {"axis": case.axis, **({"exact": True} if case.exact else {})}


def in_warpfold(case: RandomCase) -> Function:
    return partial(getattr(warpfold, case.operation), **warpfold_options(case))


def _over_one_axis(module: Any, function: Function, case: RandomCase) -> Function:
    """Gives a function that takes only one axis a set of them."""
    if len(case.axes) == 1:
        return lambda x: function(x, case.axes[0])
    if len(case.axes) == len(case.shape):
        return function
    first, count = case.axes[0], len(case.axes)
    together = tuple(range(first, first + count))
    kept = [extent for axis, extent in enumerate(case.shape) if axis not in case.axes]
    shape = (*kept[:first], -1, *kept[first:])
    return lambda x: function(module.moveaxis(x, case.axes, together).reshape(shape), first)


def in_pytorch(case: RandomCase) -> Function:
    axes, is_float = case.axes, case.dtype in FLOAT_BYTES

    def real(x: Any) -> Any:
        return x if is_float else x.double()

    def dot(x: Any, y: Any) -> Any:
        return ((x if is_float else x.long()) * y).sum(axes)

    def extreme_index(x: Any, *axis: int) -> Any:
        return getattr(torch, case.operation)(x.view(torch.uint8) if case.dtype == "bool" else x, *axis)

    def minmax(x: Any) -> Any:
        if len(axes) == len(case.shape):
            return torch.aminmax(x)
        return torch.aminmax(x, dim=axes[0]) if len(axes) == 1 else (x.amin(axes), x.amax(axes))

    if case.is_scan:
        return partial(getattr(torch, case.operation.replace("cumulative_", "cum")), dim=axes[0])
    special: dict[str, Function] = {
        "prod": _over_one_axis(torch, torch.prod, case),
        "dot": dot,
        "sum_of_squares": lambda x: dot(x, x),
        "mean": lambda x: x.mean(axes, dtype=None if is_float else torch.float64),
        "var": lambda x: real(x).var(axes, correction=0),
        "std": lambda x: real(x).std(axes, correction=0),
        "norm": lambda x: torch.linalg.vector_norm(real(x), dim=axes),
        "min": lambda x: x.amin(axes),
        "max": lambda x: x.amax(axes),
        "minmax": minmax,
        "argmin": _over_one_axis(torch, extreme_index, case),
        "argmax": _over_one_axis(torch, extreme_index, case),
    }
    return special.get(case.operation) or partial(getattr(torch, case.operation), dim=axes)


def in_numpy(case: RandomCase) -> Function:
    # Without an axis, `count_nonzero` takes a much faster path.
    axis = None if len(case.axes) == len(case.shape) else case.axis
    every = list(range(len(case.shape)))
    kept = [each for each in every if each not in case.axes]

    def dot(x: Any, y: Any) -> Any:
        return np.einsum(x, every, y, every, kept, dtype=case.result_dtype)

    def logsumexp(x: Any) -> Any:
        peak = x.max(axis, keepdims=True)
        return np.log(np.exp(x - peak).sum(axis)) + peak.squeeze(axis)

    special: dict[str, Function] = {
        "dot": dot,
        "sum_of_squares": lambda x: dot(x, x),
        "norm": lambda x: np.sqrt(dot(x, x)),
        "logsumexp": logsumexp,
        "minmax": lambda x: (x.min(axis), x.max(axis)),
        "argmin": _over_one_axis(np, np.argmin, case),
        "argmax": _over_one_axis(np, np.argmax, case),
        "cumulative_min": partial(np.minimum.accumulate, axis=case.axes[0]),
        "cumulative_max": partial(np.maximum.accumulate, axis=case.axes[0]),
    }
    return special.get(case.operation) or partial(
        getattr(np, case.operation.replace("cumulative_", "cum")), axis=axis
    )
