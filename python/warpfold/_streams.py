"""The streams that callers pass."""

from ._types import Stream


def handle_of(stream: Stream) -> int:
    """Returns the cudaStream_t. A bare integer is refused, since a wrong one would crash the driver."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    attribute = {"torch": "cuda_stream", "cupy": "ptr"}.get(type(stream).__module__.partition(".")[0], "")
    if not hasattr(stream, attribute):
        raise TypeError(
            f"stream is {stream!r}; pass a torch.cuda.Stream, a cupy.cuda.Stream or an object with "
            "__cuda_stream__. torch.cuda.ExternalStream wraps a bare handle"
        )
    return int(getattr(stream, attribute))
