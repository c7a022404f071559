"""The gradients of softmax, the norms and cross-entropy, which are the library's fused backward calls."""

from .._operators.backend import Backend
from .._operators.calls import Call
from .._types import Array


def _softmax(backend: Backend, call: Call, result: Array, cotangent: Array) -> dict[str, Array]:
    values = {"where": call.arrays.get("where"), **call.options, "dtype": backend.dtype_of(call.first)}
    return {"x": backend.call(f"{call.name}_backward", output=result, grad_output=cotangent, **values)}


def _from_arguments(backend: Backend, call: Call, result: Array, cotangent: Array) -> dict[str, Array]:
    backward = Call.of(f"{call.name}_backward", {**call.arrays, "grad_output": cotangent, **call.options})
    roles = [role for role in ("x", "logits", "weight", "bias") if role in call.arrays]
    return dict(zip(roles, backend.bind(backward), strict=True))


PULLBACKS = {
    **dict.fromkeys(("softmax", "log_softmax"), _softmax),
    **dict.fromkeys(("rms_norm", "layer_norm", "cross_entropy"), _from_arguments),
}
