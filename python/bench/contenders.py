"""The libraries that the benchmark compares. On one device they all read the same memory."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import warpfold
from cases import Case

Call = Callable[[], Any]


@dataclass(frozen=True)
class Contender:
    name: str
    bind: Callable[[Case, Any], Call]
    """The call that does a case on an array of the rig's."""
    wait: Callable[[Any], object] = lambda result: None
    may_be_slow: bool = False
    """Whether to try a small array first, since a whole one can take minutes."""


@dataclass(frozen=True)
class Rig:
    description: str
    contenders: list[Contender]
    """Ours first. The second takes the rig's arrays as they are, and is also the reference."""
    array: Callable[[Case], Any]
    widen: Callable[[Any], Any]
    quicker_calls: tuple[Contender, ...] = ()
    """Other spellings of a peer's sum, which differ only on a small array."""


def _arguments(case: Case) -> dict[str, Any]:
    return {} if case.group == "call" else {"axis": case.axis}


def _ours(case: Case, x: Any) -> Call:
    return partial(getattr(warpfold, case.operation), x, **_arguments(case))


def _function(module: Any, operation: str) -> Any:
    """The operation in NumPy or a library that follows it."""

    def logsumexp(x: Any, axis: int) -> Any:
        peak = x.max(axis, keepdims=True)
        return module.log(module.exp(x - peak).sum(axis)) + peak.squeeze(axis)

    return logsumexp if operation == "logsumexp" else getattr(module, operation.replace("cumulative_", "cum"))


def cpu_rig(size: int) -> Rig:
    import ml_dtypes
    import numpy as np

    def numpy(case: Case, x: Any) -> Call:
        return partial(_function(np, case.operation), x, **_arguments(case))

    warpfold.set_thread_count(1)
    values = {"float32": np.random.default_rng(1).random(size, np.float32)}
    values["bfloat16"] = values["float32"].astype(ml_dtypes.bfloat16)
    return Rig(
        f"one CPU thread; NumPy {np.__version__}",
        [Contender("warpfold", _ours), Contender("NumPy", numpy)],
        lambda case: values[case.dtype][: case.size].reshape(case.shape),
        lambda x: np.asarray(x, np.float64),
        (Contender("ndarray.sum", lambda case, x: x.sum),),
    )


def gpu_rig(size: int, cases: list[Case]) -> Rig:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import torch

    def pytorch(case: Case, x: Any) -> Call:
        function = getattr(torch, case.operation.replace("cumulative_", "cum"))
        options = {"correction": 0} if case.operation == "var" else {}
        return partial(function, x, *_arguments(case).values(), **options)

    def wait(_result: Any) -> None:
        torch.cuda.synchronize()

    torch.manual_seed(1)
    values = {"float32": torch.rand(size, device="cuda")}
    values["bfloat16"] = values["float32"].bfloat16()
    cupy, cupy_version = _cupy(wait)
    jax, jax_version = _jax(cases)
    versions = f"PyTorch {torch.__version__}, CuPy {cupy_version}, JAX {jax_version}"
    return Rig(
        f"{torch.cuda.get_device_name()}; {versions}",
        [
            Contender("warpfold", _ours, wait),
            Contender("PyTorch", pytorch, wait, may_be_slow=True),
            cupy,
            jax,
        ],
        lambda case: values[case.dtype][: case.size].view(case.shape),
        lambda x: x.double().contiguous(),
    )


def _cupy(wait: Callable[[Any], None]) -> tuple[Contender, str]:
    import cupy

    def bind(case: Case, x: Any) -> Call:
        # Given an axis, CuPy scans even a flat array by a slower way.
        arguments = {} if len(case.shape) == 1 else _arguments(case)
        return partial(_function(cupy, case.operation), cupy.from_dlpack(x), **arguments)

    return Contender("CuPy", bind, wait, may_be_slow=True), cupy.__version__


def _jax(cases: list[Case]) -> tuple[Contender, str]:
    import jax

    def compiled(case: Case) -> Any:
        function = jax.nn.logsumexp if case.operation == "logsumexp" else _function(jax.numpy, case.operation)
        x = jax.ShapeDtypeStruct(case.shape, case.dtype)
        return jax.jit(partial(function, **_arguments(case))).lower(x).compile()

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        programs = dict(zip(cases, pool.map(compiled, cases), strict=True))

    def bind(case: Case, x: Any) -> Call:
        return partial(programs[case], jax.dlpack.from_dlpack(x))

    return Contender("JAX", bind, jax.block_until_ready), jax.__version__
