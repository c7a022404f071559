"""The two operations that only derivatives call. Each is made of other calls, and hidden from tracers.

weigh   A formula of ops/formulas.hpp, broadcast or summed to a shape. It is linear in `scale`, and its
        transpose is the same call with the shape and type of `scale`.
take    The transpose of a sum by label: each position gets the value of its group, or 0 if it has none.
"""

from .._types import Array
from .backend import Backend, are_in_range
from .calls import Call
from .extents import are_same, broadcast_shapes, is_one, with_rank


def execute(backend: Backend, call: Call) -> list[Array]:
    """Computes any operation, beneath the framework's tracing and differentiation."""
    if call.name == "weigh":
        return [_weigh(backend, call)]
    if call.name == "take":
        return [_take(backend, call)]
    return backend.launch(call)


def _weigh(backend: Backend, call: Call) -> Array:
    shape, dtype, formula = tuple(call.options["shape"]), call.options["dtype"], call.options["formula"]
    whole = broadcast_shapes(shape, *(array.shape for array in call.arrays.values()))
    if are_same(whole, shape):
        return backend.launch(call)[0]
    axes = tuple(
        axis
        for axis, extent in enumerate(with_rank(shape, len(whole)))
        if is_one(extent) != is_one(whole[axis])
    )
    if not axes:
        return backend.launch(call.replace(shape=whole))[0].reshape(shape)

    work = "float64" if dtype == "float64" else backend.work_dtype(*call.arrays.values())
    if formula in ("copy", "product"):
        first, second = call.first, call.arrays.get("x")
    else:
        first, second = backend.launch(call.replace(shape=whole, dtype=work))[0], None
    factors = [first] if second is None else [first, second]
    if not are_same(broadcast_shapes(*(factor.shape for factor in factors)), whole):
        first = backend.xp.broadcast_to(first, whole)
    sum_dtype = dtype if all(backend.dtype_of(factor) == dtype for factor in factors) else work
    values = {"x": first, "y": second, "where": call.arrays.get("where")}
    options = {"axis": axes, "dtype": sum_dtype, "exact": call.options.get("exact")}
    total = backend.launch(Call.of("sum" if second is None else "dot", values | options))[0].reshape(shape)
    return convert(backend, total, dtype)


def convert(backend: Backend, array: Array, dtype: str) -> Array:
    """Changes a float's type in the library, since a framework's own conversion may flush subnormals."""
    if backend.dtype_of(array) == dtype:
        return array
    values = {"scale": array, "formula": "copy", "shape": tuple(array.shape), "dtype": dtype}
    return backend.launch(Call.of("weigh", values))[0]


def _take(backend: Backend, call: Call) -> Array:
    xp, values, labels, axes = backend.xp, call.first, backend.as_indices(call.arrays["by"]), call.axes
    place, count = axes[0], values.shape[axes[0]]
    before = tuple(values.shape[:place])
    after = tuple(extent for axis, extent in enumerate(values.shape) if axis > place and axis not in axes)
    zeros = backend.full((*before, 1, *after), 0, backend.dtype_of(values))
    padded = xp.concatenate([values.reshape((*before, count, *after)), zeros], place)
    indices = xp.where(are_in_range(labels, count), labels, count)
    taken = backend.gather(padded, indices.reshape(-1), place).reshape((*before, *labels.shape, *after))
    return xp.moveaxis(taken, tuple(range(place, place + len(axes))), axes)
