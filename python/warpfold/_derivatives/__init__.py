"""The derivative of every operation, written once for PyTorch and JAX.

A derivative is a chain of linear maps, each of which knows its transpose. Forward mode applies the chain, and
reverse mode applies the transposes in the opposite order. The maps are made of our own operations, so
gradients have the same bits everywhere, and can be differentiated again.
"""

from collections.abc import Callable, Collection, Sequence
from functools import reduce
from operator import add

from .._operators.backend import Backend
from .._operators.calls import Call
from .._types import Array
from . import indexing, products, reductions, rows, scans, weigh
from .linear import Derivative

_RULES: dict[str, Callable[[Backend, Call, Array], Derivative]] = {
    **reductions.RULES,
    **scans.RULES,
    **indexing.RULES,
    "matmul": products.derivative,
    "weigh": weigh.derivative,
}

# The derivative with respect to this array does not depend on its values.
_UNREAD_ROLES = {
    **dict.fromkeys(
        ("sum", "mean", "dot", "cumulative_sum", "select", "take", "softmax", "log_softmax"), "x"
    ),
    **dict.fromkeys(("bincount", "histogram"), "weights"),
    **dict.fromkeys(("linear_recurrence", "matmul"), "b"),
    "weigh": "scale",
}
_READS_RESULTS = frozenset(("min", "max", "minmax", "norm", "std", "logsumexp", "softmax", "log_softmax"))


def has_reverse_mode_only(call: Call) -> bool:
    return call.name in rows.PULLBACKS


def can_be_linear(name: str) -> bool:
    return name in _UNREAD_ROLES and name not in rows.PULLBACKS


def unread_role(call: Call, roles: Collection[str]) -> str | None:
    """An array that may be abstract in a derivative with respect to `roles`, and so need not be saved."""
    role = _UNREAD_ROLES.get(call.name)
    return role if len(roles) == 1 and role in roles and not call.options.get("skip_nan") else None


def reads_results(call: Call, roles: Collection[str]) -> bool:
    """Whether a derivative with respect to `roles` needs more of the results than their shapes and types."""
    return call.name in _READS_RESULTS or (call.name == "linear_recurrence" and "a" in roles)


def push_forward(
    backend: Backend, call: Call, results: Sequence[Array], tangents: dict[str, Array]
) -> list[Array | None]:
    """The tangent of each result. None is zero."""
    _refuse_complex(backend, call, results[0])
    if "float" not in backend.dtype_of(results[0]):
        return [None] * len(results)
    pushed = []
    for each, result in zip(_one_call_a_result(call, results), results, strict=True):
        derivative = _derivative(backend, each, result)
        maps = {role: derivative.term(role) for role in tangents}
        terms = [linear.apply(tangents[role]) for role, linear in maps.items() if linear is not None]
        pushed.append(derivative.tail.apply(reduce(add, terms)) if terms else None)
    return pushed


def pull_back(
    backend: Backend,
    call: Call,
    results: Sequence[Array],
    cotangents: Sequence[Array | None],
    roles: Collection[str],
) -> dict[str, Array]:
    """The gradients of the arrays in `roles`. Those that are left out are zero."""
    _refuse_complex(backend, call, results[0])
    gradients: dict[str, Array] = {}
    for each, result, cotangent in zip(_one_call_a_result(call, results), results, cotangents, strict=True):
        if cotangent is None:
            continue
        if has_reverse_mode_only(call):
            return rows.PULLBACKS[call.name](backend, call, result, cotangent)
        derivative = _derivative(backend, each, result)
        shared = derivative.tail.transpose(cotangent)
        for role in roles:
            if (linear := derivative.term(role)) is not None:
                gradient = linear.transpose(shared)
                gradients[role] = gradients[role] + gradient if role in gradients else gradient
    return gradients


def _refuse_complex(backend: Backend, call: Call, result: Array) -> None:
    """Counts of complex values are constants, as any others are."""
    has_complex = any("complex" in backend.dtype_of(array) for array in call.arrays.values())
    if has_complex and backend.dtype_of(result) not in ("bool", "int32", "int64"):
        raise NotImplementedError(
            f"warpfold.{call.name} has no derivative for complex values; pass their real and imaginary parts"
        )


def _one_call_a_result(call: Call, results: Sequence[Array]) -> list[Call]:
    if call.name == "minmax":
        return [Call.of(name, call.arrays | call.options) for name in ("min", "max")]
    return [call] * len(results)


def _derivative(backend: Backend, call: Call, result: Array) -> Derivative:
    if call.name not in _RULES:
        forward = call.name.removesuffix("_backward")
        lacking = "forward-mode derivative" if forward == call.name else "second derivative"
        raise NotImplementedError(
            f"warpfold.{forward} has no {lacking}; compose it from reductions such as logsumexp and mean"
        )
    return _RULES[call.name](backend, call, result)
