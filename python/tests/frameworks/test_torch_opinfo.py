"""PyTorch's own samples for its operators, translated to our calls: values, and gradients in float64."""

import pytest
import warpfold
from kinds import kind_named, require

torch = require("torch")
require("expecttest")

pytestmark = pytest.mark.filterwarnings("ignore")


def reduction(name, **fixed):
    def function(x, dim=None, keepdim=False, *, dtype=None, **others):
        axis = None if dim in ((), []) else dim  # To PyTorch, no axes means all of them.
        keywords = {"dtype": dtype} if dtype is not None else {}
        return getattr(warpfold, name)(x, axis=axis, keepdims=keepdim, **keywords, **fixed, **others)

    return function


def spread(name):
    def function(x, dim=None, unbiased=True, keepdim=False, *, correction=None):
        if isinstance(dim, bool):
            dim, unbiased = None, dim
        return reduction(name)(
            x, dim, keepdim, correction=int(unbiased) if correction is None else correction
        )

    return function


def scan(name):
    return lambda x, dim, dtype=None: getattr(warpfold, name)(
        x, axis=dim, **({"dtype": dtype} if dtype else {})
    )


def softmax(name):
    return lambda x, dim, dtype=None: getattr(warpfold, name)(x, dim, dtype=dtype)


def norm(name):
    def function(x, shape, *parameters, eps=None, **named):
        rows = x.flatten(x.ndim - len(shape))
        flat = [None if each is None else each.flatten() for each in (*parameters, *named.values())]
        default = 1e-5 if name == "layer_norm" else torch.finfo(x.dtype).eps
        return getattr(warpfold, name)(rows, *flat, eps=default if eps is None else eps).reshape(x.shape)

    return function


TRANSLATIONS = {
    **{name: reduction(name) for name in ("sum", "mean", "prod", "logsumexp", "argmin", "argmax")},
    **{name: reduction(name) for name in ("all", "any", "count_nonzero")},
    "amin": reduction("min"),
    "amax": reduction("max"),
    "aminmax": reduction("minmax"),
    "nansum": reduction("sum", skip_nan=True),
    "nanmean": reduction("mean", skip_nan=True),
    "var": spread("var"),
    "std": spread("std"),
    "dot": warpfold.dot,
    "cumsum": scan("cumulative_sum"),
    "cumprod": scan("cumulative_prod"),
    "cummin": scan("cumulative_min"),
    "cummax": scan("cumulative_max"),
    "softmax": softmax("softmax"),
    "log_softmax": softmax("log_softmax"),
    "nn.functional.layer_norm": norm("layer_norm"),
    "nn.functional.rms_norm": norm("rms_norm"),
    "masked_select": lambda x, mask: warpfold.select(*torch.broadcast_tensors(x, mask)),
}


@pytest.fixture(scope="module")
def op_infos():
    database = require("torch.testing._internal.common_methods_invocations").op_db
    return {info.name: info for info in database if not info.variant_test_name}


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_values_and_gradients_are_pytorchs(op_infos, device):
    kind_named(f"torch-{device}")
    for name, ours in TRANSLATIONS.items():
        info = op_infos[name]
        samples = list(info.sample_inputs(device, torch.float64, requires_grad=info.supports_autograd))
        assert samples
        for sample in samples:
            if (sample.kwargs.get("eps") or 0) >= 0:  # We refuse a negative one.
                compare(name, ours, info.op, sample)


def compare(name, ours, theirs, sample):
    arguments = sample.input, *sample.args
    got, wanted = ours(*arguments, **sample.kwargs), theirs(*arguments, **sample.kwargs)
    if name in ("cummin", "cummax"):
        wanted = wanted.values
    got, wanted = (torch.stack(tuple(each)) if name == "aminmax" else each for each in (got, wanted))

    def message(text):
        return f"{name} of {sample.summary()}: {text}"

    torch.testing.assert_close(got, wanted, equal_nan=True, msg=message)
    if wanted.requires_grad:
        variables = [each for each in arguments if torch.is_tensor(each) and each.requires_grad]
        cotangent = torch.randn_like(wanted)
        gradients = (torch.autograd.grad(each, variables, cotangent) for each in (got, wanted))
        torch.testing.assert_close(*gradients, equal_nan=True, msg=message)
