"""The library's calls as rules make them: directly, since the mode runs beneath autograd."""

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
        name, x, axis, keepdims, by, group_count, None, None, skip_nan, empty, None, None, dtype, False, factor,
        correction,
    )  # fmt: skip


class Formula(NamedTuple):
    """An element-wise step of ops/formulas.hpp. A rule may return one, which can then be written in place."""

    name: str
    operands: tuple[Tensor | Number, ...]
    """Its x, y and `scale`."""
    constant: Number = 0.0

    def evaluate(self, target: Tensor = None) -> Tensor:
        operands = self.operands
        first = like = operands[0]
        if not _are_alike_floats(operands):
            like, operands = _promoted(operands)
            first = operands[0]
        if target is None:
            target = torch.empty_like(
                like
            )  # As in PyTorch, the result keeps the order of the axes in memory.
        _, y, scale, *_ = *operands, None, None
        return _core.elementwise(self.name, scale, first, y, None, target, self.constant)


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
    device = next((each.device for each in tensors if not each.is_cpu), tensors[0].device)
    require(all(each.device == device or each.ndim == 0 for each in tensors), "its tensors' devices differ")
    dtype = result_dtype(*operands)
    require(not dtype.is_complex, "it is complex")
    dtype = dtype if dtype.is_floating_point else torch.get_default_dtype()
    converted = tuple(
        each.to(device, dtype if each.dtype == dtype else work_dtype(dtype))
        if isinstance(each, torch.Tensor)
        else torch.full((), each, dtype=work_dtype(dtype), device=device)
        for each in operands
    )
    whole = torch.broadcast_tensors(*converted)[0].shape
    like = next((each for each in converted if each.shape == whole and each.dtype == dtype), None)
    return torch.empty(whole, dtype=dtype, device=device) if like is None else like, converted


def result_dtype(*operands: Tensor | Number) -> Any:
    """PyTorch's promotion, for one to three operands. Only the first two may be numbers."""
    if len(operands) < 3:
        return torch.result_type(operands[0], operands[-1])
    first, second, third = sorted(operands, key=lambda each: each.ndim > 0)
    if second.ndim > 0 and first.ndim == 0:  # Those of one kind are promoted together first.
        first, third = third, first
    pair = first.new_empty((1,) * min(first.ndim + second.ndim, 1), dtype=torch.result_type(first, second))
    return torch.result_type(pair, third)
