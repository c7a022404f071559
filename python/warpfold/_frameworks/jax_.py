"""JAX's arrays. They cannot be written to, and JAX does not show its streams."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from .. import _core
from .._dtypes import require_supported
from .._operators.table import Operation
from .._types import Array, DType, Groups
from .base import Framework, Tracking, capsule_of, version_of

_DLPACK_LEGACY_STREAM = 1
_HAS_PRIMITIVES = version_of(jax) >= (0, 8)

jax.tree_util.register_dataclass(Groups, ["order", "offsets", "counts"], ["labels_shape"])


@dataclass(frozen=True)
class Placement:
    """Where an array is, and so where JAX would put a result that is computed from it."""

    device: Any
    is_committed: bool
    mesh: Any
    """The mesh over which the array is replicated, or None."""


@dataclass(frozen=True)
class Storage:
    """Writable memory that becomes a JAX array once it is filled.

    It comes from JAX's allocator, since only that knows when JAX has finished reading it.
    """

    tensor: Any
    placement: Placement
    stream: int
    """The stream that is filling it."""

    def __dlpack_device__(self) -> Any:
        return self.tensor.__dlpack_device__()

    def __dlpack__(self, *, stream: int | None = None, **options: object) -> Any:
        if stream is not None:
            _core.order_streams(self.__dlpack_device__()[1], self.stream, stream)
        return self.tensor.__dlpack__(**options)


class Jax(Framework):
    def __init__(self) -> None:
        self.intercepts = (lambda array: True) if _HAS_PRIMITIVES else None

    def call(self, operation: Operation, arguments: tuple[Any, ...]) -> Any:
        from .._operators.jax_calls import call

        self.call = call  # type: ignore[method-assign]
        return call(operation, arguments)

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        if writes:
            raise ValueError(f"{role} is a JAX array, and so read-only; leave it out")
        require_supported(array.dtype, role)
        if array.is_deleted():
            raise ValueError(f"{role} has been deleted or donated; pass a live array")
        if is_spread(array):
            raise ValueError(f"{role} is spread over several devices; put it on one with jax.device_put")
        return array

    def validate_dtype(self, dtype: DType) -> str:
        name = super().validate_dtype(dtype)
        if jax.dtypes.canonicalize_dtype(name) != name:
            raise TypeError(f"dtype is {name}, which JAX would narrow; set jax_enable_x64")
        return name

    def export(self, array: Array, role: str, stream: int) -> object:
        local = _first_replica(array)
        return capsule_of(local, None if _is_cpu(local.device) else stream or _DLPACK_LEGACY_STREAM)

    def wait_for_stream(self, like: Array, stream: int) -> None:
        _import(self.empty(like, (), "uint8", stream))

    def to_device(self, values: Array, like: Array) -> Array:
        with _eagerly_on_one_device():
            return jax.device_put(values, _placement_of(like).device)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str, stream: int | None) -> Array:
        placement = _placement_of(like)
        size = _size_class(math.prod(shape) * jnp.dtype(dtype).itemsize)
        with _eagerly_on_one_device(), jax.default_device(placement.device):
            memory = _allocate(size)
        capsule = Jax.export(self, memory, "the result", stream or 0)
        return Storage(_core.retype(capsule, dtype, shape), placement, stream or 0)

    def finish(self, result: Array) -> Array:
        array, placement = _import(result), result.placement
        if placement.mesh is not None:
            with _eagerly_on_one_device():
                return jax.device_put(array, NamedSharding(placement.mesh, PartitionSpec()))
        if placement.is_committed:
            return array
        # from_dlpack commits an array to its device, and JAX has no function that undoes that without a copy.
        return type(array)(array.aval, array.sharding, [array], committed=False)


class Tracers(Jax):
    def tracking_of(self, array: Array) -> Tracking | None:
        return Tracking("is being traced", "make the call outside jit, grad and vmap")

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        upgrade = "" if _HAS_PRIMITIVES else ", or install JAX 0.8 or newer"
        raise TypeError(
            f"{role} is being traced, and has no values yet; call this outside jit, grad and vmap{upgrade}"
        )


class Storages(Jax):
    def __init__(self) -> None:
        self.intercepts = None

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        return array

    def export(self, array: Array, role: str, stream: int) -> object:
        return array.tensor


def is_spread(array: Array) -> bool:
    """Whether the array is on several devices, other than as whole copies on a mesh of this process."""
    on_mesh = isinstance(array.sharding, NamedSharding)
    is_copied = on_mesh and array.is_fully_replicated and array.is_fully_addressable
    return len(array.sharding.device_set) > 1 and not is_copied


def _first_replica(array: Array) -> Array:
    return array.addressable_data(0) if isinstance(array.sharding, NamedSharding) else array


def _placement_of(array: Array) -> Placement:
    if isinstance(array, Storage):
        return array.placement
    mesh = array.sharding.mesh if isinstance(array.sharding, NamedSharding) else None
    return Placement(_first_replica(array).device, getattr(array, "committed", True), mesh)


@contextmanager
def _eagerly_on_one_device() -> Iterator[None]:
    """Suspends the caller's trace, and the mesh of jax.set_mesh, over which jit would replicate arrays."""
    with jax.core.eval_context():
        if hasattr(jax, "set_mesh") and not jax.sharding.get_abstract_mesh().empty:
            with jax.set_mesh(jax.sharding.Mesh(np.empty((), object), ())):
                yield
        else:
            yield


def _import(storage: Storage) -> Array:
    """Makes a JAX array of the storage, and on a GPU makes all of JAX's later work wait for its stream.

    That work may overwrite an input which has been donated or deleted, and which the stream has yet to read.
    """
    device = storage.placement.device
    with _eagerly_on_one_device():
        if _is_cpu(device):
            return jax.dlpack.from_dlpack(storage, device)
        array = jax.dlpack.from_dlpack(storage)
        _wait_for(array)
        return array


@partial(jax.jit, keep_unused=True)
def _wait_for(array: Array) -> Array:
    """Makes JAX's compute stream wait until the array is ready."""
    return jnp.zeros((), bool)


def _is_cpu(device: Any) -> bool:
    return bool(device.platform == "cpu")


def _size_class(size: int) -> int:
    """Rounds up to one of eight sizes for each power of two, since JAX compiles `_allocate` for each size."""
    step = 1 << max(size.bit_length() - 4, 8)
    return (size // step + 1) * step


@partial(jax.jit, static_argnums=0)
def _allocate(size: int) -> Array:
    return getattr(jax.lax, "empty", jnp.zeros)((size,), jnp.uint8)


def framework_of(array_type: type) -> Framework:
    if issubclass(array_type, jax.core.Tracer):
        return Tracers()
    return Storages() if array_type is Storage else Jax()
