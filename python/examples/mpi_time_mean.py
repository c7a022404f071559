"""A time mean over MPI, with the same bits for any number of ranks: mpirun -n 3 python mpi_time_mean.py"""

import zlib

import numpy as np
import warpfold
from mpi4py import MPI

DAYS, GRID = 60, (18, 36)


def read_day(day: int) -> np.ndarray:
    return 280 + 10 * np.random.default_rng(day).standard_normal(GRID)


def main() -> None:
    world = MPI.COMM_WORLD
    heat = warpfold.ExactSum("float64", "moments", shape=GRID)
    for day in range(world.rank, DAYS, world.size):
        heat.add(read_day(day))
    warpfold.distributed.all_reduce(heat, world)
    mean, spread = heat.result("mean"), heat.result("std")
    if world.rank == 0:
        print(f"checksum {zlib.crc32(mean.tobytes() + spread.tobytes()):08x}")


if __name__ == "__main__":
    main()
