"""PyTorch, as derivatives and batching rules see it."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch

from .. import _core
from .._dtypes import name_of
from .._frameworks.abstract import Abstract
from .._frameworks.torch_ import DTYPES, is_transformed
from .._types import Array
from .backend import Backend
from .calls import Call
from .composites import convert, execute
from .extents import Extent, Shape, are_same, broadcast_shapes
from .torch_autograd import Plan, is_plain, needs_recording
from .torch_tape import run_on_tape

_NAMES = {dtype: name for name, dtype in DTYPES.items()}
_ARRAY_TYPES = (torch.Tensor, Abstract)


class TorchBackend(Backend):
    xp = torch
    index_dtype = "int64"

    def __init__(self, device: torch.device, is_in_operator: bool) -> None:
        """Inside an operator, results must be contiguous, since those of its fake kernel are."""
        self._device, self._is_in_operator = device, is_in_operator

    def bind(self, call: Call) -> list[Array]:
        if is_transformed() or not all(map(is_plain, call.arrays.values())):
            return as_list(getattr(torch.ops.warpfold, call.name).default(**call.arrays, **call.options))
        # Nothing is watching, so the dispatcher would only add time.
        if needs_recording(call):
            return Plan(self, call).record(call.arrays.values(), lambda: execute(self, call))
        if _only_repeats(call):
            return [convert(self, call.first, call.options["dtype"]).expand(call.options["shape"])]
        return execute(self, call)

    def launch(self, call: Call) -> list[Array]:
        if call.name != "weigh":
            return call.run_directly(run_on_tape)
        scale, x, y, where = map(call.arrays.get, ("scale", "x", "y", "where"))
        shape, dtype = tuple(call.options["shape"]), DTYPES[call.options["dtype"]]
        if x is not None and x.shape == shape and not self._is_in_operator:
            out = torch.empty_like(x, dtype=dtype)  # With the strides of x, so that nothing is transposed.
        else:
            out = call.first.new_empty(shape, dtype=dtype)
        return [run_on_tape(_core.elementwise, call.options["formula"], scale, x, y, where, out)]

    def owns(self, value: object) -> bool:
        return isinstance(value, _ARRAY_TYPES)

    def adopt(self, array: Array) -> Array:
        if type(array).__module__ != "numpy":
            return torch.from_dlpack(array)
        if array.dtype.name == "bfloat16":
            return self.adopt(array.astype("float32")).bfloat16()
        return torch.tensor(array.copy(), device=self._device)  # PyTorch refuses negative strides.

    def is_symbol(self, value: object) -> bool:
        return isinstance(value, torch.SymInt)

    def can_count(self, labels: Array) -> bool:
        return False

    def unknown_size(self, call: Call) -> Extent:
        return torch.library.get_ctx().new_dynamic_size()

    def dtype_of(self, array: Array) -> str:
        return _NAMES.get(array.dtype) or str(array.dtype).removeprefix("torch.")

    def dtype_name(self, dtype: object) -> str:
        return name_of(dtype)

    def astype(self, array: Array, dtype: str) -> Array:
        return array.to(DTYPES[dtype])

    def full(self, shape: Shape, value: Extent, dtype: str) -> Array:
        return torch.full(shape, value, dtype=DTYPES[dtype], device=self._device)

    def arange(self, count: Extent) -> Array:
        return torch.arange(count, device=self._device)

    def gather(self, array: Array, indices: Array, axis: int) -> Array:
        return array.index_select(axis, indices)

    def scatter(self, values: Array, permutation: Array) -> Array:
        return torch.zeros_like(values).scatter(0, self.as_indices(permutation), values)

    def count_at_most(self, ascending: Array, values: Array) -> Array:
        return torch.searchsorted(ascending.contiguous(), values.contiguous(), side="right")

    def loop(
        self, function: Callable[[dict[str, Array]], list[Array]], arrays: dict[str, Array]
    ) -> list[Array]:
        slices = zip(*(array.unbind() for array in arrays.values()), strict=True)
        results = [function(dict(zip(arrays, each, strict=True))) for each in slices]
        return [torch.stack(each) for each in zip(*results, strict=True)]


def _only_repeats(call: Call) -> bool:
    """Whether the call is a broadcast, such as the gradient of a sum, which needs no memory of its own."""
    if call.name != "weigh" or len(call.arrays) > 1:
        return False
    return are_same(broadcast_shapes(call.first.shape, call.options["shape"]), call.options["shape"])


def as_list(results: Any) -> list[Array]:
    return [results] if isinstance(results, torch.Tensor) else list(results)


@cache
def backend_on(device: torch.device, is_in_operator: bool = False) -> TorchBackend:
    return TorchBackend(device, is_in_operator)
