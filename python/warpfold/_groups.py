"""Sorting and counting by label."""

from typing import SupportsIndex

from ._routing import run
from ._types import Array, DType, Groups, Stream


def group(
    labels: Array, /, group_count: SupportsIndex | None = None, *, stream: Stream | None = None
) -> Groups:
    """Sorts integer labels once, for any number of reductions. `sum` describes the keywords.

    >>> groups = warpfold.group([2, 0, 2, -1], 3)
    >>> groups.counts
    array([1, 0, 2])
    >>> warpfold.sum([1, 10, 100, 1000], by=groups)
    array([ 10,   0, 101])
    """
    return Groups(*run("group", labels, group_count, stream))


def bincount(
    labels: Array,
    /,
    group_count: SupportsIndex | None = None,
    weights: Array | None = None,
    *,
    dtype: DType | None = None,
    exact: bool = False,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """How many labels equal each of 0 to `group_count` - 1, or the sum of their weights.

    The labels may have any shape, to which the weights broadcast. `sum` describes the keywords.

    >>> warpfold.bincount([2, 0, 2, -1])
    array([1, 0, 2])
    >>> warpfold.bincount([2, 0, 2], 4, weights=[0.5, 1, 2])
    array([1. , 0. , 2.5, 0. ])
    """
    return run("bincount", labels, group_count, weights, dtype, exact, out, stream)


def histogram(
    x: Array,
    /,
    edges: Array,
    weights: Array | None = None,
    *,
    dtype: DType | None = None,
    exact: bool = False,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """How many values lie in each bin, or the sum of their weights. `sum` describes the keywords.

    Bin k is from edges[k] up to, but without, edges[k + 1]. The last includes its upper edge, and NaN is in
    none. Edges that are on a GPU are checked there, which waits, unless the stream is being captured.

    >>> warpfold.histogram([0.5, 1, 2, 3], [0, 1, 2])
    array([1, 2])
    """
    return run("histogram", x, edges, weights, dtype, exact, out, stream)
