"""Linear maps that know their transposes, and the ways to combine them."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import NamedTuple

from .._frameworks.abstract import Abstract
from .._operators.backend import Backend
from .._operators.extents import Shape, are_same
from .._types import Array


class Linear(NamedTuple):
    apply: Callable[[Array], Array]
    transpose: Callable[[Array], Array]

    @property
    def transposed(self) -> "Linear":
        return Linear(self.transpose, self.apply)


IDENTITY = Linear(lambda array: array, lambda array: array)


def chain(*maps: Linear) -> Linear:
    """One map after another."""
    maps = tuple([linear for linear in maps if linear is not IDENTITY])
    if len(maps) == 1:
        return maps[0]

    def apply(array: Array) -> Array:
        for linear in maps:
            array = linear.apply(array)
        return array

    def transpose(array: Array) -> Array:
        for linear in reversed(maps):
            array = linear.transpose(array)
        return array

    return Linear(apply, transpose)


def sum_of(*maps: Linear) -> Linear:
    return Linear(
        lambda array: reduce(add, (linear.apply(array) for linear in maps)),
        lambda array: reduce(add, (linear.transpose(array) for linear in maps)),
    )


class Derivative(NamedTuple):
    """The result's tangent is `tail` of the sum of the terms, each applied to the tangent of its array."""

    term: Callable[[str], Linear | None]
    """Makes the term for an array's role. None is zero."""
    tail: Linear = IDENTITY


def abstract(backend: Backend, array: Array) -> Abstract:
    return Abstract(tuple(array.shape), backend.dtype_of(array))


def reshaping(source: Shape, target: Shape) -> Linear:
    if are_same(source, target):
        return IDENTITY
    return Linear(lambda array: array.reshape(target), lambda array: array.reshape(source))


def weighing(
    backend: Backend,
    source: Abstract,
    target: Abstract,
    formula: str = "copy",
    x: Array | None = None,
    y: Array | None = None,
    where: Array | None = None,
    exact: bool | None = None,
) -> Linear:
    """The formula as a map of its `scale`. It broadcasts, sums and converts as the two sides need."""
    if (
        formula == "copy"
        and where is None
        and source.dtype == target.dtype
        and are_same(source.shape, target.shape)
    ):
        return IDENTITY

    def to(side: Abstract) -> Callable[[Array], Array]:
        return lambda scale: backend.call(
            "weigh", scale=scale, x=x, y=y, where=where,
            formula=formula, shape=side.shape, dtype=side.dtype, exact=exact,
        )  # fmt: skip

    return Linear(to(target), to(source))


def both(first: Array | None, second: Array | None) -> Array | None:
    """The intersection of two masks, where None keeps all."""
    return second if first is None else first if second is None else first & second
