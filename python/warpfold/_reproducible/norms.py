"""The layer, group and batch norms. Their statistics stay in float32 or wider."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from .. import _core
from .library import Formula, reduce
from .rules import Tensor, composite, decomposition_of, kernel, require, widened, work_dtype


def require_normalized(x: Tensor, shape: Sequence[int], *parameters: Tensor | None) -> None:
    shapes = (x.shape[x.ndim - len(shape) :], *(each.shape for each in parameters if each is not None))
    require(shape and all(each == tuple(shape) for each in shapes), "its shapes do not match")


def _as_rows(x: Tensor | None, shape: Sequence[int]) -> Tensor | None:
    return x if x is None or len(shape) == 1 else x.flatten(-len(shape))


def normalized(x: Tensor, shape: Sequence[int], weight: Tensor, bias: Tensor, eps: float) -> Tensor:
    require_normalized(x, shape, weight, bias)
    rows, weight, bias = (_as_rows(each, shape) for each in (x, weight, bias))
    result = _core.normalize(True, rows, weight, bias, eps, None, None)
    return result if rows is x else result.view(x.shape)


@kernel("native_layer_norm")
def _layer_norm(x: Tensor, shape: Sequence[int], weight: Tensor, bias: Tensor, eps: float) -> Any:
    result, work = normalized(x, shape, weight, bias, eps), work_dtype(x.dtype)
    axes = tuple(range(-len(shape), 0))
    spread = reduce("var", x, axes, True, dtype=work).add_(eps)
    mean = reduce("mean", x, axes, True, dtype=work)
    return result, mean, Formula("rsqrt", (spread,)).evaluate(spread)


@kernel("native_layer_norm_backward")
def _layer_norm_backward(
    gradient: Tensor,
    x: Tensor,
    shape: Sequence[int],
    mean: Tensor,
    inverse_spread: Tensor,
    weight: Tensor,
    bias: Tensor,
    wanted: Sequence[bool],
) -> Any:
    """The library's own backward call needs eps, which PyTorch does not pass."""
    across, along = tuple(range(x.ndim - len(shape))), tuple(range(-len(shape), 0))
    gradient = gradient.to(mean.dtype)
    standard = (x.to(mean.dtype) - mean).mul_(inverse_spread)
    of_x = of_weight = of_bias = None
    if wanted[0]:
        weighted = gradient if weight is None else gradient * weight.to(mean.dtype)
        centred = weighted - reduce("mean", weighted, along, True)
        overlap = reduce("dot", weighted, along, True, factor=standard)
        Formula("addcmul", (centred, overlap, standard), -1 / max(math.prod(shape), 1)).evaluate(centred)
        of_x = centred.mul_(inverse_spread).to(x.dtype).contiguous()
    if wanted[1]:
        of_weight = reduce("dot", gradient, across, factor=standard).to(weight.dtype)
    if wanted[2]:
        of_bias = reduce("sum", gradient, across).to(bias.dtype)
    return of_x, of_weight, of_bias


def _by_channel(values: Tensor, x: Tensor) -> Tensor:
    return widened(values).view(-1, *[1] * (x.ndim - 2))


def _scaled_and_shifted(standard: Tensor, weight: Tensor | None, bias: Tensor | None, x: Tensor) -> Tensor:
    scaled = standard if weight is None else standard * _by_channel(weight, x)
    return (scaled if bias is None else scaled + _by_channel(bias, x)).to(x.dtype)


def _like(gradients: Sequence[Tensor | None], x: Tensor, weight: Tensor | None) -> Any:
    """Gives the gradients of x, the weight and the bias their types."""
    types = x.dtype, *[x.dtype if weight is None else weight.dtype] * 2
    return tuple(
        each if each is None else each.to(dtype) for each, dtype in zip(gradients, types, strict=True)
    )


# PyTorch's decompositions of these two forward passes take other steps on the CPU than on a GPU.
@composite("native_group_norm")
def _group_norm(
    x: Tensor, weight: Tensor, bias: Tensor, batch: int, channels: int, area: int, groups: int, eps: float
) -> Any:
    rows = widened(x).reshape(batch, groups, channels // groups * area)
    variance, mean = torch.var_mean(rows, -1, correction=0)
    inverse_spread = (variance + eps).rsqrt()
    standard = ((rows - mean.unsqueeze(-1)) * inverse_spread.unsqueeze(-1)).reshape(x.shape)
    return torch.empty_like(x).copy_(_scaled_and_shifted(standard, weight, bias, x)), mean, inverse_spread


@composite("native_group_norm_backward")
def _group_norm_backward(
    gradient: Tensor, x: Tensor, mean: Tensor, inverse_spread: Tensor, weight: Tensor, *sizes: Any
) -> Any:
    tensors = (
        widened(gradient).contiguous(),
        widened(x).contiguous(),
        mean,
        inverse_spread,
        widened(weight),
    )
    return _like(decomposition_of("native_group_norm_backward")(*tensors, *sizes), x, weight)


@composite("native_batch_norm")
def _batch_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    running_mean: Tensor,
    running_variance: Tensor,
    is_training: bool,
    momentum: float,
    eps: float,
) -> Any:
    require(x.is_floating_point() and x.numel() > 0, "it has no floats")
    wide = widened(x)
    variance, mean = widened(running_variance), widened(running_mean)
    if is_training:
        variance, mean = torch.var_mean(wide, (0, *range(2, x.ndim)), correction=0)
        count = x.numel() // len(mean)
        unbiased = variance * (count / (count - 1) if count > 1 else math.nan)
        for running, latest in ((running_mean, mean), (running_variance, unbiased)):
            if running is not None:
                running.copy_(widened(running).lerp(latest.to(work_dtype(running.dtype)), momentum))
    inverse_spread = (variance + eps).rsqrt()
    standard = (wide - _by_channel(mean, x)) * _by_channel(inverse_spread, x)
    return _scaled_and_shifted(standard, weight, bias, x), mean.clone(), inverse_spread


@composite("native_batch_norm_backward")
def _batch_norm_backward(gradient: Tensor, x: Tensor, weight: Tensor, *others: Any) -> Any:
    tensors = map(widened, (gradient, x, weight))
    return _like(decomposition_of("native_batch_norm_backward")(*tensors, *others), x, weight)
