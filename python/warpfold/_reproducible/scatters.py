"""Sums into places that indices choose. Each is a reduction by labels, which is then added to the tensor."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from .library import Formula, reduce
from .rules import Number, Tensor, kernel, require, require_all, safe_when, work_dtype


def _require_in_range(index: Tensor, extent: int) -> None:
    """The library would leave such a value out."""
    require(index.dtype in (torch.int32, torch.int64), "its indices are not integers")
    require_all((index >= 0) & (index < extent), "an index is out of range")


def _sums(x: Tensor, values: Tensor, labels: Tensor, count: int, axis: int | None = None) -> Tensor:
    """The sums in x's shape, not yet rounded to its type. An empty one is -0, which changes nothing."""
    require(x.is_floating_point() and values.dtype == x.dtype, "its tensors are not floats of one type")
    sums = reduce("sum", values, axis, by=labels, group_count=count, empty=-0.0, dtype=work_dtype(x.dtype))
    return sums.view(x.shape)


def _plus(x: Tensor, sums: Tensor, alpha: Number = 1) -> Tensor:
    return Formula("add", (x, sums), alpha).evaluate(x.new_empty(x.shape))


@kernel("index_add")
def _index_add(x: Tensor, dim: int, index: Tensor, source: Tensor, alpha: Number = 1) -> Tensor:
    shape = list(x.shape or (1,))
    count, shape[dim] = shape[dim], index.numel()
    require(index.ndim <= 1 and list(source.shape or (1,)) == shape, "its shapes do not match")
    _require_in_range(index, count)
    return _plus(x, _sums(x, source.reshape(shape), index.reshape(-1), count, dim), alpha)


def _scattered(x: Tensor, dim: int, index: Tensor, source: Tensor) -> tuple[Tensor, Tensor]:
    """The values that a scatter takes, and the row-major position in x of each."""
    x, index, source = torch.atleast_1d(x, index, source)
    require(x.ndim == index.ndim == source.ndim, "its tensors' numbers of axes differ")
    _require_in_range(index, x.shape[dim])
    positions = torch.arange(x.numel(), device=x.device).view(x.shape).gather(dim, index.long())
    return source[tuple(map(slice, index.shape))], positions


@safe_when("scatter", "scatter_reduce", "index_reduce")
def _only_moves(x: Tensor, dim: int, index: Tensor, source: Any, reduce: str | None = None, **_: Any) -> bool:
    return reduce in (None, "amax", "amin")


@kernel("scatter_add", "scatter_reduce", "scatter")
def _scatter_sum(
    x: Tensor, dim: int, index: Tensor, source: Any, reduce: str = "sum", include_self: bool = True
) -> Any:
    if reduce not in ("add", "sum", "mean") or not x.is_floating_point():
        return NotImplemented
    if index.numel() == 0:
        return x.clone()
    source = source if isinstance(source, torch.Tensor) else x.new_full(index.shape, source)
    values, positions = _scattered(x, dim, index, source)
    sums = _sums(x, values, positions, x.numel())
    if reduce != "mean" and include_self:
        return _plus(x, sums)
    counts = _sums(sums, sums.new_ones(()).expand(values.shape), positions, x.numel())
    total = sums + x if include_self else sums
    result = total / (counts + include_self) if reduce == "mean" else total
    return torch.where(counts > 0, result.to(x.dtype), x)


@safe_when("index_put", "_index_put_impl", "_unsafe_index_put", "put")
def _only_writes(x: Tensor, indices: Any, values: Tensor, accumulate: bool = False, *_: Any) -> bool:
    return not accumulate


@kernel("index_put", "_index_put_impl", "_unsafe_index_put")
def _put_sums(x: Tensor, indices: Sequence[Tensor | None], values: Tensor, *_: Any) -> Any:
    if not x.is_floating_point():
        return NotImplemented
    # The axes after the last index stay whole, as the rows that a label stands for.
    masks = (torch.bool, torch.uint8)
    indexed = sum(each.ndim if each is not None and each.dtype in masks else 1 for each in indices)
    count = math.prod(x.shape[:indexed])
    positions = torch.arange(count, device=x.device).view(x.shape[:indexed])
    labels, row = torch.ops.aten.index(positions, indices), x.shape[indexed:]
    rows = values.to(x.device).expand((*labels.shape, *row)).reshape((labels.numel(), *row))
    sums = _sums(x, rows, labels.reshape(-1), count)
    return Formula("add", (x, sums), 1).evaluate(torch.empty_like(x))


@kernel("embedding_dense_backward")
def _embedding_backward(
    gradient: Tensor, indices: Tensor, count: int, padding_index: int, scales_by_frequency: bool
) -> Tensor:
    rows = gradient.reshape(indices.numel(), gradient.shape[-1])
    name = "mean" if scales_by_frequency else "sum"
    result = reduce(name, rows, by=indices.reshape(-1), group_count=count, empty=0)
    if padding_index >= 0:
        result[padding_index].zero_()
    return result
