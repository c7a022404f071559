"""Times float32 reductions and scans of (rows, length) arrays beside NumPy, in one process on the same data.

Usage: python3 bench/cpu_numpy.py build/lib/libwarpfold.so [--quick] [--filter REGEX]
"""

import argparse
import ctypes
import math
import re
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[Any]

# The constants and structs of warpfold.h.
REDUCTIONS = {"sum": 1, "max": 4, "argmax": 7, "var": 9}
CUMULATIVE_SUM = 1
DTYPES = {"int64": 5, "float32": 12}

LENGTHS = [2, 3, 4, 5, 8, 9, 16, 33, 64, 100, 256, 1000, 4096, 50257, 2**20, 2**24, 2**26]
QUICK_LENGTHS = [3, 4, 33, 1000, 50257, 2**24]


class Array(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
    )


class Options(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("stream", ctypes.c_void_p),
        ("axes", ctypes.POINTER(ctypes.c_int32)),
        ("axis_count", ctypes.c_int64),
        ("offsets", ctypes.c_void_p),
        ("where", ctypes.c_void_p),
        ("correction", ctypes.c_double),
        ("flags", ctypes.c_uint64),
    )


class ScanOptions(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("stream", ctypes.c_void_p),
        ("axis", ctypes.POINTER(ctypes.c_int32)),
        ("offsets", ctypes.c_void_p),
        ("keys", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
    )


def borrow(values: Values) -> Any:
    shape = (ctypes.c_int64 * values.ndim)(*values.shape)
    dtype = DTYPES[values.dtype.name]
    return ctypes.byref(Array(data=values.ctypes.data, dtype=dtype, rank=values.ndim, shape=shape))


def reduce(library: ctypes.CDLL, threads: int, op: str, values: Values, axis: int, out: Values) -> None:
    options = Options(size=ctypes.sizeof(Options), axes=(ctypes.c_int32 * 1)(axis), axis_count=1)
    library.wf_set_thread_count(threads)
    if library.wf_reduce(REDUCTIONS[op], borrow(values), 1, borrow(out), 1, ctypes.byref(options)) != 0:
        raise RuntimeError(library.wf_last_error().decode())


def scan(library: ctypes.CDLL, threads: int, _op: str, values: Values, axis: int, out: Values) -> None:
    options = ScanOptions(size=ctypes.sizeof(ScanOptions), axis=(ctypes.c_int32 * 1)(axis))
    library.wf_set_thread_count(threads)
    if library.wf_scan(CUMULATIVE_SUM, borrow(values), borrow(out), ctypes.byref(options)) != 0:
        raise RuntimeError(library.wf_last_error().decode())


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


def compare(library: ctypes.CDLL, op: str, values: Values, axis: int, rounds: int) -> tuple[float, bool]:
    """Prints one row. Returns our lead on one thread, and whether the answers were right."""
    dtype = np.int64 if op == "argmax" else np.float32
    ours, shape = (scan, values.shape) if op == "cumsum" else (reduce, (values.shape[1 - axis],))
    alone, together, theirs = (np.empty(shape, dtype) for _ in range(3))
    one, numpy, every = best_times(
        [
            partial(ours, library, 1, op, values, axis, alone),
            partial(getattr(values, op), axis=axis, out=theirs),
            partial(ours, library, 0, op, values, axis, together),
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
    parser.add_argument("library", help="the path of libwarpfold.so")
    parser.add_argument(
        "--quick", action="store_true", help="fewer lengths and rounds, on 128 MiB and not 512"
    )
    parser.add_argument("--filter", default="", help="run only cases whose 'op length axis' matches")
    arguments = parser.parse_args()
    library = ctypes.CDLL(arguments.library)
    library.wf_last_error.restype = ctypes.c_char_p
    data = np.random.default_rng(1).random(2**25 if arguments.quick else 2**27, np.float32)

    print(f"NumPy {np.__version__}; GB/s of input")
    print(f"{'op':7}{'shape':18}axis{'NumPy':>12}{'1 thread':>12}{'all threads':>12}{'lead':>10}")
    leads: dict[str, float] = {}
    wrong = 0
    lengths = QUICK_LENGTHS if arguments.quick else LENGTHS
    work = [(op, length, axis) for op in [*REDUCTIONS, "cumsum"] for length in lengths for axis in (1, 0)]
    for op, length, axis in [*work, ("cumsum", data.size, 1)]:
        flat = length == data.size
        if re.search(arguments.filter, case := f"{op} {'flat' if flat else length} {axis}"):
            values = data[: data.size // length * length].reshape(-1, length)
            leads[case], right = compare(library, op, values, axis, 3 if arguments.quick else 5)
            wrong += not right
    for title, cases in (("all", list(leads)), ("length 4", [case for case in leads if " 4 " in case])):
        if cases:
            worst = min(cases, key=leads.__getitem__)
            print(f"least lead on one thread, {title}: {leads[worst]:.2f}x ({worst})")
    print(f"{len(leads)} cases, {wrong} wrong")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
