"""What must change above the dispatch mode, and so for the whole process, while any thread is in the mode.

PyTorch takes attention and rms_norm apart before a dispatch mode sees them, and in other ways on each device.
So they get kernels of their own, which act as PyTorch's do for a thread that is not in the mode.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

import torch
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack, _pop_mode_temporarily

from .._operators.torch_autograd import is_plain
from .attention import attend
from .layers import require_normalized
from .mode import Mode
from .operators import OVERRIDES, Operator, run_composite
from .rules import REFUSALS, Tensor, require, work_dtype

_lock = threading.Lock()
_users = 0
_undo = ExitStack()


@contextmanager
def overridden() -> Iterator[None]:
    global _users, _undo
    with _lock:
        if _users == 0:
            _undo = _override()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _undo.close()


def _override() -> ExitStack:
    with ExitStack() as undo:
        # A compiled function has kernels of its own, and so has the fast path of nn.MultiheadAttention.
        undo.enter_context(torch.compiler.set_stance("force_eager"))
        undo.callback(torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled())
        torch.backends.mha.set_fastpath_enabled(False)
        library = undo.enter_context(torch.library._scoped_library("aten", "IMPL"))
        for operator, kernel in OVERRIDES.items():
            for key in ("AutogradCPU", "AutogradCUDA"):
                library.impl(operator, kernel, key)
        return undo.pop_all()


def _attention(mode: Mode, *arguments: Any, **keywords: Any) -> Tensor:
    require(mode.blocks[-1].matmul, "it is left to PyTorch")
    tensors = [each for each in arguments if isinstance(each, torch.Tensor)]
    require(not any(each.is_nested or each.is_meta for each in tensors), "it has no plain values")
    # Without gradients or dropout it uses only safe operators, and is faster if the mode does not watch them.
    is_watched = (
        torch.is_grad_enabled() or any(arguments[4:5]) or _get_current_dispatch_mode_stack() != [mode]
    )
    with nullcontext() if is_watched or not all(map(is_plain, tensors)) else _pop_mode_temporarily():
        return attend(*arguments, **keywords)


def _rms_norm(
    _: Mode, x: Tensor, shape: Sequence[int], weight: Tensor = None, eps: float | None = None
) -> Tensor:
    require(x.is_floating_point(), "it is not of floats")
    require_normalized(x, shape, weight)
    wide = x.to(work_dtype(x.dtype))
    mean_square = (wide * wide).mean(tuple(range(-len(shape), 0)), keepdim=True)
    result = wide * (mean_square + (torch.finfo(wide.dtype).eps if eps is None else eps)).rsqrt()
    return (result if weight is None else result * weight).to(x.dtype)


def _in_mode_or_as_usual(operator: Operator, rule: Any, *arguments: Any, **keywords: Any) -> Tensor:
    if (mode := Mode.current()) is not None:
        try:
            return rule(mode, *arguments, **keywords)
        except REFUSALS:
            pass  # PyTorch raises its own error, or the mode sees the operators that it chooses.
    return run_composite(operator, *arguments, **keywords)


for _name, _rule in (("scaled_dot_product_attention", _attention), ("rms_norm", _rms_norm)):
    _operator = getattr(torch.ops.aten, _name).default
    OVERRIDES[_operator] = partial(_in_mode_or_as_usual, _operator, _rule)
