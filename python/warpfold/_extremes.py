"""The least and greatest values, and where they are."""

from typing import SupportsIndex

from ._routing import run
from ._types import Array, Axes, Groups, Offsets, Stream


def min(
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
    """The least value, or NaN if there is one. `sum` describes the keywords.

    >>> warpfold.min([[3, 1], [2, 4]], axis=1)
    array([1, 2])
    """
    return run("min", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream)


def max(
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
    """The greatest value, or NaN if there is one. `sum` describes the keywords.

    >>> int(warpfold.max([3, 9, 4], where=[True, False, True]))
    4
    """
    return run("max", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream)


def minmax(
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
    out: tuple[Array, Array] | None = None,
    stream: Stream | None = None,
) -> tuple[Array, Array]:
    """`min` and `max` in one pass. `out` is a pair too. `sum` describes the keywords.

    >>> warpfold.minmax([[3, 1], [2, 4]], axis=1)
    (array([1, 2]), array([3, 4]))
    """
    least, greatest = run(
        "minmax", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream
    )
    return least, greatest


def argmin(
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
    """The index of the first least value, or of the first NaN. `sum` describes the keywords.

    It counts in row-major order over the reduced axes, even with `by`, or from the start of a segment or
    window. With no values it is -1.

    >>> warpfold.argmin([4, 2, 2, 7], offsets=[0, 3, 3, 4])
    array([ 1, -1,  0])
    """
    return run("argmin", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream)


def argmax(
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
    """The index of the first greatest value, or of the first NaN, counted as by `argmin`.

    >>> int(warpfold.argmax([[3, 1], [4, 4]]))
    2
    """
    return run("argmax", x, axis, keepdims, by, group_count, offsets, where, skip_nan, empty, out, stream)
