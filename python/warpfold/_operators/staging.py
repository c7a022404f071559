"""From the arguments that a user gave to a call that an operator can take."""

from collections.abc import Callable
from operator import index
from typing import Any

import numpy as np

from .. import _core
from .._frameworks import framework_of
from .._types import Array
from .backend import Backend
from .calls import Call
from .shapes import check
from .table import FLAGS, REALS

# An option of such a type needs no check before it is converted.
_PLAIN_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(FLAGS, (bool,)),
    **dict.fromkeys((*REALS, "empty"), (int, float)),
    **dict.fromkeys(("axis", "group_count", "ignore_index"), (int,)),
    "labels_shape": (tuple,),
    "dtype": (str,),
}


def stage(backend: Backend, name: str, values: dict[str, Any]) -> Call:
    """Converts the values that `flatten` gave. Bad ones raise what they would in a direct call."""
    call = Call.of(name, values)
    options = call.options
    if "dtype" in options:
        options["dtype"] = backend.dtype_name(options["dtype"])
    if not _is_plain(backend, call):
        for role, value in options.items():
            if getattr(value, "requires_grad", False):
                raise TypeError(
                    f"{role} requires grad, but only a call's arrays get gradients; pass {role}.item()"
                )
        _convert_arrays(backend, call)
        options.update({role: _convert_option(backend, role, value) for role, value in options.items()})
    if type(options.get("axis")) is int and call.operation.family == "reduction":
        options["axis"] = (options["axis"],)
    return call


def _is_plain(backend: Backend, call: Call) -> bool:
    """Whether the call needs no conversion, and so can leave its checks to the operator."""
    for role, value in call.options.items():
        if type(value) not in _PLAIN_TYPES[role]:
            return False
    for role in (*call.operation.required, *call.arrays):
        if not backend.owns(call.arrays.get(role)):
            return False
    sizing_role = call.sizing_role
    return sizing_role not in ("by", "labels") or not backend.can_count(call.arrays[sizing_role])


def _convert_arrays(backend: Backend, call: Call) -> None:
    """Checks the call, and makes all its arrays the framework's. Labels that can be read give the count."""
    arrays, first_role = call.arrays, call.operation.required[0]
    for role in call.operation.required:
        arrays.setdefault(role, None)  # So that the check names it.
    sizing_role = call.sizing_role
    labels = arrays[sizing_role] if sizing_role in ("by", "labels") else None
    for role, array in arrays.items():
        if not backend.owns(array) and (role == first_role or _is_on_device(array)):
            arrays[role] = backend.adopt(framework_of(type(array)).validate(array, role, writes=False))
    arrays.update({role: backend.adopt(array) for role, array in check(backend, call)[1].items()})
    if labels is not None and (
        backend.can_count(labels) if backend.owns(labels) else not _is_on_device(labels)
    ):
        on_cpu = np.asarray(labels) if backend.owns(labels) else labels
        call.options["group_count"] = len(_core.bincount(on_cpu, None, None, None, False, None, None))


def _is_on_device(array: Array) -> bool:
    return hasattr(array, "__cuda_array_interface__")


def _convert_option(backend: Backend, role: str, value: Any) -> Any:
    if role in ("dtype", "labels_shape") or (role == "group_count" and backend.is_symbol(value)):
        return value
    if role == "axis" and isinstance(value, tuple | list):
        return tuple(map(index, value))
    convert: Callable[[Any], Any] = bool if role in FLAGS else float if role in REALS else index
    if role == "empty":  # An integer does not pass through a float, which could round it.
        try:
            return index(value)
        except TypeError:
            return float(value)
    return convert(value)
