"""Every operation, with the arrays and options that its operator takes.

Exported programs store the names of operators and of their arguments, so none of those may change.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias

from .. import _core

Family: TypeAlias = Literal[
    "reduction", "scan", "recurrence", "softmax", "norm", "cross_entropy", "matmul",
    "group", "bincount", "histogram", "compaction", "weigh", "take",
]  # fmt: skip

FLAGS = frozenset(("keepdims", "skip_nan", "exact", "include_initial", "exclusive", "reverse"))
REALS = frozenset(("correction", "ord", "eps", "a_value", "initial_value"))

PARTS = ("by", "order", "group_offsets", "offsets", "begins", "ends")
"""The arrays that divide a reduction's values into groups, segments or windows."""


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    family: Family
    direct: Callable[..., Any]
    """Its function in the extension."""
    parameters: tuple[str, ...]
    """Those of `direct`."""
    required: tuple[str, ...]
    """The arrays that every call has. The first chooses the device."""
    optional: tuple[str, ...]
    options: tuple[str, ...]
    result_count: int | None = 1
    """None where it depends on the optional arrays."""


def _operation(
    name: str,
    family: Family,
    direct: Callable[..., Any],
    parameters: str,
    operator: str,
    result_count: int | None = 1,
) -> Operation:
    """`operator` reads "required arrays; optional arrays; options"."""
    required, optional, options = (tuple(names.split()) for names in operator.split(";"))
    return Operation(
        name, family, direct, tuple(parameters.split()), required, optional, options, result_count
    )


def _reductions() -> Iterator[Operation]:
    common = "x axis keepdims by group_count offsets where skip_nan empty out stream dtype exact"
    further_options = {
        "min max minmax argmin argmax all any count_nonzero": "",
        "prod logsumexp": "dtype",
        "sum mean sum_of_squares dot": "dtype exact",
        "norm": "dtype exact ord",
        "var std": "dtype exact correction",
    }
    for names, further in further_options.items():
        for name in names.split():
            required, factor = ("x y", "y") if name == "dot" else ("x", "weights")
            parameters = f"{common} {factor} ord correction"
            optional = " ".join(("where", *PARTS, "weights" if name in ("sum", "mean") else ""))
            options = f"axis keepdims group_count labels_shape skip_nan empty {further}"
            operator = f"{required}; {optional}; {options}"
            result_count = 2 if name == "minmax" else 1
            yield _operation(
                name, "reduction", partial(_core.reduce, name), parameters, operator, result_count
            )


def _scans() -> Iterator[Operation]:
    parameters = "x axis include_initial exclusive reverse offsets keys out stream dtype"
    for step, further in (("sum", "dtype"), ("prod", "dtype"), ("min", ""), ("max", "")):
        name = f"cumulative_{step}"
        operator = f"x; offsets keys; axis include_initial exclusive reverse {further}"
        yield _operation(name, "scan", partial(_core.scan, name), parameters, operator)
    yield _operation(
        "linear_recurrence", "recurrence", _core.linear_recurrence,
        "a b axis initial reverse offsets out stream",
        "b; a initial offsets; axis reverse a_value initial_value",
    )  # fmt: skip


def _rows() -> Iterator[Operation]:
    for name, is_log in (("softmax", False), ("log_softmax", True)):
        yield _operation(
            name, "softmax", partial(_core.softmax, is_log),
            "x axis where dtype out stream", "x; where; axis dtype",
        )  # fmt: skip
        yield _operation(
            f"{name}_backward", "softmax", partial(_core.softmax_backward, is_log),
            "grad_output output axis where dtype out stream", "output grad_output; where; axis dtype",
        )  # fmt: skip
    for name, centres, optional in (("rms_norm", False, "weight"), ("layer_norm", True, "weight bias")):
        yield _operation(
            name, "norm", partial(_core.normalize, centres),
            "x weight bias eps out stream", f"x; {optional}; eps",
        )  # fmt: skip
        yield _operation(
            f"{name}_backward", "norm", partial(_core.normalize_backward, centres),
            "grad_output x weight bias eps out stream", f"x grad_output; {optional}; eps", result_count=None,
        )  # fmt: skip
    yield _operation(
        "cross_entropy", "cross_entropy", _core.cross_entropy,
        "logits targets ignore_index out stream", "logits targets; ; ignore_index",
    )  # fmt: skip
    yield _operation(
        "cross_entropy_backward", "cross_entropy", _core.cross_entropy_backward,
        "grad_output logits targets ignore_index out stream", "logits targets grad_output; ; ignore_index",
    )  # fmt: skip


def _products() -> Iterator[Operation]:
    yield _operation("matmul", "matmul", _core.matmul, "a b out stream", "a b; ;")


def _groups() -> Iterator[Operation]:
    yield _operation("group", "group", _core.group, "labels group_count stream", "labels; ; group_count", 3)
    yield _operation(
        "bincount", "bincount", _core.bincount,
        "labels group_count weights dtype exact out stream", "labels; weights; group_count dtype exact",
    )  # fmt: skip
    yield _operation(
        "histogram", "histogram", _core.histogram,
        "x edges weights dtype exact out stream", "x edges; weights; dtype exact",
    )  # fmt: skip
    yield _operation("select", "compaction", _core.select, "x mask out stream", "x mask; ;")
    yield _operation("run_offsets", "compaction", _core.run_offsets, "keys out stream", "keys; ;")


def _gradient_steps() -> Iterator[Operation]:
    """composites.py defines these two. Only derivatives call them."""
    yield _operation(
        "weigh", "weigh", _core.elementwise,
        "formula scale x y where out", "scale; x y where; formula shape dtype exact",
    )  # fmt: skip
    yield _operation("take", "take", _no_direct_form, "", "x by; ; axis")


def _no_direct_form() -> None:
    raise NotImplementedError


OPERATIONS = {
    operation.name: operation
    for operations in (_reductions, _scans, _rows, _products, _groups, _gradient_steps)
    for operation in operations()
}
