"""Makes a Python rung of the library that nvcc built from your kernel, so that serve_rung.py can run it."""

import sys
from collections.abc import Callable
from ctypes import CDLL, byref, c_int64, c_void_p
from pathlib import Path
from types import SimpleNamespace
from typing import Any

library = CDLL(str(Path(sys.argv[2], "kernel.so")))


def bind(array: Any) -> Callable[[], object]:
    interface = array.__cuda_array_interface__
    values, count, total = c_void_p(interface["data"][0]), c_int64(interface["shape"][0]), c_void_p()
    if status := library.ladder_reserve(count, byref(total)):
        raise MemoryError(f"the scratch memory could not be allocated (CUDA error {status})")
    result = SimpleNamespace(__cuda_array_interface__={"shape": (), "data": (total.value, False)})

    def call() -> object:
        if status := library.ladder_call(values, count):
            raise RuntimeError(f"the launch failed with CUDA error {status}")
        return result

    return call
