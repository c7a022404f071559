"""CuPy's arrays."""

from dataclasses import dataclass

import cupy

from .._dtypes import require_supported
from .._types import Array
from .base import Framework, capsule_of

_NO_SYNCHRONIZATION = -1  # As the stream of __dlpack__.


@dataclass
class _Handle:
    stream: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.stream


class CuPy(Framework):
    def validate(self, array: Array, role: str, writes: bool) -> Array:
        require_supported(array.dtype, role)
        # DLPack counts strides in elements, and CuPy would round these down.
        if any(stride % array.itemsize for stride in array.strides):
            raise ValueError(f"{role} has strides that are not whole elements; pass {role}.copy()")
        return array

    def export(self, array: Array, role: str, stream: int) -> object:
        return capsule_of(array, _NO_SYNCHRONIZATION)

    def current_stream(self, device: int) -> int:
        return int(cupy.cuda.get_current_stream(device).ptr)

    def to_device(self, values: Array, like: Array) -> Array:
        with like.device:
            return cupy.asarray(values)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str, stream: int | None) -> Array:
        with like.device:
            if stream is None:
                return cupy.empty(shape, dtype)
            with _wrap(stream):
                return cupy.empty(shape, dtype)


def _wrap(stream: int) -> cupy.cuda.Stream:
    if hasattr(cupy.cuda.Stream, "from_external"):
        return cupy.cuda.Stream.from_external(_Handle(stream))
    return cupy.cuda.ExternalStream(stream)  # Before CuPy 14.


def framework_of(array_type: type) -> Framework:
    return CuPy()
