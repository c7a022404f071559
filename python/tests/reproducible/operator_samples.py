"""PyTorch's own samples for the operators that the mode takes.

Run as a program with a device and a type, it prints a digest of each operator's results and gradients.
"""

import hashlib
import sys

import torch
import warpfold
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

_IN_TORCH = """
    add sub rsub mul true_divide div.trunc_rounding reciprocal addcmul addcdiv lerp pow square exp exp2 expm1
    log log1p sqrt rsqrt tanh sigmoid erf sin cos xlogy logaddexp abs neg floor frac maximum clamp where
    sum nansum mean prod logsumexp var std var_mean std_mean norm linalg.vector_norm trace amax argmax
    cumsum cumprod cummax dot mv mm bmm matmul addmv addmm addbmm baddbmm einsum linalg.vecdot
    linalg.multi_dot softmax log_softmax index_add index_put index_select gather scatter scatter_add
    scatter_reduce.sum scatter_reduce.mean scatter_reduce.amax repeat __getitem__ masked_fill cat linspace
    arange
"""
_IN_FUNCTIONAL = """
    linear embedding layer_norm rms_norm group_norm batch_norm instance_norm normalize cosine_similarity
    scaled_dot_product_attention relu gelu silu leaky_relu elu softplus mish glu logsigmoid hardswish
    hardsigmoid cross_entropy nll_loss mse_loss l1_loss smooth_l1_loss huber_loss kl_div soft_margin_loss
    binary_cross_entropy binary_cross_entropy_with_logits
"""
NAMES = [*_IN_TORCH.split(), *(f"nn.functional.{name}" for name in _IN_FUNCTIONAL.split())]
OPERATORS = {each.full_name: each for each in op_db}


def samples_of(name, dtype):
    """They are drawn on the CPU and in the mode, so that they are the same everywhere."""
    operator = OPERATORS[name]
    has_gradient = operator.supports_autograd and dtype in operator.supported_backward_dtypes("cpu")
    torch.manual_seed(0)
    with warpfold.torch.reproducible():
        samples = list(operator.sample_inputs("cpu", dtype, requires_grad=has_gradient))
    samples = [each for each in samples if _is_comparable(name, each)]
    return samples[:: max(len(samples) // 20, 1)]


def _is_comparable(name, sample):
    """The mode reports a negative eps, and its dropout in attention takes other draws than PyTorch's."""
    is_refused = name.endswith("layer_norm") and sample.kwargs.get("eps", 0) < 0
    return not is_refused and not sample.kwargs.get("dropout_p")


def results_of(name, sample, device):
    """The results on the CPU, followed by the gradients."""

    def copied(tensor):
        return tensor.detach().to(device, copy=True).requires_grad_(tensor.requires_grad)

    first, arguments, keywords = given = tree_map_only(
        torch.Tensor, copied, (sample.input, sample.args, sample.kwargs)
    )
    if "device" in keywords:
        keywords["device"] = device
    results = tree_leaves(OPERATORS[name](first, *arguments, **keywords))
    leaves = [each for each in tree_leaves(given) if getattr(each, "requires_grad", False)]
    if leaves and (roots := [each for each in results if each.requires_grad]):
        cotangents = [(torch.arange(each.numel()) % 5 + 1).view(each.shape).to(each) for each in roots]
        results += torch.autograd.grad(roots, leaves, cotangents, allow_unused=True)
    return [each.detach().cpu() for each in results if each is not None]


def digest_of(name, dtype, device):
    """The bits of a NaN, and the sign of a zero, are not promised."""
    digest = hashlib.sha256()
    for sample in samples_of(name, dtype):
        with warpfold.torch.reproducible(strict=True):
            results = results_of(name, sample, device)
        for each in results:
            digest.update((each.double().nan_to_num(12345.0) + 0.0).numpy().tobytes())
    return digest.hexdigest()


if __name__ == "__main__":
    for each in NAMES:
        print(each, digest_of(each, getattr(torch, sys.argv[2]), sys.argv[1]))
