"""The derivative of `weigh`, and through it the second derivatives of the other operations."""

from .._operators.backend import Backend
from .._operators.calls import Call
from .._operators.extents import broadcast_shapes
from .._types import Array
from .linear import Derivative, Linear, abstract, weighing


def derivative(backend: Backend, call: Call, result: Array) -> Derivative:
    formula, exact = call.options["formula"], call.options.get("exact")
    x, y, where = map(call.arrays.get, ("x", "y", "where"))

    def term(role: str) -> Linear | None:
        source, target = abstract(backend, call.arrays[role]), abstract(backend, result)
        if role == "scale":
            return weighing(backend, source, target, formula, x, y, where, exact)
        if formula == "equality":
            return None
        return weighing(backend, source, target, "product", _slope(backend, call, role), None, where, exact)

    return Derivative(term)


def _slope(backend: Backend, call: Call, role: str) -> Array:
    """The formula's partial derivative with respect to x or y, at every position."""
    scale, x, y, where = map(call.arrays.get, ("scale", "x", "y", "where"))
    shape = broadcast_shapes(call.options["shape"], *(array.shape for array in call.arrays.values()))
    dtype = backend.work_dtype(*call.arrays.values())

    def evaluate(formula: str, scale: Array, x: Array = None, y: Array = None) -> Array:
        return backend.call(
            "weigh", scale=scale, x=x, y=y, where=where, formula=formula, shape=shape, dtype=dtype
        )

    match call.options["formula"], role:
        case "product" | "difference", "x":
            return evaluate("copy", scale)
        case "difference", "y":
            return -evaluate("copy", scale)
        case "quotient", "x":
            return -evaluate("quotient", evaluate("quotient", scale, x), x)
        case "ratio", "x":
            return evaluate("quotient", scale, y)
        case "ratio", "y":
            return -evaluate("ratio", evaluate("quotient", scale, y), x, y)
        case "exponential", "x":
            return evaluate("exponential", scale, x, y)
        case "exponential", "y":
            return -evaluate("exponential", scale, x, y)
    raise NotImplementedError(
        "warpfold.prod has no second derivative; take the last value of cumulative_prod, which has one"
    )
