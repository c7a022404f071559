"""The exact accumulator, and the norm of many arrays."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from threading import Lock
from typing import Literal, NoReturn, TypeAlias
from weakref import WeakValueDictionary

from . import _core
from ._annotated import plain_arguments
from ._dtypes import name_of
from ._operators.calls import require_untracked
from ._types import Array, Axes, DType, Shape, Stream

Kind: TypeAlias = Literal["sums", "products", "moments", "weighted"]
Operation: TypeAlias = Literal["sum", "mean", "var", "std", "sum_of_squares", "dot", "norm"]

_ON_THE_CPU = 0  # Given in place of an array, a number selects NumPy and the CPU.

_USUAL_RESULTS: dict[Kind, Operation] = {"products": "dot", "weighted": "mean"}

_instances: "WeakValueDictionary[int, ExactSum]" = WeakValueDictionary()


class ExactSum:
    """The unrounded sum of any number of values of one type. No order or grouping of them can change it.

    `kind` says what is summed, and so what `result` can give:

        sums      sum, mean
        products  dot, sum_of_squares, norm
        moments   sum, mean, var, std, sum_of_squares, norm
        weighted  mean, with the weights that `add` is given

    With a `shape` it is an array of such sums, which are its cells.

    It takes the framework and device of the first array that is added. On a GPU it works on that framework's
    current stream, and waits only to be counted, stored, or merged across devices. Threads and streams may
    share one. Ctrl-C does not stop an `add` that has begun: all its values are added before the exception.

    >>> total, part = warpfold.ExactSum("float64"), warpfold.ExactSum("float64")
    >>> total.add([1e30, 1.0])
    >>> part.add([-1e30])
    >>> total.merge(part)
    >>> float(total.result()), total.count
    (1.0, 3)
    >>> columns = warpfold.ExactSum("float64", shape=2)
    >>> columns.add([[1e30, 1.0], [3.0, 2.0]], axis=0)
    >>> columns.add([-1e30, 3.0])
    >>> columns.result("mean")
    array([1., 2.])
    """

    __module__ = "warpfold"  # The name that pickles store.

    def __init__(self, dtype: DType, kind: Kind = "sums", *, shape: Shape = ()) -> None:
        self._state = _core.Accumulator.empty(_ON_THE_CPU, name_of(dtype), kind, shape)
        self._lock: Lock | _LockLostInFork = Lock()  # Calls release the GIL.
        _instances[id(self)] = self

    @classmethod
    def from_bytes(cls, stored: bytes) -> "ExactSum":
        """What `to_bytes` gave, here or in any other language. It is on the CPU until an array is added."""
        state = _core.Accumulator.from_bytes(_ON_THE_CPU, bytes(memoryview(stored)))
        loaded = cls(state.dtype, state.kind)
        loaded._state = state
        return loaded

    @property
    def dtype(self) -> str:
        """The name of the values' type."""
        return self._state.dtype

    @property
    def kind(self) -> Kind:
        return self._state.kind

    @property
    def shape(self) -> tuple[int, ...]:
        return self._state.shape

    @property
    def count(self) -> int | Array:
        """How many values it holds. With a shape, that is an array with the count of each cell."""
        with self._lock:
            return self._state.counts() if self.shape else self._state.count()

    @property
    def words(self) -> Array:
        """The state itself, as int64. Adding another's to it element-wise, as an all-reduce does, is a merge.

        Asking for it settles the framework and device: before the first `add`, those are NumPy and the CPU.
        JAX's arrays cannot change, so for JAX this is an object with `__dlpack__`.
        """
        with self._lock:
            return self._state.share_words()

    def add(
        self,
        x: Array,
        y: Array | None = None,
        /,
        *,
        axis: Axes = None,
        by: Array | None = None,
        weights: Array | None = None,
        where: Array | None = None,
        skip_nan: bool = False,
    ) -> None:
        """Adds the values of x. An accumulator of products adds x * y, x * weights, or else the squares.

        Each cell gets the values that `sum` would add into it with these keywords. Without `axis` or `by`, an
        accumulator with a shape takes an array of that shape, and one without takes every value.
        """
        if isinstance(weights, list | tuple | int):
            from ._frameworks.numpy_ import with_integers_as

            weights = with_integers_as(weights, "weights", self.dtype.replace("bfloat16", "float32"))
        values = {
            "x": x,
            "y": y,
            "where": where,
            "skip_nan": skip_nan,
            "axis": axis,
            "by": by,
            "weights": weights,
        }
        if _core.interceptor_of((x, y, where, by, weights)) is not None:
            values = plain_arguments(values)
            require_untracked(values, "an ExactSum cannot record; use exact=True, or")
        with self._lock:
            state = self._state_on_device_of(values["x"])
            try:
                state.add(**values)
            finally:  # Ctrl-C raises after the values are added, whereas a refusal leaves a copy unplaced.
                if state.is_placed:
                    self._state = state

    def merge(self, other: "ExactSum") -> None:
        """Adds the values of another of the same kind and type, which may be on any device."""
        if not isinstance(other, ExactSum):
            raise TypeError(f"other is a {type(other).__name__}; pass an ExactSum, or use add for an array")
        first, second = sorted((self._lock, other._lock), key=id)
        with first, nullcontext() if first is second else second:
            theirs = other._state
            state = self._state_on_device_of(theirs.words) if theirs.is_placed else self._state
            try:
                state.merge(theirs)
            finally:
                if state.is_placed:
                    self._state = state

    def result(
        self, operation: Operation | None = None, *, dtype: DType | None = None, correction: float = 0
    ) -> Array:
        """What that function gives with exact=True for all the values so far.

        The default is sum, dot for products, and mean for a weighted one.
        """
        with self._lock:
            return self._state.round(operation or _USUAL_RESULTS.get(self.kind, "sum"), dtype, correction)

    def reset(self) -> None:
        """Empties it, where it is."""
        with self._lock:
            self._state.reset()

    def to_bytes(self) -> bytes:
        """The stored form, which depends only on the values. Pickling uses it."""
        with self._lock:
            return self._state.to_bytes()

    # The pickle refers to no global but the class, so that torch.load needs no other among its safe globals.
    def __reduce__(self) -> tuple[type["ExactSum"], tuple[str, Kind], bytes]:
        return type(self), (self.dtype, self.kind), self.to_bytes()

    def __setstate__(self, stored: bytes) -> None:
        self._state = _core.Accumulator.from_bytes(_ON_THE_CPU, stored)

    def __repr__(self) -> str:
        shape = f", shape {self.shape}," if self.shape else ""
        return f"<ExactSum: {self.kind} of {self.dtype}{shape} on {self._state.device}>"

    def _state_on_device_of(self, array: Array) -> _core.Accumulator:
        """The state, or before it is placed a copy with the framework and device of `array`."""
        if self._state.is_placed:
            return self._state
        moved = _core.Accumulator.empty(array, self.dtype, self.kind, self.shape)
        if not self._state.is_empty:  # Copying waits for the GPU, which a graph could not capture.
            moved.merge(self._state)
        return moved


def total_norm(
    arrays: Iterable[Array], /, *, out: Array | None = None, stream: Stream | None = None
) -> Array:
    """The 2-norm of all the values of some arrays, rounded once. On a GPU it takes a few launches.

    They are on one device, and each is of any float or complex type. The result is a float64 if any has that
    precision, and otherwise a float32. Like PyTorch's `get_total_norm`, it has no gradient.

    >>> float(warpfold.total_norm([numpy.float32([3.0]), numpy.float16([[4.0], [12.0]])]))
    13.0
    """
    return _core.total_norm(listed(arrays), out, stream)


def listed(arrays: Iterable[Array]) -> tuple[Array, ...]:
    """The arrays of a total norm, of which there is then at least one."""
    if isinstance(arrays, Mapping):
        raise TypeError(f"arrays is a {type(arrays).__name__}; pass arrays.values()")
    each = (arrays,) if hasattr(arrays, "shape") else tuple(arrays)
    if not each:
        import numpy as np

        return (np.empty(0, np.float32),)
    if _core.interceptor_of(each[:1]) is not None:
        first = each[0].detach() if hasattr(each[0], "detach") else each[0]
        require_untracked({"arrays[0]": first}, "total_norm cannot record;")
    return each


class _LockLostInFork:
    """Replaces a lock that another thread held at a fork, when the words may have been half updated."""

    def __enter__(self) -> NoReturn:
        raise RuntimeError(
            "the accumulator was in use by another thread when this process was forked; make a new one"
        )

    def __exit__(self, *details: object) -> None:
        pass


def _replace_lost_locks() -> None:
    for accumulator in _instances.values():
        lock = accumulator._lock
        if isinstance(lock, _LockLostInFork) or not lock.acquire(blocking=False):
            accumulator._lock = _LockLostInFork()
        else:
            lock.release()


os.register_at_fork(after_in_child=_replace_lost_locks)
