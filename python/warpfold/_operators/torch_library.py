"""Registers each operation as torch.ops.warpfold.<name>."""

from typing import Any

import torch

from .._frameworks.torch_ import DTYPES
from .._types import Array
from .batching import batch
from .calls import Call
from .composites import execute
from .shapes import infer
from .table import FLAGS, OPERATIONS, REALS, Operation
from .torch_autograd import Plan, needs_recording
from .torch_backend import as_list, backend_on

_library = torch.library.Library("warpfold", "DEF")

_OPTION_TYPES = {
    **dict.fromkeys(FLAGS, "bool"),
    **dict.fromkeys(REALS, "float"),
    **dict.fromkeys(("dtype", "formula"), "str"),
    **dict.fromkeys(("shape", "labels_shape"), "SymInt[]"),
    "group_count": "SymInt",
    "ignore_index": "int",
    "empty": "Scalar",
}


def _schema(operation: Operation) -> str:
    types = {"axis": "int[]" if operation.family in ("reduction", "take") else "int", **_OPTION_TYPES}
    parameters = (
        *(f"Tensor {role}" for role in operation.required),
        *(f"Tensor? {role}=None" for role in operation.optional),
        *(f"{types[name]}? {name}=None" for name in operation.options),
    )
    count = operation.result_count
    results = (
        "Tensor[]" if count is None else "Tensor" if count == 1 else f"({', '.join(['Tensor'] * count)})"
    )
    return f"{operation.name}({', '.join(parameters)}) -> {results}"


class _Kernels:
    """What the dispatcher calls for one operator. It passes the arguments by position."""

    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self._names = (*operation.required, *operation.optional, *operation.options)
        self._operator = getattr(torch.ops.warpfold, operation.name).default

    def _call(self, arguments: tuple[Any, ...]) -> Call:
        return Call.of(self._operation.name, dict(zip(self._names, arguments, strict=False)))

    def _returned(self, results: list[Array]) -> Any:
        count = self._operation.result_count
        return results if count is None else results[0] if count == 1 else tuple(results)

    def compute(self, *arguments: Any) -> Any:
        call = self._call(arguments)
        results = execute(backend_on(call.first.device, is_in_operator=True), call)
        return self._returned([results[0].contiguous()] if call.name == "take" else results)

    def fake(self, *arguments: Any, **keywords: Any) -> Any:
        call = self._call(arguments).replace(**keywords)
        first_role, device = self._operation.required[0], call.first.device
        for role, array in call.arrays.items():
            if array.device != device:
                raise ValueError(
                    f"{role} is on {array.device} but {first_role} is on {device}; move {role} to {device}"
                )
        results = infer(backend_on(device), call)
        return self._returned(
            [call.first.new_empty(each.shape, dtype=DTYPES[each.dtype]) for each in results]
        )

    def autograd(self, keys: Any, *arguments: Any) -> Any:
        def redispatch() -> list[Array]:
            with torch._C._AutoDispatchBelowAutograd():
                return as_list(self._operator.redispatch(keys & torch._C._after_autograd_keyset, *arguments))

        call = self._call(arguments)
        if not needs_recording(call) and not torch._C._are_functorch_transforms_active():
            return self._returned(redispatch())
        return self._returned(
            Plan(backend_on(call.first.device), call).record(call.arrays.values(), redispatch)
        )

    def vmap(self, _info: Any, batch_axes: tuple[Any, ...], *arguments: Any) -> tuple[Any, Any]:
        call = self._call(arguments)
        axes = {
            role: axis for role, axis in zip(self._names, batch_axes, strict=False) if isinstance(axis, int)
        }
        results = batch(backend_on(call.first.device), call, axes)
        return self._returned(results), self._returned([0] * len(results))


def _register(operation: Operation) -> None:
    tags = [torch.Tag.pt2_compliant_tag]
    if operation.family == "compaction":
        tags.append(torch.Tag.dynamic_output_shape)
    _library.define(_schema(operation), tags=tags)
    kernels, name = _Kernels(operation), f"warpfold::{operation.name}"
    _library.impl(operation.name, kernels.compute, "CompositeExplicitAutograd")
    _library.impl(operation.name, kernels.autograd, "Autograd", with_keyset=True)
    torch.library.register_fake(name, kernels.fake, lib=_library)
    torch.library.register_vmap(name, kernels.vmap, lib=_library)


for _operation in OPERATIONS.values():
    _register(_operation)
