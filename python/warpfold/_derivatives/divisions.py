"""The ways in which a reduction divides its values among its results: by axes, by labels or into segments."""

from functools import cached_property
from typing import Any

from .._frameworks.abstract import Abstract
from .._operators.backend import Backend, are_in_range
from .._operators.extents import Extent, Shape
from .._operators.table import OPERATIONS
from .._types import Array
from .linear import Linear, both, chain, weighing


class Division:
    """Reduces whole axes of an array. Here and in the subclasses, results keep every axis."""

    def __init__(
        self,
        backend: Backend,
        shape: Shape,
        axes: tuple[int, ...],
        exact: bool | None = None,
        count: Extent = 1,
        parts: dict[str, Any] | None = None,
    ) -> None:
        """`parts` are the arguments that divide the axes into `count` groups, segments or windows."""
        self.backend, self.shape, self.axes, self.exact = backend, shape, axes, exact
        self.count, self.parts = count, parts or {}
        self.result_shape = tuple(
            extent if axis not in axes else count if axis == axes[0] else 1
            for axis, extent in enumerate(shape)
        )

    def reduce(self, name: str, x: Array, where: Array | None = None, **values: Any) -> Array:
        exact = self.exact if "exact" in OPERATIONS[name].options else None
        return self.backend.call(
            name, x=x, where=where, axis=self.axes, keepdims=True, exact=exact, **self.parts, **values
        )

    def weighted_sum(
        self,
        source: Abstract,
        dtype: str,
        formula: str = "copy",
        x: Array | None = None,
        statistic: Array | None = None,
        where: Array | None = None,
    ) -> Linear:
        """Maps a tangent t to the sum of formula(x[i], statistic, t[i]) over the values i of each result."""
        target = Abstract(self.result_shape, dtype)
        return weighing(self.backend, source, target, formula, x, statistic, where, self.exact)

    def along_axes(self, array: Array) -> Array:
        """Reshapes an array with an element for each position of the reduced axes, so that it broadcasts."""
        return array.reshape(
            tuple(extent if axis in self.axes else 1 for axis, extent in enumerate(self.shape))
        )


class Labelled(Division):
    """Each value has at most one result: that of its group or segment."""

    @cached_property
    def labels(self) -> Array:
        backend, parts = self.backend, self.parts
        if "by" in parts:
            return parts["by"]
        if "offsets" in parts:
            return segment_numbers(backend, parts["offsets"], self.shape[self.axes[0]])
        in_sorted_order = segment_numbers(backend, parts["group_offsets"], parts["order"].shape[0])
        labels = backend.scatter(in_sorted_order, parts["order"])
        return labels.reshape(tuple(self.shape[axis] for axis in self.axes))

    def spread(self, results: Array) -> Array:
        return self.backend.call("take", x=results, by=self.labels, axis=self.axes)

    @property
    def total(self) -> Linear:
        return Linear(lambda values: self.reduce("sum", values), self.spread)

    def weighted_sum(
        self,
        source: Abstract,
        dtype: str,
        formula: str = "copy",
        x: Array | None = None,
        statistic: Array | None = None,
        where: Array | None = None,
    ) -> Linear:
        if x is not None and "offsets" not in self.parts:  # A value in no group may be NaN.
            labels = self.backend.as_indices(self.labels)
            where = both(where, self.along_axes(are_in_range(labels, self.count)))
        y = None if statistic is None else self.spread(statistic)
        terms = Abstract(self.shape, dtype)
        return chain(weighing(self.backend, source, terms, formula, x, y, where), self.total)


def by_labels(
    backend: Backend,
    shape: Shape,
    axes: tuple[int, ...],
    labels: Array,
    count: Extent,
    exact: bool | None = None,
) -> Labelled:
    return Labelled(backend, shape, axes, exact, count, {"by": labels, "group_count": count})


def segment_numbers(backend: Backend, offsets: Array, length: Extent) -> Array:
    """The segment of each of `length` positions. A position beyond the last offset gets the segment count."""
    return backend.call("cumulative_sum", x=backend.call("bincount", labels=offsets[1:], group_count=length))
