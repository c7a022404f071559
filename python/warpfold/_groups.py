"""Sorting and counting by label."""

from dataclasses import dataclass
from typing import SupportsIndex

from . import _core
from ._types import Array, DType, Stream


@dataclass(frozen=True, eq=False)
class Groups:
    """Labels that `group` has sorted. As `by`, it gives the results of those labels and spares their sort.

    The arrays are int64, with the labels' framework and device. Do not write to them.

    >>> groups = warpfold.group([1, 0, 1])
    >>> groups.order[groups.offsets[1] : groups.offsets[2]]
    array([0, 2])
    """

    __module__ = "warpfold"  # The name that pickles store.

    order: Array
    """The labels' row-major positions, group by group and rising within each. Those in no group come last."""
    offsets: Array
    """For m groups, m + 1 values. Group k is order[offsets[k] : offsets[k + 1]]."""
    counts: Array
    """The size of each group."""
    labels_shape: tuple[int, ...]
    """The shape that the reduced axes must have."""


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
    return Groups(*_core.group(labels, group_count, stream))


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
    return _core.bincount(labels, group_count, weights, dtype, exact, out, stream)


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
    return _core.histogram(x, edges, weights, dtype, exact, out, stream)
