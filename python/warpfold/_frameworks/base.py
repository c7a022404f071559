"""What the extension asks of a framework."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from .._dtypes import name_of
from .._operators.table import Operation
from .._types import Array, DType


class Tracking(NamedTuple):
    """Why a direct call may not take an array. The remedy has a field for the array's role."""

    state: str
    remedy: str


class Framework:
    """An adapter for one kind of array.

    Throughout, `role` is the argument's name for error messages, a stream is a cudaStream_t as an integer,
    and a dtype is NumPy's name for it.
    """

    has_buffer = False
    """Whether an array with a native, aligned buffer may be used without `validate` and `export`."""

    has_no_device = False
    """Whether the values are copied to the GPU of a call's first array, by that array's `to_device`."""

    allocator_knows_capture = False
    """Whether memory that is allocated and freed during a capture stays reserved for the graph's replays."""

    exchange_table: object = None
    """DLPack's `__dlpack_c_exchange_api__`, which then replaces `export` and `current_stream`."""

    scalar_types: ClassVar[dict[str, type]] = {}
    """NumPy's scalar types. The extension makes a result with no axes directly as one of these."""

    is_abstract = False
    """Whether the arrays have no values, and only a `shape` and a `dtype`."""

    intercepts: Callable[[Array], bool] | None = None
    """Whether a public function that is given this array should go to `call`, and not to the extension."""

    def call(self, operation: Operation, arguments: tuple[Any, ...]) -> Any:
        """Does what `operation.direct(*arguments)` does, through the framework's operators."""
        raise NotImplementedError

    def tracking_of(self, array: Array) -> Tracking | None:
        """What the framework records about an array that it intercepts, and a direct call would miss."""
        return None

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        """Refuses an argument, or returns it in a form that can be exported."""
        return array

    def validate_dtype(self, dtype: DType) -> str:
        """Refuses a type that the caller asks for, or returns its name."""
        return name_of(dtype)

    def export(self, array: Array, role: str, stream: int) -> object:
        """Returns a DLPack capsule or a buffer.

        A framework that has no current stream must make `stream` wait until the array is ready.
        """
        raise NotImplementedError

    def aligned_copy(self, array: Array) -> Array:
        """Replaces a misaligned input on the CPU. If it is returned as it is, the library refuses it."""
        return array

    def current_stream(self, device: int) -> int | None:
        """The stream on which the framework queues work, or None if it does not show its streams."""
        return None

    def wait_for_stream(self, like: Array, stream: int) -> None:
        """Makes the framework's later work on the GPU of `like` wait for what is on `stream` now.

        Only a framework that has no current stream is asked.
        """
        raise NotImplementedError

    def to_device(self, values: Array, like: Array) -> Array:
        """Copies a NumPy array to the GPU of `like`."""
        raise NotImplementedError

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str, stream: int | None) -> Array:
        """Allocates on the device of `like`, for use on `stream`, or else on the current stream."""
        raise NotImplementedError

    def finish(self, result: Array) -> Array:
        """Turns an array from `empty` into the caller's result, once the work that fills it is queued.

        A framework that has no current stream also does here what `wait_for_stream` does.
        """
        return result

    def mark_written(self, array: Array) -> None:
        """Tells the framework that a call has written to one of the caller's arrays."""


class Refused(Framework):
    """A type that is never accepted."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        raise TypeError(self._reason.format(role))


def version_of(module: Any) -> tuple[int, ...]:
    return tuple(map(int, module.__version__.split(".")[:2]))


def capsule_of(array: Any, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # Before DLPack 1.0.
        return array.__dlpack__(stream=stream)
