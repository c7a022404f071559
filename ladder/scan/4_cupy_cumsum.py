"""CuPy: cumsum.

As in NumPy, the scan is inclusive: each result counts its own value. CuPy takes a new array for the results
from its pool on every call.
"""

from collections.abc import Callable

import cupy


def bind(array: object) -> Callable[[], object]:
    values = cupy.asarray(array)
    return lambda: cupy.cumsum(values)
