"""Element-wise operators. One IEEE operation is safe as it is. Any other is a formula of the library."""

from functools import partial
from typing import Any

import torch

from .library import Formula, result_dtype
from .rules import HALVES, KERNELS, Number, Tensor, composite, kernel, require, safe_when, work_dtype

_REAL_TYPES = frozenset((torch.float32, torch.float64, torch.bool, torch.int32, torch.int64))


def _rounds_once(x: Tensor | Number, y: Tensor | Number) -> bool:
    """Devices differ in whether they round an operand to 16 bits first, and in their complex arithmetic."""
    x_type, y_type = getattr(x, "dtype", None), getattr(y, "dtype", None)
    if x_type in _REAL_TYPES and (y_type in _REAL_TYPES or type(y) in (float, int)):
        return True
    dtype = torch.result_type(x, y)
    return not dtype.is_complex and (dtype not in HALVES or x_type == y_type)


def _is_host_scalar(value: Tensor | Number) -> bool:
    return not isinstance(value, torch.Tensor) or (value.ndim == 0 and value.is_cpu)


def _is_integral(*operands: Tensor | Number) -> bool:
    dtype = result_dtype(*operands)
    return not dtype.is_floating_point and not dtype.is_complex


@safe_when("add", "sub", "rsub")
def _is_plain_sum(x: Tensor, y: Tensor, alpha: Number = 1) -> bool:
    return _rounds_once(x, y) if alpha == 1 else _is_integral(x, y)


safe_when("mul")(_rounds_once)


@safe_when("div")
def _is_plain_quotient(x: Tensor, y: Tensor, rounding_mode: str | None = None) -> bool:
    """CUDA multiplies by the reciprocal of a scalar."""
    return not _is_host_scalar(y) and rounding_mode is None and _rounds_once(x, y)


@safe_when("abs", "sgn", "reciprocal")
def _is_real(x: Tensor) -> bool:
    return not x.is_complex()


@safe_when("threshold")
def _is_exact_threshold(x: Tensor, threshold: Number, _value: Number = None) -> bool:
    """Only CUDA rounds it to 16 bits before it compares."""
    return (
        x.dtype not in HALVES or threshold == 0 or torch.tensor(threshold, dtype=x.dtype).item() == threshold
    )


@safe_when("threshold_backward")
def _has_exact_threshold(_gradient: Tensor, x: Tensor, threshold: Number) -> bool:
    return _is_exact_threshold(x, threshold)


@safe_when("round")
def _is_to_whole_numbers(x: Tensor, decimals: int = 0) -> bool:
    return decimals == 0


@kernel("add")
def _add(x: Tensor, y: Tensor, alpha: Number = 1) -> Formula:
    return Formula("add", (x, y), alpha)


@kernel("sub")
def _subtract(x: Tensor, y: Tensor, alpha: Number = 1) -> Formula:
    return Formula("add", (x, y), -alpha)


@kernel("rsub")
def _subtract_from(x: Tensor, y: Tensor, alpha: Number = 1) -> Formula:
    return Formula("add", (y, x), -alpha)


@kernel("mul")
def _multiply(x: Tensor, y: Tensor) -> Formula:
    return Formula("product", (x, y)) if isinstance(y, torch.Tensor) else Formula("multiply", (x,), y)


@kernel("div")
def _divide(x: Tensor, y: Tensor, rounding_mode: str | None = None) -> Any:
    quotient = Formula("quotient", (y, x)) if isinstance(y, torch.Tensor) else Formula("divide", (x,), y)
    if rounding_mode is None:
        return quotient
    return (
        quotient.evaluate().trunc_()
        if rounding_mode == "trunc" and not _is_integral(x, y)
        else NotImplemented
    )


@kernel("addcmul")
def _add_product(x: Tensor, y: Tensor, z: Tensor, value: Number = 1) -> Any:
    return NotImplemented if _is_integral(x, y, z) else Formula("addcmul", (x, y, z), value)


@kernel("addcdiv")
def _add_quotient(x: Tensor, y: Tensor, z: Tensor, value: Number = 1) -> Any:
    return NotImplemented if _is_integral(y, z) else Formula("addcdiv", (x, y, z), value)


@kernel("lerp")
def _interpolate(start: Tensor, end: Tensor, weight: Tensor | Number) -> Any:
    require(start.dtype == end.dtype and start.is_floating_point(), "its ends are not floats of one type")
    if not isinstance(weight, torch.Tensor):
        return Formula("lerp", (start, end), weight)
    dtype, work = start.dtype, work_dtype(start.dtype)
    start, end, weight = start.to(work), end.to(work), weight.to(start.device, work)
    is_near_start = weight.abs() < 0.5
    operands = (
        torch.where(is_near_start, start, end),
        torch.where(is_near_start, weight, weight - 1),
        end - start,
    )
    return Formula("addcmul", operands, 1).evaluate().to(dtype)


@kernel("pow")
def _power(x: Tensor | Number, y: Tensor | Number) -> Any:
    if _is_integral(x, y):
        return NotImplemented
    if not isinstance(y, torch.Tensor) and x.is_floating_point():
        if name := {2: "square", 3: "cube", 0.5: "sqrt", -0.5: "rsqrt"}.get(y):
            return Formula(name, (x,))
        if y in (1, -1):
            return x.clone() if y == 1 else x.reciprocal()
    return Formula("pow", (x, y))


def _function(name: str, x: Tensor) -> Formula:
    return Formula(name, (x,))


def _backward(name: str, gradient: Tensor, x: Tensor) -> Formula:
    return Formula(name, (x, gradient))


for _name in ("exp", "expm1", "log", "log1p", "sqrt", "rsqrt", "tanh", "sigmoid", "erf", "sin", "cos"):
    KERNELS[_name] = partial(_function, _name)
for _name in ("tanh_backward", "sigmoid_backward", "silu_backward"):
    KERNELS[_name] = partial(_backward, _name)

_GELUS = {"none": "gelu", "tanh": "gelu_tanh"}


@kernel("silu")
def _silu(x: Tensor) -> Any:
    return _function("silu", x) if x.is_floating_point() else NotImplemented


@kernel("gelu")
def _gelu(x: Tensor, approximate: str = "none") -> Any:
    is_known = approximate in _GELUS and x.is_floating_point()
    return _function(_GELUS[approximate], x) if is_known else NotImplemented


@kernel("gelu_backward")
def _gelu_backward(gradient: Tensor, x: Tensor, approximate: str = "none") -> Formula:
    return _backward(f"{_GELUS[approximate]}_backward", gradient, x)


@composite("exp2")
def _power_of_two(x: Tensor) -> Tensor:
    return torch.pow(2.0, x)


@composite("allclose")
def _are_all_close(*arguments: Any) -> bool:
    return bool(torch.isclose(*arguments).all())
