"""Merging accumulators over ranks.

After the ranks have agreed, one collective adds a summary of every accumulator. Without a shape, that is
all of its words. For a field it says which planes some rank uses, and a last collective adds only those.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._exact import ExactSum, Kind
from .._extremes import minmax
from .._types import Array
from .ranks import Intent, Ranks

_MAX_COUNT = 2**63 - 1
_HEADER_WORDS = 6
_MAX_STATES = 1 << 10  # Of one rank, which leaves headroom for 2^20 ranks.
_MAX_PACKED_CELLS = 1 << 18  # Copying a larger plane would cost more than a collective of its own.


def checked_accumulators(given: Any) -> list[ExactSum]:
    is_list = isinstance(given, Iterable) and not hasattr(given, "shape")
    accumulators: list[Any] = list(given) if is_list else [given]
    for each in accumulators:
        if not isinstance(each, ExactSum):
            raise TypeError(f"accumulator is a {type(each).__name__}; pass an ExactSum, or a list of them")
    if len(set(map(id, accumulators))) < len(accumulators):
        raise ValueError("an accumulator is in the list twice; give each once")
    return accumulators


def empty_beside(array: Array, dtype: str, kind: Kind, shape: tuple[int, ...] = ()) -> ExactSum:
    """An empty accumulator with the framework and the device of `array`."""
    total = ExactSum(dtype, kind, shape=shape)
    total._state = total._state_on_device_of(array)
    return total


def never_waits(ranks: Ranks, accumulators: Sequence[ExactSum]) -> bool:
    return bool(accumulators) and all(
        not each.shape and ranks.reduces_on_gpu(each._state.words) for each in accumulators
    )


def merge(
    ranks: Ranks, accumulators: Sequence[ExactSum], call: str = "", number: int = 0, types: str = ""
) -> int:
    """`call` and `types` are what else the ranks must agree on.

    Returns the greatest `number` of any rank, or this rank's own where the ranks do not wait.
    """
    if never_waits(ranks, accumulators):
        _add_together(ranks, [each.words for each in accumulators])
        return number
    with ranks.sharing_errors():
        parts = [_Field(ranks, each) if each.shape else _Single(each) for each in accumulators]
    held = ", ".join(f"{each.kind} of {each.dtype}" for each in accumulators) or "nothing"
    shapes = ", ".join(str(each.shape) for each in accumulators)
    # Planes on a GPU and on the CPU would meet in different collectives.
    on_gpu = [index for index, part in enumerate(parts) if isinstance(part, _Field) and part.is_on_gpu]
    places = f", with accumulators {on_gpu} on a GPU" if on_gpu else ""
    number = ranks.agree(Intent(held + types, f"{call}shape {shapes}{places}"), number)

    _add_together(ranks, [part.summary for part in parts])
    planes = [plane for part in parts for plane in part.planes_to_add()]
    for plane in planes:
        if len(plane) > _MAX_PACKED_CELLS:
            ranks.reduce(plane, "SUM")
    small = [plane for plane in planes if 0 < len(plane) <= _MAX_PACKED_CELLS]
    for is_on_cpu in (True, False):
        _add_together(ranks, [plane for plane in small if isinstance(plane, np.ndarray) == is_on_cpu])
    for part in parts:
        part.finish()
    return number


def _add_together(ranks: Ranks, arrays: Sequence[Array]) -> None:
    """An all-reduce of each array in place, as one collective."""
    if len(arrays) <= 1:
        for array in arrays:
            ranks.reduce(array, "SUM")
        return
    if isinstance(arrays[0], np.ndarray):
        packed = np.concatenate(arrays)
    else:
        import torch

        packed = torch.cat(list(arrays))
    ranks.reduce(packed, "SUM")
    start = 0
    for array in arrays:
        array[:] = packed[start : start + len(array)]
        start += len(array)


def _replace(accumulator: ExactSum, total: ExactSum) -> None:
    accumulator.reset()
    accumulator.merge(total if accumulator._state.is_placed else ExactSum.from_bytes(total.to_bytes()))


class _Single:
    def __init__(self, accumulator: ExactSum) -> None:
        self._accumulator, self._total = accumulator, ExactSum.from_bytes(accumulator.to_bytes())
        # The sum of the counts could wrap, so the two halves of the count are summed too.
        self.summary = np.concatenate([divmod(self._total.count, 2**32), self._total.words])

    def planes_to_add(self) -> list[Array]:
        high, low = self.summary[:2].tolist()
        if high * 2**32 + low > _MAX_COUNT:
            raise ValueError("the ranks hold more than 2^63 - 1 values together; reduce fewer at a time")
        return []

    def finish(self) -> None:
        self._total.words[:] = self.summary[2:]
        _replace(self._accumulator, self._total)


class _Field:
    """A header word, such as the count, is often the same in every cell. Its plane is then not sent."""

    def __init__(self, ranks: Ranks, accumulator: ExactSum) -> None:
        self._accumulator = self._total = accumulator
        if not accumulator._state.is_placed:
            # An accumulator that has had no array yet may still take any device, so a copy is used.
            self._total = empty_beside(
                ranks.usual_array(), accumulator.dtype, accumulator.kind, accumulator.shape
            )
            self._total.merge(accumulator)
        words = self._total.words
        if getattr(words, "is_cpu", False):
            words = words.numpy()
        elif not isinstance(words, np.ndarray) and not ranks.reduces_on_gpu(words):
            self._total = ExactSum.from_bytes(accumulator.to_bytes())
            words = self._total.words
        self.is_on_gpu = not isinstance(words, np.ndarray)
        cells = int(np.prod(accumulator.shape))
        count = len(words) // (cells + 1)
        self._flags, self._planes = words[:count], words[count:].reshape(count, cells)

        least, most = self._header_ranges()
        if most[0] > _MAX_STATES:
            self._total._state.normalize()
            least, most = self._header_ranges()
        self._own = most
        self.summary = np.concatenate([least != most, most, _on_cpu(self._flags) != 0]).astype(np.int64)

    def _header_ranges(self) -> Any:
        ranges = np.zeros((2, _HEADER_WORDS), np.int64)
        for word in np.flatnonzero(_on_cpu(self._flags[:_HEADER_WORDS])):
            ranges[:, word] = list(map(int, minmax(self._planes[word], empty=0)))
        return ranges

    def planes_to_add(self) -> list[Array]:
        varies, _, is_used = np.split(self.summary, [_HEADER_WORDS, 2 * _HEADER_WORDS])
        return [
            self._planes[word] for word in np.flatnonzero(is_used) if word >= _HEADER_WORDS or varies[word]
        ]

    def finish(self) -> None:
        varies, totals, is_used = np.split(self.summary, [_HEADER_WORDS, 2 * _HEADER_WORDS])
        # Past the count, only whether a word is zero matters.
        totals[2:] = np.where(self._own[2:] != 0, self._own[2:], totals[2:])
        for word in np.flatnonzero((varies == 0) & (totals != self._own)):
            self._planes[word] = int(totals[word])
        self._flags[:] = _core.copy_bits(np.sign(is_used), self._flags, "int64")
        if self._total is not self._accumulator:
            _replace(self._accumulator, self._total)


def _on_cpu(words: Array) -> Array:
    return _core.copy_bits(words, 0, "int64")
