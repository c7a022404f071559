"""A call as operators take it: a flat set of arrays, and options that are plain values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

from .. import _core
from .._frameworks.base import Tracking
from .._types import Array, Groups
from .table import FLAGS, OPERATIONS, PARTS, Operation

_DEFAULTS = {**dict.fromkeys(FLAGS, False), "correction": 0.0}


@dataclass(slots=True)
class Call:
    """What is left out has its default. A reduction's `axis` is a tuple, and a `dtype` is a name."""

    operation: Operation
    arrays: dict[str, Array]
    options: dict[str, Any]

    @staticmethod
    def of(name: str, values: dict[str, Any]) -> "Call":
        """Sorts values into arrays and options, and drops those that are None."""
        operation = OPERATIONS[name]
        arrays: dict[str, Array] = {}
        options: dict[str, Any] = {}
        for role, value in values.items():
            if value is not None:
                (options if role in operation.options else arrays)[role] = value
        return Call(operation, arrays, options)

    @property
    def name(self) -> str:
        return self.operation.name

    @property
    def first(self) -> Array:
        return self.arrays[self.operation.required[0]]

    def replace(self, **values: Any) -> "Call":
        return Call.of(self.name, {**self.arrays, **self.options, **values})

    @property
    def parts(self) -> dict[str, Array]:
        return {role: self.arrays[role] for role in PARTS if role in self.arrays}

    @property
    def rank(self) -> int:
        """The number of axes of the first array or, for `dot`, of the two arrays broadcast together."""
        return max(len(self.first.shape), len(self.arrays["y"].shape) if "y" in self.arrays else 0)

    @property
    def axes(self) -> tuple[int, ...]:
        """The axes that a valid reduction reduces, in ascending order."""
        rank = self.rank
        if "axis" in self.options:
            return tuple(sorted(axis % rank for axis in self.options["axis"]))
        if "by" in self.arrays:
            return tuple(range(len(self.arrays["by"].shape)))
        if "labels_shape" in self.options:
            return tuple(range(len(self.options["labels_shape"])))
        return (0,) if self.parts else tuple(range(rank))

    @property
    def axis(self) -> int:
        """The axis along which a valid scan or softmax runs, counted from 0."""
        return int(self.options.get("axis", 0) % len(self.first.shape))

    @property
    def sizing_role(self) -> str | None:
        """The array whose values decide the size of a result, if there is one."""
        if self.operation.family == "compaction":
            return self.operation.required[-1]
        if "group_count" in self.options or self.name == "take":
            return None
        return "by" if "by" in self.arrays else "labels" if "labels" in self.arrays else None

    def run_directly(self, caller: Callable[..., Any] | None = None) -> list[Array]:
        """`caller` is given the extension's function and its arguments, and calls it."""
        values = {**_DEFAULTS, **self.arrays, **self.options}
        if "order" in values:
            values["by"] = Groups(values["order"], values["group_offsets"], None, values["labels_shape"])
        if "begins" in values:
            values["offsets"] = values["begins"], values["ends"]
        if self.operation.family == "recurrence":
            values = {"a": values.get("a_value"), "initial": values.get("initial_value"), **values}
        function, arguments = self.operation.direct, map(values.get, self.operation.parameters)
        results = function(*arguments) if caller is None else caller(function, *arguments)
        if type(results) is not tuple:
            return [results]
        return [result for result in results[: self.operation.result_count] if result is not None]


def flatten(operation: Operation, arguments: Sequence[Any]) -> dict[str, Any]:
    """Names a public function's arguments, and takes apart those that hold several arrays."""
    values = {}
    for position, value in enumerate(arguments):
        if value is not None and (value is not False or operation.parameters[position] not in FLAGS):
            values[operation.parameters[position]] = value
    if isinstance(values.get("by"), Groups):
        groups = values.pop("by")
        values.update(order=groups.order, group_offsets=groups.offsets, labels_shape=groups.labels_shape)
    if operation.family == "reduction" and _is_windows(values.get("offsets")):
        values["begins"], values["ends"] = values.pop("offsets")
    if operation.family == "recurrence":
        for role in ("a", "initial"):
            if isinstance(values.get(role), float):
                values[f"{role}_value"] = values.pop(role)
    return values


def _is_windows(offsets: Any) -> bool:
    if not isinstance(offsets, tuple) or len(offsets) != 2:
        return False
    return not (isinstance(offsets[0], Number) and isinstance(offsets[1], Number))


def as_returned(operation: Operation, values: dict[str, Any], results: Iterable[Array]) -> Any:
    """An operator's results, in the form that its function in the extension gives for these `values`."""
    first, *others = results
    if operation.name == "group":
        return (first, *others, tuple(values["labels"].shape))
    if operation.result_count is None:
        remaining = iter(others)
        return (first, *[next(remaining) if role in values else None for role in operation.optional])
    return (first, *others) if others else first


def bypass(operation: Operation, arguments: Sequence[Any], what: str) -> Any:
    """Calls the extension although a framework wanted the call, unless that would lose something."""
    require_untracked(flatten(operation, arguments), what)
    return operation.direct(*arguments)


def bypass_for_keywords(operation: Operation, arguments: Sequence[Any], values: dict[str, Any]) -> Any:
    """An operator has no `out` or `stream`, so a call with either is direct. `values` are from `flatten`."""
    keyword = "out" if "out" in values else "stream"
    require_untracked(values, f"a call with {keyword}= cannot record; leave {keyword}= out, or")
    return operation.direct(*arguments)


def tracked_arrays(values: dict[str, Any]) -> Iterator[tuple[str, Tracking]]:
    """The roles of the arrays whose gradients or traces a direct call would silently miss."""
    for role, value in values.items():
        for array in value if role == "out" and isinstance(value, tuple) else (value,):
            framework = None if isinstance(array, tuple) else _core.interceptor_of((array,))
            if framework is not None and (tracking := framework.tracking_of(array)):
                yield role, tracking


def require_untracked(values: dict[str, Any], what: str) -> None:
    """Raises for the first tracked array. The message reads "x requires grad, which <what> <remedy>"."""
    for role, tracking in tracked_arrays(values):
        raise TypeError(f"{role} {tracking.state}, which {what} {tracking.remedy.format(role)}")
