"""Optimizers take the same steps on every device."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from .mode import Mode
from .rules import COMPOSITES, Number, Tensor


@contextmanager
def one_default_form() -> Iterator[None]:
    """Makes `foreach=None` False for the length of each step in the mode.

    It would choose the `foreach` form on a GPU alone, in which some optimizers take other steps.
    """
    changed: dict[Any, list[dict[str, Any]]] = {}

    def choose(optimizer: Any, *_: Any) -> None:
        for group in optimizer.param_groups if Mode.current() else ():
            if group.get("foreach", False) is None:
                changed.setdefault(optimizer, []).append(group)
                group["foreach"] = False

    def restore(optimizer: Any, *_: Any) -> None:
        for group in changed.pop(optimizer, ()):
            group["foreach"] = None

    with register_optimizer_step_pre_hook(choose), register_optimizer_step_post_hook(restore):
        try:
            yield
        finally:
            for optimizer in list(changed):  # Their steps raised.
                restore(optimizer)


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
    """Adam with `fused=True`, in the steps that it takes without."""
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
