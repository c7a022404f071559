"""Reductions and scans at memory speed, with one answer everywhere.

Each function takes arrays of NumPy, PyTorch, CuPy or JAX without copying them, and gives the same kind on the
same device. On a GPU the work goes on the current stream, and the call does not wait for it.

>>> warpfold.mean(numpy.arange(6.0).reshape(2, 3), axis=1)
array([1., 4.])
"""

import importlib as _importlib
import typing as _typing

from . import _core, distributed
from ._arithmetic import dot, logsumexp, norm, prod, sum, sum_of_squares
from ._checks import check_offsets, check_windows
from ._devices import devices, release_scratch, set_thread_count
from ._exact import ExactSum, total_norm
from ._extremes import argmax, argmin, max, min, minmax
from ._groups import bincount, group, histogram
from ._matmul import matmul
from ._paths import get_cmake_dir, get_include
from ._plan import plan
from ._rows import (
    cross_entropy,
    cross_entropy_backward,
    layer_norm,
    layer_norm_backward,
    log_softmax,
    log_softmax_backward,
    rms_norm,
    rms_norm_backward,
    softmax,
    softmax_backward,
)
from ._scans import (
    cumulative_max,
    cumulative_min,
    cumulative_prod,
    cumulative_sum,
    linear_recurrence,
    run_offsets,
    select,
)
from ._statistics import all, any, count_nonzero, mean, std, var
from ._types import Groups

__version__ = _core.version()

__all__ = [
    "ExactSum",
    "Groups",
    "all",
    "any",
    "argmax",
    "argmin",
    "bincount",
    "check_offsets",
    "check_windows",
    "count_nonzero",
    "cross_entropy",
    "cross_entropy_backward",
    "cumulative_max",
    "cumulative_min",
    "cumulative_prod",
    "cumulative_sum",
    "devices",
    "distributed",
    "dot",
    "get_cmake_dir",
    "get_include",
    "group",
    "histogram",
    "layer_norm",
    "layer_norm_backward",
    "linear_recurrence",
    "log_softmax",
    "log_softmax_backward",
    "logsumexp",
    "matmul",
    "max",
    "mean",
    "min",
    "minmax",
    "norm",
    "plan",
    "prod",
    "release_scratch",
    "rms_norm",
    "rms_norm_backward",
    "run_offsets",
    "select",
    "set_thread_count",
    "softmax",
    "softmax_backward",
    "std",
    "sum",
    "sum_of_squares",
    "total_norm",
    "var",
]


if _typing.TYPE_CHECKING:
    from . import torch as torch
else:

    def __getattr__(name: str) -> object:
        """`warpfold.torch` imports PyTorch, so it waits until it is used."""
        if name == "torch":
            return _importlib.import_module(".torch", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
