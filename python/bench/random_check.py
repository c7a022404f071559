"""Checks some of a call's results against PyTorch's in float64 or int64."""

import math
import random
from dataclasses import replace
from typing import Any

import torch
from random_cases import RandomCase
from random_contenders import in_pytorch

# PyTorch has few functions for these types. Their inputs are small enough to be read as signed, and their
# sums and products wrap alike.
_SIGNED = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}


def _widened(x: torch.Tensor) -> torch.Tensor:
    x = x.view(_SIGNED.get(x.dtype, x.dtype))
    return x.double() if x.is_floating_point() else x.long()


def _is_close(case: RandomCase, ours: torch.Tensor, expected: torch.Tensor, count: int) -> bool:
    found, wanted = _widened(ours).item(), expected.item()
    if not ours.is_floating_point():
        return bool(found == wanted)
    limits = torch.finfo(ours.dtype)
    if math.isinf(found):
        return bool(math.copysign(1, found) * wanted >= limits.max)
    # The terms of a sum cancel, so its error goes by their size and not by its own.
    scale = math.sqrt(count) if case.operation in ("sum", "dot", "cumulative_sum") else 0.1
    accumulated = (1e-9 if ours.dtype == torch.float64 else 1e-5) * (abs(wanted) + scale)
    return bool(abs(found - wanted) <= limits.eps * abs(wanted) + accumulated)


def _is_right_at(case: RandomCase, inputs: list[torch.Tensor], results: list[Any], index: list[int]) -> bool:
    """Checks the result that the input at `index` goes into. That of a scan is the reduction of a prefix."""
    values: list[int | slice] = [*index]
    for axis in case.axes:
        values[axis] = slice(index[axis] + 1 if case.is_scan else None)
    lines = [_widened(x[tuple(values)]).reshape(-1) for x in inputs]
    flat = replace(
        case,
        operation=case.operation.removeprefix("cumulative_"),
        shape=(len(lines[0]),),
        axes=(0,),
        dtype=str(lines[0].dtype).removeprefix("torch."),
    )
    expected = in_pytorch(flat)(*lines)
    place = tuple(i for axis, i in enumerate(index) if case.is_scan or axis not in case.axes)
    return all(
        _is_close(case, ours[place], wanted, flat.size)
        for ours, wanted in zip(results, expected if len(results) == 2 else [expected], strict=True)
    )


def is_right(case: RandomCase, inputs: list[torch.Tensor], results: list[torch.Tensor]) -> bool:
    """Checks the first result, the last, and some between. `minmax` has two arrays of results."""
    generator = random.Random(str(case))
    indices = [[extent - 1 for extent in case.shape]]
    if len(case.axes) < len(case.shape):
        indices.append([0] * len(case.shape))
        indices += [[generator.randrange(extent) for extent in case.shape] for _ in range(3)]
    return all(_is_right_at(case, inputs, results, index) for index in indices)
