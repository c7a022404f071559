"""Scans and compaction."""

from numbers import Real
from typing import SupportsIndex

from ._routing import run
from ._types import Array, DType, Stream


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
    exclusive: bool = False,
    reverse: bool = False,
    offsets: Array | None = None,
    keys: Array | None = None,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """Running sums. Element i has the bits of sum(x[:i + 1]), so those of non-negative values never decrease.

    Args:
        axis: The axis to run along. Needed above one dimension, unless `offsets` or `keys` make it 0.
        dtype: The result's type, as for `sum`.
        include_initial: Put the identity first, which makes the axis one longer.
        exclusive: Leave each value out of its own result.
        reverse: Run from the far end of the axis, or of each segment.
        offsets: m + 1 integers that rise from 0 to len(x). The scan restarts at each.
        keys: One for each index of axis 0. The scan restarts where a key differs from the one before.
        out: An array to write to and return, which may be x itself. It implies `dtype`.
        stream: The CUDA stream to run on, in place of the current one.

    >>> warpfold.cumulative_sum([1, 2, 3], include_initial=True)
    array([0, 1, 3, 6])
    >>> warpfold.cumulative_sum([1, 2, 3, 4], keys=[7, 7, 5, 5])
    array([1, 3, 3, 7])
    """
    return run(
        "cumulative_sum", x, axis, include_initial, exclusive, reverse, offsets, keys, out, stream, dtype
    )


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
    exclusive: bool = False,
    reverse: bool = False,
    offsets: Array | None = None,
    keys: Array | None = None,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """Running products. `cumulative_sum` describes the keywords.

    >>> warpfold.cumulative_prod([2, 3, 4], exclusive=True)
    array([1, 2, 6])
    """
    return run(
        "cumulative_prod", x, axis, include_initial, exclusive, reverse, offsets, keys, out, stream, dtype
    )


def cumulative_min(
    x: Array,
    /,
    *,
    axis: SupportsIndex | None = None,
    include_initial: bool = False,
    exclusive: bool = False,
    reverse: bool = False,
    offsets: Array | None = None,
    keys: Array | None = None,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The least value so far. `cumulative_sum` describes the keywords.

    >>> warpfold.cumulative_min([1, 3, 2], reverse=True)
    array([1, 2, 2])
    """
    return run("cumulative_min", x, axis, include_initial, exclusive, reverse, offsets, keys, out, stream)


def cumulative_max(
    x: Array,
    /,
    *,
    axis: SupportsIndex | None = None,
    include_initial: bool = False,
    exclusive: bool = False,
    reverse: bool = False,
    offsets: Array | None = None,
    keys: Array | None = None,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The greatest value so far. `cumulative_sum` describes the keywords.

    >>> warpfold.cumulative_max([1, 3, 2])
    array([1, 3, 3])
    """
    return run("cumulative_max", x, axis, include_initial, exclusive, reverse, offsets, keys, out, stream)


def linear_recurrence(
    a: Array | float,
    b: Array,
    /,
    axis: SupportsIndex | None = None,
    initial: Array | float | None = None,
    reverse: bool = False,
    offsets: Array | None = None,
    *,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """h[i] = a[i] * h[i - 1] + b[i], for discounted returns, moving averages and state-space models.

    The result has b's shape, and the narrowest float type that holds both arrays' values.

    Args:
        a: Floats that broadcast to b's shape, or a number, which does not widen the result.
        b: Floats. Their device and framework are the result's.
        axis: The axis to run along. Needed above one dimension, unless `offsets` make it 0.
        initial: h[-1], as a number or as floats that broadcast to b's shape without the axis. With `offsets`,
            that axis stays, with one index for each segment. Without `initial`, h[0] is b[0].
        reverse: Run from the far end of the axis, or of each segment.
        offsets: m + 1 integers that rise from 0 to len(b). The recurrence restarts at each.
        out: An array to write to and return, of b's type or a wider one. It may be b or a itself.
        stream: The CUDA stream to run on, in place of the current one.

    The discounted returns of two episodes:

    >>> rewards = [0.0, 0.0, 8.0, 1.0, 2.0]
    >>> warpfold.linear_recurrence(0.5, rewards, reverse=True, offsets=[0, 3, 5])
    array([2., 4., 8., 2., 2.])
    """
    return run(
        "linear_recurrence", _as_number(a), b, axis, _as_number(initial), reverse, offsets, out, stream
    )


def _as_number(value: Array) -> Array:
    """NumPy's real scalars count as numbers, so that they too can go with an array on a GPU."""
    return float(value) if isinstance(value, Real) else value


def select(
    x: Array,
    mask: Array,
    *,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The values of x at which `mask`, bools of the same shape, is true, in row-major order.

    On a GPU this waits, to size its result. Given `out`, an array with one axis, it does not: it fills the
    start of `out` and returns it with a count, on the same device, which includes values that did not fit.

    >>> warpfold.select([5, 6, 7], [True, False, True])
    array([5, 7])
    >>> out, count = warpfold.select([5, 6, 7], [True, False, True], out=numpy.zeros(3, int))
    >>> out, int(count)
    (array([5, 7, 0]), 2)
    """
    return run("select", x, mask, out, stream)


def run_offsets(
    keys: Array,
    *,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The m + 1 offsets of the m runs of equal neighbours in `keys`, ready for `offsets=`.

    It waits, or takes an `out` of int32 or int64, as `select` does. The count is m.

    >>> warpfold.run_offsets([7, 7, 5, 7])
    array([0, 2, 3, 4])
    """
    return run("run_offsets", keys, out, stream)
