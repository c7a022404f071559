"""Times exact fields, total_norm and complex sums, each at one size and at ten times that.

The parts cpu, cuda and dask take one process. The all-reduce needs ranks: mpirun -n 4 python fields.py mpi
"""

import argparse
import math
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import warpfold

DAYS, GRID = 365, (721, 1440)
GRIDS = (72, 1440), GRID


def best_seconds(call: Callable[[], Any], before: Callable[[], Any] = lambda: None, rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        before()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def report(work: str, ours: float, peer: str, theirs: float) -> None:
    times = f"{ours * 1e3:.3f} ms, and {peer} {theirs * 1e3:.3f} ms"
    print(f"{work}: {times}; speed {theirs / ours:.2f} times that", flush=True)


def on_gpu() -> None:
    import torch
    from random_timers import CudaTimer

    timer = CudaTimer()
    print(timer.description)

    def seconds(call: Callable[[], Any]) -> float:
        return timer.race(call, {})[0]["warpfold"]

    flat = torch.randn(1 << 28, device="cuda")
    rate = flat.nbytes / seconds(partial(warpfold.sum, flat))
    for grid in GRIDS:
        x, total = (
            280 + 10 * torch.randn(DAYS, *grid, device="cuda"),
            warpfold.ExactSum("float32", shape=grid),
        )
        report(
            f"adding {tuple(x.shape)}", seconds(partial(total.add, x, axis=0)), "a flat sum", x.nbytes / rate
        )
        assert torch.equal(total.result("mean"), warpfold.mean(x, axis=0, exact=True))
        report(
            f"adding {grid}, one value to each cell",
            seconds(partial(total.add, x[0])),
            "x += y",
            seconds(partial(x[1].add_, x[0])),
        )

    # Sizes rise geometrically from 4 KB, and the largest are cut to 16 MB.
    lengths = [min(int(1024 * 1.0785**i), 1 << 22) for i in range(144)]
    for arrays in ([torch.randn(length, device="cuda") for length in lengths * copies] for copies in (1, 10)):
        size = sum(each.nbytes for each in arrays)
        work, ours = (
            f"total_norm of {len(arrays)} tensors, {size / 1e6:.0f} MB",
            partial(warpfold.total_norm, arrays),
        )
        theirs = partial(torch.nn.utils.get_total_norm, arrays)
        torch.testing.assert_close(ours(), theirs())
        repeated = [timer.once(lambda call=call: [call() for _ in range(20)]) / 20 for call in (ours, theirs)]  # type: ignore[misc]
        report(work, repeated[0], "a flat sum", size / rate)
        report(work, repeated[0], "get_total_norm", repeated[1])
        report(f"{work}, from a graph", timer.replayed(ours)[0], "a flat sum", size / rate)

    for dtype in (torch.float32, torch.float64):
        real = (
            flat.view(dtype) if dtype == torch.float32 else torch.randn(1 << 27, dtype=dtype, device="cuda")
        )
        compare_complex(real, torch.view_as_complex(real.view(-1, 2)), seconds)


def compare_complex(real: Any, numbers: Any, seconds: Callable[[Callable[[], Any]], float]) -> None:
    for rows, axis in ((1, None), (1 << 13, 0), (1 << 13, 1)):
        ours, theirs = (
            seconds(partial(warpfold.sum, each.reshape(rows, -1), axis=axis)) for each in (numbers, real)
        )
        report(f"sum of {numbers.dtype} along {axis}", ours, "a real one", theirs)


def on_cpu() -> None:
    warpfold.set_thread_count(1)
    random = np.random.default_rng(0)
    for grid in GRIDS:
        x, total = random.standard_normal((DAYS, *grid), np.float32), warpfold.ExactSum("float32", shape=grid)
        theirs = best_seconds(partial(np.sum, x, axis=0, dtype=np.float64))
        report(
            f"adding {x.shape}", best_seconds(partial(total.add, x, axis=0)), "NumPy's float64 sum", theirs
        )
        theirs = best_seconds(partial(np.add, plain := np.zeros(grid), x[0], out=plain))
        report(
            f"adding {grid}, one value to each cell",
            best_seconds(partial(total.add, x[0])),
            "float64's +=",
            theirs,
        )
    real = x.reshape(-1)[: 1 << 26]
    compare_complex(real, real.view(np.complex64), best_seconds)
    real = real[: 1 << 25].astype(np.float64)
    compare_complex(real, real.view(np.complex128), best_seconds)


def with_dask() -> None:
    import dask.array as da

    def time_mean(x: Any) -> Any:
        return warpfold.distributed.mean(x, axis=0).compute(num_workers=2)

    for chunks in (100, 1000):
        x = da.random.default_rng(0).standard_normal(
            (30 * chunks, 90, 180), chunks=(30, -1, -1), dtype="float32"
        )
        tracemalloc.start()
        seconds = best_seconds(partial(time_mean, x), rounds=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        work = f"a time mean of {chunks} chunks, {x.nbytes / 1e6:.0f} MB"
        print(f"{work}: {seconds:.2f} s, with {peak / 1e6:.0f} MB at most")


def over_mpi() -> None:
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    warpfold.set_thread_count(1)
    for grid in GRIDS:
        x = np.random.default_rng(world.rank).standard_normal((4, *grid))
        total, plain = warpfold.ExactSum("float64", shape=grid), np.empty(math.prod(grid))

        def refill(total: warpfold.ExactSum = total, plain: np.ndarray = plain, x: np.ndarray = x) -> None:
            total.reset()
            total.add(x, axis=0)
            plain[:] = x[0].ravel()
            world.Barrier()

        ours = best_seconds(partial(warpfold.distributed.all_reduce, total, world), refill, 5)
        theirs = best_seconds(partial(world.Allreduce, MPI.IN_PLACE, plain), world.Barrier, 5)
        if world.rank == 0:
            report(f"all_reduce of {grid} over {world.size} ranks", ours, "a plain Allreduce", theirs)


def main() -> None:
    parts = {"cpu": on_cpu, "cuda": on_gpu, "dask": with_dask, "mpi": over_mpi}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()


if __name__ == "__main__":
    main()
