"""Times float32 reductions and scans of (rows, length) arrays beside NumPy, in one process on the same data.

Usage: pip install . && python3 bench/cpu/versus_numpy.py [--quick] [--filter REGEX]
"""

import argparse
import math
import re
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import warpfold
from numpy.typing import NDArray

Values: TypeAlias = NDArray[Any]

# By NumPy's names.
OPERATIONS: dict[str, Callable[..., object]] = {
    "sum": warpfold.sum,
    "max": warpfold.max,
    "argmax": warpfold.argmax,
    "var": warpfold.var,
    "cumsum": warpfold.cumulative_sum,
}

LENGTHS = [2, 3, 4, 5, 8, 9, 16, 33, 64, 100, 256, 1000, 4096, 50257, 2**20, 2**24, 2**26]
QUICK_LENGTHS = [3, 4, 33, 1000, 50257, 2**24]


def run(threads: int, op: str, values: Values, axis: int, out: Values) -> None:
    warpfold.set_thread_count(threads)
    OPERATIONS[op](values, axis=axis, out=out)


def best_times(calls: list[Callable[[], object]], rounds: int) -> list[float]:
    """The calls take turns, so that a busy machine harms them alike."""
    best = [math.inf] * len(calls)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            start = time.perf_counter()
            call()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def is_right(op: str, values: Values, axis: int, result: Values) -> bool:
    """Checks the results of the first and last lines against NumPy in float64."""
    ends = np.moveaxis(values, axis, 1)[[0, -1]].astype(np.float64)
    ours = (np.moveaxis(result, axis, 1) if op == "cumsum" else result)[[0, -1]]
    tolerance = 1e-5 if op in ("sum", "var", "cumsum") else 0
    return bool(np.allclose(ours, getattr(ends, op)(axis=1), rtol=tolerance, atol=tolerance))


def compare(op: str, values: Values, axis: int, rounds: int) -> tuple[float, bool]:
    """Prints one row. Returns our lead on one thread, and whether the answers were right."""
    dtype = np.int64 if op == "argmax" else np.float32
    shape = values.shape if op == "cumsum" else (values.shape[1 - axis],)
    alone, together, theirs = (np.empty(shape, dtype) for _ in range(3))
    one, numpy, every = best_times(
        [
            partial(run, 1, op, values, axis, alone),
            partial(getattr(values, op), axis=axis, out=theirs),
            partial(run, 0, op, values, axis, together),
        ],
        rounds,
    )
    right = is_right(op, values, axis, alone) and np.array_equal(alone, together)
    rates = "".join(f"{values.nbytes / seconds / 1e9:12.1f}" for seconds in (numpy, one, every))
    print(
        f"{op:7}{values.shape!s:18}{axis:4}{rates}{numpy / one:9.2f}x{'' if right else '  WRONG'}", flush=True
    )
    return numpy / one, right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="fewer lengths and rounds, on 128 MiB and not 512"
    )
    parser.add_argument("--filter", default="", help="run only cases whose 'op length axis' matches")
    arguments = parser.parse_args()
    data = np.random.default_rng(1).random(2**25 if arguments.quick else 2**27, np.float32)

    print(f"NumPy {np.__version__}; GB/s of input")
    print(f"{'op':7}{'shape':18}axis{'NumPy':>12}{'1 thread':>12}{'all threads':>12}{'lead':>10}")
    leads: dict[str, float] = {}
    wrong = 0
    lengths = QUICK_LENGTHS if arguments.quick else LENGTHS
    work = [(op, length, axis) for op in OPERATIONS for length in lengths for axis in (1, 0)]
    for op, length, axis in [*work, ("cumsum", data.size, 1)]:
        flat = length == data.size
        if re.search(arguments.filter, case := f"{op} {'flat' if flat else length} {axis}"):
            values = data[: data.size // length * length].reshape(-1, length)
            leads[case], right = compare(op, values, axis, 3 if arguments.quick else 5)
            wrong += not right
    for title, cases in (("all", list(leads)), ("length 4", [case for case in leads if " 4 " in case])):
        if cases:
            worst = min(cases, key=leads.__getitem__)
            print(f"least lead on one thread, {title}: {leads[worst]:.2f}x ({worst})")
    print(f"{len(leads)} cases, {wrong} wrong")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
