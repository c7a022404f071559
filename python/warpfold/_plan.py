"""Describing a call without running it."""

from collections.abc import Callable
from functools import partial

from . import _arithmetic, _core, _extremes, _groups, _rows, _scans, _statistics

_MODULES = tuple(module.__name__ for module in (_arithmetic, _extremes, _groups, _rows, _scans, _statistics))


def plan(function: Callable[..., object], /, *args: object, **kwargs: object) -> str:
    """Describes how `function(*args, **kwargs)` would run, for a benchmark or a bug report.

    `function` is a reduction, a scan, a call on rows such as `softmax`, `select`, `run_offsets`, `group`,
    `bincount` or `histogram`. The arguments are checked as in the call. Nothing is written, and nothing but a
    missing `group_count` is computed. The text is for people, and may change in any release.

    >>> "cpu" in warpfold.plan(warpfold.sum, numpy.ones((4, 1000)), axis=1).lower()
    True
    """
    if getattr(function, "__module__", None) not in _MODULES:
        raise TypeError(
            f"function is {function!r}; pass a reduction, a scan, a call on rows, select, run_offsets, "
            "group, bincount or histogram of warpfold"
        )
    return _core.plan(partial(function, *args, **kwargs))
