"""Adam with `fused=True`, in the steps that it takes without."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from .rules import COMPOSITES, Number, Tensor


def _adam(
    decays_weights: bool,
    parameters: Sequence[Tensor],
    gradients: Sequence[Tensor],
    means: Sequence[Tensor],
    squares: Sequence[Tensor],
    peaks: Sequence[Tensor],
    steps: Sequence[Tensor],
    *,
    lr: Tensor | Number,
    beta1: float,
    beta2: float,
    weight_decay: float,
    eps: float,
    amsgrad: bool,
    maximize: bool,
    grad_scale: Tensor = None,
    found_inf: Tensor = None,
) -> Any:
    if grad_scale is not None or found_inf is not None:
        return NotImplemented
    rate = float(lr)
    for i, step in enumerate(torch.stack(list(steps)).tolist()):
        parameter, gradient = parameters[i], -gradients[i] if maximize else gradients[i]
        if weight_decay != 0 and decays_weights:
            parameter.mul_(1 - rate * weight_decay)
        elif weight_decay != 0:
            gradient = gradient.add(parameter, alpha=weight_decay)
        means[i].lerp_(gradient, 1 - beta1)
        square = squares[i].mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
        if amsgrad:
            square = torch.maximum(peaks[i], square, out=peaks[i])
        divisor = (square.sqrt() / (1 - beta2**step) ** 0.5).add_(eps)
        parameter.addcdiv_(means[i], divisor, value=-rate / (1 - beta1**step))
    return None


COMPOSITES.update(_fused_adam_=partial(_adam, False), _fused_adamw_=partial(_adam, True))
