"""Calls that need gradients, and that have been made before with other values.

Such a call skips the conversion of its arguments, and its backward pass replays a tape.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

import torch

from .._frameworks.torch_ import is_in_forward_mode, is_transformed
from .._types import Array
from .backend import Backend
from .calls import Call
from .table import Operation
from .torch_autograd import PLAIN_TYPES, Plan, is_plain, needs_recording

_MAX_KNOWN = 1024
_EXACT_TYPES = frozenset((type(None), bool, int, str, torch.dtype))


class Repeat(NamedTuple):
    plan: Plan
    positions: list[int]
    """Those of the call's arrays among the arguments."""

    def run(self, operation: Operation, arguments: tuple[Any, ...]) -> Array:
        arrays = [arguments[position] for position in self.positions]
        return self.plan.record(arrays, lambda: (operation.direct(*arguments),))[0]


known: dict[Hashable, Repeat] = {}


def key_of(operation: Operation, arguments: tuple[Any, ...]) -> Hashable | None:
    """All of a call but its tensors' values, or None if the call is not simple enough."""
    if is_transformed() or is_in_forward_mode():
        return None
    key: list[Hashable] = [operation]
    for value in arguments:
        kind = type(value)
        if kind in _EXACT_TYPES:
            key.append(value)
        elif kind in PLAIN_TYPES and is_plain(value) and not value.is_nested:
            key.append((value.shape, value.dtype, value.device, value.requires_grad))
        elif kind is float or (kind is tuple and all(type(each) is int for each in value)):
            key.append(repr(value))  # To Python, -0.0 equals 0.0.
        else:
            return None
    return tuple(key)


def remember(key: Hashable, backend: Backend, call: Call, arguments: tuple[Any, ...]) -> None:
    """Keeps a call that has succeeded, unless its arrays were converted or decide its result's size."""
    if call.operation.result_count != 1 or call.sizing_role is not None or not needs_recording(call):
        return
    positions = [call.operation.parameters.index(role) for role in call.arrays]
    pairs = zip(call.arrays.values(), positions, strict=True)
    if all(array is arguments[position] for array, position in pairs):
        if len(known) >= _MAX_KNOWN:
            known.clear()
        known[key] = Repeat(Plan(backend, call, is_shared=True), positions)
