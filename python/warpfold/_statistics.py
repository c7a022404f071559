"""Means, spreads and counts."""

from typing import SupportsIndex

from ._routing import run
from ._types import Array, Axes, DType, Groups, Offsets, Stream


def mean(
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
    """The mean of the values. That of integers is a float64. `sum` describes the keywords.

    With `weights` it is the sum of their products with the values kept, divided by the sum of those weights.

    >>> float(warpfold.mean([1, float("nan"), 2], skip_nan=True))
    1.5
    >>> float(warpfold.mean([1, 2], weights=[3, 1]))
    1.25
    """
    return run(
        "mean", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream,
        dtype, exact, weights,
    )  # fmt: skip


def var(
    x: Array,
    /,
    *,
    axis: Axes = None,
    correction: float = 0,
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
    """The variance, dividing by the count less `correction`. `sum` describes the keywords.

    A large common offset costs it no accuracy, and it is exactly 0 for constant data.

    >>> float(warpfold.var([1e9 + 1, 1e9 + 3], correction=1))
    2.0
    """
    return run(
        "var", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream,
        dtype, exact, None, None, correction,
    )  # fmt: skip


def std(
    x: Array,
    /,
    *,
    axis: Axes = None,
    correction: float = 0,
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
    """The square root of `var`. `sum` describes the keywords.

    >>> warpfold.std([[1, 5], [3, 5]], axis=0)
    array([1., 0.])
    """
    return run(
        "std", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream,
        dtype, exact, None, None, correction,
    )  # fmt: skip


def count_nonzero(
    x: Array,
    /,
    *,
    axis: Axes = None,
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
    """How many values are not zero. `sum` describes the keywords.

    >>> int(warpfold.count_nonzero([0, 3, 0, -1]))
    2
    """
    return run(
        "count_nonzero", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream
    )


def all(
    x: Array,
    /,
    *,
    axis: Axes = None,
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
    """Whether no value is zero. `sum` describes the keywords.

    >>> warpfold.all([[1, 0], [1, 1]], axis=1)
    array([False,  True])
    """
    return run("all", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream)


def any(
    x: Array,
    /,
    *,
    axis: Axes = None,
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
    """Whether some value is not zero. `sum` describes the keywords.

    >>> warpfold.any([[1, 0], [0, 0]], axis=1)
    array([ True, False])
    """
    return run("any", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream)
