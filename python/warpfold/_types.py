"""The types that the signatures use. No framework is imported for its types, so an array can be anything."""

from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeAlias

Array: TypeAlias = Any
"""An array of NumPy, PyTorch, CuPy or JAX. As an input, also a buffer or a list of numbers."""

# A string names a dimension of an xarray array.
Axes: TypeAlias = SupportsIndex | str | tuple[SupportsIndex | str, ...] | list[int] | list[str] | None

Shape: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | list[int]

Offsets: TypeAlias = Array | tuple[Array, Array]
"""The m + 1 offsets of m segments, or the begins and ends of windows."""

DType: TypeAlias = Any
"""A type of any of the frameworks, or its name."""

Stream: TypeAlias = Any
"""A stream of PyTorch or CuPy, or any object with `__cuda_stream__`."""


@dataclass(frozen=True, eq=False)
class Groups:
    """Labels that `group` has sorted. As `by`, it gives the results of those labels and spares their sort.

    The arrays are int64, with the labels' framework and device. Do not write to them.

    >>> groups = warpfold.group([1, 0, 1])
    >>> groups.order[groups.offsets[1] : groups.offsets[2]]
    array([0, 2])
    """

    __module__ = "warpfold"  # The name that pickles store.

    order: Array
    """The labels' row-major positions, group by group and rising within each. Those in no group come last."""
    offsets: Array
    """For m groups, m + 1 values. Group k is order[offsets[k] : offsets[k + 1]]."""
    counts: Array
    """The size of each group."""
    labels_shape: tuple[int, ...]
    """The shape that the reduced axes must have."""
