"""The derivatives of the scans. All but that of a running sum are linear recurrences."""

from functools import cached_property
from typing import Any

from .._frameworks.abstract import Abstract
from .._operators.backend import Backend
from .._operators.calls import Call
from .._operators.extents import with_rank
from .._types import Array
from .divisions import by_labels, segment_numbers
from .linear import IDENTITY, Derivative, Linear, abstract, chain, reshaping, weighing


class _Scan:
    """The axis, direction and restarts of one call."""

    def __init__(self, backend: Backend, call: Call, result: Array) -> None:
        self.backend, self.xp, self.call = backend, backend.xp, call
        self.axis, self.reverse = call.axis, call.options.get("reverse", False)
        self.restarts = {role: call.arrays[role] for role in ("offsets", "keys") if role in call.arrays}
        self.shape = tuple(call.first.shape)
        self.length = self.shape[self.axis]
        self.step = -1 if self.reverse else 1
        self.work = Abstract(self.shape, backend.work_dtype(result))
        self.inclusive_result = Abstract(self.shape, backend.dtype_of(result))

    def scan(self, name: str, x: Array, **options: Any) -> Array:
        options = {"axis": self.axis, "reverse": self.reverse, **options}
        return self.backend.call(name, x=x, **self.restarts, **options)

    def starts(self, reverse: bool) -> Array:
        """Whether each index of the axis is the first of its segment, in that direction."""
        ones = self.backend.full((self.length,), 1, self.backend.index_dtype)
        return self.scan("cumulative_sum", ones, axis=0, exclusive=True, reverse=reverse) == 0

    def along_axis(self, array: Array) -> Array:
        return array.reshape((self.length, *[1] * (len(self.shape) - self.axis - 1)))

    @cached_property
    def is_first(self) -> Array:
        return self.along_axis(self.starts(self.reverse))

    @cached_property
    def offsets(self) -> Array | None:
        """Keys give as many segments as there are values, so that the size is fixed. The last are empty."""
        if "keys" not in self.restarts:
            return self.restarts.get("offsets")
        numbers = self.backend.call("cumulative_sum", x=self.starts(reverse=False)) - 1
        lengths = self.backend.call("bincount", labels=numbers, group_count=self.length)
        return self.backend.call("cumulative_sum", x=lengths, include_initial=True)

    def term(self, role: str, formula: str = "copy", x: Array = None, where: Array = None) -> Linear:
        source = abstract(self.backend, self.call.arrays[role])
        return weighing(self.backend, source, self.work, formula, x, where=where)

    def recurrence(self, a: Array | float) -> Linear:
        """From b to h. The transpose runs the other way, where each a belongs to the value before it."""

        def solve(a: Array | float, b: Array, reverse: bool) -> Array:
            factors = {"a_value" if isinstance(a, float) else "a": a}
            return self.backend.call(
                "linear_recurrence", b=b, offsets=self.offsets, axis=self.axis, reverse=reverse, **factors
            )

        def shifted() -> Array | float:
            if isinstance(a, float):
                return a
            return self.xp.roll(a.reshape(with_rank(a.shape, len(self.shape))), -self.step, self.axis)

        return Linear(lambda b: solve(a, b, self.reverse), lambda h: solve(shifted(), h, not self.reverse))

    def finish(self) -> Linear:
        """From an inclusive scan, in the type of the arithmetic, to the call's result."""
        if not self.call.options.get("exclusive"):
            return chain(weighing(self.backend, self.work, self.inclusive_result), self.padding())
        shift = Linear(
            lambda array: self.xp.roll(array, self.step, self.axis),
            lambda array: self.xp.roll(array, -self.step, self.axis),
        )
        return chain(shift, weighing(self.backend, self.work, self.inclusive_result, where=~self.is_first))

    def padding(self) -> Linear:
        """The identity that `include_initial` adds is a constant."""
        if not self.call.options.get("include_initial"):
            return IDENTITY
        others = (*[slice(None)] * self.axis, slice(None, -1) if self.reverse else slice(1, None))

        def pad(array: Array) -> Array:
            shape = (*self.shape[: self.axis], 1, *self.shape[self.axis + 1 :])
            zeros = self.backend.full(shape, 0, self.inclusive_result.dtype)
            return self.xp.concatenate([array, zeros] if self.reverse else [zeros, array], self.axis)

        return Linear(pad, lambda array: array[others])


def _cumulative_sum(backend: Backend, call: Call, result: Array) -> Derivative:
    of, exclusive = _Scan(backend, call, result), call.options.get("exclusive")
    sums = Linear(
        lambda x: of.scan("cumulative_sum", x, exclusive=exclusive),
        lambda x: of.scan("cumulative_sum", x, exclusive=exclusive, reverse=not of.reverse),
    )
    widen = weighing(backend, abstract(backend, call.first), of.inclusive_result)
    return Derivative(lambda role: widen, chain(sums, of.padding()))


def _cumulative_prod(backend: Backend, call: Call, result: Array) -> Derivative:
    """dy[i] = x[i] dy[i - 1] + y[i - 1] dx[i], which divides by nothing, and so holds at zeros."""
    of = _Scan(backend, call, result)
    x, is_used = call.first, None
    before = of.scan("cumulative_prod", x, exclusive=True, dtype=of.work.dtype)
    if call.options.get("exclusive"):  # No result has a segment's last value, which may be infinite.
        is_used = ~of.along_axis(of.starts(not of.reverse))
        x = of.xp.where(is_used, x, 0)
    return Derivative(
        lambda role: of.term(role, "product", before, is_used), chain(of.recurrence(x), of.finish())
    )


def _cumulative_extreme(backend: Backend, call: Call, result: Array) -> Derivative:
    """Each result takes the tangent of the last value that was the extreme."""
    of, x = _Scan(backend, call, result), call.first
    is_extreme = (x == of.scan(call.name, x)) | of.xp.isnan(x)
    carry = of.recurrence(backend.astype(~is_extreme, of.work.dtype))
    return Derivative(lambda role: of.term(role, where=is_extreme), chain(carry, of.finish()))


def _linear_recurrence(backend: Backend, call: Call, result: Array) -> Derivative:
    """dh[i] = a[i] dh[i - 1] + (db[i] + da[i] h[i - 1]), where dh[-1] is the tangent of `initial`."""
    of = _Scan(backend, call, result)
    a = call.arrays["a"] if "a" in call.arrays else call.options["a_value"]

    def as_array(value: Array | float) -> Array:
        return backend.full((), value, of.work.dtype) if isinstance(value, float) else value

    def term(role: str) -> Linear:
        if role == "b":
            return of.term(role)
        if role == "initial":
            spread = _spread_initial(of, abstract(backend, call.arrays[role]))
            return chain(
                spread, weighing(backend, of.work, of.work, "product", as_array(a), where=of.is_first)
            )
        before = of.xp.roll(backend.astype(result, of.work.dtype), of.step, of.axis)
        initial = call.arrays.get("initial", call.options.get("initial_value"))
        if initial is None:
            return of.term(role, "product", before, ~of.is_first)
        initial = as_array(initial)
        initial = _spread_initial(of, abstract(backend, initial)).apply(initial)
        return of.term(role, "product", of.xp.where(of.is_first, initial, before))

    return Derivative(term, chain(of.recurrence(a), of.finish()))


def _spread_initial(of: _Scan, initial: Abstract) -> Linear:
    """Gives every value the `initial` of its segment."""
    backend, axis, shape = of.backend, of.axis, of.shape
    if of.offsets is None:
        extents = with_rank(initial.shape, len(shape) - 1)
        with_axis = Abstract((*extents[:axis], 1, *extents[axis:]), initial.dtype)
        return chain(reshaping(initial.shape, with_axis.shape), weighing(backend, with_axis, of.work))
    labels = segment_numbers(backend, of.offsets, of.length)
    segments = by_labels(backend, shape, (0,), labels, of.offsets.shape[0] - 1)
    one_a_segment = Abstract(segments.result_shape, of.work.dtype)
    return chain(weighing(backend, initial, one_a_segment), segments.total.transposed)


RULES = {
    "cumulative_sum": _cumulative_sum,
    "cumulative_prod": _cumulative_prod,
    "cumulative_min": _cumulative_extreme,
    "cumulative_max": _cumulative_extreme,
    "linear_recurrence": _linear_recurrence,
}
