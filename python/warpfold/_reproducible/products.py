"""Matrix products."""

from functools import partial

from .. import _core
from .library import Formula
from .rules import KERNELS, Number, Tensor, require

# The numbers of axes of their two factors.
_RANKS = {"dot": (1, 1), "vdot": (1, 1), "mv": (2, 1), "mm": (2, 2), "bmm": (3, 3)}
_WITH_A_TERM = {"addmv": "mv", "addmm": "mm", "baddbmm": "bmm"}
_ATTENTION = ("_scaled_dot_product_", "_flash_attention_", "_efficient_attention_", "_cudnn_attention_")


def is_product(name: str) -> bool:
    """Whether `matmul=False` leaves this operator to PyTorch."""
    return name in _RANKS or name in _WITH_A_TERM or name == "addbmm" or name.startswith(_ATTENTION)


def _product(name: str, a: Tensor, b: Tensor) -> Tensor:
    require((a.ndim, b.ndim) == _RANKS[name], "its factors have the wrong numbers of axes")
    require(name != "bmm" or len(a) == len(b), "its batch sizes differ")
    require(not a.is_complex(), "it is complex")
    return _core.matmul(a, b, None, None)


def _added(total: Tensor, term: Tensor, beta: Number, alpha: Number) -> Tensor:
    """`total` is already rounded, so `linear` has the same bits through addmm as through mm and add."""
    require(term.dtype == total.dtype and term.device == total.device, "its tensors' types or devices differ")
    # With a factor of 0, not even a NaN counts.
    if alpha == 0:
        total.zero_()
    elif alpha != 1:
        Formula("multiply", (total,), alpha).evaluate(total)
    if beta == 0:
        term.expand_as(total)  # Its shape must still fit.
        return total
    return total.add_(term) if beta == 1 else Formula("add", (total, term), beta).evaluate(total)


def _product_and_term(
    name: str, term: Tensor, a: Tensor, b: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    return _added(_product(name, a, b), term, beta, alpha)


def _summed_batch(term: Tensor, a: Tensor, b: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    require(a.ndim == b.ndim == 3 and len(a) == len(b), "its factors are not batches of one size")
    return _added(_product("mm", a.transpose(0, 1).flatten(1), b.flatten(0, 1)), term, beta, alpha)


KERNELS.update({name: partial(_product, name) for name in _RANKS})
KERNELS.update({name: partial(_product_and_term, product) for name, product in _WITH_A_TERM.items()})
KERNELS["addbmm"] = _summed_batch
