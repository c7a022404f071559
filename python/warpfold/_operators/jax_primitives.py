"""Each operation as a primitive of JAX, with its rules for shapes, compilation, derivatives and vmap."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jax.sharding import PartitionSpec

from .. import _derivatives
from .._derivatives.linear import abstract
from .._frameworks.abstract import Abstract
from .._frameworks.jax_ import Jax
from .._types import Array
from .backend import Backend
from .batching import batch
from .calls import Call
from .composites import execute
from .extents import Extent, Shape
from .shapes import infer, size_error
from .table import OPERATIONS, Operation
from .xla import custom_call, result_type

_ARRAY_TYPES = (jax.Array, jax.core.ShapedArray, Abstract)


class _Signature:
    """All of a call but its arrays, as the one parameter of a primitive."""

    def __init__(self, call: Call) -> None:
        self.operation, self.roles, self.options = call.operation, tuple(call.arrays), call.options
        # JAX caches by equality, and to Python -0.0 equals 0.0.
        options = (f"{name}={value!r}" for name, value in call.options.items() if value is not False)
        self._text = f"{call.name}({', '.join((*self.roles, *options))})"
        # Symbolic dimensions of different exports are unrelated, even if they have the same name.
        extents = jax.tree.leaves(call.options)
        self._key = self._text, *(each.scope for each in extents if jax.export.is_symbolic_dim(each))

    def __repr__(self) -> str:
        return self._text

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Signature) and self._key == other._key

    def call_on(self, arrays: Sequence[Array]) -> Call:
        return Call(self.operation, dict(zip(self.roles, arrays, strict=True)), self.options)


class JaxBackend(Backend):
    xp = jnp

    @property
    def index_dtype(self) -> str:  # type: ignore[override]
        return "int64" if jax.config.jax_enable_x64 else "int32"

    def bind(self, call: Call) -> list[Array]:
        bind = _bind_with_pullback if _derivatives.has_reverse_mode_only(call) else _bind
        return list(bind(_Signature(call), *_placed_alike(list(call.arrays.values()))))

    def launch(self, call: Call) -> list[Array]:
        results = infer(self, call)
        with jax.enable_x64(True):  # The library writes 64 bits, whether or not JAX keeps them.
            wide = custom_call(call, results)
        return [each.astype(_narrow(each.dtype)) for each in wide]

    def owns(self, value: object) -> bool:
        return isinstance(value, _ARRAY_TYPES)

    def adopt(self, array: Array) -> Array:
        if type(array).__module__ != "numpy":
            return jnp.from_dlpack(array)
        narrowed = array.astype(_narrow(array.dtype))
        if array.dtype.kind in "iu" and (narrowed != array).any():
            raise ValueError("an argument holds integers that JAX would cut to 32 bits; set jax_enable_x64")
        return jnp.asarray(narrowed)

    def is_symbol(self, value: object) -> bool:
        return bool(jax.export.is_symbolic_dim(value))

    def can_count(self, labels: Array) -> bool:
        return not isinstance(labels, jax.core.Tracer)

    def unknown_size(self, call: Call) -> Extent:
        raise size_error(call, "JAX")

    def dtype_of(self, array: Array) -> str:
        return str(array.dtype)

    def dtype_name(self, dtype: object) -> str:
        return Jax().validate_dtype(dtype)

    def astype(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype)

    def full(self, shape: Shape, value: Extent, dtype: str) -> Array:
        return jnp.full(shape, value, dtype)

    def arange(self, count: Extent) -> Array:
        return jnp.arange(count)

    def gather(self, array: Array, indices: Array, axis: int) -> Array:
        return jnp.take(array, indices, axis, mode="clip")

    def scatter(self, values: Array, permutation: Array) -> Array:
        return jnp.zeros_like(values).at[permutation].set(values, unique_indices=True)

    def count_at_most(self, ascending: Array, values: Array) -> Array:
        return jnp.searchsorted(ascending, values, side="right")

    def loop(
        self, function: Callable[[dict[str, Array]], list[Array]], arrays: dict[str, Array]
    ) -> list[Array]:
        return list(jax.lax.map(function, arrays))


BACKEND = JaxBackend()


def _narrow(dtype: Any) -> Any:
    return jax.dtypes.canonicalize_dtype(dtype)


def _placed_alike(arrays: list[Array]) -> list[Array]:
    """Gathers explicitly sharded operands, and under shard_map makes all vary over the same mesh axes."""
    types = [jax.typeof(array) for array in arrays]
    varying = [each.vma if hasattr(each, "vma") else each.mat.varying for each in types]
    everywhere = frozenset().union(*varying)
    placed = []
    for array, its_type, axes in zip(arrays, types, varying, strict=True):
        if any(its_type.sharding.spec):
            array = jax.sharding.reshard(array, its_type.sharding.update(spec=PartitionSpec()))
        placed.append(array if axes == everywhere else _make_varying(array, tuple(sorted(everywhere - axes))))
    return placed


def _make_varying(array: Array, axes: tuple[Any, ...]) -> Array:
    if hasattr(jax.lax, "pcast"):
        return jax.lax.pcast(array, axes, to="varying")
    return jax.lax.pvary(array, axes)


def _bind(signature: _Signature, *arrays: Array) -> list[Array]:
    return list(_PRIMITIVES[signature.operation.name].bind(*arrays, signature=signature))


def _rule(function: Callable[..., Any]) -> Callable[..., Any]:
    """Frees a rule from the caller's limits on broadcasting and promotion, and makes its numbers arrays."""

    def as_array(value: Any) -> Any:
        return jnp.asarray(value) if isinstance(value, float) or _is_numpy(value) else value

    def rule(*arguments: Any, **keywords: Any) -> Any:
        with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
            return function(*jax.tree.map(as_array, arguments, is_leaf=_is_placeholder), **keywords)

    return rule


def _is_numpy(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype != jax.dtypes.float0


def _is_placeholder(value: Any) -> bool:
    return type(value) is ad.Zero or bool(ad.is_undefined_primal(value))


def _forward(signature: _Signature, *arrays: Array) -> tuple[list[Array], Any]:
    results, call = _bind_with_pullback(signature, *arrays), signature.call_on(arrays)
    return results, (arrays, results if _derivatives.reads_results(call, ()) else [None])


@_rule
def _backward(signature: _Signature, saved: Any, cotangents: list[Array]) -> tuple[Array | None, ...]:
    arrays, results = saved
    gradients = _derivatives.pull_back(
        BACKEND, signature.call_on(arrays), results, cotangents, signature.roles
    )
    return tuple(map(gradients.get, signature.roles))


_bind_with_pullback: Any = jax.custom_vjp(_bind, nondiff_argnums=(0,))
_bind_with_pullback.defvjp(_forward, _backward)


@lru_cache(maxsize=1024)
def _compiled(signature: _Signature) -> Any:
    return jax.jit(partial(_bind, signature))


def _evaluate(*arrays: Array, signature: _Signature) -> list[Array]:
    with jax.disable_jit(False):
        return list(_compiled(signature)(*arrays))


def _result_types(*types: Any, signature: _Signature) -> list[Any]:
    results = infer(BACKEND, signature.call_on(types))
    return [result_type(types[0], result.shape, _narrow(result.dtype)) for result in results]


@_rule
def _lower(*arrays: Array, signature: _Signature) -> list[Array]:
    return execute(BACKEND, signature.call_on(arrays))


@_rule
def _jvp(arrays: Sequence[Array], tangents: Sequence[Any], *, signature: _Signature) -> tuple[Any, Any]:
    results = _bind(signature, *arrays)
    given = {role: each for role, each in zip(signature.roles, tangents, strict=True) if not _is_zero(each)}
    pushed = _derivatives.push_forward(BACKEND, signature.call_on(arrays), results, given)
    return results, [
        ad.Zero(jax.typeof(result).to_tangent_aval()) if tangent is None else tangent
        for result, tangent in zip(results, pushed, strict=True)
    ]


def _is_zero(tangent: Any) -> bool:
    return type(tangent) is ad.Zero or tangent.dtype == jax.dtypes.float0


@_rule
def _transpose(cotangents: Sequence[Any], *arrays: Any, signature: _Signature) -> list[Array | None]:
    """The call is linear in the arrays that are unknown, so its derivative does not need their values."""
    (cotangent,) = cotangents
    if type(cotangent) is ad.Zero:
        return [None] * len(arrays)
    unknown = [
        role for role, array in zip(signature.roles, arrays, strict=True) if ad.is_undefined_primal(array)
    ]
    call = signature.call_on(
        [abstract(BACKEND, each.aval) if ad.is_undefined_primal(each) else each for each in arrays]
    )
    gradients = _derivatives.pull_back(BACKEND, call, [abstract(BACKEND, cotangent)], [cotangent], unknown)
    return list(map(gradients.get, signature.roles))


@_rule
def _batch(arrays: Sequence[Array], axes: Sequence[int | None], *, signature: _Signature) -> tuple[Any, Any]:
    batch_axes = {role: axis for role, axis in zip(signature.roles, axes, strict=True) if axis is not None}
    results = batch(BACKEND, signature.call_on(arrays), batch_axes)
    return results, [0] * len(results)


def _define(operation: Operation) -> Any:
    primitive = Primitive(f"warpfold_{operation.name}")
    primitive.multiple_results = True
    primitive.def_impl(_evaluate)
    primitive.def_abstract_eval(_result_types)
    mlir.register_lowering(primitive, mlir.lower_fun(_lower, multiple_results=True))
    ad.primitive_jvps[primitive] = _jvp
    if _derivatives.can_be_linear(operation.name):
        ad.primitive_transposes[primitive] = _transpose
    batching.primitive_batchers[primitive] = _batch
    return primitive


_PRIMITIVES = {name: _define(operation) for name, operation in OPERATIONS.items()}
