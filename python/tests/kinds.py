"""Each kind of array, behind the few functions that the tests need."""

import os
import signal
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import ml_dtypes
import numpy as np
import pytest
import warpfold

CPU_KINDS = ("numpy", "torch-cpu", "jax-cpu")
GPU_KINDS = ("torch-cuda", "cupy-cuda", "jax-cuda")


@dataclass(frozen=True)
class Kind:
    name: str
    array: Callable
    """From a NumPy array."""
    numpy: Callable
    owns: Callable
    """Whether a result is of this framework and on this device."""

    @property
    def is_writable(self):
        return not self.name.startswith("jax")


def jit_trace(function, x):
    trace = getattr(require("torch").jit, "trace", None)
    if trace is None:
        pytest.skip("this PyTorch has no jit.trace")
    return trace(function, x)


def require(module):
    """Skips without the module, unless the run should have all that needs no GPU."""
    if os.environ.get("WARPFOLD_REQUIRE_FRAMEWORKS") and module != "cupy":
        return __import__(module, fromlist=["_"])
    return pytest.importorskip(module)


@contextmanager
def interrupted():
    """Acts as Ctrl-C after 10 ms of CPU time, so that a busy machine cannot make it come too early."""
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@cache
def kind_named(name):
    framework, _, device = name.partition("-")
    if device == "cuda" and len(warpfold.devices()) == 1:
        pytest.skip("there is no GPU")
    makers = {"numpy": _numpy, "torch": _torch, "cupy": _cupy, "jax": _jax}
    return Kind(name, *makers[framework](require(framework), device))


def _numpy(_module, _device):
    return np.array, np.asarray, lambda x: isinstance(x, np.ndarray | np.generic)


def _torch(torch, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch was built without CUDA")

    def array(x):
        x = np.array(x)
        if x.dtype == ml_dtypes.bfloat16:
            return array(x.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(x).to(device)

    def numpy(x):
        if x.dtype == torch.bfloat16:
            return numpy(x.view(torch.int16)).view(ml_dtypes.bfloat16)
        return x.cpu().numpy()

    return array, numpy, lambda x: type(x) is torch.Tensor and x.device.type == device


def _cupy(cupy, _device):
    return lambda x: cupy.asarray(np.array(x)), cupy.asnumpy, lambda x: isinstance(x, cupy.ndarray)


def _jax(jax, platform):
    jax.config.update("jax_enable_x64", True)
    try:
        device = jax.devices(platform)[0]
    except RuntimeError:
        pytest.skip("JAX was installed without CUDA")
    return (
        lambda x: jax.device_put(np.array(x), device),
        np.asarray,
        lambda x: isinstance(x, jax.Array) and x.device == device,
    )
