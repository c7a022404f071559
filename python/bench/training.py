"""Times one small call in PyTorch and JAX, and random calls with their backward passes beside PyTorch."""

import argparse
import re
import statistics
import sys
import timeit
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
import warpfold
from cases import FLOAT_BYTES
from contenders import Call
from random_cases import SIZES, RandomCase, draw_cases
from random_contenders import Function, in_pytorch, in_warpfold
from random_inputs import inputs_of, pool_key
from random_timers import CpuTimer, CudaTimer

SMALL_LENGTH = 1024
WITHOUT_GRADIENTS = ("argmin", "argmax", "count_nonzero", "all", "any")


def small_calls(device: str) -> Iterator[tuple[str, Call, Call]]:
    """A name, our call, and the framework's own."""
    import jax

    plain = torch.ones(SMALL_LENGTH, device=device)
    leaf = plain.clone().requires_grad_()
    yield "sum of a plain tensor", partial(warpfold.sum, plain), partial(torch.sum, plain)
    for ours, theirs in ((warpfold.sum, torch.sum), (warpfold.var, torch.var), (warpfold.max, torch.amax)):
        calls = [
            partial(lambda function: torch.autograd.grad(function(leaf), leaf), each)
            for each in (ours, theirs)
        ]
        yield f"{ours.__name__}, forward and backward", calls[0], calls[1]

    array = jax.device_put(plain.cpu().numpy(), jax.devices(device)[0])

    def awaited(function: Function) -> Call:
        return lambda: function(array).block_until_ready()

    yield "sum inside jax.jit", awaited(jax.jit(warpfold.sum)), awaited(jax.jit(jax.numpy.sum))
    yield "sum outside jax.jit", awaited(warpfold.sum), awaited(jax.numpy.sum)


def print_small_calls(device: str, rounds: int) -> None:
    """The best of some batches, which the two libraries take in turn."""
    print(f"One call on {SMALL_LENGTH} values: microseconds of ours, of the framework's own, and their ratio")
    for name, *calls in small_calls(device):
        batches = [[timeit.timeit(call, number=100) * 1e4 for call in calls] for _ in range(rounds)]
        ours, theirs = map(min, zip(*batches, strict=True))
        print(f"{ours:8.1f} {theirs:8.1f} {ours / theirs:6.2f}  {name}")


def values_of(case: RandomCase, result: Any) -> list[torch.Tensor]:
    """PyTorch's running extremes come with indices."""
    results = list(result) if isinstance(result, tuple) else [result]
    return results[:2] if case.operation == "minmax" else results[:1]


def training_step(
    case: RandomCase, function: Function, leaves: Sequence[torch.Tensor], cotangents: Sequence[torch.Tensor]
) -> tuple[torch.Tensor, ...]:
    results = values_of(case, function(*leaves))
    if case.operation == "minmax" and "NotImplemented" in results[0].grad_fn.name():
        # Older releases of PyTorch have no derivative of aminmax.
        results = [leaves[0].amin(case.axes), leaves[0].amax(case.axes)]
    return tuple(torch.autograd.grad(results, leaves, cotangents))


def is_near(got: torch.Tensor, wanted: torch.Tensor) -> bool:
    tolerance = max(4 * torch.finfo(got.dtype).eps, 1e-4 if got.dtype == torch.float32 else 1e-10)
    rounded = wanted.to(got.dtype).double().nan_to_num()  # It may overflow or underflow, as ours must.
    error = (got.double().nan_to_num() - rounded).abs().max()
    return bool(error <= tolerance * rounded.abs().max() + torch.finfo(got.dtype).smallest_normal)


def measure(timer: CpuTimer | CudaTimer, case: RandomCase, device: str) -> tuple[float, bool]:
    """Our lead over PyTorch, and whether our gradients are near its gradients in float64."""
    leaves = [each.detach().requires_grad_() for each in inputs_of(case, device, 1)[0]]
    cotangents = [torch.randn_like(each) for each in values_of(case, in_warpfold(case)(*leaves))]
    ours, theirs = (
        partial(training_step, case, each(case), leaves, cotangents) for each in (in_warpfold, in_pytorch)
    )
    seconds, gradients = timer.race(ours, {"PyTorch": theirs})
    wide = [each.detach().double().requires_grad_() for each in leaves]
    wanted = training_step(case, in_pytorch(case), wide, [each.double() for each in cotangents])
    return seconds["PyTorch"] / seconds["warpfold"], all(map(is_near, gradients, wanted))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--count", type=int, default=300, help="calls to draw, of which a third have gradients"
    )
    parser.add_argument("--size", choices=SIZES, help="default: medium on the CPU, else large")
    parser.add_argument("--filter", default="", help="run only the calls that match, such as '^var.*stored'")
    parser.add_argument("--rounds", type=int, default=30, help="batches of each small call; default: 30")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    timer = CpuTimer() if arguments.device == "cpu" else CudaTimer()
    print(timer.description)
    print_small_calls(arguments.device, arguments.rounds)

    size = arguments.size or ("medium" if arguments.device == "cpu" else "large")
    print(
        f"Random {size} calls, seed {arguments.seed}, forward and backward: times the speed of eager PyTorch"
    )
    leads, are_all_right = [], True
    for case in sorted(draw_cases(arguments.seed, size, arguments.count), key=pool_key):
        has_gradient = case.dtype in FLOAT_BYTES and case.operation not in WITHOUT_GRADIENTS
        if has_gradient and re.search(arguments.filter, str(case)):
            lead, is_right = measure(timer, case, arguments.device)
            print(f"{lead:8.2f}  {case}{'' if is_right else '  WRONG'}", flush=True)
            leads.append(lead)
            are_all_right &= is_right
    if leads:
        mean = statistics.geometric_mean(leads)
        print(f"{len(leads)} calls: {mean:.2f} in geometric mean, {min(leads):.2f} at worst")
    return 0 if are_all_right else 1


if __name__ == "__main__":
    sys.exit(main())
