"""PyTorch's tensors."""

import sys
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils import _pytree
from torch.utils.dlpack import to_dlpack

from .._dtypes import NAMES
from .._operators.calls import bypass
from .._operators.table import Operation
from .._types import Array, Groups
from .base import Framework, Refused, Tracking, version_of

_OLDEST_VERSION = (2, 3)  # The first with uint16, uint32 and uint64.
HAS_OPERATORS = version_of(torch) >= (2, 7)

DTYPES = {name: getattr(torch, name, None) for name in NAMES}

# These subclasses have operators of their own, and would not pass ours on to the tensors inside them.
_CLOSED_WRAPPERS = ("MaskedTensor", "NestedTensor", "DTensor")

if HAS_OPERATORS:
    _Key = torch._C.DispatchKey
    _USUAL_KEYS = torch._C.DispatchKeySet(_Key.BackendSelect).add(_Key.ADInplaceOrView).raw_repr()

_pytree.register_pytree_node(
    Groups,
    lambda groups: ([groups.order, groups.offsets, groups.counts], list(groups.labels_shape)),
    lambda arrays, shape: Groups(arrays[0], arrays[1], arrays[2], tuple(shape)),
    serialized_type_name="warpfold.Groups",
    flatten_with_keys_fn=lambda groups: (
        [(_pytree.GetAttrKey(name), getattr(groups, name)) for name in ("order", "offsets", "counts")],
        list(groups.labels_shape),
    ),
)


def is_transformed() -> bool:
    """Whether a tracer, a dispatch mode or a transform such as vmap is watching this thread's operators."""
    return bool(torch._C._dispatch_tls_local_include_set().raw_repr() & ~_USUAL_KEYS)


def is_in_forward_mode() -> bool:
    return bool(forward_ad._current_level >= 0)


def _needs_operator(array: Array) -> bool:
    return bool(
        (array.requires_grad and torch.is_grad_enabled())
        or is_transformed()
        or is_in_forward_mode()
        or array.is_meta
        or array.ndim == 0  # PyTorch lets it have an axis.
    )


def _always(array: Array) -> bool:
    return True


class PyTorch(Framework):
    allocator_knows_capture = True
    exchange_table = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)

    def __init__(self) -> None:
        self.intercepts = _needs_operator if HAS_OPERATORS else _always

    def call(self, operation: Operation, arguments: tuple[Any, ...]) -> Any:
        if not HAS_OPERATORS:
            return bypass(operation, arguments, "warpfold records only from PyTorch 2.7 on; upgrade, or")
        # Registering the operators takes a moment, so it waits until one is needed.
        from .._operators.torch_calls import call

        self.call = call  # type: ignore[method-assign]
        return call(operation, arguments)

    def tracking_of(self, array: Array) -> Tracking | None:
        if array.requires_grad and torch.is_grad_enabled():
            return Tracking("requires grad", "pass {0}.detach()")
        if torch.jit.is_tracing() or _is_in_make_fx():
            return Tracking("is being traced", "wrap the call in a torch.library custom operator")
        if torch._C._functorch.is_functorch_wrapped_tensor(array):
            return Tracking("is inside a transform such as vmap", "make the call outside it")
        if array.is_meta:
            return Tracking("is a meta tensor", "pass a tensor with values")
        if is_in_forward_mode() and forward_ad.unpack_dual(array).tangent is not None:
            return Tracking("has a forward-mode tangent", "pass {0}.detach()")
        return None

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        # Such a view stores the opposite or the conjugate of its values.
        if array.is_neg() or array.is_conj():
            if writes:
                kind = "negated" if array.is_neg() else "conjugated"
                raise ValueError(f"{role} is a {kind} view; pass a plain tensor, or leave it out")
            return array.resolve_neg().resolve_conj()
        return array

    def export(self, array: Array, role: str, stream: int) -> object:
        try:
            return to_dlpack(array)
        except (BufferError, RuntimeError) as error:
            raise TypeError(
                f"{role} has no strided memory of its own; pass a dense tensor on the CPU or on CUDA, "
                "from outside torch.func's transforms"
            ) from error

    def aligned_copy(self, array: Array) -> Array:
        return array.clone()

    def current_stream(self, device: int) -> int:
        return int(torch.cuda.current_stream(device).cuda_stream)

    def to_device(self, values: Array, like: Array) -> Array:
        return torch.tensor(values.copy(), device=like.device)  # PyTorch refuses negative strides.

    def empty(self, like: Array, shape: tuple[int, ...], dtype: str, stream: int | None) -> Array:
        if stream is None:
            return like.new_empty(shape, dtype=DTYPES[dtype])
        device = like.device
        chosen = torch.cuda.ExternalStream(stream, device) if stream else torch.cuda.default_stream(device)
        # On exit, torch.cuda.stream alone would make a context on the device that was current before.
        with torch.cuda.device(device), torch.cuda.stream(chosen):
            return self.empty(like, shape, dtype, None)

    def mark_written(self, array: Array) -> None:
        # A backward pass that saved the old values then raises, as after any in-place operation.
        if not array.is_inference():
            torch.autograd.graph.increment_version(array)


class Wrappers(PyTorch):
    """Subclasses that handle operators themselves, as the tensors of PyTorch's tracers do."""

    def __init__(self, has_our_operators: bool) -> None:
        self.intercepts = _always if has_our_operators else None

    def tracking_of(self, array: Array) -> Tracking | None:
        return super().tracking_of(array) or Tracking(
            "handles its own operators", "pass the tensor inside {0}"
        )

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        raise TypeError(
            f"{role} is a {type(array).__name__}, which wraps its values; pass the plain tensor inside it"
        )


def _is_in_make_fx() -> bool:
    # The stacks of modes are no shortcut: both are empty in a backward pass that is traced before dispatch.
    tracer = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return tracer is not None and tracer.get_innermost_proxy_mode() is not None


def framework_of(array_type: type[torch.Tensor]) -> Framework:
    if version_of(torch) < _OLDEST_VERSION:
        oldest = ".".join(map(str, _OLDEST_VERSION))
        return Refused(f"{{0}} is a tensor of PyTorch {torch.__version__}; install PyTorch {oldest} or newer")
    if array_type.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return Wrappers(array_type.__name__ not in _CLOSED_WRAPPERS)
    return PyTorch()
