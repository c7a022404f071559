"""Calls that cover each operation with each way of dividing, masking and weighting its values.

The tests of PyTorch and JAX share them. Their floats are far from ties, zeros and the edges of bins, so that
finite differences hold.
"""

from dataclasses import dataclass, field

import numpy as np
import warpfold

_random = np.random.default_rng(5)


def floats(*shape):
    magnitudes = _random.permutation(np.linspace(0.5, 1.5, int(np.prod(shape)))).reshape(shape)
    return np.asarray(magnitudes * _random.choice([-1, 1], shape) + _random.uniform(0, 1e-3, shape))


def bools(*shape):
    return _random.permutation(np.arange(np.prod(shape)) % 4 > 0).reshape(shape)


def with_nans(values):
    return np.where(bools(*values.shape), values, np.nan)


@dataclass(frozen=True)
class Sorted:
    """Stands for `warpfold.group(labels, count)`."""

    labels: np.ndarray
    count: int


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    variant: str
    arguments: tuple
    keywords: dict = field(default_factory=dict)

    def __str__(self):
        return f"{self.name}-{self.variant}"

    @property
    def arrays(self):
        """Every array of the call, by its position or keyword."""
        found = {}
        for key, value in (*enumerate(self.arguments), *self.keywords.items()):
            if isinstance(value, Sorted):
                found[key] = value.labels
            elif isinstance(value, np.ndarray):
                found[key] = value
            elif key == "offsets":
                found["begins"], found["ends"] = value
        return found

    @property
    def variables(self):
        """The keys of the arrays that have gradients."""
        constants = (0, 1) if self.name == "histogram" else ()
        return [key for key, array in self.arrays.items() if array.dtype.kind == "f" and key not in constants]

    def __call__(self, arrays):
        """Always gives a tuple of arrays."""
        values = {**dict(enumerate(self.arguments)), **self.keywords, **arrays}
        if "begins" in values:
            values["offsets"] = values.pop("begins"), values.pop("ends")
        if isinstance(self.keywords.get("by"), Sorted):
            values["by"] = warpfold.group(values["by"], self.keywords["by"].count)
        arguments = [values.pop(position) for position in range(len(self.arguments))]
        results = getattr(warpfold, self.name)(*arguments, **values)
        if isinstance(results, warpfold.Groups):
            return results.order, results.offsets, results.counts
        return (
            tuple(each for each in results if each is not None) if isinstance(results, tuple) else (results,)
        )

    def on(self, kind, dtype=np.float64):
        """The call as a function of its variables, and those, as arrays of this kind."""
        arrays = self.converted(kind, dtype)
        keys = self.variables

        def function(*variables):
            return self({**arrays, **dict(zip(keys, variables, strict=True))})

        return function, [arrays[key] for key in keys]

    def converted(self, kind, dtype=np.float64):
        return {
            key: kind.array(array.astype(dtype) if array.dtype.kind == "f" else array)
            for key, array in self.arrays.items()
        }

    @property
    def has_forward_mode(self):
        return self.name not in ROW_CALLS

    @property
    def has_second_derivative(self):
        return self.name not in (*ROW_CALLS, "prod")


ROW_CALLS = ("softmax", "log_softmax", "rms_norm", "layer_norm", "cross_entropy")
_SMOOTH_REDUCTIONS = (
    "sum",
    "mean",
    "sum_of_squares",
    "norm",
    "var",
    "std",
    "logsumexp",
    "prod",
    "min",
    "max",
)
_LABELS = np.array([2, 0, -1, 2, 0, 7, 2])  # Group 1 is empty, and two values are in no group.
_OFFSETS = np.array([0, 3, 3, 7])
_WINDOWS = np.array([0, 1, 3, 2]), np.array([4, 6, 3, 5])  # One is empty, and the last value is in none.


def _divisions():
    """The shape of the values, and the keywords."""
    return {
        "all": ((3, 4), {}),
        "axes": ((3, 2, 2), {"axis": (0, -1), "keepdims": True}),
        "where": ((3, 5), {"axis": 1, "where": bools(5)}),
        "by": ((7, 2), {"by": _LABELS, "group_count": 3, "empty": 0}),
        "by-two-axes": (
            (2, 2, 3),
            {"by": np.array([[0, 1, 1], [1, 5, 0]]), "axis": (0, 2), "group_count": 2},
        ),
        "groups": ((2, 7), {"by": Sorted(_LABELS, 3), "axis": 1, "empty": 0}),
        "offsets": ((2, 7), {"offsets": _OFFSETS, "axis": 1, "where": bools(2, 7), "empty": 0}),
        "windows": ((7, 2), {"offsets": _WINDOWS, "empty": 0}),
    }


def _reductions():
    for name in _SMOOTH_REDUCTIONS:
        for variant, (shape, keywords) in _divisions().items():
            yield Case(name, variant, (floats(*shape),), keywords)
        yield Case(name, "skip_nan", (with_nans(floats(2, 6)),), {"axis": 1, "skip_nan": True})
    for variant, (shape, keywords) in _divisions().items():
        yield Case("dot", variant, (floats(*shape[1:]), floats(*shape)), keywords)
        yield Case(
            "mean", f"weights-{variant}", (floats(*shape),), {**keywords, "weights": abs(floats(shape[-1]))}
        )
    weights = with_nans(abs(floats(3, 4)))
    yield Case("sum", "weights", (floats(3, 4),), {"axis": 0, "weights": floats(3, 1), "exact": True})
    yield Case("mean", "weights-skip_nan", (floats(3, 4),), {"weights": weights, "skip_nan": True})
    yield Case("mean", "weights-integers", (np.arange(5),), {"weights": abs(floats(5))})
    yield Case("var", "exact", (floats(3, 4),), {"axis": 0, "correction": 1, "exact": True})
    yield Case("std", "correction", (floats(3, 4),), {"axis": 1, "correction": 1.5})
    yield Case("sum", "no-axes", (floats(3),), {"axis": ()})
    yield Case(
        "max",
        "windows-where",
        (floats(2, 7),),
        {"offsets": _WINDOWS, "axis": 1, "where": bools(7), "empty": 0},
    )
    yield Case("minmax", "axis", (floats(3, 4),), {"axis": 0})


def _scans():
    variants = {
        "axis": {"axis": 1},
        "exclusive-reverse": {"axis": 0, "exclusive": True, "reverse": True},
        "include_initial": {"axis": -1, "include_initial": True, "reverse": True},
        "offsets": {"offsets": _OFFSETS, "exclusive": True},
        "keys": {"keys": np.array([4, 4, 1, 1, 1, 4, 4]), "reverse": True},
    }
    for step in ("sum", "prod", "min", "max"):
        for variant, keywords in variants.items():
            # The identity of the extremes is infinite, which finite differences cannot take.
            if step in ("sum", "prod") or not keywords.keys() & {"exclusive", "include_initial"}:
                yield Case(f"cumulative_{step}", variant, (floats(7, 3),), keywords)
    yield Case("linear_recurrence", "number", (0.9, floats(5)))
    yield Case("linear_recurrence", "axis", (floats(2, 4), floats(2, 4)), {"axis": 1, "initial": floats(2)})
    yield Case("linear_recurrence", "reverse", (floats(4, 1), floats(4, 2)), {"axis": 0, "reverse": True})
    yield Case("linear_recurrence", "initial-number", (floats(), floats(4)), {"initial": 0.5})
    yield Case(
        "linear_recurrence",
        "offsets",
        (floats(2), floats(7, 2)),
        {"offsets": _OFFSETS, "initial": floats(3, 1), "reverse": True},
    )


def _rows():
    for name in ("softmax", "log_softmax"):
        yield Case(name, "axis", (floats(3, 4),), {"axis": 0})
    yield Case("softmax", "where", (floats(3, 4),), {"where": bools(4)})
    yield Case("rms_norm", "plain", (floats(2, 5),))
    yield Case("rms_norm", "weight", (floats(2, 2, 3), floats(3)))
    yield Case("layer_norm", "bias", (floats(2, 5),), {"bias": floats(5)})
    yield Case("layer_norm", "both", (floats(3, 4), floats(4), floats(4)), {"eps": 0.1})
    yield Case("cross_entropy", "ignored", (floats(3, 4), np.array([1, -100, 3])))


def _products():
    shapes = {
        "matrices": ((2, 3), (3, 4)),
        "vectors": ((3,), (3,)),
        "row": ((3,), (2, 3, 2)),
        "column": ((2, 2, 3), (3,)),
        "shared-b": ((2, 2, 3), (3, 2)),
        "broadcast": ((2, 1, 2, 3), (2, 3, 1)),
    }
    for variant, (a, b) in shapes.items():
        yield Case("matmul", variant, (floats(*a), floats(*b)))


DIFFERENTIABLE = [
    *_reductions(),
    *_scans(),
    *_rows(),
    *_products(),
    Case("bincount", "weights", (_LABELS, 3, floats(7))),
    Case("bincount", "broadcast", (_LABELS[:6].reshape(2, 3), 3, floats(3)), {"exact": True}),
    Case(
        "histogram", "weights", (np.array([0, 1, 2, 2.5, -1, np.nan, 0.5]), np.array([0.0, 1, 2]), floats(7))
    ),
]

OTHERS = [
    *(Case(name, "axis", (floats(3, 4),), {"axis": 1}) for name in ("argmin", "all", "any", "count_nonzero")),
    Case("argmax", "by", (floats(7, 2),), {"by": _LABELS, "group_count": 3}),
    Case("sum", "integers", (np.arange(6, dtype=np.int8),), {"dtype": "int16"}),
    Case("max", "empty", (np.arange(7),), {"offsets": _OFFSETS, "empty": 2**62 + 1}),
    Case("cumulative_max", "exclusive", (floats(5),), {"exclusive": True}),
    Case("group", "count", (_LABELS[:6].reshape(2, 3), 3)),
    Case("bincount", "count", (_LABELS, 3)),
    Case("histogram", "counts", (floats(9), np.array([-1.0, 0, 1]))),
    Case("softmax_backward", "where", (floats(3, 4), floats(3, 4)), {"where": bools(4)}),
    Case("log_softmax_backward", "axis", (floats(3, 4), floats(3, 4), 0)),
    Case("rms_norm_backward", "plain", (floats(3, 4), floats(3, 4))),
    Case("layer_norm_backward", "bias", (floats(3, 4), floats(3, 4)), {"bias": floats(4)}),
    Case("cross_entropy_backward", "broadcast", (floats(), floats(3, 4), np.array([1, 0, 3]))),
]

ALL = DIFFERENTIABLE + OTHERS

SIZED_BY_DATA = [
    Case("select", "mask", (floats(3, 4), bools(3, 4))),
    Case("run_offsets", "keys", (np.array([4, 4, 1, 4]),)),
    Case("sum", "by", (floats(7, 2),), {"by": _LABELS}),
    Case("group", "labels", (_LABELS,)),
    Case("bincount", "weights", (_LABELS, None, floats(7))),
]


def examples_of(key, array):
    """Three valid arrays for a batch in place of this one, the first of which is itself."""
    if key in ("offsets", "begins", "ends") or np.array_equal(array, np.sort(array, axis=None)):
        return np.stack([array] * 3)
    return np.stack([np.roll(array, shift) for shift in range(3)])
