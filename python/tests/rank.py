"""One rank of test_distributed.py: rank.py mpi KIND, or rank.py BACKEND KIND RANK SIZE FILE."""

import sys

import numpy as np
import pytest
import warpfold
from kinds import kind_named
from reference import assert_same_bits, cancelling_values


def check_that_too_many_values_are_refused(kind, group):
    """On five ranks, the sum of the counts wraps to a positive number."""
    total = warpfold.ExactSum("float64")
    total.add(kind.array([1.0]))
    for _ in range(62):
        total.merge(total)
    with pytest.raises(ValueError, match=r"the ranks hold more than 2\^63 - 1 values"):
        warpfold.distributed.all_reduce(total, group)
    assert total.count == float(total.result()) == 2**62


def check(kind, rank, size, group):
    x, y = cancelling_values(1, 3000), cancelling_values(2, 3000)
    even = np.linspace(0, len(x), size + 1, dtype=int)
    uneven = [0, *sorted(np.random.default_rng(size).integers(0, len(x), size - 1)), len(x)]
    all_on_one = [0] * size + [len(x)]
    for shard in (
        *(slice(cuts[rank], cuts[rank + 1]) for cuts in (even, uneven, all_on_one)),
        slice(rank, None, size),
    ):
        for name in ("sum", "mean", "var", "std", "sum_of_squares", "norm", "dot"):
            arrays = [x, y] if name == "dot" else [x]
            result = getattr(warpfold.distributed, name)(
                *(kind.array(each[shard]) for each in arrays), group=group
            )
            assert kind.owns(result)
            assert_same_bits(kind.numpy(result), getattr(warpfold, name)(*arrays, exact=True))
        result = warpfold.distributed.var(
            kind.array(x[shard]), where=kind.array(y[shard] > 0), correction=1, group=group
        )
        assert_same_bits(kind.numpy(result), warpfold.var(x[y > 0], correction=1, exact=True))
    if size > 1:
        with pytest.raises(TypeError, match="the ranks hold sums of float32 and sums of float64"):
            warpfold.distributed.sum(np.ones(1, np.float32) if rank else [], group=group)
        check_that_too_many_values_are_refused(kind, group)
    print(f"rank {rank} of {size} agrees\n", end="", flush=True)


def main(engine, kind, rank=None, size=None, file=None):
    if engine == "mpi":
        from mpi4py import MPI

        return check(kind_named(kind), MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size, MPI.COMM_WORLD)
    import torch.distributed as dist

    backend = None if engine == "default" else engine
    dist.init_process_group(backend, f"file://{file}", rank=int(rank), world_size=int(size))
    check(kind_named(kind), int(rank), int(size), None)
    return dist.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
