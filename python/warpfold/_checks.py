"""Checks of the offsets and windows that a GPU cannot make within a call."""

from operator import index

from . import _core
from ._types import Array, Stream


def check_offsets(offsets: Array, length: int, *, stream: Stream | None = None) -> None:
    """Raises ValueError unless `offsets` rise from 0 to `length` and never fall.

    Calls on the CPU check this themselves. On a GPU they cannot without waiting, and this one waits.

    >>> warpfold.check_offsets([0, 2, 2, 5], 5)
    """
    _core.check_offsets(offsets, index(length), stream)


def check_windows(begins: Array, ends: Array, length: int, *, stream: Stream | None = None) -> None:
    """Raises ValueError unless each window has 0 <= begin <= end <= `length`. On a GPU it waits.

    >>> warpfold.check_windows([0, 1], [3, 5], 5)
    """
    _core.check_windows(begins, ends, index(length), stream)
