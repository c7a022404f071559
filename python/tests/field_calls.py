"""Calls of warpfold.distributed that reduce axis 0, along which the tests shard their arrays."""

import numpy as np
import warpfold
from reference import cancelling_values

FIELD = cancelling_values(3, 30 * 4 * 5).reshape(30, 4, 5)
_RANDOM = np.random.default_rng(3)
_SPECIAL = _RANDOM.choice(
    [0.0, -0.0, -0.0, -1.0, -np.inf, np.nan], FIELD.shape, p=[0.02, 0.3, 0.3, 0.33, 0.03, 0.02]
)
_MONTHS = _RANDOM.integers(-1, 6, 30)


def arrays_of(options, shard):
    """Those that have axis 0 are cut along it."""
    arrays = {role: value for role, value in options.items() if isinstance(value, np.ndarray)}
    return {role: array[shard] if len(array) == len(FIELD) else array for role, array in arrays.items()}


def field_calls():
    """Each function's name, its arguments, and the result for the whole arrays."""
    single = FIELD.astype(np.float32)
    calls = [(name, {"x": FIELD, "axis": 0}) for name in ("sum", "mean", "std", "norm", "min", "max")]
    calls += [
        ("var", {"x": single, "axis": (2, 0), "keepdims": True, "correction": 1, "where": FIELD[0] > 0}),
        ("dot", {"x": FIELD, "y": FIELD[::-1].copy(), "axis": -3}),
        ("sum", {"x": _SPECIAL, "axis": 0}),
        ("mean", {"x": _SPECIAL, "axis": 0, "skip_nan": True, "where": FIELD > 0}),
        ("sum", {"x": _MONTHS.astype(np.int8), "keepdims": True}),
        ("mean", {"x": single, "by": _MONTHS, "group_count": 8, "weights": np.linspace(0.1, 1, 5)}),
        ("sum", {"x": single, "weights": np.float16([1, 2, 3, 0.1, 5])}),
        ("mean", {"x": single, "weights": np.abs(single)}),
        ("sum_of_squares", {"x": FIELD, "by": _MONTHS}),
        ("max", {"x": single, "by": _MONTHS, "group_count": 8}),
    ]
    for name in ("min", "max"):
        calls += [(name, {"x": _SPECIAL.astype(dtype), "axis": 0}) for dtype in ("float16", "float64")]
        calls += [(name, {"x": -_SPECIAL, "axis": 0, "skip_nan": True, "where": FIELD > 1e10})]
        calls += [(name, {"x": _MONTHS.astype(dtype)}) for dtype in ("bool", "int8", "uint8", "uint64")]
    for name, options in calls:
        others = {role: value for role, value in options.items() if role not in ("x", "y")}
        exact = {} if name in ("min", "max") else {"exact": True}
        inputs = [options[role] for role in ("x", "y") if role in options]
        yield name, options, getattr(warpfold, name)(*inputs, **others, **exact)
