"""The devices, and their settings."""

from operator import index

from . import _core


def devices() -> list[str]:
    """The CPU, then each GPU that this build can use, such as "cuda:0".

    >>> warpfold.devices()[0]
    'cpu'
    """
    return _core.devices()


def set_thread_count(count: int) -> None:
    """Limits the threads of each call on the CPU. No result depends on it.

    0 restores the default: WARPFOLD_NUM_THREADS, else every usable core.

    >>> warpfold.set_thread_count(0)
    """
    _core.set_thread_count(index(count))


def release_scratch() -> None:
    """Waits for each GPU that the library has used, and returns the memory that it keeps there.

    >>> warpfold.release_scratch()
    """
    _core.release_scratch()
