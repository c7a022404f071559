"""What derivatives and batching rules ask of a framework."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from .._types import Array
from .calls import Call
from .extents import Extent, Shape


class Backend(ABC):
    """A framework, on one device.

    Its own functions only move, compare and count values, or add two. Any other arithmetic is a `call`, so
    that it rounds in one way everywhere.
    """

    xp: Any
    """The framework's module, for the functions that PyTorch and JAX spell alike."""

    index_dtype: str

    def call(self, name: str, /, **values: Any) -> Array:
        """Binds an operation that has one result. Values that are None are left out."""
        return self.bind(Call.of(name, values))[0]

    @abstractmethod
    def bind(self, call: Call) -> list[Array]:
        """Makes the call so that the framework can trace and differentiate it."""

    @abstractmethod
    def launch(self, call: Call) -> list[Array]:
        """Makes the call in the library. For `weigh`, that is its formula alone, with no sum."""

    @abstractmethod
    def owns(self, value: object) -> bool:
        """Whether this is an array of the framework, or an abstract one."""

    @abstractmethod
    def adopt(self, array: Array) -> Array:
        """An array of NumPy, or of another framework, as one of this framework."""

    @abstractmethod
    def is_symbol(self, value: object) -> bool:
        """Whether this is an extent that a tracer keeps symbolic."""

    @abstractmethod
    def can_count(self, labels: Array) -> bool:
        """Whether the greatest label should be found before the call is bound."""

    @abstractmethod
    def unknown_size(self, call: Call) -> Extent:
        """A symbol for a size that depends on the data, or else an error."""

    @abstractmethod
    def dtype_of(self, array: Array) -> str: ...

    @abstractmethod
    def dtype_name(self, dtype: object) -> str:
        """Refuses a type that the caller asks for, or returns its name."""

    @abstractmethod
    def astype(self, array: Array, dtype: str) -> Array: ...

    @abstractmethod
    def full(self, shape: Shape, value: Extent, dtype: str) -> Array: ...

    @abstractmethod
    def arange(self, count: Extent) -> Array: ...

    @abstractmethod
    def gather(self, array: Array, indices: Array, axis: int) -> Array:
        """The slices at `indices`, which have one axis and are in range."""

    @abstractmethod
    def scatter(self, values: Array, permutation: Array) -> Array:
        """The array that has values[i] at permutation[i]."""

    @abstractmethod
    def count_at_most(self, ascending: Array, values: Array) -> Array:
        """For each value, how many of `ascending` do not exceed it."""

    @abstractmethod
    def loop(
        self, function: Callable[[dict[str, Array]], list[Array]], arrays: dict[str, Array]
    ) -> list[Array]:
        """Applies `function` at each index of the arrays' first axis, and stacks the results."""

    def work_dtype(self, *arrays: Array) -> str:
        """The type of the arithmetic on these arrays."""
        return "float64" if "float64" in map(self.dtype_of, arrays) else "float32"

    def as_indices(self, labels: Array) -> Array:
        """A label that is too large to fit becomes negative, and so is still in no group."""
        return self.astype(labels, self.index_dtype)


def are_in_range(indices: Array, count: Extent) -> Array:
    """Whether each label, as `as_indices` gives it, names one of `count` groups."""
    return (indices >= 0) & (indices < count)
