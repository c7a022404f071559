"""Merging accumulators over the ranks of torch.distributed or MPI."""

import sys
from collections.abc import Callable
from itertools import product
from typing import Any, get_args

from ._dtypes import NAMES
from ._exact import ExactSum, Kind
from ._types import Array

_FORMATS = list(product(get_args(Kind), NAMES))
_MAX_COUNT = 2**63 - 1


def all_reduce(accumulator: ExactSum, group: Any = None) -> None:
    """Leaves each rank's accumulator holding the values of all. Their kind and type must be the same.

    `group` is a process group of torch.distributed, by default its world, or a communicator of mpi4py.
    With NCCL, the words of CUDA tensors stay on the GPU and nothing waits. All others pass through the CPU.
    """
    if not isinstance(accumulator, ExactSum):
        raise TypeError(f"accumulator is a {type(accumulator).__name__}; pass an ExactSum")
    mpi, dist = sys.modules.get("mpi4py.MPI"), sys.modules.get("torch.distributed")
    if mpi and isinstance(group, mpi.Intracomm):
        _through_cpu(accumulator, lambda words: group.Allreduce(mpi.IN_PLACE, words, mpi.SUM))
    elif dist and dist.is_initialized() and (group is None or isinstance(group, dist.ProcessGroup)):
        _with_torch(accumulator, group)
    else:
        raise TypeError(
            f"group is {group!r}; pass an mpi4py communicator such as MPI.COMM_WORLD, "
            "or call torch.distributed.init_process_group first"
        )


def _with_torch(accumulator: ExactSum, group: Any) -> None:
    import torch
    import torch.distributed as dist

    # The configuration reads like "cpu:gloo,cuda:nccl", however the group's backend was given.
    backends = dict(pair.split(":") for pair in dist.get_backend_config(group).split(","))
    device = "cpu" if "cpu" in backends else next(iter(backends))

    def add_up(words: Array) -> None:
        tensor = torch.from_numpy(words).to(device)
        dist.all_reduce(tensor, group=group)
        words[:] = tensor.cpu().numpy()

    if "nccl" in backends.get("cuda", "") and getattr(accumulator._state.words, "is_cuda", False):
        dist.all_reduce(accumulator.words, group=group)
    else:
        _through_cpu(accumulator, add_up)


def _through_cpu(accumulator: ExactSum, add_up: Callable[[Array], None]) -> None:
    import numpy as np

    total = ExactSum.from_bytes(accumulator.to_bytes())
    # Words of different lengths would hang or abort the job, so the ranks first compare their formats. They
    # also add up their counts, in halves that cannot wrap.
    is_format = [each == (total.kind, total.dtype) for each in _FORMATS]
    summary = np.array([*divmod(total.count, 2**32), *is_format], np.int64)
    add_up(summary)
    high, low, *format_counts = summary.tolist()
    if np.count_nonzero(format_counts) > 1:
        held = " and ".join(" of ".join(_FORMATS[index]) for index in np.flatnonzero(format_counts))
        raise TypeError(f"the ranks hold {held}; give every shard one type, empty shards too")
    if high * 2**32 + low > _MAX_COUNT:
        raise ValueError("the ranks hold more than 2^63 - 1 values together; reduce fewer at a time")
    add_up(total.words)
    accumulator.reset()
    accumulator.merge(total)
