"""Arrays without values. A call on one is checked and not run, and gives its results' shapes and types."""

from dataclasses import dataclass
from typing import Any

from .._dtypes import NAMES
from .._types import Array
from .base import Framework


@dataclass(slots=True)
class Abstract:
    shape: tuple[Any, ...]
    dtype: str
    has_true_extents: bool = True
    """If not, some extents only stand in for symbols, and the call's shapes cannot be checked."""
    converted: dict[str, Array] | None = None
    """A call's first array receives each of the others here, as the call has converted it."""

    def as_offsets(self, length: int) -> Array:
        """Valid offsets for an axis of this length, since even a dry run reads them."""
        if self.dtype not in ("int32", "int64") or len(self.shape) != 1 or not self.has_true_extents:
            return self
        import numpy as np

        offsets = np.full(self.shape, length, self.dtype)
        offsets[:1] = 0
        return offsets


class Abstracts(Framework):
    is_abstract = True

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        if array.dtype not in NAMES:
            raise TypeError(f"{role} is {array.dtype}; convert it to float32, say")
        return array

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str, stream: int | None) -> Array:
        return Abstract(shape, dtype)


def framework_of(array_type: type) -> Framework:
    return Abstracts()
