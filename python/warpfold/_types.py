"""The names that the signatures use. No framework is imported for its types, so an array can be anything."""

from typing import Any, SupportsIndex, TypeAlias

Array: TypeAlias = Any
"""An array of NumPy, PyTorch, CuPy or JAX. As an input, also a buffer or a list of numbers."""

Axes: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | list[int] | None

Offsets: TypeAlias = Array | tuple[Array, Array]
"""The m + 1 offsets of m segments, or the begins and ends of windows."""

DType: TypeAlias = Any
"""A type of any of the frameworks, or its name."""

Stream: TypeAlias = Any
"""A stream of PyTorch or CuPy, or any object with `__cuda_stream__`."""
