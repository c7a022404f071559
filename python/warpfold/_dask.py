"""Exact reductions of Dask arrays, as a graph of accumulators."""

import math
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed

from ._exact import ExactSum, Kind, Operation
from ._types import Array, DType

_FAN_IN = 16


def reduce(
    operation: Operation,
    kind: Kind,
    x: Any,
    y: Any,
    where: Any,
    skip_nan: bool,
    dtype: DType | None,
    correction: float,
) -> Any:
    y_blocks = _blocks_matching(x, y, "y", may_broadcast=False)
    where_blocks = _blocks_matching(x, where, "where", may_broadcast=True)
    # An empty accumulator refuses bad arguments now, and knows the result's type.
    result_type = ExactSum(x.dtype, kind).result(operation, dtype=dtype, correction=correction).dtype

    parts = [
        delayed(_accumulate, pure=True)(kind, x.dtype, *each, skip_nan)
        for each in zip(x.to_delayed().ravel(), y_blocks, where_blocks, strict=True)
    ]
    while len(parts) > 1:
        parts = [
            delayed(_merged, pure=True)(*parts[start : start + _FAN_IN])
            for start in range(0, len(parts), _FAN_IN)
        ]
    result = delayed(ExactSum.result, pure=True)(parts[0], operation, dtype=dtype, correction=correction)
    return da.from_delayed(result, (), result_type)


def _blocks_matching(x: Any, other: Any, role: str, may_broadcast: bool) -> list[Any]:
    """The block of `other` that goes with each block of x. Dask gives an unknown extent as NaN."""
    if other is None:
        return [None] * x.npartitions
    other = da.asarray(other)
    advice = "make it broadcast to x" if may_broadcast else "give both one shape"
    mismatch = f"{role} has shape {other.shape} but x has {x.shape}; {advice}"
    if other.ndim > x.ndim or (other.ndim < x.ndim and not may_broadcast):
        raise ValueError(mismatch)

    chunks, unknown_axes = {}, []
    for axis in range(-other.ndim, 0):
        if may_broadcast and other.shape[axis] == 1:
            chunks[axis] = -1
        elif math.isnan(other.shape[axis]) or math.isnan(x.shape[axis]):
            if other.numblocks[axis] != x.numblocks[axis]:
                raise _different_chunks(role)
            unknown_axes.append(axis)
        elif other.shape[axis] == x.shape[axis]:
            chunks[axis] = x.chunks[axis]
        else:
            raise ValueError(mismatch)
    blocks = np.broadcast_to((other.rechunk(chunks) if chunks else other).to_delayed(), x.numblocks).ravel()
    if not unknown_axes:
        return list(blocks)
    checked = delayed(_with_same_extents, pure=True)
    return [checked(*pair, role, unknown_axes) for pair in zip(blocks, x.to_delayed().ravel(), strict=True)]


def _with_same_extents(block: Array, x: Array, role: str, axes: list[int]) -> Array:
    """Without this check, a chunk of `where` that happened to have one element would be broadcast."""
    if any(block.shape[axis] != x.shape[axis] for axis in axes):
        raise _different_chunks(role)
    return block


def _different_chunks(role: str) -> ValueError:
    return ValueError(
        f"{role} is chunked differently from x, with unknown sizes; call compute_chunk_sizes() on both"
    )


def _accumulate(
    kind: Kind, dtype: DType, x: Array, y: Array | None, where: Array | None, skip_nan: bool
) -> ExactSum:
    part = ExactSum(dtype, kind)
    part.add(x, y, where=where, skip_nan=skip_nan)
    return part


def _merged(*parts: ExactSum) -> ExactSum:
    """Returns a new accumulator, since Dask may use a task's inputs again."""
    total = ExactSum(parts[0].dtype, parts[0].kind)
    for part in parts:
        total.merge(part)
    return total
