"""Softmax, norms, losses and the rarer activations."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch._decomp import decomposition_table

from .. import _core
from .library import Formula, reduce
from .rules import COMPOSITES, KERNELS, Tensor, composite, kernel, require, work_dtype


def _with_an_axis(x: Tensor) -> Tensor:
    return x if x.ndim > 0 else x.view(1)


def _softmax(is_log: bool, x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    dtype = "float32" if half_to_float else None
    result = _core.softmax(is_log, _with_an_axis(x), dim, None, dtype, None, None)
    return result if x.ndim > 0 else result.view(())


def _softmax_backward(is_log: bool, gradient: Tensor, output: Tensor, dim: int, dtype: Any) -> Tensor:
    arrays = _with_an_axis(gradient), _with_an_axis(output)
    return _core.softmax_backward(is_log, *arrays, dim, None, dtype, None, None).view(output.shape)


for _name, _is_log in (("_softmax", False), ("_log_softmax", True)):
    KERNELS[_name] = partial(_softmax, _is_log)
    KERNELS[f"{_name}_backward_data"] = partial(_softmax_backward, _is_log)


@kernel("_safe_softmax")
def _safe_softmax(x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    x = x.to(dtype or x.dtype)
    return _core.softmax(False, _with_an_axis(x), dim, x != -math.inf, None, None, None).view(x.shape)


def require_normalized(x: Tensor, shape: Sequence[int], *parameters: Tensor | None) -> None:
    shapes = (x.shape[x.ndim - len(shape) :], *(each.shape for each in parameters if each is not None))
    require(shape and all(each == tuple(shape) for each in shapes), "its shapes do not match")


def _as_rows(x: Tensor | None, shape: Sequence[int]) -> Tensor | None:
    return x if x is None or len(shape) == 1 else x.flatten(-len(shape))


@kernel("native_layer_norm")
def _layer_norm(x: Tensor, shape: Sequence[int], weight: Tensor, bias: Tensor, eps: float) -> Any:
    require_normalized(x, shape, weight, bias)
    rows, work = _as_rows(x, shape), work_dtype(x.dtype)
    result = _core.normalize(True, rows, _as_rows(weight, shape), _as_rows(bias, shape), eps, None, None)
    axes = tuple(range(-len(shape), 0))
    spread = reduce("var", x, axes, True, dtype=work).add_(eps)
    mean = reduce("mean", x, axes, True, dtype=work)
    return result.view(x.shape), mean, Formula("rsqrt", (spread,)).evaluate(spread)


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


@composite("nll_loss_backward", "nll_loss2d_backward")
def _nll_loss_backward(
    gradient: Tensor, x: Tensor, target: Tensor, weight: Tensor, reduction: int, ignored: int, total: Tensor
) -> Tensor:
    """PyTorch's decomposition would pass over the whole result three times."""
    is_mean, class_axis = reduction == 1, min(x.ndim - 1, 1)
    is_kept = target != ignored
    classes = target.long().where(is_kept, 0)
    slopes = -gradient / total if is_mean else -gradient
    slopes = (slopes if weight is None else slopes * weight[classes]).where(is_kept, 0)
    return x.new_zeros(x.shape).scatter_(
        class_axis, classes.unsqueeze(class_axis), slopes.unsqueeze(class_axis)
    )


# PyTorch's own decompositions of these use only operators that the mode knows.
for _name in (
    "nll_loss_forward nll_loss2d_forward mse_loss mse_loss_backward smooth_l1_loss smooth_l1_loss_backward "
    "huber_loss huber_loss_backward binary_cross_entropy binary_cross_entropy_backward "
    "binary_cross_entropy_with_logits soft_margin_loss soft_margin_loss_backward xlogy "
    "native_group_norm native_group_norm_backward native_batch_norm native_batch_norm_backward "
    "leaky_relu leaky_relu_backward elu elu_backward softplus softplus_backward mish mish_backward glu "
    "glu_backward log_sigmoid_forward log_sigmoid_backward hardswish hardswish_backward hardsigmoid "
    "hardsigmoid_backward logaddexp logit logit_backward trace"
).split():
    _packet = getattr(torch.ops.aten, _name)
    COMPOSITES[_name] = decomposition_table[_packet.Tensor if _name == "xlogy" else _packet.default]
