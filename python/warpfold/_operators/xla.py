"""A call as XLA's custom call to the extension. binding/xla/call.hpp reads what is written here."""

from typing import Any

import jax
import numpy as np

from .. import _core
from .._frameworks.abstract import Abstract
from .._types import Array
from .calls import Call
from .table import REALS

_TARGET = "warpfold"

jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(is_cuda=False), platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(is_cuda=True), platform="CUDA")

# The results' shapes and types already say these.
_IMPLIED_OPTIONS = ("keepdims", "group_count", "labels_shape", "shape", "dtype")


def custom_call(call: Call, results: list[Abstract]) -> list[Array]:
    attributes: dict[str, Any] = {"operation": call.name}
    attributes |= {role: position for position, role in enumerate(call.arrays)}
    attributes |= {name: value for name, value in call.options.items() if name not in _IMPLIED_OPTIONS}
    if call.operation.family == "reduction":
        attributes.pop("axis", None)
        attributes["axis_bits"] = sum(1 << axis for axis in call.axes)
    for name in attributes.keys() & REALS:
        attributes[name] = float(attributes[name])
    like = jax.typeof(call.first)
    types = [result_type(like, result.shape, result.dtype) for result in results]
    encoded = {name: _encode(value) for name, value in attributes.items()}
    return list(jax.ffi.ffi_call(_TARGET, types)(*call.arrays.values(), **encoded))


def result_type(like: Any, shape: tuple[Any, ...], dtype: Any) -> Any:
    """A result is whole on each device, and under shard_map it varies between devices as its operands do."""
    sharding = like.sharding.update(spec=jax.sharding.PartitionSpec(*[None] * len(shape)))
    return like.update(shape=shape, dtype=np.dtype(dtype), weak_type=False, sharding=sharding)


def _encode(value: str | float) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, int) and -(2**63) <= value < 2**64:
        return np.int64(value) if value < 2**63 else np.uint64(value)
    return np.float64(value)
