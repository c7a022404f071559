"""One call of warpfold.distributed, and what it does with one shard or chunk."""

import math
from dataclasses import dataclass
from operator import index
from typing import Any

from .. import _core
from .._annotated import plain_arguments
from .._exact import ExactSum, Kind
from .._routing import run
from .._types import Array, DType

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("sum", "mean"), "sums"),
    **dict.fromkeys(("var", "std"), "moments"),
    **dict.fromkeys(("sum_of_squares", "norm", "dot"), "products"),
}


@dataclass(frozen=True)
class Request:
    operation: Any
    axes: tuple[int, ...] | None
    """In ascending order, and counted from 0. None is every axis of a shard of any rank."""
    keepdims: bool
    group_count: int | None
    """None without labels."""
    skip_nan: bool
    dtype: DType | None
    correction: float

    @property
    def is_extreme(self) -> bool:
        return self.operation in ("min", "max")

    def result_shape(self, shape: tuple[Any, ...], reduced: Any = 1, groups: Any = None) -> tuple[Any, ...]:
        """The result's shape, or its chunks or a chunk's index if `shape` holds those of the input.

        With keepdims, each reduced axis gets `reduced`. The axis of the groups gets `groups`, or their count.
        """
        axes = range(len(shape)) if self.axes is None else self.axes
        result = []
        for axis, extent in enumerate(shape):
            if axis not in axes:
                result.append(extent)
            elif axis == axes[0] and self.group_count is not None:
                result.append(self.group_count if groups is None else groups)
            elif self.keepdims:
                result.append(reduced)
        return tuple(result)

    def weights_as_array(self, weights: Array, dtype: str) -> Array:
        """Python's integers have no width, so a list of them takes the type that suits values of `dtype`."""
        if not isinstance(weights, list | tuple | int):
            return weights
        from .._frameworks.numpy_ import with_integers_as

        is_real = "float" in dtype or self.operation == "mean"
        return with_integers_as(weights, "weights", "float64" if is_real else dtype)

    def accumulate(self, arrays: dict[str, Array]) -> "Partial":
        arrays = plain_arguments({"where": None, **arrays})
        x, weights = arrays["x"], arrays.get("weights")
        kind, held, dtype = _KINDS[self.operation], _core.dtype_of(x), self.dtype
        if "complex" in held:
            raise TypeError(
                f"x is {held}, which warpfold.distributed does not take; reduce x.real and x.imag"
            )
        types = ""
        if weights is not None:
            kind = "weighted" if self.operation == "mean" else "products"
            weights = self.weights_as_array(weights, held)
            other = _core.dtype_of(weights)
            types = f" from {held} values with {other} weights"
            if other != held:
                common = _core.common_dtype(held, other)
                held, dtype = common if kind == "weighted" else "float64", common if dtype is None else dtype
        is_single = self.axes is None and not self.keepdims
        total = ExactSum(held, kind, shape=() if is_single else self.result_shape(shape_of(x)))
        axis = tuple(range(len(shape_of(x)))) if self.axes is None and not is_single else self.axes
        total.add(
            x, arrays.get("y"), axis=axis, by=arrays.get("by"), weights=weights, where=arrays["where"],
            skip_nan=self.skip_nan,
        )  # fmt: skip
        return Partial(total, dtype, types)

    def result(self, partial: "Partial") -> Array:
        is_weighted_sum = self.operation == "sum" and partial.total.kind == "products"
        operation: Any = "dot" if is_weighted_sum else self.operation
        return partial.total.result(operation, dtype=partial.dtype, correction=self.correction)

    def extreme(self, arrays: dict[str, Array]) -> Array:
        """The min or max of one shard. A result that has no values gets the identity."""
        arrays = plain_arguments({"where": None, **arrays})
        x, dtype = arrays["x"], _core.dtype_of(arrays["x"])
        least, most = _range_of(dtype)
        return run(
            self.operation, x, self.axes, self.keepdims, arrays.get("by"), self.group_count, None,
            arrays["where"], self.skip_nan, most if self.operation == "min" else least, None, None,
        )  # fmt: skip

    def count_of(self, shape: tuple[Any, ...]) -> Any:
        """How many values of an array of this shape go into each result, if there are no groups."""
        return math.prod(shape if self.axes is None else (shape[axis] for axis in self.axes))

    def require_values(self, count: float) -> None:
        if count == 0 and self.group_count is None:
            raise ValueError(
                f"every shard is empty, and {self.operation} of no values has no answer; give it one"
            )


@dataclass(frozen=True)
class Partial:
    total: ExactSum
    dtype: DType | None
    """The result's type, if it is not the accumulator's usual one."""
    types: str = ""
    """Names the types of the values and the weights, for the ranks to compare. Empty without weights."""

    def __sizeof__(self) -> int:
        """Dask calls this to plan its memory. Only the planes that are in use take memory."""
        words = self.total._state.words
        if not self.total.shape:
            return int(words.nbytes)
        cells = math.prod(self.total.shape)
        return 8 * cells * int((words[: len(words) // (cells + 1)] != 0).sum())


def shape_of(array: Array) -> tuple[Any, ...]:
    if hasattr(array, "shape"):
        return tuple(array.shape)
    import numpy as np

    return tuple(np.shape(array))


def reduced_axes(axis: Any, x: Array, by: Array | None) -> tuple[int, ...] | None:
    from numpy.exceptions import AxisError

    if axis is None:
        return None if by is None else tuple(range(len(shape_of(by))))
    rank = len(shape_of(x))
    given = [index(each) for each in (axis if isinstance(axis, tuple | list) else [axis])]
    for each in given:
        if not -rank <= each < rank:
            raise AxisError(each, rank)
    axes = tuple(sorted(each % rank for each in given))
    if len(set(axes)) < len(axes):
        raise AxisError(f"axis {axis} repeats one; name each axis once")
    return axes


def _range_of(dtype: str) -> tuple[float, float]:
    if "int" not in dtype:
        return (0, 1) if dtype == "bool" else (-math.inf, math.inf)
    bits = int(dtype.rpartition("int")[2])
    return (0, 2**bits - 1) if dtype.startswith("u") else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
