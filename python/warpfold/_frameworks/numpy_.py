"""NumPy's arrays, and all else that gives NumPy results: lists, numbers, buffers and other CPU arrays."""

import sys
from typing import Any, ClassVar

import numpy as np

from .. import _core
from .._annotated import is_masked, plain_arguments, require_computed
from .._dtypes import NAMES, require_supported
from .._operators.table import Operation
from .._types import Array
from .base import Framework, Refused

_DLPACK_CPU = 1
_MAX_RANK = 32
_SEQUENCES = (list, tuple, range)
_NUMBERS = (int, float, complex, np.generic)
_DTYPES = {name: np.dtype(name) for name in NAMES if name != "bfloat16"}
# NumPy makes an empty list float64, which these arguments may not be.
_EMPTY_LIST_DTYPES = {
    **dict.fromkeys(("mask", "where"), "bool"),
    **dict.fromkeys(("by", "labels", "begins", "ends"), "int64"),
}


class NumPy(Framework):
    has_buffer = True
    # numpy.True_ and numpy.False_ are singletons, so a new bool cannot be made and then filled.
    scalar_types: ClassVar = {name: dtype.type for name, dtype in _DTYPES.items() if name != "bool"}

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        array = np.asarray(array)
        dtype = array.dtype
        require_supported(dtype, role)
        if array.ndim > _MAX_RANK:
            raise ValueError(f"{role} has {array.ndim} dimensions; reshape it to {_MAX_RANK} or fewer")
        if writes and not array.flags.writeable:
            raise ValueError(f"{role} is read-only; pass a writable array, or leave it out")
        # A complex field of a structured array can be aligned although its strides are not whole elements.
        if (
            dtype.isnative
            and array.flags.aligned
            and not any(step % dtype.itemsize for step in array.strides)
        ):
            return array
        if writes:
            raise ValueError(f"{role} is byte-swapped or misaligned; pass a native array, or leave it out")
        return array.astype(dtype.newbyteorder("="))

    def export(self, array: Array, role: str, stream: int) -> object:
        if array.dtype.name == "bfloat16":  # Of ml_dtypes, which NumPy cannot export.
            return _core.retype(array.view(np.uint16), "bfloat16")
        return array

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str, stream: int | None) -> Array:
        if dtype in _DTYPES:
            return np.empty(shape, _DTYPES[dtype])
        if "ml_dtypes" not in sys.modules:
            raise TypeError(f"dtype is {dtype}, which NumPy lacks; import ml_dtypes, or use float32")
        return np.empty(shape, dtype)

    def finish(self, result: Array) -> Array:
        return result if result.ndim else result[()]


def _all_integers(item: Array) -> bool:
    return all(map(_all_integers, item)) if isinstance(item, _SEQUENCES) else isinstance(item, int)


class Numbers(NumPy):
    """A number, or lists of them."""

    has_buffer = False
    has_no_device = True

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        if writes:
            raise TypeError(f"{role} is a {type(array).__name__}; pass an array, or leave it out")
        if isinstance(array, _SEQUENCES):
            _refuse_arrays_in(array, role, _MAX_RANK)
        try:
            values = np.asarray(array)
        except ValueError as error:
            raise ValueError(
                f"{role} is ragged; flatten it, and cut it into segments with offsets="
            ) from error
        if values.size == 0 and role in _EMPTY_LIST_DTYPES:
            values = values.astype(_EMPTY_LIST_DTYPES[role])
        if values.dtype.kind == "f" and values.size > 0 and _all_integers(array):
            raise TypeError(f"{role} has integers that fit neither int64 nor uint64; convert them to floats")
        return super().validate(values, role, writes)


def with_integers_as(numbers: Array, role: str, dtype: str) -> Array:
    """A number or list as an array. Unless it has floats, it is of `dtype` if that holds every value."""
    values = Numbers().validate(numbers, role, writes=False)
    if values.dtype == dtype or (values.dtype.kind not in "biu" and values.size > 0):
        return values
    converted = values.astype(dtype)
    return converted if converted.tolist() == values.tolist() else values


def as_floats(numbers: Array, role: str, dtype: str) -> Array:
    """A number or list as an array of that float type."""
    return Numbers().validate(numbers, role, writes=False).astype(dtype)


class Foreign(NumPy):
    """A buffer, or an array of some other library in the CPU's memory."""

    has_buffer = False

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        kind = type(array).__name__
        device = array.__dlpack_device__()[0] if hasattr(array, "__dlpack_device__") else _DLPACK_CPU
        if device != _DLPACK_CPU or hasattr(array, "__cuda_array_interface__"):
            raise TypeError(f"{role} is a {kind} on a GPU; wrap it with torch.from_dlpack or cupy.asarray")
        try:
            values = np.asarray(memoryview(array))
        except TypeError:
            if writes or not (hasattr(array, "__array__") or hasattr(array, "__dlpack__")):
                wanted = "a writable array" if writes else "an array, a buffer or a list of numbers"
                raise TypeError(f"{role} is a {kind}; pass {wanted}") from None
            values = np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)
        return super().validate(values, role, writes)


class Annotated(Foreign):
    """A masked array, or an array of xarray. `plain_arguments` converts those that a call can use."""

    def __init__(self) -> None:
        self.intercepts = lambda array: True

    def call(self, operation: Operation, arguments: tuple[Any, ...]) -> Any:
        names = operation.parameters
        values = dict.fromkeys(names) | dict(zip(names, arguments, strict=False))
        values = plain_arguments(values, operation.required[0])
        arguments = tuple(values[name] for name in names[: len(arguments)])
        framework = _core.interceptor_of(arguments)
        if framework is None or isinstance(framework, Annotated):
            return operation.direct(*arguments)
        return framework.call(operation, arguments)

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        if is_masked(array):
            raise TypeError(
                f"{role} is a masked array, and this call has no where for its mask; "
                f"pass {role}.filled(value)"
            )
        require_computed(array, role)
        return super().validate(array, role, writes)


def _refuse_arrays_in(values: Any, role: str, depth: int) -> None:
    """NumPy would stack a list of arrays, and silently copy them from a GPU or drop their masks."""
    if depth == 0:
        raise ValueError(f"{role} is nested too deeply; use {_MAX_RANK} dimensions or fewer")
    kinds = set(map(type, values))
    if any(hasattr(kind, "__array__") and not issubclass(kind, _NUMBERS) for kind in kinds):
        raise TypeError(f"{role} is a list of arrays; stack them, or concatenate them and pass offsets=")
    if any(issubclass(kind, _SEQUENCES) for kind in kinds):
        for row in values:
            if isinstance(row, _SEQUENCES):
                _refuse_arrays_in(row, role, depth - 1)


def framework_of(array_type: type) -> Framework:
    bases = {f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in array_type.__mro__}
    if bases & {"numpy.MaskedArray", "xarray.DataArray", "xarray.Variable"}:
        return Annotated()
    if "dask.Array" in bases:
        return Refused("{0} is a Dask array; use warpfold.distributed, or pass {0}.compute()")
    if issubclass(array_type, np.ndarray):
        return NumPy()
    return Numbers() if issubclass(array_type, (*_SEQUENCES, *_NUMBERS, str)) else Foreign()
