"""Exact reductions of data that is spread over processes. Every sharding gives the same bits.

With torch.distributed or MPI, each rank calls a function on its own shard, which may be empty, and each gets
the result for all of them. `group` is a process group, by default PyTorch's world, or an mpi4py communicator.
With `axis` or `by`, the shards are joined along a reduced axis, and agree on the others. A Dask array needs
no group, and gives a lazy one. The other keywords are those of `warpfold.sum`.

>>> x = dask.array.from_array([1e30, 1.0, -1e30], chunks=1)
>>> float(warpfold.distributed.sum(x).compute())
1.0
"""

import sys
from collections.abc import Iterable
from operator import index
from typing import Any, SupportsIndex

from ._annotated import plain_arguments
from ._distributed.request import Request, reduced_axes
from ._exact import ExactSum, listed
from ._types import Array, Axes, DType

__all__ = [
    "all_reduce",
    "dot",
    "max",
    "mean",
    "min",
    "norm",
    "std",
    "sum",
    "sum_of_squares",
    "total_norm",
    "var",
]


def all_reduce(accumulator: ExactSum | Iterable[ExactSum], group: Any = None) -> None:
    """Leaves each rank's accumulator holding the values of all. Their kind, type and shape must be the same.

    A list of accumulators shares its collectives. With NCCL, the words of CUDA tensors stay on the GPU, and
    without a shape nothing waits. All others pass through the CPU.
    """
    from ._distributed import merging, ranks

    everyone = ranks.ranks_of(group)
    with everyone.sharing_errors():
        accumulators = merging.checked_accumulators(accumulator)
    merging.merge(everyone, accumulators)


def total_norm(arrays: Iterable[Array], /, *, group: Any = None) -> Array:
    """`warpfold.total_norm` of the arrays of every rank. Each value must be on one rank only."""
    from ._distributed import ranks, shards

    everyone = ranks.ranks_of(group)
    with everyone.sharing_errors():
        each = listed(arrays)
    return shards.total_norm(everyone, each)


def sum(
    x: Array,
    /,
    *,
    group: Any = None,
    axis: Axes = None,
    keepdims: bool = False,
    by: Array | None = None,
    group_count: SupportsIndex | None = None,
    weights: Array | None = None,
    dtype: DType | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
) -> Array:
    """The sum of every shard's values."""
    return _reduce("sum", x, group, axis, keepdims, by, group_count, where, skip_nan, dtype, weights=weights)


def mean(
    x: Array,
    /,
    *,
    group: Any = None,
    axis: Axes = None,
    keepdims: bool = False,
    by: Array | None = None,
    group_count: SupportsIndex | None = None,
    weights: Array | None = None,
    dtype: DType | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
) -> Array:
    """The mean of every shard's values."""
    return _reduce("mean", x, group, axis, keepdims, by, group_count, where, skip_nan, dtype, weights=weights)


def var(
    x: Array,
    /,
    *,
    group: Any = None,
    axis: Axes = None,
    keepdims: bool = False,
    by: Array | None = None,
    group_count: SupportsIndex | None = None,
    correction: float = 0,
    dtype: DType | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
) -> Array:
    """Their variance, dividing by the count less `correction`."""
    return _reduce("var", x, group, axis, keepdims, by, group_count, where, skip_nan, dtype, correction)


def std(
    x: Array,
    /,
    *,
    group: Any = None,
    axis: Axes = None,
    keepdims: bool = False,
    by: Array | None = None,
    group_count: SupportsIndex | None = None,
    correction: float = 0,
    dtype: DType | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
) -> Array:
    """The square root of their variance."""
    return _reduce("std", x, group, axis, keepdims, by, group_count, where, skip_nan, dtype, correction)


def sum_of_squares(
    x: Array,
    /,
    *,
    group: Any = None,
    axis: Axes = None,
    keepdims: bool = False,
    by: Array | None = None,
    group_count: SupportsIndex | None = None,
    dtype: DType | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
) -> Array:
    """The sum of their squares."""
    return _reduce("sum_of_squares", x, group, axis, keepdims, by, group_count, where, skip_nan, dtype)


def norm(
    x: Array,
    /,
    *,
    group: Any = None,
    axis: Axes = None,
    keepdims: bool = False,
    by: Array | None = None,
    group_count: SupportsIndex | None = None,
    dtype: DType | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
) -> Array:
    """Their 2-norm."""
    return _reduce("norm", x, group, axis, keepdims, by, group_count, where, skip_nan, dtype)


def dot(
    x: Array,
    y: Array,
    /,
    *,
    group: Any = None,
    axis: Axes = None,
    keepdims: bool = False,
    by: Array | None = None,
    group_count: SupportsIndex | None = None,
    dtype: DType | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
) -> Array:
    """The sum of x * y over every pair of shards."""
    return _reduce("dot", x, group, axis, keepdims, by, group_count, where, skip_nan, dtype, y=y)


def min(
    x: Array,
    /,
    *,
    group: Any = None,
    axis: Axes = None,
    keepdims: bool = False,
    by: Array | None = None,
    group_count: SupportsIndex | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
) -> Array:
    """The least of their values."""
    return _reduce("min", x, group, axis, keepdims, by, group_count, where, skip_nan)


def max(
    x: Array,
    /,
    *,
    group: Any = None,
    axis: Axes = None,
    keepdims: bool = False,
    by: Array | None = None,
    group_count: SupportsIndex | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
) -> Array:
    """The greatest of their values."""
    return _reduce("max", x, group, axis, keepdims, by, group_count, where, skip_nan)


def _reduce(
    operation: str,
    x: Array,
    group: Any,
    axis: Axes,
    keepdims: bool,
    by: Array | None,
    group_count: SupportsIndex | None,
    where: Array | None,
    skip_nan: bool,
    dtype: DType | None = None,
    correction: float = 0,
    **factors: Array | None,
) -> Array:
    if hasattr(x, "data_vars"):
        raise TypeError("x is an xarray Dataset; pass one of its variables")
    is_lazy = _is_dask(x) or (hasattr(x, "dims") and _is_dask(x.data))

    def prepare() -> tuple[Request, dict[str, Array]]:
        if operation == "dot" and factors["y"] is None:
            raise TypeError("y is None; pass an array, or use sum_of_squares")
        if by is None and group_count is not None:
            raise ValueError("group_count is given without by; give the labels too, or leave it out")
        values = {"x": x, "axis": axis, "by": by, "where": where, **factors}
        values = plain_arguments(values, may_be_chunked=is_lazy)
        axes = reduced_axes(values.pop("axis"), values["x"], values["by"])
        count = None if group_count is None else index(group_count)
        request = Request(operation, axes, keepdims, count, skip_nan, dtype, correction)
        return request, {role: array for role, array in values.items() if array is not None or role == "x"}

    if is_lazy:
        if group is not None:
            raise ValueError("group is given but x is a Dask array; leave it out")
        from ._distributed import chunks

        return chunks.reduce(*prepare())
    from ._distributed import ranks, shards

    everyone = ranks.ranks_of(group)
    is_single = axis is None and by is None and not keepdims and operation not in ("min", "max")
    return shards.reduce(everyone, prepare, is_checked=not (is_single and everyone.reduces_on_gpu(x)))


def _is_dask(array: Array) -> bool:
    return isinstance(array, getattr(sys.modules.get("dask.array"), "Array", ()))
