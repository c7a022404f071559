"""Shapes whose extents may be a tracer's symbols. Nothing here compares one, which would constrain it."""

from collections.abc import Sequence
from typing import Any, TypeAlias

Extent: TypeAlias = Any
Shape: TypeAlias = tuple[Extent, ...]


def is_one(extent: Extent) -> bool:
    return type(extent) is int and extent == 1


def key_of(extent: Extent) -> int | str:
    """Extents with equal keys are equal."""
    return extent if type(extent) is int else str(extent)


def are_same(first: Sequence[Extent], second: Sequence[Extent]) -> bool:
    if len(first) != len(second):
        return False
    for one, other in zip(first, second, strict=True):
        if one is not other and key_of(one) != key_of(other):
            return False
    return True


def with_rank(shape: Sequence[Extent], rank: int) -> Shape:
    """Adds leading axes, as broadcasting does."""
    return (1,) * (rank - len(shape)) + tuple(shape)


def broadcast_shapes(*shapes: Sequence[Extent]) -> Shape:
    """The shapes are known to broadcast together. A number is preferred to a symbol."""
    rank = max(map(len, shapes))
    result = [1] * rank
    for shape in shapes:
        for axis, extent in enumerate(shape, rank - len(shape)):
            if not is_one(extent) and (is_one(result[axis]) or type(extent) is int):
                result[axis] = extent
    return tuple(result)
