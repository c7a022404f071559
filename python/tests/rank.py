"""One rank of test_distributed.py: rank.py mpi KIND, or rank.py BACKEND KIND RANK SIZE FILE."""

import sys

import numpy as np
import pytest
import warpfold
from field_calls import FIELD, arrays_of, field_calls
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


def check_fields(kind, rank, size, group):
    uneven = (
        [0, 0, *sorted(np.random.default_rng(size).integers(0, len(FIELD), size - 2)), len(FIELD)]
        if size > 1
        else [0, None]
    )
    for shard in (slice(uneven[rank], uneven[rank + 1]), slice(rank, None, size)):
        for name, options, wanted in field_calls():
            arrays = {role: kind.array(array) for role, array in arrays_of(options, shard).items()}
            x, y = arrays.pop("x"), [arrays.pop("y")] if name == "dot" else []
            others = {role: value for role, value in options.items() if role not in ("x", "y")}
            result = getattr(warpfold.distributed, name)(x, *y, group=group, **others | arrays)
            assert kind.owns(result)
            assert_same_bits(kind.numpy(result), wanted)

    shard = FIELD[rank::size]
    result = warpfold.distributed.total_norm([kind.array(shard[:1]), kind.array(shard[1:])], group=group)
    assert_same_bits(kind.numpy(result), warpfold.norm(FIELD, exact=True))


def check_several_accumulators(kind, rank, size, group):
    """The last gets collectives of its own. The repeats would run out of headroom if nothing normalised."""
    totals = [warpfold.ExactSum("float64", shape=shape) for shape in ((), (3,), (), (300_000,))]
    for total in totals:
        total.add(kind.array(np.full(total.shape, 2.0**-rank)))
    warpfold.distributed.all_reduce(totals, group)
    for _ in range(20):
        warpfold.distributed.all_reduce(totals[:2], group)
    for total, copies in zip(totals, (size**20, size**20, 1, 1), strict=True):
        assert_same_bits(kind.numpy(total.result()), np.full(total.shape, (2 - 2.0 ** (1 - size)) * copies))
        assert np.all(
            np.asarray(total.count if not total.shape else kind.numpy(total.count)) == size * copies
        )


def check_a_rank_that_added_nothing(kind, rank, size, group):
    total, ones = warpfold.ExactSum("float64", shape=3), kind.array(np.ones(3))
    if rank == size - 1:
        total.add(ones)
    warpfold.distributed.all_reduce(total, group)
    total.add(ones)
    assert kind.owns(total.result())
    assert kind.numpy(total.result()).tolist() == [2, 2, 2]


def check_that_disagreement_is_an_error_everywhere(rank, group):
    x, is_first = np.ones((2, 2)), rank == 0
    for error, message, call in (
        (
            ValueError,
            r"rank 0 has sum over axes \(1,\)",
            lambda: warpfold.distributed.sum(x, axis=int(is_first), group=group),
        ),
        (
            ValueError,
            r"shape \(1,\) but rank 1 has .* shape \(2,\)",
            lambda: warpfold.distributed.max(x[:, : 2 - is_first], axis=0, group=group),
        ),
        (
            ValueError,
            r"shape \(\) but rank 1",
            lambda: warpfold.distributed.sum(x, axis=None if is_first else 0, group=group),
        ),
        (
            TypeError,
            "float32 and float64",
            lambda: warpfold.distributed.min(np.float32(x) if is_first else x, group=group),
        ),
        (
            ValueError,
            "axis 5 is out of bounds",
            lambda: warpfold.distributed.sum(x, axis=5 * is_first, group=group),
        ),
        (ValueError, "every shard is empty", lambda: warpfold.distributed.min(x[:0], axis=0, group=group)),
        (
            (TypeError, ValueError),
            "accumulator is a NoneType",
            lambda: warpfold.distributed.all_reduce(None if is_first else warpfold.ExactSum("int8"), group),
        ),
        (
            (TypeError, ValueError),
            "not iterable",
            lambda: warpfold.distributed.total_norm(None if is_first else [x], group=group),
        ),
        (
            (TypeError, ValueError),
            "int8",
            lambda: warpfold.distributed.mean(x, dtype="int8" if is_first else None, group=group),
        ),
        (
            TypeError,
            "from float32 values",
            lambda: warpfold.distributed.mean(np.float32(x) if is_first else x, weights=x, group=group),
        ),
        (TypeError, "reduce x.real and x.imag", lambda: warpfold.distributed.sum(x + 1j, group=group)),
        (
            TypeError,
            "the ranks hold",
            lambda: warpfold.distributed.all_reduce([warpfold.ExactSum("int8")] * is_first, group),
        ),
    ):
        with pytest.raises(error, match=message):
            call()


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
    check_fields(kind, rank, size, group)
    check_several_accumulators(kind, rank, size, group)
    check_a_rank_that_added_nothing(kind, rank, size, group)
    if size > 1:
        check_that_disagreement_is_an_error_everywhere(rank, group)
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
