"""Sums and products."""

from typing import SupportsIndex

from ._routing import run
from ._types import Array, Axes, DType, Groups, Offsets, Stream


def sum(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType | None = None,
    keepdims: bool = False,
    by: Array | Groups | None = None,
    group_count: SupportsIndex | None = None,
    offsets: Offsets | None = None,
    weights: Array | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
    empty: float | None = None,
    exact: bool = False,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The sum of the values, with the same bits on every device, layout and run.

    Args:
        axis: The axes to reduce. None is all of them, and () is none.
        dtype: The result's type. By default a float keeps its own, and an integer widens to 64 bits.
        keepdims: Keep each reduced axis, with length 1.
        by: An integer label for each position of the reduced axes, which by default are the leading ones, or
            the `Groups` made from them. Result k is that of the values with label k.
        group_count: The number of groups. A label outside them leaves its value out. By default it is the
            extent of `out`, or else the greatest label plus one, for which a call on a GPU waits.
        offsets: m + 1 integers that rise from 0 to the length of one axis, by default 0, and so cut it into m
            segments. Or a tuple of arrays (begins, ends), for windows that may overlap or leave gaps.
        weights: Factors of the values, which broadcast to x. The result has the wider of the two types.
        where: Bools that broadcast to x. False leaves a value out.
        skip_nan: Leave NaN out.
        empty: The result where there are no values, in place of the usual one.
        exact: Give the true result, rounded once.
        out: An array to write to and return. It implies `dtype`.
        stream: The CUDA stream to run on, in place of the current one.

    >>> warpfold.sum([[1, 2], [3, 4]], axis=1)
    array([3, 7])
    >>> warpfold.sum([1, 2, 3, 4, 5], offsets=[0, 3, 3, 5])
    array([6, 0, 9])
    >>> warpfold.sum([1, 2, 3, 4, 5], offsets=([0, 1], [3, 5]))
    array([ 6, 14])
    >>> warpfold.sum([1, 2, 3, 4, 5], by=[2, 0, 2, 0, 2], empty=-1)
    array([ 6, -1,  9])
    >>> float(warpfold.sum([1e30, 1, -1e30], exact=True))
    1.0
    """
    return run(
        "sum", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream,
        dtype, exact, weights,
    )  # fmt: skip


def prod(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType | None = None,
    keepdims: bool = False,
    by: Array | Groups | None = None,
    group_count: SupportsIndex | None = None,
    offsets: Offsets | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
    empty: float | None = None,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The product of the values. `sum` describes the keywords.

    >>> warpfold.prod([[1, 2], [3, 4]], axis=0)
    array([3, 8])
    """
    return run(
        "prod", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream, dtype
    )


def sum_of_squares(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType | None = None,
    keepdims: bool = False,
    by: Array | Groups | None = None,
    group_count: SupportsIndex | None = None,
    offsets: Offsets | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
    empty: float | None = None,
    exact: bool = False,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The sum of the squares of the values. `sum` describes the keywords.

    >>> float(warpfold.sum_of_squares([3.0, 4.0]))
    25.0
    """
    return run(
        "sum_of_squares", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream,
        dtype, exact,
    )  # fmt: skip


def dot(
    x: Array,
    y: Array,
    /,
    axis: Axes = None,
    *,
    dtype: DType | None = None,
    keepdims: bool = False,
    by: Array | Groups | None = None,
    group_count: SupportsIndex | None = None,
    offsets: Offsets | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
    empty: float | None = None,
    exact: bool = False,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The sum of x * y: not a matrix product. `sum` describes the keywords.

    The arrays broadcast together, and the result has the wider of their types. A complex x is conjugated.

    >>> warpfold.dot([[1, 2], [3, 4]], [10, 1], axis=1)
    array([12, 34])
    """
    return run(
        "dot", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream,
        dtype, exact, y,
    )  # fmt: skip


def norm(
    x: Array,
    /,
    *,
    ord: float = 2,
    axis: Axes = None,
    dtype: DType | None = None,
    keepdims: bool = False,
    by: Array | Groups | None = None,
    group_count: SupportsIndex | None = None,
    offsets: Offsets | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
    empty: float | None = None,
    exact: bool = False,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The 2-norm, which neither overflows nor underflows if it fits. `sum` describes the keywords.

    With `ord` 1 it is the sum of the magnitudes, and with infinity the greatest of them.

    >>> float(warpfold.norm([1e-200, 0.0]))
    1e-200
    >>> float(warpfold.norm([3 + 4j, -2], ord=1))
    7.0
    """
    return run(
        "norm", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream,
        dtype, exact, None, None if ord == 2 else ord,
    )  # fmt: skip


def logsumexp(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType | None = None,
    keepdims: bool = False,
    by: Array | Groups | None = None,
    group_count: SupportsIndex | None = None,
    offsets: Offsets | None = None,
    where: Array | None = None,
    skip_nan: bool = False,
    empty: float | None = None,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """log(sum(exp(x))) of floats, without overflow. `sum` describes the keywords.

    >>> round(float(warpfold.logsumexp([1000.0, 1000.0])), 3)
    1000.693
    """
    return run(
        "logsumexp", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream, dtype
    )
