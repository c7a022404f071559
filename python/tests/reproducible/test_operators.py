"""The mode's operators are right, and the same everywhere, on PyTorch's own samples."""

import inspect
import os
import re
import subprocess
import sys

import pytest
import warpfold
from kinds import kind_named, require

torch = require("torch")
require("expecttest")
operator_samples = require("operator_samples")

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("name", operator_samples.NAMES)
def test_results_and_gradients_are_near_those_of_pytorch(name):
    samples = operator_samples.samples_of(name, torch.float64)
    assert samples
    for sample in samples:
        with warpfold.torch.reproducible(strict=True):
            ours = operator_samples.results_of(name, sample, "cpu")
        torch.testing.assert_close(ours, operator_samples.results_of(name, sample, "cpu"), equal_nan=True)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_instruction_set_changes_no_bit(dtype):
    plain = {"ATEN_CPU_CAPABILITY": "default", "WARPFOLD_SIMD": "portable", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, operator_samples.__file__, "cpu", dtype]
    lines = subprocess.check_output(command, env=os.environ | plain, text=True, timeout=600).splitlines()
    digests = {
        name: operator_samples.digest_of(name, getattr(torch, dtype), "cpu")
        for name in operator_samples.NAMES
    }
    assert dict(map(str.split, lines)) == digests


@pytest.mark.parametrize("name", operator_samples.NAMES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_gpu_has_the_bits_of_the_cpu(name, dtype):
    kind_named("torch-cuda")
    with torch.backends.cudnn.flags(enabled=False):  # The mode reports cuDNN's batch norm.
        on_gpu = operator_samples.digest_of(name, dtype, "cuda")
    assert on_gpu == operator_samples.digest_of(name, dtype, "cpu")


def test_no_borrowed_decomposition_asks_for_the_device():
    from warpfold._reproducible import layers, rules

    wrapped = (
        "binary_cross_entropy",
        "nll_loss_forward",
        "native_group_norm_backward",
        "native_batch_norm_backward",
    )
    for name in (*layers.DECOMPOSED.split(), *wrapped):
        source = inspect.getsource(rules.decomposition_of(name))
        # A condition that holds on both the CPU and a GPU cannot make their results differ.
        source = re.sub(r'device\.type in \(\s*"cpu",\s*"cuda",', "", source)
        assert not re.search(r"device\.type|is_cpu|is_cuda", source), name


@pytest.mark.parametrize("make", [lambda: torch.nn.GroupNorm(2, 4), lambda: torch.nn.BatchNorm1d(4)])
def test_the_statistics_of_a_norm_are_not_rounded_to_16_bits(make):
    x = (torch.randn(8, 4, 50, generator=torch.Generator().manual_seed(0)) + 20).bfloat16()
    ours, theirs = make(), make().double()
    with warpfold.torch.reproducible(strict=True):
        ours(x).backward(x.cos())
    theirs(x.double()).backward(x.cos().double())
    torch.testing.assert_close(ours.weight.grad, theirs.weight.grad.float(), rtol=1e-3, atol=1e-3)
    torch.testing.assert_close(ours.state_dict(), theirs.float().state_dict())
