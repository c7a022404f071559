"""vmap: a call on a batch of examples, as one call with an axis more.

Our results do not depend on the batch, so each example gets the bits that it has alone.
"""

from collections.abc import Callable
from dataclasses import dataclass

from .._frameworks.abstract import Abstract
from .._types import Array
from .backend import Backend, are_in_range
from .calls import Call
from .extents import Extent, with_rank
from .shapes import check, infer, size_error


def batch(backend: Backend, call: Call, batch_axes: dict[str, int]) -> list[Array]:
    """`batch_axes` names the arrays that have a batch axis. In the results it is the first."""
    batched = {role: backend.xp.moveaxis(call.arrays[role], axis, 0) for role, axis in batch_axes.items()}
    example = call.replace(
        **{role: Abstract(tuple(array.shape[1:]), backend.dtype_of(array)) for role, array in batched.items()}
    )
    if call.sizing_role in batched:
        raise size_error(call, "vmap")
    # This also refuses an axis that only the batch has.
    results = infer(backend, example) if call.sizing_role is None else check(backend, example)[0]
    size = next(iter(batched.values())).shape[0]
    examples = _Batch(backend, example, batched, size, results)
    return _RULES.get(call.operation.family, _Batch.one_by_one)(examples)


@dataclass
class _Batch:
    backend: Backend
    example: Call
    batched: dict[str, Array]
    size: Extent
    example_results: list[Abstract]

    def one_by_one(self) -> list[Array]:
        if type(self.size) is int and self.size == 0:
            return [self.backend.full((0, *each.shape), 0, each.dtype) for each in self.example_results]
        return self.backend.loop(
            lambda arrays: self.backend.bind(self.example.replace(**arrays)), self.batched
        )

    def aligned(self, role: str, rank: int, place: int = 0, repeats: bool = False) -> Array:
        """An array that broadcasts to examples of `rank` axes, with the batch axis at `place`.

        If the array is not batched, that axis has an extent of 1, unless it `repeats`.
        """
        xp, shape = self.backend.xp, with_rank(self.example.arrays[role].shape, rank)
        if role in self.batched:
            array = self.batched[role].reshape((self.size, *shape))
        else:
            array = self.example.arrays[role].reshape((1, *shape))
            array = xp.broadcast_to(array, (self.size, *shape)) if repeats else array
        return xp.moveaxis(array, 0, place)

    def all_aligned(self, repeated: tuple[str, ...], others: tuple[str, ...], place: int = 0) -> Call:
        """The example's call, with a batch axis in those of these arrays that it has."""
        rank = self.example.rank
        roles = [role for role in (*repeated, *others) if role in self.example.arrays]
        return self.example.replace(
            **{role: self.aligned(role, rank, place, role in repeated) for role in roles}
        )

    def distinct_labels(self, role: str, count: Extent) -> Array:
        """Gives each example groups of its own: those of example i start at i * count."""
        backend, rank = self.backend, len(self.example.arrays[role].shape)
        labels = backend.as_indices(self.aligned(role, rank, repeats=True))
        starts = backend.arange(self.size).reshape((self.size, *[1] * rank)) * count
        return backend.xp.where(are_in_range(labels, count), labels + starts, -1)

    def bind(self, call: Call, place: int = 0) -> list[Array]:
        return [self.backend.xp.moveaxis(result, place, 0) for result in self.backend.bind(call)]

    def bind_and_split(self, call: Call, place: int = 0) -> list[Array]:
        """For results in which the batch axis is merged with the example's axis at `place`."""
        shape = self.example_results[0].shape
        split = (*shape[:place], self.size, *shape[place:])
        return [self.backend.xp.moveaxis(each.reshape(split), place, 0) for each in self.backend.bind(call)]


def _reduction(examples: _Batch) -> list[Array]:
    example = examples.example
    repeated = ("y",) if "y" in examples.batched else ("x",)
    others = ("x", "y", "where", "weights")
    later_axes = tuple(axis + 1 for axis in example.axes)
    batched_parts = examples.batched.keys() & example.parts.keys()
    if not batched_parts:
        return examples.bind(examples.all_aligned(repeated, others).replace(axis=later_axes))
    if batched_parts != {"by"} or example.name in ("argmin", "argmax"):  # An index would count the batch too.
        return examples.one_by_one()
    place, count = example.axes[0], example.options["group_count"]
    call = examples.all_aligned(repeated, others, place).replace(
        by=examples.distinct_labels("by", count), group_count=examples.size * count, axis=(place, *later_axes)
    )
    return examples.bind_and_split(call, place)


def _take(examples: _Batch) -> list[Array]:
    example = examples.example
    later_axes = tuple(axis + 1 for axis in example.axes)
    if "by" not in examples.batched:
        return examples.bind(examples.all_aligned(("x",), ()).replace(axis=later_axes))
    place, shape = example.axes[0], example.first.shape
    merged = (*shape[:place], examples.size * shape[place], 1, *shape[place + 1 :])
    values = examples.aligned("x", example.rank, place, repeats=True).reshape(merged)
    labels = examples.distinct_labels("by", shape[place])
    return examples.bind(example.replace(x=values, by=labels, axis=(place, *later_axes)), place)


def _weigh(examples: _Batch) -> list[Array]:
    example = examples.example
    shape = example.options["shape"]
    rank = max(len(shape), *(len(array.shape) for array in example.arrays.values()))
    arrays = {role: examples.aligned(role, rank) for role in example.arrays}
    return examples.bind_and_split(example.replace(**arrays, shape=(examples.size, *with_rank(shape, rank))))


def _scan(examples: _Batch) -> list[Array]:
    example = examples.example
    restarts = example.arrays.keys() & {"offsets", "keys"}
    if restarts & examples.batched.keys():
        return examples.one_by_one()
    place = 1 if restarts else 0  # They cut axis 0.
    call = examples.all_aligned(("x", "b"), ("a",), place).replace(axis=0 if restarts else example.axis + 1)
    if "initial" in example.arrays:
        call.arrays["initial"] = examples.aligned("initial", example.rank - (0 if restarts else 1), place)
    return examples.bind(call, place)


def _softmax(examples: _Batch) -> list[Array]:
    call = examples.all_aligned(("x", "output", "grad_output"), ("where",))
    return examples.bind(call.replace(axis=examples.example.axis + 1))


def _norm(examples: _Batch) -> list[Array]:
    # A call has one weight for all its rows, and sums that weight's gradient over them.
    if examples.batched.keys() & {"weight", "bias"} or len(examples.example_results) > 1:
        return examples.one_by_one()
    return examples.bind(examples.all_aligned(("x", "grad_output"), ()))


def _cross_entropy(examples: _Batch) -> list[Array]:
    rank = examples.example.rank
    arrays = {
        role: examples.aligned(role, rank if role == "logits" else rank - 1, repeats=role != "grad_output")
        for role in examples.example.arrays
    }
    return examples.bind(examples.example.replace(**arrays))


def _matmul(examples: _Batch) -> list[Array]:
    shapes = {role: array.shape for role, array in examples.example.arrays.items()}
    rank = max(2, *map(len, shapes.values()))
    a, b = examples.aligned("a", rank), examples.aligned("b", rank)
    (result,) = examples.bind(examples.example.replace(a=a, b=b.mT if len(shapes["b"]) == 1 else b))
    return [result.reshape((examples.size, *examples.example_results[0].shape))]


def _bincount(examples: _Batch) -> list[Array]:
    count = examples.example.options.get("group_count")
    if count is None:
        return examples.one_by_one()
    labels = examples.distinct_labels("labels", count)
    call = examples.all_aligned((), ("weights",)).replace(labels=labels, group_count=examples.size * count)
    return examples.bind_and_split(call)


_RULES: dict[str, Callable[[_Batch], list[Array]]] = {
    "reduction": _reduction,
    "take": _take,
    "weigh": _weigh,
    "scan": _scan,
    "recurrence": _scan,
    "softmax": _softmax,
    "norm": _norm,
    "cross_entropy": _cross_entropy,
    "matmul": _matmul,
    "bincount": _bincount,
}
