"""Reductions of the shards that the ranks of torch.distributed or MPI hold."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from .. import _core
from .._extremes import max as greatest
from .._types import Array
from .merging import empty_beside, merge
from .ranks import Intent, Ranks
from .request import Request, shape_of

_INFINITY_BITS = {"float16": 0x7C00, "bfloat16": 0x7F80, "float32": 0x7F80 << 16, "float64": 0x7FF << 52}


def reduce(ranks: Ranks, prepare: Callable[[], tuple[Request, dict[str, Array]]], is_checked: bool) -> Array:
    """`prepare` checks the arguments. Unless `is_checked`, a rank that raises leaves the others waiting."""
    guard = ranks.sharing_errors if is_checked else nullcontext
    with guard():
        request, arrays = prepare()
        counts_groups = "by" in arrays and request.group_count is None
        has_labels = counts_groups and 0 not in shape_of(arrays["by"])
        own_groups = max(int(greatest(arrays["by"])) + 1, 0) if has_labels else 0
    if counts_groups:
        request = replace(request, group_count=ranks.agree(Intent("labels", "no group_count"), own_groups))
    call = "" if request.axes is None else f"{request.operation} over axes {request.axes} to "
    if request.is_extreme:
        return _extreme(ranks, request, arrays, call)
    with guard():
        partial = request.accumulate(arrays)
        # A trial without cells refuses a bad `dtype` or `correction` while the other ranks can still be told.
        if is_checked:
            empty = empty_beside(partial.total._state.words, partial.total.dtype, partial.total.kind, (0,))
            request.result(replace(partial, total=empty))
    merge(ranks, [partial.total], call, types=partial.types)
    return request.result(partial)


def _extreme(ranks: Ranks, request: Request, arrays: dict[str, Array], call: str) -> Array:
    """The results travel as integers, whose maximum has the library's rules for NaN and signed zeros."""
    with ranks.sharing_errors():
        own = request.extreme(arrays)
        dtype = _core.dtype_of(own)
        bits = 8 if dtype == "bool" else int(dtype.lstrip("abcdefghijklmnopqrstuvwxyz"))
        keys = np.array(_core.copy_bits(own, 0, f"int{bits}"), np.int64)
    intent = Intent(dtype, f"{call or f'{request.operation} to '}shape {keys.shape}")
    request.require_values(ranks.agree(intent, request.count_of(shape_of(arrays["x"]))))

    highest, flips = (1 << (bits - 1)) - 1, -1 if request.operation == "min" else 0

    def reordered(keys: Array) -> Array:
        """From bits to integers that are in the order of the values, or back."""
        if dtype in _INFINITY_BITS:
            return keys ^ (keys >> 63 & highest)
        return keys ^ (~highest if dtype.startswith("u") else 0)

    # Every NaN is positive, and so above infinity. It stays there for a minimum.
    nan_above = _INFINITY_BITS.get(dtype, highest)
    keys = np.where(keys > nan_above, keys, reordered(keys) ^ flips).reshape(-1)
    ranks.reduce(keys, "MAX")
    keys = np.where(keys > nan_above, keys, reordered(keys ^ flips))
    return _core.copy_bits(keys.astype(f"int{bits}").reshape(shape_of(own)), own, dtype)


def total_norm(ranks: Ranks, arrays: tuple[Array, ...]) -> Array:
    with nullcontext() if ranks.reduces_on_gpu(arrays[0]) else ranks.sharing_errors():
        total = empty_beside(arrays[0], "float64", "products")
        has_float64 = total._state.add_squares(arrays)
    return total.result("norm", dtype="float64" if merge(ranks, [total], number=has_float64) else "float32")
