"""Our derivatives, as a node of PyTorch's autograd."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from .. import _derivatives
from .._derivatives.linear import abstract
from .._frameworks.abstract import Abstract
from .._frameworks.torch_ import is_in_forward_mode, is_transformed
from .._types import Array
from .backend import Backend
from .calls import Call
from .torch_tape import Tape, Tensors

Compute = Callable[[], Sequence[Array]]

PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


def is_plain(tensor: Array) -> bool:
    """Whether it has values of its own, which the extension can read."""
    return (
        type(tensor) in PLAIN_TYPES
        and not tensor.is_meta
        and not torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    )


def needs_recording(call: Call) -> bool:
    needs_grad = torch.is_grad_enabled() and any(array.requires_grad for array in call.arrays.values())
    return needs_grad or is_in_forward_mode()


class Plan:
    """All that a node keeps of a call but tensors. Calls that differ only in their values may share one."""

    def __init__(self, backend: Backend, call: Call, is_shared: bool = False) -> None:
        self._backend, self._operation, self._options = backend, call.operation, call.options
        self._roles = tuple(call.arrays)
        self._needed = tuple(role for role, array in call.arrays.items() if array.requires_grad)
        self._apply = _apply_of(call.name)
        self._is_shared = is_shared
        self._tape: Tape | None = None

        # What is not saved may be freed, or changed in place, before the backward pass. Positions count the
        # arrays and then the results.
        unread = _derivatives.unread_role(call, self._needed)
        self._unsaved: dict[int, Abstract] = {}
        if unread is not None:
            self._unsaved[self._roles.index(unread)] = abstract(backend, call.arrays[unread])
        self._must_describe_results = not _derivatives.reads_results(call, self._needed)

    def record(self, arrays: Iterable[Array], compute: Compute) -> list[Array]:
        """Computes the call, and gives its results to autograd."""
        if not torch._C._are_functorch_transforms_active():
            return list(self._apply(self, compute, *arrays))

        # This is inside one level of torch.func. A node turns both modes off, which would hide the call from
        # the outer levels.
        modes = torch.is_grad_enabled(), forward_ad._is_fwd_grad_enabled()

        def compute_for_outer_levels() -> Sequence[Array]:
            with torch.set_grad_enabled(modes[0]), forward_ad._set_fwd_grad_enabled(modes[1]):
                return compute()

        with enable_single_level_autograd_function():
            return list(self._apply(self, compute_for_outer_levels, *arrays))

    def to_save(self, tensors: Sequence[Array]) -> Tensors:
        if self._must_describe_results:
            results = range(len(self._roles), len(tensors))
            self._unsaved = self._unsaved | {i: abstract(self._backend, tensors[i]) for i in results}
            self._must_describe_results = False
        saved: list[Array | None] = list(tensors)
        for position in self._unsaved:
            saved[position] = None
        return saved

    def gradients(self, saved: Tensors, cotangents: Tensors) -> Tensors:
        tensors = (*saved, *cotangents)
        is_watched = torch.is_grad_enabled() or is_transformed() or is_in_forward_mode()
        if not self._is_shared or is_watched or not all(map(is_plain, cotangents)):
            return self._pull_back(tensors)
        if self._tape is None:
            self._tape = Tape(self._pull_back, tensors)
        return self._tape.replay(tensors)

    def _pull_back(self, tensors: Tensors) -> Tensors:
        known = [self._unsaved.get(position, tensor) for position, tensor in enumerate(tensors)]
        call, others = self._call_and_others(known)
        results, cotangents = others[: len(others) // 2], others[len(others) // 2 :]
        gradients = _derivatives.pull_back(self._backend, call, results, cotangents, self._needed)
        return [gradients.get(role) for role in self._roles]

    def tangents(self, tensors: Sequence[Array], tangents: Tensors) -> Tensors:
        given = {role: each for role, each in zip(self._roles, tangents, strict=True) if each is not None}
        # Forward mode is off here, but an outer level of torch.func needs it. This level must not see the
        # arguments' tangents again.
        with forward_ad._set_fwd_grad_enabled(True):
            call, results = self._call_and_others([torch._unpack_dual(each, 0).primal for each in tensors])
            pushed = _derivatives.push_forward(self._backend, call, results, given)
        return [
            torch.zeros_like(result) if tangent is None and result.is_floating_point() else tangent
            for result, tangent in zip(results, pushed, strict=True)
        ]

    def _call_and_others(self, tensors: list[Array]) -> tuple[Call, list[Array]]:
        arrays = dict(zip(self._roles, tensors, strict=False))
        return Call(self._operation, arrays, self._options), tensors[len(arrays) :]


def _with_values(tensor: Array | None) -> Array | None:
    """Autograd may pass a sparse gradient, or one that is known to be zero and has no memory."""
    if tensor is None:
        return None
    if tensor._is_zerotensor():
        return torch.zeros(tensor.shape, dtype=tensor.dtype, device=tensor.device)
    return tensor.to_dense() if tensor.is_sparse else tensor


class _Node(torch.autograd.function._SingleLevelFunction):  # type: ignore[misc, unused-ignore]
    """This skips autograd.Function and derives from its base class. Function.apply would pass the call to
    torch.func, but an operator's autograd kernel already runs inside torch.func.
    """

    # Compiled autograd needs this, and the base lacks it.
    _compiled_autograd_key = staticmethod(torch.autograd.Function._compiled_autograd_key)

    @staticmethod
    def forward(ctx: Any, plan: Plan, compute: Compute, *arrays: Array) -> tuple[Array, ...]:
        results = compute()
        tensors = (*arrays, *results)
        ctx.plan = plan
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*plan.to_save(tensors))
        ctx.save_for_forward(*tensors)
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *cotangents: Array | None) -> tuple[Array | None, ...]:
        # Dynamo traces this method if a compiled function calls backward() on a result of eager code.
        if torch.compiler.is_dynamo_compiling():
            from .dynamo import run_eagerly

            return run_eagerly(_Node.backward, ctx, *cotangents)  # type: ignore[no-any-return, unused-ignore]
        return None, None, *ctx.plan.gradients(ctx.saved_tensors, list(map(_with_values, cotangents)))

    @staticmethod
    def jvp(ctx: Any, _plan: None, _compute: None, *tangents: Array | None) -> tuple[Array | None, ...]:
        return tuple(ctx.plan.tangents(ctx.saved_tensors, list(map(_with_values, tangents))))


@cache
def _apply_of(name: str) -> Any:
    """Each operation has a subclass, whose name appears in a tensor's grad_fn."""
    node: Any = type(f"Warpfold{name.title().replace('_', '')}", (_Node,), {})
    return node.apply
