"""Reductions, scans and sorts. Those of integers are left to PyTorch, which computes them exactly."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from .. import _core
from .library import Formula, reduce
from .rules import KERNELS, Number, Tensor, kernel, require, safe_when, widened

Dims = int | Sequence[int] | None


def axes_of(x: Tensor, dim: Dims) -> tuple[int, ...] | None:
    """In PyTorch an empty list means every axis, and a tensor with no axes has one, numbered 0 and -1."""
    axes = (dim,) if isinstance(dim, int) else tuple(dim or ())
    return None if not axes or (x.ndim == 0 and axes in ((0,), (-1,))) else axes


def _total(
    name: str, x: Tensor, dim: Dims = None, keepdim: bool = False, dtype: Any = None, skip_nan: bool = False
) -> Any:
    if not (dtype or x.dtype).is_floating_point:
        return NotImplemented
    return reduce(name, x if dtype is None else x.to(dtype), axes_of(x, dim), keepdim, skip_nan=skip_nan)


KERNELS.update({name: partial(_total, name) for name in ("sum", "mean", "prod")})
KERNELS["nansum"] = partial(_total, "sum", skip_nan=True)


@kernel("logsumexp")
def _logsumexp(x: Tensor, dim: Dims, keepdim: bool = False) -> Any:
    is_integral = not x.is_floating_point() and not x.is_complex()
    return _total("logsumexp", x, dim, keepdim, torch.get_default_dtype() if is_integral else None)


def _spread(name: str, x: Tensor, dim: Dims = None, correction: Number = None, keepdim: bool = False) -> Any:
    if not x.is_floating_point():
        return NotImplemented
    return reduce(name, x, axes_of(x, dim), keepdim, correction=1 if correction is None else correction)


def _spread_and_mean(
    name: str, x: Tensor, dim: Dims = None, correction: Number = None, keepdim: bool = False
) -> Any:
    spread = _spread(name, x, dim, correction, keepdim)
    return spread if spread is NotImplemented else (spread, _total("mean", x, dim, keepdim))


for _name in ("var", "std"):
    KERNELS[_name] = partial(_spread, _name)
    KERNELS[f"{_name}_mean"] = partial(_spread_and_mean, _name)


@kernel("linalg_vector_norm", "norm")
def _norm(x: Tensor, ord: Number = 2, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    require(x.is_floating_point(), "it is not of floats")
    require(dtype is None or torch.promote_types(x.dtype, dtype) == dtype, "dtype would narrow its input")
    x, axes = x if dtype is None else x.to(dtype), axes_of(x, dim)
    if ord in (2, None):
        return reduce("norm", x, axes, keepdim)
    if ord == 0:
        return reduce("count_nonzero", x, axes, keepdim).to(x.dtype)
    if name := {1: "sum", math.inf: "max", -math.inf: "min"}.get(ord):
        return reduce(name, x.abs(), axes, keepdim)
    powers = Formula("pow", (widened(x.abs()), ord)).evaluate()
    return Formula("pow", (reduce("sum", powers, axes, keepdim), 1 / ord)).evaluate().to(x.dtype)


def _scan(name: str, x: Tensor, dim: int, dtype: Any = None) -> Any:
    if not (dtype or x.dtype).is_floating_point and not x.is_floating_point():
        return NotImplemented
    values = torch.atleast_1d(x.to(dtype or x.dtype))
    result = _core.scan(name, values, dim, False, False, False, None, None, None, None, values.dtype)
    return result.view(x.shape)


KERNELS.update(cumsum=partial(_scan, "cumulative_sum"), cumprod=partial(_scan, "cumulative_prod"))


@safe_when("sort")
def _is_stable(x: Tensor, *_: Any, stable: bool | None = None, **__: Any) -> bool:
    return bool(stable)


@kernel("sort")
def _sort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = None) -> Any:
    return tuple(torch.sort(x, stable=True, dim=dim, descending=descending))


@kernel("topk")
def _top(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    require(x.ndim > 0 and 0 <= k <= x.shape[dim], "k is out of range")
    return tuple(each.narrow(dim, 0, k).contiguous() for each in _sort(x, dim, largest))
