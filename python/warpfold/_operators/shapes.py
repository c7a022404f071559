"""The shapes and types of a call's results, which the extension finds by a call on abstract arrays."""

import math
from collections.abc import Iterable
from itertools import count

import numpy as np

from .._frameworks.abstract import Abstract
from .._types import Array
from .backend import Backend
from .calls import Call
from .extents import Extent, Shape, broadcast_shapes, key_of


class _StandIns:
    """Small numbers that stand in for symbolic extents.

    An extent of a result is 1, or within 1 of an extent of an argument. Each stand-in is further than that
    from all other extents, so it can be recognised in a result.
    """

    def __init__(self, extents: Iterable[Extent]) -> None:
        by_key = {key_of(extent): extent for extent in extents}
        numbers = [key for key in by_key if isinstance(key, int)]
        free = (number for number in count(4, 4) if all(abs(number - other) > 2 for other in numbers))
        self._numbers = {key: next(free) for key in by_key if isinstance(key, str)}
        self._symbols = {
            number + step: (by_key[key], step) for key, number in self._numbers.items() for step in (-1, 0, 1)
        }

    @property
    def are_needed(self) -> bool:
        return bool(self._numbers)

    def replace(self, shape: Iterable[Extent]) -> tuple[int, ...]:
        return tuple(extent if type(extent) is int else self._numbers[str(extent)] for extent in shape)

    def restore(self, shape: Iterable[int]) -> Shape:
        pairs = (self._symbols.get(extent, (extent, 0)) for extent in shape)
        return tuple(extent + step if step else extent for extent, step in pairs)


def _matched_factors(a: Shape, b: Shape) -> tuple[Shape, Shape]:
    """The shapes of a matrix product's arrays, with one extent wherever theirs must agree."""
    batch, columns = broadcast_shapes(a[:-2], b[:-2]), b[-1:] if len(b) > 1 else ()
    return (*batch, *a[-2:]) if len(a) > 1 else a, (*batch, a[-1], *columns) if columns else a[-1:]


def check(backend: Backend, call: Call) -> tuple[list[Abstract], dict[str, Array]]:
    """Raises what the call would, but for faults in the values of the framework's arrays.

    Returns the results, and the call's other arrays as NumPy's, in the types that the call gives them. A size
    that depends on the values of the framework's arrays is not meaningful.
    """
    own = {role: array for role, array in call.arrays.items() if backend.owns(array)}
    shapes = {role: tuple(array.shape) for role, array in own.items()}
    options = dict(call.options)
    if any(type(extent) is not int for shape in shapes.values() for extent in shape):
        # These relations between extents would not hold between their stand-ins.
        if "y" in call.arrays:
            shapes["x"] = broadcast_shapes(shapes["x"], shapes.get("y", np.shape(call.arrays["y"])))
            shapes["y"] = ()
        if call.name == "matmul" and len(shapes) == 2 and all(shapes.values()):
            shapes["a"], shapes["b"] = _matched_factors(shapes["a"], shapes["b"])
        if call.name == "group":
            shapes["labels"] = (math.prod(shapes["labels"]),)
        if "labels_shape" in options:
            options["labels_shape"] = tuple(shapes["x"][axis] for axis in call.axes)

    sizes = {"labels_shape": options.get("labels_shape", ())}
    if type(options.get("group_count")) is int or backend.is_symbol(options.get("group_count")):
        sizes["group_count"] = (options["group_count"],)
    stand_ins = _StandIns(extent for shape in (*shapes.values(), *sizes.values()) for extent in shape)
    if "labels_shape" in options:
        options["labels_shape"] = stand_ins.replace(sizes["labels_shape"])
    if "group_count" in sizes:
        (options["group_count"],) = stand_ins.replace(sizes["group_count"])
    arrays = {
        role: Abstract(stand_ins.replace(shapes[role]), backend.dtype_of(array), not stand_ins.are_needed, {})
        for role, array in own.items()
    }

    abstract = Call(call.operation, {**call.arrays, **arrays}, options)
    results = [Abstract(stand_ins.restore(each.shape), each.dtype) for each in abstract.run_directly()]
    renamed = {"by.order": "order", "by.offsets": "group_offsets"}
    converted = {renamed.get(role, role): array for role, array in abstract.first.converted.items()}
    return results, {role: converted[role] for role in call.arrays if role not in own}


def infer(backend: Backend, call: Call) -> list[Abstract]:
    """The results of a call whose arrays are all the framework's."""
    if call.name == "weigh":
        return [Abstract(tuple(call.options["shape"]), call.options["dtype"])]
    if call.name == "take":
        extents = dict(zip(call.axes, call.arrays["by"].shape, strict=True))
        shape = tuple(extents.get(axis, extent) for axis, extent in enumerate(call.first.shape))
        return [Abstract(shape, backend.dtype_of(call.first))]
    if call.sizing_role is None:
        return check(backend, call)[0]
    size = backend.unknown_size(call)
    if call.operation.family != "compaction":
        return check(backend, call.replace(group_count=size))[0]
    (result,), _ = check(backend, call)
    return [Abstract((size,), result.dtype)]


def size_error(call: Call, transform: str) -> TypeError:
    """For a result whose size depends on values that `transform` does not have, or that differ under it."""
    remedies = {
        "select": "keep the shape, and pass the mask as where= to the reduction that follows",
        "run_offsets": "pass the keys to a scan as keys=, or number the runs and pass them as by=",
    }
    return TypeError(
        f"the size of the result of {call.name} depends on the values of {call.sizing_role}, "
        f"but {transform} needs a fixed size; {remedies.get(call.name, 'give group_count')}"
    )
