"""The few collectives that we need of torch.distributed or MPI, and how ranks agree before they use them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any, Literal, NamedTuple

import numpy as np

from .._types import Array


class Intent(NamedTuple):
    """What a rank is about to send, in words for an error message."""

    types: str
    layout: str = ""


class Ranks:
    def reduce(self, words: Array, operation: Literal["SUM", "MAX"]) -> None:
        """An all-reduce in place of int64 words, which are NumPy's or pass `reduces_on_gpu`."""
        raise NotImplementedError

    def gather(self, value: object) -> list[Any]:
        raise NotImplementedError

    def reduces_on_gpu(self, array: Array) -> bool:
        """Whether the array can take part in a collective where it is, on a GPU."""
        return False

    def usual_array(self) -> Array:
        """An array on the device that the collectives prefer."""
        return np.empty(0)

    def agree(self, intent: Intent, number: int = 0) -> int:
        """Raises on every rank unless all have this intent. Returns the greatest of their numbers.

        Messages of different lengths would hang or abort the job, so this one has a fixed length.
        """
        digest = int.from_bytes(blake2b(repr(intent).encode(), digest_size=7).digest(), "little")
        has_failure, most, least, number = self._greatest(0, digest, -digest, number)
        if not has_failure and most == -least:
            return number
        intents = self.gather(intent)
        for rank, each in enumerate(intents):
            if isinstance(each, str):
                raise ValueError(f"rank {rank} could not take part, since it raised {each}")
        if len(types := sorted({each.types for each in intents})) > 1:
            raise TypeError(
                f"the ranks hold {' and '.join(types)}; give every shard one type, empty shards too"
            )
        other = next(rank for rank, each in enumerate(intents) if each != intents[0])
        raise ValueError(
            f"rank 0 has {intents[0].layout} but rank {other} has {intents[other].layout}; "
            "give every rank the same arguments, and shards that differ only along reduced axes"
        )

    @contextmanager
    def sharing_errors(self) -> Iterator[None]:
        """An exception in the block makes the other ranks raise in their next `agree`, instead of waiting."""
        try:
            yield
        except Exception as error:
            self._greatest(1, 0, 0, 0)
            self.gather(f"{type(error).__name__}: {error}")
            raise

    def _greatest(self, *numbers: int) -> list[int]:
        words = np.array(numbers, np.int64)
        self.reduce(words, "MAX")
        return list(map(int, words))


class _Mpi(Ranks):
    def __init__(self, mpi: Any, communicator: Any) -> None:
        self._mpi, self._communicator = mpi, communicator

    def reduce(self, words: Array, operation: Literal["SUM", "MAX"]) -> None:
        self._communicator.Allreduce(self._mpi.IN_PLACE, words, getattr(self._mpi, operation))

    def gather(self, value: object) -> list[Any]:
        return list(self._communicator.allgather(value))


class _Torch(Ranks):
    def __init__(self, dist: Any, group: Any) -> None:
        self._dist, self._group = dist, group
        # The configuration reads like "cpu:gloo,cuda:nccl", however the group's backend was given.
        self._backends = dict(pair.split(":") for pair in dist.get_backend_config(group).split(","))

    def reduce(self, words: Array, operation: Literal["SUM", "MAX"]) -> None:
        import torch

        given = tensor = torch.as_tensor(words)
        if given.is_cpu and "cpu" not in self._backends:
            tensor = given.to(next(iter(self._backends)))
        self._dist.all_reduce(tensor, getattr(self._dist.ReduceOp, operation), self._group)
        if tensor is not given:
            given.copy_(tensor)

    def gather(self, value: object) -> list[Any]:
        values = [None] * self._dist.get_world_size(self._group)
        self._dist.all_gather_object(values, value, self._group)
        return values

    def reduces_on_gpu(self, array: Array) -> bool:
        return "nccl" in self._backends.get("cuda", "") and getattr(array, "is_cuda", False)

    def usual_array(self) -> Array:
        import torch

        return np.empty(0) if "cpu" in self._backends else torch.empty(0, device=next(iter(self._backends)))


def ranks_of(group: Any) -> Ranks:
    mpi, dist = sys.modules.get("mpi4py.MPI"), sys.modules.get("torch.distributed")
    if mpi and isinstance(group, mpi.Intracomm):
        return _Mpi(mpi, group)
    if dist and dist.is_initialized() and (group is None or isinstance(group, dist.ProcessGroup)):
        return _Torch(dist, group)
    raise TypeError(
        f"group is {group!r}; pass an mpi4py communicator such as MPI.COMM_WORLD, "
        "or call torch.distributed.init_process_group first. For an array that one process holds, "
        "call warpfold's own function with exact=True"
    )
