"""Ranges and random draws on the CPU, whose arithmetic in PyTorch depends on the instruction set."""

import math
from typing import Any

import torch

from .rules import Number, Tensor, composite, kernel, require, safe_when, work_dtype


@safe_when("arange")
def _is_of_integers(*bounds: Number, dtype: Any = None, out: Tensor = None, **_: Any) -> bool:
    dtype = dtype if out is None else out.dtype
    return all(isinstance(each, int) for each in bounds) if dtype is None else not dtype.is_floating_point


def _steps(start: Number, step: Number, count: int, dtype: Any = None, **options: Any) -> Tensor:
    indices = torch.arange(count, **options).double()
    return (indices * step + start).to(dtype or torch.get_default_dtype())


@kernel("arange")
def _arange(*bounds: Number, **options: Any) -> Tensor:
    start, end, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    require(step != 0 and (end - start) / step >= 0, "its step does not lead to its end")
    return _steps(start, step, math.ceil((end - start) / step), **options)


@kernel("linspace")
def _linspace(start: Number, end: Number, count: int, **options: Any) -> Tensor:
    dtype = options.get("dtype") or torch.get_default_dtype()
    require(not dtype.is_complex, "it is complex")
    start, end = (float(each) if dtype.is_floating_point else int(each) for each in (start, end))
    result = _steps(start, (end - start) / max(count - 1, 1), count, **options)
    result[max(count - 1, 1) :].fill_(end)
    return result


def _is_float_on_cpu(x: Tensor) -> bool:
    return bool(x.is_cpu and x.is_floating_point())


@safe_when("uniform_")
def _is_unit_draw(x: Tensor, low: float = 0.0, high: float = 1.0, generator: Any = None) -> bool:
    return _is_float_on_cpu(x) and (low, high) == (0, 1)


@composite("uniform_")
def _uniform(x: Tensor, low: float = 0.0, high: float = 1.0, generator: Any = None) -> Any:
    if not _is_float_on_cpu(x) or not 0 <= high - low <= torch.finfo(x.dtype).max:
        return NotImplemented
    unit = torch.empty_like(x).uniform_(generator=generator)
    values = torch.add(x.new_full((), low), unit, alpha=high - low)
    return x.copy_(values.where(values != high, low))


# PyTorch fills a contiguous tensor with normal values in blocks of this many. It draws them one at a time for
# any other, in float64 with the C library.
_BLOCK = 16


@safe_when("normal_")
def _is_drawn_singly(x: Tensor, *_: Any, **__: Any) -> bool:
    return _is_float_on_cpu(x) and (x.numel() < _BLOCK or not x.is_contiguous())


@composite("normal_")
def _normal(x: Tensor, mean: float = 0.0, std: float = 1.0, generator: Any = None) -> Any:
    """Box and Muller's method on PyTorch's own draws, so that a seed gives nearly the same values."""
    if not _is_float_on_cpu(x) or not std >= 0:
        return NotImplemented

    def draw(count: int) -> Tensor:
        unit = x.new_empty(count, dtype=work_dtype(x.dtype)).uniform_(generator=generator)
        first, second = unit[: count - count % _BLOCK].view(-1, 2, _BLOCK // 2).unbind(1)
        radius, angle = (-2 * (1 - first).log()).sqrt(), 2 * math.pi * second
        return torch.stack([radius * angle.cos(), radius * angle.sin()], 1).view(-1) * std + mean

    flat = x.view(-1)
    values = draw(len(flat))
    flat[: len(values)] = values
    if len(values) < len(flat):
        flat[-_BLOCK:] = draw(_BLOCK)
    return x


@composite("randn")
def _randn(size: Any, generator: Any = None, **options: Any) -> Tensor:
    return torch.empty(size, **options).normal_(generator=generator)


@composite("randn_like")
def _randn_like(x: Tensor, generator: Any = None, **options: Any) -> Tensor:
    return torch.empty_like(x, **options).normal_(generator=generator)
