"""PyTorch's tensors."""

import sys

import torch
from torch.autograd.forward_ad import unpack_dual
from torch.jit import is_tracing
from torch.utils.dlpack import to_dlpack

from .._dtypes import NAMES
from .._types import Array
from .base import Framework, Refused

_OLDEST_VERSION = (2, 3)  # The first with uint16, uint32 and uint64.


class PyTorch(Framework):
    allocator_knows_capture = True
    exchange_table = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)

    def __init__(self) -> None:
        self._dtypes = {name: getattr(torch, name) for name in NAMES}

    def validate(self, array: Array, role: str, writes: bool) -> Array:
        if array.requires_grad and torch.is_grad_enabled():
            raise TypeError(
                f"{role} requires grad, and warpfold records none; pass {role}.detach(), "
                "or call it inside a torch.autograd.Function"
            )
        if is_tracing() or _is_in_make_fx():
            raise TypeError(
                f"{role} is being traced, and the trace would not hold this call; "
                "wrap the call in a torch.library custom operator"
            )
        if unpack_dual(array).tangent is not None:
            raise TypeError(
                f"{role} has a forward-mode tangent, which warpfold would drop; pass {role}.detach(), "
                "or call it inside a torch.autograd.Function"
            )
        if array.is_neg():  # A view that stores the opposite of its values.
            if writes:
                raise ValueError(f"{role} is a negated view; pass a plain tensor, or leave it out")
            return array.resolve_neg()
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
            return like.new_empty(shape, dtype=self._dtypes[dtype])
        device = like.device
        chosen = torch.cuda.ExternalStream(stream, device) if stream else torch.cuda.default_stream(device)
        # On exit, torch.cuda.stream alone would make a context on the device that was current before.
        with torch.cuda.device(device), torch.cuda.stream(chosen):
            return self.empty(like, shape, dtype, None)

    def mark_written(self, array: Array) -> None:
        # A backward pass that saved the old values then raises, as after any in-place operation.
        if not array.is_inference():
            torch.autograd.graph.increment_version(array)


def _is_in_make_fx() -> bool:
    # The stacks of modes are no shortcut: both are empty in a backward pass that is traced before dispatch.
    tracer = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return tracer is not None and tracer.get_innermost_proxy_mode() is not None


def framework_of(array_type: type[torch.Tensor]) -> Framework:
    if tuple(map(int, torch.__version__.split(".")[:2])) < _OLDEST_VERSION:
        oldest = ".".join(map(str, _OLDEST_VERSION))
        return Refused(f"{{0}} is a tensor of PyTorch {torch.__version__}; install PyTorch {oldest} or newer")
    if array_type.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return Refused(
            f"{{0}} is a {array_type.__name__}, which wraps its values; pass the plain tensor inside it"
        )
    return PyTorch()
