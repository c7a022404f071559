"""The derivatives of the operations that move values by index. Each is a sum by label, or its transpose."""

import math

from .._frameworks.abstract import Abstract
from .._operators.backend import Backend
from .._operators.calls import Call
from .._types import Array
from .divisions import by_labels
from .linear import Derivative, Linear, abstract, chain, reshaping, weighing


def _take(backend: Backend, call: Call, result: Array) -> Derivative:
    count = call.first.shape[call.axes[0]]
    groups = by_labels(backend, tuple(result.shape), call.axes, call.arrays["by"], count)
    return Derivative(lambda role: groups.total.transposed)


def _select(backend: Backend, call: Call, result: Array) -> Derivative:
    mask = call.arrays["mask"]

    def put_back(selected: Array) -> Array:
        is_kept = mask.reshape(-1)
        positions = backend.xp.where(is_kept, backend.call("cumulative_sum", x=is_kept, exclusive=True), -1)
        return backend.call("take", x=selected, by=positions, axis=(0,)).reshape(mask.shape)

    return Derivative(lambda role: Linear(lambda x: backend.call("select", x=x, mask=mask), put_back))


def _bins(backend: Backend, call: Call, result: Array) -> Derivative:
    """bincount and histogram. Only the weights have a slope."""

    def term(role: str) -> Linear | None:
        if role != "weights":
            return None
        labels = (
            _bin_numbers(backend, call.first, call.arrays["edges"]) if "edges" in call.arrays else call.first
        )
        terms, flat = Abstract(tuple(labels.shape), backend.dtype_of(result)), (math.prod(labels.shape),)
        exact = call.options.get("exact")
        bins = by_labels(backend, flat, (0,), labels.reshape(flat), result.shape[0], exact)
        broadcast = weighing(backend, abstract(backend, call.arrays[role]), terms, exact=exact)
        return chain(broadcast, reshaping(terms.shape, flat), bins.total)

    return Derivative(term)


def _bin_numbers(backend: Backend, x: Array, edges: Array) -> Array:
    """The last bin includes its upper edge. NaN sorts last, and so is in no bin."""
    xp, has_floats = backend.xp, any("float" in backend.dtype_of(array) for array in (x, edges))
    dtype = backend.index_dtype.replace("int", "float") if has_floats else backend.index_dtype
    values, edges = backend.astype(x.reshape(-1), dtype), backend.astype(edges, dtype)
    numbers = backend.count_at_most(edges, values) - 1
    return xp.where(values == edges[-1], edges.shape[0] - 2, numbers).reshape(x.shape)


RULES = {"take": _take, "select": _select, "bincount": _bins, "histogram": _bins}
