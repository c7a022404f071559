"""The derivatives of the reductions. Each is a weighted sum of the tangents, which is then scaled."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from math import inf
from typing import Any

from .._frameworks.abstract import Abstract
from .._operators.backend import Backend
from .._operators.calls import Call
from .._operators.extents import broadcast_shapes, with_rank
from .._types import Array
from .divisions import Division, Labelled
from .linear import Derivative, Linear, abstract, both, chain, reshaping, weighing
from .windows import Windows


def _division_of(backend: Backend, call: Call, result: Array) -> Division:
    shape = tuple(call.first.shape)
    if "y" in call.arrays:
        shape = broadcast_shapes(shape, call.arrays["y"].shape)
    axes, parts, exact = call.axes, call.parts, call.options.get("exact")
    if not parts:
        return Division(backend, shape, axes, exact)
    count = result.shape[axes[0]]
    parts.update(group_count=count if "by" in parts else None, labels_shape=call.options.get("labels_shape"))
    if "begins" not in parts:
        return Labelled(backend, shape, axes, exact, count, parts)
    windows = Windows(backend, shape, axes, exact, count, parts)
    windows.extreme = "min" if call.name == "min" else "max"
    return windows


class _Reduction:
    """What the derivatives need to know of one call."""

    def __init__(self, backend: Backend, call: Call, result: Array) -> None:
        self.backend, self.xp, self.call, self.result = backend, backend.xp, call, result
        self.x = call.first
        self.factor_role = "y" if "y" in call.arrays else "weights" if "weights" in call.arrays else None
        self.division = _division_of(backend, call, result)
        self.dtype = backend.work_dtype(result)
        self.mask = call.arrays.get("where")
        if call.options.get("skip_nan"):
            for role in filter(None, ("x", self.factor_role)):
                self.mask = both(self.mask, ~self.xp.isnan(self.floats(role)))

    def floats(self, role: str) -> Array:
        """Of two factors, one may be integers."""
        array = self.call.arrays[role]
        return array if "float" in self.backend.dtype_of(array) else self.backend.astype(array, self.dtype)

    def other_factor(self, role: str) -> Array:
        return self.floats("x" if role != "x" else str(self.factor_role))

    def reduce(self, name: str, x: Array, **values: Any) -> Array:
        return self.division.reduce(name, x, self.mask, dtype=self.dtype, **values)

    @cached_property
    def wide_result(self) -> Array:
        """The result, in the type of the arithmetic. One of 16 bits is too coarse, and is computed again."""
        if self.backend.dtype_of(self.result) == self.dtype:
            return self.result.reshape(self.division.result_shape)
        options = {name: self.call.options.get(name) for name in ("correction", "empty")}
        return self.reduce(self.call.name, self.x, **options)

    def over_reduced_axes(self, array: Array) -> Array:
        """Broadcasts an array only along the axes where it is about to be reduced."""
        division = self.division
        shape = list(with_rank(array.shape, len(division.shape)))
        for axis in division.axes:
            shape[axis] = division.shape[axis]
        return self.xp.broadcast_to(array, shape)

    @property
    def is_dense(self) -> bool:
        """Whether all the results have one number of values, which is not 0."""
        has_values = not any(type(extent) is int and extent == 0 for extent in self.division.shape)
        return self.mask is None and not self.division.parts and has_values

    @cached_property
    def count(self) -> Array:
        backend, division = self.backend, self.division
        if self.is_dense:
            return backend.full((), math.prod(division.shape[axis] for axis in division.axes), self.dtype)
        kept = backend.full((), True, "bool") if self.mask is None else self.mask
        return backend.astype(division.reduce("count_nonzero", self.over_reduced_axes(kept)), self.dtype)

    def unless_empty(self, divisor: Array) -> Array:
        """A result without values is a constant, so its divisor becomes infinite."""
        return divisor if self.is_dense else self.xp.where(self.count == 0, inf, divisor)

    def unless_zero(self, divisor: Array) -> Array:
        return self.xp.where(divisor == 0, inf, divisor)

    def term(self, role: str, formula: str = "copy", x: Array = None, statistic: Array = None) -> Linear:
        source = abstract(self.backend, self.call.arrays[role])
        return self.division.weighted_sum(source, self.dtype, formula, x, statistic, self.mask)

    def tail(self, *scalings: tuple[str, Array]) -> Linear:
        """Applies each formula with its x to the sums, and gives them the result's shape and type."""
        sums = Abstract(self.division.result_shape, self.dtype)
        last = Abstract(sums.shape, self.backend.dtype_of(self.result))
        *earlier, (formula, x) = scalings or (("copy", None),)
        return chain(
            *(weighing(self.backend, sums, sums, *scaling) for scaling in earlier),
            weighing(self.backend, sums, last, formula, x),
            reshaping(sums.shape, tuple(self.result.shape)),
        )


def _sum(of: _Reduction) -> Derivative:
    if of.factor_role is not None:
        return Derivative(lambda role: of.term(role, "product", of.other_factor(role)), of.tail())
    if not isinstance(of.division, Windows):  # The gradient is only copied, so it needs no wider type.
        of.dtype = of.backend.dtype_of(of.result)
    return Derivative(of.term, of.tail())


def _mean(of: _Reduction) -> Derivative:
    if of.factor_role is None:
        return Derivative(of.term, of.tail(("quotient", of.unless_empty(of.count))))
    weights = of.floats("weights")

    def term(role: str) -> Linear:
        if role == "x":
            return of.term(role, "product", weights)
        x = of.floats("x")
        return of.term(role, "difference", x, of.reduce("mean", x, weights=weights, empty=0))

    shape = weights.shape if of.mask is None else broadcast_shapes(weights.shape, of.mask.shape)
    total = of.reduce("sum", of.over_reduced_axes(of.xp.broadcast_to(weights, shape)))
    return Derivative(term, of.tail(("quotient", of.unless_empty(total))))


def _sum_of_squares(of: _Reduction) -> Derivative:
    two = of.backend.full((), 2, of.dtype)
    return Derivative(lambda role: of.term(role, "product", of.x), of.tail(("product", two)))


def _norm(of: _Reduction) -> Derivative:
    order, backend, x = of.call.options.get("ord", 2), of.backend, of.x
    if order == 2:
        return Derivative(lambda role: of.term(role, "ratio", x, of.unless_zero(of.wide_result)), of.tail())
    signs = backend.astype(x > 0, backend.dtype_of(x)) - backend.astype(x < 0, backend.dtype_of(x))
    if order == 1:
        return Derivative(lambda role: of.term(role, "product", signs), of.tail())
    of.x = abs(x)
    greatest, values = _extreme(of), abstract(backend, x)
    signed = weighing(backend, values, values, "product", signs)

    def term(role: str) -> Linear | None:
        of_magnitudes = greatest.term(role)
        return None if of_magnitudes is None else chain(signed, of_magnitudes)

    return Derivative(term, greatest.tail)


def _spread(of: _Reduction) -> Derivative:
    """var and std."""
    freedom = of.count
    if correction := of.call.options.get("correction"):
        freedom = of.xp.where(freedom > correction, freedom - correction, 0)
    freedom = of.unless_empty(freedom)
    if of.call.name == "var":
        tail = of.tail(("quotient", freedom * 0.5))
    else:
        tail = of.tail(("quotient", freedom), ("quotient", of.unless_zero(of.wide_result)))
    return Derivative(lambda role: of.term(role, "difference", of.x, of.reduce("mean", of.x, empty=0)), tail)


def _logsumexp(of: _Reduction) -> Derivative:
    return Derivative(lambda role: of.term(role, "exponential", of.x, of.wide_result), of.tail())


def _extreme(of: _Reduction) -> Derivative:
    """min and max. Ties share the gradient equally, and a NaN makes it NaN."""
    backend, extreme = of.backend, of.result.reshape(of.division.result_shape)
    count_ties = of.division.weighted_sum(
        Abstract((), of.dtype), of.dtype, "equality", of.x, extreme, of.mask
    )
    ties = count_ties.apply(backend.full((), 1, of.dtype))
    return Derivative(
        lambda role: of.term(role, "equality", of.x, extreme), of.tail(("quotient", of.unless_empty(ties)))
    )


def _prod(of: _Reduction) -> Derivative:
    """The slope at a value is the product of the others, which a zero among them must not turn into 0 / 0."""
    division, is_zero = of.division, of.x == 0
    zeros = of.backend.astype(division.reduce("count_nonzero", is_zero, of.mask), of.dtype)
    without_zeros = division.reduce("prod", of.x, both(of.mask, ~is_zero), dtype=of.dtype)
    return Derivative(
        lambda role: of.term(role, "cofactor", of.x, zeros), of.tail(("product", without_zeros))
    )


def _derivative(
    rule: Callable[[_Reduction], Derivative], backend: Backend, call: Call, result: Array
) -> Derivative:
    return rule(_Reduction(backend, call, result))


RULES = {
    name: partial(_derivative, rule)
    for name, rule in {
        "sum": _sum,
        "dot": _sum,
        "mean": _mean,
        "sum_of_squares": _sum_of_squares,
        "norm": _norm,
        "var": _spread,
        "std": _spread,
        "logsumexp": _logsumexp,
        "min": _extreme,
        "max": _extreme,
        "prod": _prod,
    }.items()
}
