"""The mode's operators are right, and the same everywhere, on PyTorch's own samples."""

import os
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
    if name == "nn.functional.batch_norm":
        pytest.skip("on a GPU it is cuDNN's, which the mode reports")
    assert operator_samples.digest_of(name, dtype, "cuda") == operator_samples.digest_of(name, dtype, "cpu")
