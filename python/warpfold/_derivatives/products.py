"""The derivative of the matrix product."""

import math

from .._operators.backend import Backend
from .._operators.calls import Call
from .._operators.extents import Shape, broadcast_shapes, is_one, with_rank
from .._types import Array
from .linear import Derivative, Linear


def derivative(backend: Backend, call: Call, result: Array) -> Derivative:
    a, b = call.arrays["a"], call.arrays["b"]
    a_shape = with_rank(a.shape, max(len(a.shape), 2))
    b_shape = tuple(b.shape) if len(b.shape) > 1 else (b.shape[0], 1)
    shape = (*broadcast_shapes(a_shape[:-2], b_shape[:-2]), a_shape[-2], b_shape[-1])

    def of_a(cotangent: Array) -> Array:
        return _summed_product(backend, cotangent.reshape(shape), b.reshape(b_shape).mT, a_shape)

    def of_b(cotangent: Array) -> Array:
        return _summed_product(backend, a.reshape(a_shape).mT, cotangent.reshape(shape), b_shape)

    def term(role: str) -> Linear:
        transpose = of_a if role == "a" else of_b
        return Linear(
            lambda tangent: backend.bind(call.replace(**{role: tangent}))[0],
            lambda cotangent: transpose(cotangent).reshape(call.arrays[role].shape),
        )

    return Derivative(term)


def _summed_product(backend: Backend, left: Array, right: Array, shape: Shape) -> Array:
    """The product, summed over the batch axes that `shape` lacks.

    Those axes join the inner one, so the products of the whole batch are never held in memory. Both arrays
    have them in full, since only the operand that has `shape` was broadcast along them.
    """
    rank = max(len(left.shape), len(right.shape))
    left, right = left.reshape(with_rank(left.shape, rank)), right.reshape(with_rank(right.shape, rank))
    batch = with_rank(shape, rank)[:-2]
    summed = tuple(axis for axis, extent in enumerate(batch) if is_one(extent))
    inner = math.prod([left.shape[axis] for axis in summed]) * left.shape[-1]

    def with_joined_axes(array: Array) -> Array:
        """The inner axis is the last, before and after."""
        kept = [extent for axis, extent in enumerate(array.shape[:-1]) if axis not in summed]
        if not all(is_one(array.shape[axis]) for axis in summed):
            array = backend.xp.moveaxis(array, summed, tuple(range(len(kept), rank - 1)))
        return array.reshape((*kept, inner))

    return backend.call("matmul", a=with_joined_axes(left), b=with_joined_axes(right.mT).mT)
