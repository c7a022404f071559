"""The library's calls as rules make them: directly, since the mode runs beneath autograd."""

import math
from typing import Any, NamedTuple

import torch

from .. import _core
from .rules import Number, Tensor, require, work_dtype


def reduce(
    name: str,
    x: Tensor,
    axis: Any = None,
    keepdims: bool = False,
    *,
    by: Tensor = None,
    group_count: int | None = None,
    skip_nan: bool = False,
    empty: float | None = None,
    dtype: Any = None,
    factor: Tensor = None,
    correction: float = 0.0,
) -> Tensor:
    return _core.reduce(
        name, x, axis, keepdims, by, group_count, None, None, skip_nan, empty, None, None,
        dtype, False, factor, None, correction,
    )  # fmt: skip


class Formula(NamedTuple):
    """An element-wise step of ops/formulas.hpp. A rule may return one, which can then be written in place."""

    name: str
    operands: tuple[Tensor | Number, ...]
    """Its x, y and `scale`, without those that it does not read."""
    constant: Number = 0.0

    def evaluate(self, target: Tensor = None) -> Tensor:
        like, operands = self.operands[0], self.operands
        if not _are_alike_floats(operands):
            like, operands = _promoted(operands)
        if target is None:
            target = torch.empty_like(like)  # As in PyTorch, it keeps the order of the axes in memory.
        # Where there are two, the formula reads the second as either y or `scale`.
        y, scale = (operands[1], operands[-1]) if len(operands) > 1 else (None, None)
        return _core.elementwise(self.name, scale, operands[0], y, None, target, self.constant)


def _are_alike_floats(operands: tuple[Tensor | Number, ...]) -> bool:
    first = operands[0]
    if not isinstance(first, torch.Tensor) or not first.is_floating_point():
        return False
    for each in operands[1:]:
        if not isinstance(each, torch.Tensor) or each.dtype != first.dtype or each.shape != first.shape:
            return False
    return len(operands) == 1 or first.ndim > 0  # Tensors with no axes may be on different devices.


def _promoted(operands: tuple[Tensor | Number, ...]) -> tuple[Tensor, tuple[Tensor, ...]]:
    """A tensor with the result's shape, type and device, and the operands as floats on that device."""
    tensors = [each for each in operands if isinstance(each, torch.Tensor)]
    require(tensors, "it has only numbers")
    device = next((each.device for each in tensors if not each.is_cpu), tensors[0].device)
    require(all(each.device == device or each.ndim == 0 for each in tensors), "its tensors' devices differ")
    dtype = result_dtype(*operands)
    require(not dtype.is_complex, "it is complex")
    dtype = dtype if dtype.is_floating_point else torch.get_default_dtype()
    work = work_dtype(dtype)

    def converted(value: Tensor | Number) -> Tensor:
        if isinstance(value, torch.Tensor):
            return value.to(device, dtype if value.dtype == dtype else work)
        overflows = abs(value) > torch.finfo(work).max
        return torch.full((), value * math.inf if overflows else value, dtype=work, device=device)

    floats = tuple(map(converted, operands))
    whole = torch.broadcast_tensors(*floats)[0].shape
    like = next((each for each in floats if each.shape == whole and each.dtype == dtype), None)
    return torch.empty(whole, dtype=dtype, device=device) if like is None else like, floats


def result_dtype(*operands: Tensor | Number) -> Any:
    """PyTorch's promotion, for up to two tensors or numbers, or for three tensors."""
    if len(operands) < 3:
        return torch.result_type(operands[0], operands[-1])
    # Tensors with no axes count for less, so two of one kind are promoted together first.
    first, second, third = sorted(operands, key=lambda each: each.ndim > 0)
    if second.ndim > 0:
        first, third = third, first
    pair = second.new_empty((1,) * min(second.ndim, 1), dtype=torch.result_type(first, second))
    return torch.result_type(pair, third)
