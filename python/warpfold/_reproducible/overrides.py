"""What must change above the dispatch mode, and so for the whole process, while any thread is in the mode.

PyTorch takes a few operators apart before a dispatch mode sees them, in ways that depend on the device or the
sizes. They get kernels of their own, which act as PyTorch's do for a thread that is not in the mode.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial, reduce
from typing import Any
from unittest.mock import patch

import torch
from torch.backends import opt_einsum
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack, _pop_mode_temporarily

from .._frameworks.torch_ import is_in_forward_mode
from .._operators.torch_autograd import PLAIN_TYPES
from .attention import attend
from .mode import Mode, is_dense
from .norms import normalized, require_normalized
from .operators import OVERRIDES, Operator, run_composite
from .optimizers import one_default_form
from .rules import REFUSALS, Tensor, require, widened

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
        # opt_einsum orders products by their sizes. Its `flags` function cannot restore a setting of False.
        undo.enter_context(patch.object(opt_einsum, "enabled", False))
        undo.enter_context(one_default_form())
        library = undo.enter_context(torch.library._scoped_library("aten", "IMPL"))
        for operator, kernel in OVERRIDES.items():
            for key in ("AutogradCPU", "AutogradCUDA"):
                library.impl(operator, kernel, key)
        return undo.pop_all()


def _needs_watching(mode: Mode) -> bool:
    """Without derivatives, a rule that uses only safe operators may run outside the mode, which is faster."""
    return bool(
        torch.is_grad_enabled()
        or is_in_forward_mode()
        or torch._C._are_functorch_transforms_active()
        or _get_current_dispatch_mode_stack() != [mode]
    )


def _attention(mode: Mode, *arguments: Any, **keywords: Any) -> Tensor:
    require(mode.blocks[-1].matmul, "it is left to PyTorch")
    has_dropout = any(arguments[4:5])
    is_watched = has_dropout or _needs_watching(mode)
    with nullcontext() if is_watched else _pop_mode_temporarily():
        return attend(is_watched, *arguments, **keywords)


def _layer_norm(
    mode: Mode,
    x: Tensor,
    shape: Sequence[int],
    weight: Tensor = None,
    bias: Tensor = None,
    eps: float = 1e-5,
    *_: Any,
) -> Tensor:
    """PyTorch's own definition would also compute the statistics that only a backward pass needs."""
    require(not _needs_watching(mode), "it may be differentiated")
    with _pop_mode_temporarily():
        return normalized(x, shape, weight, bias, eps)


def _rms_norm(
    _: Mode, x: Tensor, shape: Sequence[int], weight: Tensor = None, eps: float | None = None
) -> Tensor:
    require(x.is_floating_point(), "it is not of floats")
    require_normalized(x, shape, weight)
    wide = widened(x)
    mean_square = (wide * wide).mean(tuple(range(-len(shape), 0)), keepdim=True)
    result = wide * (mean_square + (torch.finfo(wide.dtype).eps if eps is None else eps)).rsqrt()
    return (result if weight is None else result * weight).to(x.dtype).contiguous()


def _vecdot(_: Mode, x: Tensor, y: Tensor, dim: int = -1) -> Tensor:
    require(x.is_floating_point() and x.dtype == y.dtype, "it is not of floats of one type")
    return (x * y).sum(dim)


def _multi_dot(_: Mode, factors: Sequence[Tensor]) -> Tensor:
    ranks = [each.ndim for each in factors]
    require(len(ranks) > 1 and {*ranks[1:-1]} <= {2} and {*ranks} <= {1, 2}, "it is not of matrices")
    return reduce(torch.matmul, factors)


def _in_mode_or_as_usual(operator: Operator, rule: Any, *arguments: Any, **keywords: Any) -> Tensor:
    mode, tensors = Mode.current(), (each for each in arguments if isinstance(each, torch.Tensor))
    if mode and all(type(each) in PLAIN_TYPES and is_dense(each) and not each.is_meta for each in tensors):
        try:
            return rule(mode, *arguments, **keywords)
        except REFUSALS:
            pass  # PyTorch raises its own error, or the mode sees the operators that it chooses.
    return run_composite(operator, *arguments, **keywords)


_RULES = {
    "scaled_dot_product_attention": _attention,
    "layer_norm": _layer_norm,
    "rms_norm": _rms_norm,
    "linalg_vecdot": _vecdot,
    "linalg_multi_dot": _multi_dot,
}
for _name, _rule in _RULES.items():
    _operator = getattr(torch.ops.aten, _name).default
    OVERRIDES[_operator] = partial(_in_mode_or_as_usual, _operator, _rule)
