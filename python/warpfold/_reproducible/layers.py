"""Softmax, the losses and the rarer activations."""

import math
from functools import partial
from typing import Any

import torch

from .. import _core
from .rules import (
    COMPOSITES,
    KERNELS,
    Number,
    Tensor,
    composite,
    decomposition_of,
    kernel,
    require,
    require_all,
    widened,
)


def _softmax(is_log: bool, x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    dtype = "float32" if half_to_float else None
    result = _core.softmax(is_log, torch.atleast_1d(x), dim, None, dtype, None, None)
    return result if x.ndim > 0 else result.view(())


def _softmax_backward(is_log: bool, gradient: Tensor, output: Tensor, dim: int, dtype: Any) -> Tensor:
    arrays = torch.atleast_1d(gradient), torch.atleast_1d(output)
    return _core.softmax_backward(is_log, *arrays, dim, None, dtype, None, None).view(output.shape)


for _name, _is_log in (("_softmax", False), ("_log_softmax", True)):
    KERNELS[_name] = partial(_softmax, _is_log)
    KERNELS[f"{_name}_backward_data"] = partial(_softmax_backward, _is_log)


@kernel("_safe_softmax")
def _safe_softmax(x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    x = x.to(dtype or x.dtype)
    return _core.softmax(False, torch.atleast_1d(x), dim, x != -math.inf, None, None, None).view(x.shape)


@composite("nll_loss_backward", "nll_loss2d_backward")
def _nll_loss_backward(
    gradient: Tensor, x: Tensor, target: Tensor, weight: Tensor, reduction: int, ignored: int, total: Tensor
) -> Tensor:
    """PyTorch's decomposition would pass over the whole result three times."""
    is_mean, class_axis = reduction == 1, min(x.ndim - 1, 1)
    is_kept = target.long() != ignored
    classes = target.long().where(is_kept, 0)
    slopes = -gradient / total if is_mean else -gradient
    slopes = (slopes if weight is None else slopes * weight[classes]).where(is_kept, 0)
    return x.new_zeros(x.shape).scatter_(
        class_axis, classes.unsqueeze(class_axis), slopes.unsqueeze(class_axis)
    )


@composite("nll_loss_forward", "nll_loss2d_forward")
def _nll_loss(x: Tensor, target: Tensor, *arguments: Any) -> Any:
    require(target.dtype in (torch.int64, torch.uint8), "its targets are not int64")
    require(x.ndim == 1 or target.shape == (len(x), *x.shape[2:]), "its targets have the wrong shape")
    return decomposition_of("nll_loss2d_forward" if x.ndim > 2 else "nll_loss_forward")(
        x, target.long(), *arguments
    )


@composite("binary_cross_entropy")
def _binary_cross_entropy(x: Tensor, target: Tensor, *arguments: Any) -> Tensor:
    require_all((x >= 0) & (x <= 1) & (target >= 0) & (target <= 1), "a value is not between 0 and 1")
    return decomposition_of("binary_cross_entropy")(x, target, *arguments)


@composite("leaky_relu_backward")
def _leaky_relu_backward(gradient: Tensor, x: Tensor, slope: Number, x_is_result: bool) -> Tensor:
    require(slope >= 0 or not x_is_result, "the sign of its argument is lost")
    return gradient.where(x > 0, gradient * slope)


@composite("log_sigmoid_forward")
def _log_sigmoid(x: Tensor) -> Any:
    """The second result is for the backward pass, whose decomposition does not use it."""
    wide = widened(x)
    return (wide.clamp(max=0) - (-wide.abs()).exp().log1p()).to(x.dtype).contiguous(), x.new_empty(0)


# PyTorch's decompositions of these are the same for every device, and use only operators that the mode knows.
DECOMPOSED = """
    mse_loss mse_loss_backward smooth_l1_loss smooth_l1_loss_backward huber_loss huber_loss_backward
    binary_cross_entropy_backward binary_cross_entropy_with_logits soft_margin_loss soft_margin_loss_backward
    xlogy leaky_relu elu elu_backward softplus softplus_backward mish mish_backward glu glu_backward
    log_sigmoid_backward hardswish hardswish_backward hardsigmoid hardsigmoid_backward logaddexp logit
    logit_backward trace
"""
COMPOSITES.update({name: decomposition_of(name) for name in DECOMPOSED.split()})
