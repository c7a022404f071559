"""Reductions of Dask arrays, as a tree of partial results for each chunk of the result."""

import math
from functools import partial
from itertools import product
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from .. import _extremes
from .._exact import ExactSum
from .._types import Array
from .request import Partial, Request

# A task holds this many partial results at once. Those of a field can be larger than its chunks.
_FAN_IN = 4


def reduce(request: Request, arrays: dict[str, Array]) -> Any:
    x = arrays["x"]
    axes = range(x.ndim) if request.axes is None else request.axes
    if "by" in arrays and request.group_count is None:
        raise ValueError("a lazy result needs its shape; give group_count")
    if request.is_extreme:
        request.require_values(request.count_of(x.shape))
    # Which axis of x each axis of each array goes with.
    along = {"x": list(range(x.ndim))}
    for role in list(arrays)[1:]:
        arrays[role], along[role] = _chunked_like(
            x, _as_dask(arrays[role], role, request, x), role, list(axes)
        )

    # A trial on no values refuses bad arguments now, and gives the result's type.
    trial = {role: np.empty((0,) * array.ndim, array.dtype) for role, array in arrays.items()}
    tried = _start(request, {}, list(trial), *trial.values())
    dtype = (tried[0] if request.is_extreme else request.result(tried)).dtype

    name = f"{request.operation}-{tokenize(request, arrays)}"
    start = partial(
        _start, request, {role: _unknown_axes(x, arrays[role], along[role]) for role in along}, list(arrays)
    )
    tasks: dict[Any, Any] = {}

    def add_task(*task: Any) -> Any:
        key = (f"partial-{name}", len(tasks))
        tasks[key] = task
        return key

    def key_of(role: str, block: dict[int, int]) -> Any:
        array = arrays[role]
        return (
            array.name,
            *(block[axis] % count for axis, count in zip(along[role], array.numblocks, strict=True)),
        )

    kept = [axis for axis in range(x.ndim) if axis not in axes]
    for outer in product(*(range(x.numblocks[axis]) for axis in kept)):
        level = []
        for inner in product(*(range(x.numblocks[axis]) for axis in axes)):
            block = dict(zip((*kept, *axes), (*outer, *inner), strict=True))
            level.append(add_task(start, *(key_of(role, block) for role in arrays)))
        while len(level) > 1:
            merge = partial(_merged, request)
            level = [
                add_task(merge, *level[first : first + _FAN_IN]) for first in range(0, len(level), _FAN_IN)
            ]
        place = request.result_shape(tuple(block[axis] for axis in range(x.ndim)), reduced=0, groups=0)
        tasks[(name, *place)] = (partial(_finish, request), level[0])

    chunks = request.result_shape(x.chunks, reduced=(1,), groups=(request.group_count,))
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=list(arrays.values()))
    return da.Array(graph, name, chunks, dtype=dtype)


def _as_dask(array: Array, role: str, request: Request, x: Any) -> Any:
    if role == "weights":
        array = request.weights_as_array(array, x.dtype.name)
    return da.from_array(array, asarray=False) if isinstance(array, np.ndarray) else da.asarray(array)


def _chunked_like(x: Any, other: Any, role: str, reduced: list[int]) -> tuple[Any, list[int]]:
    """Rechunks `other` like x, and returns the axis of x for each of its axes. An unknown extent is NaN."""
    may_broadcast = role in ("where", "weights")
    along = (
        reduced
        if role == "by"
        else list(range(x.ndim))[max(x.ndim - other.ndim, 0) if may_broadcast else 0 :]
    )
    advice = {"y": "give both one shape", "by": "give it the shape of the reduced axes"}.get(
        role, "make it broadcast to x"
    )
    mismatch = f"{role} has shape {other.shape} but x has {x.shape}; {advice}"
    if other.ndim != len(along):
        raise ValueError(mismatch)

    chunks = {}
    for own, axis in enumerate(along):
        if may_broadcast and other.shape[own] == 1:
            chunks[own] = -1
        elif math.isnan(other.shape[own]) or math.isnan(x.shape[axis]):
            if other.numblocks[own] != x.numblocks[axis]:
                raise _different_chunks(role)
        elif other.shape[own] == x.shape[axis]:
            chunks[own] = x.chunks[axis]
        else:
            raise ValueError(mismatch)
    return other.rechunk(chunks) if chunks else other, along


def _unknown_axes(x: Any, other: Any, along: list[int]) -> list[tuple[int, int]]:
    """The pairs of axes whose extents can be compared only in each chunk."""
    pairs = enumerate(along)
    return [
        (own, axis)
        for own, axis in pairs
        if other.shape[own] != 1 and math.isnan(other.shape[own] + x.shape[axis])
    ]


def _different_chunks(role: str) -> ValueError:
    return ValueError(
        f"{role} is chunked differently from x, with unknown sizes; call compute_chunk_sizes() on both"
    )


def _start(
    request: Request, unknown: dict[str, list[tuple[int, int]]], roles: list[str], *chunks: Array
) -> Any:
    arrays = dict(zip(roles, chunks, strict=True))
    # Without this check, a chunk of `where` that happened to have one element would be broadcast.
    for role, pairs in unknown.items():
        if any(arrays[role].shape[own] != arrays["x"].shape[axis] for own, axis in pairs):
            raise _different_chunks(role)
    if request.is_extreme:
        return request.extreme(arrays), request.count_of(arrays["x"].shape)
    return request.accumulate(arrays)


def _merged(request: Request, *parts: Any) -> Any:
    """Returns a new partial result, since Dask may use a task's inputs again."""
    if request.is_extreme:
        results, counts = zip(*parts, strict=True)
        return getattr(_extremes, request.operation)(np.stack(results), axis=0), sum(counts)
    first = parts[0].total
    total = ExactSum(first.dtype, first.kind, shape=first.shape)
    for part in parts:
        total.merge(part.total)
    return Partial(total, parts[0].dtype)


def _finish(request: Request, part: Any) -> Array:
    if not request.is_extreme:
        return request.result(part)
    result, count = part
    request.require_values(count)
    return result
