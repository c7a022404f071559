"""The matrix product."""

from ._routing import run
from ._types import Array, Stream


def matmul(a: Array, b: Array, /, *, out: Array | None = None, stream: Stream | None = None) -> Array:
    """The matrix product. Each result depends on its row of a and its column of b alone, on any device.

    The last two axes are the matrices, and the others broadcast. An `a` with one axis is a row and such a `b`
    is a column, and the result then lacks that axis. Both have one float or complex type, as the result does.

    Args:
        out: An array to write to and return.
        stream: The CUDA stream to run on, in place of the current one.

    >>> warpfold.matmul([[1.0, 2.0], [3.0, 4.0]], [10.0, 1.0])
    array([12., 34.])
    """
    return run("matmul", a, b, out, stream)
