"""The cases of the benchmark of rows, and the calls that each one times."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import torch
import torch.nn.functional as functional
import warpfold
from contenders import Call

DTYPES = ("float32", "bfloat16")
NORMALISERS = ("softmax", "log_softmax", "rms_norm", "layer_norm")
RECURRENCES = {"linear_recurrence along rows": 1, "linear_recurrence down columns": 0}
LONGEST_SHORT_ROW = 16_384
LONGEST_ROW = 262_144
FEWEST_CLASSES = 32_000
EPS = 1e-5


@dataclass(frozen=True)
class RowCase:
    group: str
    """One of "named", "random", and "graph" for a few rows that are replayed from a graph."""
    function: str
    dtype: str
    rows: int
    length: int

    def __str__(self) -> str:
        return f"{self.group} {self.function} {self.dtype} {self.rows}x{self.length}"

    @property
    def is_compiled(self) -> bool:
        """Whether torch.compile is among the peers. It takes seconds over each case."""
        return self.group == "named" and (self.function, self.dtype, self.length) in {
            ("softmax", "bfloat16", 4096),
            ("softmax", "float32", 50_257),
            ("rms_norm", "bfloat16", 4096),
            ("layer_norm", "bfloat16", 768),
            ("cross_entropy", "bfloat16", 131_072),
        }


def _filling(group: str, function: str, dtype: str, length: int, size: int) -> RowCase:
    return RowCase(group, function, dtype, max(size // getattr(torch, dtype).itemsize // length, 1), length)


def named_cases(size: int) -> list[RowCase]:
    """Each input has about `size` bytes."""
    short = (64, 128, 768, 1025, 4096, 16_384)
    lengths = {
        "softmax": (*short, 32_768, 50_257, 131_072, 262_144),
        "log_softmax": (1000, 4096),
        "rms_norm": short,
        "layer_norm": short,
        "cross_entropy": (32_000, 50_257, 131_072, 262_144),
        **dict.fromkeys(RECURRENCES, (128, 4099, 8192)),
    }
    return [
        _filling("named", function, dtype, length, size)
        for function in lengths
        for dtype in DTYPES
        for length in lengths[function]
    ]


def draw_cases(seed: int, count: int, size: int) -> list[RowCase]:
    """Lengths are even in their logarithm. Half are multiples of 8, and the others may be odd."""
    generator = random.Random(seed)
    cases = []
    for _ in range(count):
        function, least, most = generator.choice(
            [
                *((function, 64, LONGEST_SHORT_ROW) for function in NORMALISERS),
                ("softmax", LONGEST_SHORT_ROW, LONGEST_ROW),
                ("cross_entropy", FEWEST_CLASSES, LONGEST_ROW),
            ]
        )
        unit = generator.choice([1, 8])
        length = round(math.exp(generator.uniform(math.log(least), math.log(most))) / unit) * unit
        cases.append(_filling("random", function, generator.choice(DTYPES), length, size))
    return cases


def graph_cases() -> list[RowCase]:
    lengths = [("softmax", 1024), ("softmax", 50_257), ("rms_norm", 4096), ("layer_norm", 4096)]
    return [
        RowCase("graph", function, dtype, rows, length)
        for function, length in [*lengths, ("cross_entropy", 131_072)]
        for rows, dtype in ((1, "float32"), (1, "bfloat16"), (8, "bfloat16"), (64, "float32"))
    ]


@dataclass(frozen=True)
class Step:
    """One thing to time: a forward call, or that and its backward call."""

    traffic: int
    """The least, in bytes."""
    ours: Call
    peers: dict[str, Call]
    is_right: Callable[[Any], bool]
    """Judges a result of `ours`."""


@cache
def _pool(dtype: str, device: str, count: int) -> torch.Tensor:
    return torch.randn(count, dtype=getattr(torch, dtype), device=device)


def values_of(case: RowCase, device: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Two arrays of the case's shape. Cases share their memory, so nothing may write to it."""
    count = case.rows * case.length
    room = 2 ** math.ceil(math.log2(count))
    pool = _pool(case.dtype, device, 2 * room)
    return pool[:count].view(case.rows, -1), pool[room : room + count].view(case.rows, -1)


IN_PYTORCH: dict[str, Callable[..., torch.Tensor]] = {
    "softmax": lambda x: torch.softmax(x, -1),
    "log_softmax": lambda x: torch.log_softmax(x, -1),
    "rms_norm": lambda x, weight=None: functional.rms_norm(x, x.shape[-1:], weight, EPS),
    "layer_norm": lambda x, weight=None, bias=None: functional.layer_norm(x, x.shape[-1:], weight, bias, EPS),
    "cross_entropy": lambda x, targets: functional.cross_entropy(x, targets, reduction="none"),
}


def _forward(name: str, operands: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    return [getattr(warpfold, name)(*operands, **({"eps": EPS} if name.endswith("norm") else {}))]


def _both(name: str, operands: Sequence[torch.Tensor], gradient: torch.Tensor) -> list[torch.Tensor]:
    """The result, then the gradient of each operand that is a float."""
    (result,) = _forward(name, operands)
    backward = getattr(warpfold, f"{name}_backward")
    if name.endswith("norm"):
        return [result, *backward(gradient, *operands, eps=EPS)]
    return [result, backward(gradient, result) if name.endswith("softmax") else backward(gradient, *operands)]


def _leaves(operands: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    return [each.detach().requires_grad_(each.is_floating_point()) for each in operands]


def _both_in_pytorch(
    function: Callable[..., torch.Tensor], leaves: Sequence[torch.Tensor], gradient: torch.Tensor
) -> list[torch.Tensor]:
    result = function(*leaves)
    return [result, *torch.autograd.grad(result, [each for each in leaves if each.requires_grad], gradient)]


def _is_close(got: torch.Tensor, expected: torch.Tensor) -> bool:
    """Each row is measured against its own greatest value."""
    tolerance = 2**-5 if got.dtype == torch.bfloat16 else 1e-4
    return bool(((got - expected).abs() <= tolerance * expected.abs().amax(-1, keepdim=True)).all())


def _is_right(
    name: str, operands: Sequence[torch.Tensor], gradient: torch.Tensor, results: Sequence[torch.Tensor]
) -> bool:
    """Some rows have the CPU's bits and are close to float64's. Parameters' gradients are checked whole."""
    x = operands[0]
    rows = torch.tensor([0, len(x) // 3, len(x) // 2, len(x) - 1], device=x.device)
    sample = [x[rows], operands[1][rows]] if name == "cross_entropy" else [x[rows], *operands[1:]]
    on_cpu = _both(name, [each.cpu() for each in sample], gradient[rows].cpu())
    wide = _leaves([each.double() if each.is_floating_point() else each for each in sample])
    truth = _both_in_pytorch(IN_PYTORCH[name], wide, gradient[rows].double())
    for result, bits, expected in zip(results[:2], on_cpu, truth, strict=False):
        if not torch.equal(result[rows].cpu(), bits) or not _is_close(result[rows], expected):
            return False
    if len(results) <= 2:
        return True
    terms = (IN_PYTORCH[name](x.float()).mul_(gradient), gradient)
    sums = [each.sum(0, dtype=torch.float32) for each in terms]
    return all(_is_close(result, expected) for result, expected in zip(results[2:], sums, strict=False))


def _steps_with_backward(case: RowCase, device: str, compiles: bool) -> dict[str, Step]:
    name = case.function
    x, gradient = values_of(case, device)
    operands = [x]
    if name == "cross_entropy":
        operands.append(torch.randint(case.length, (case.rows,), device=device))
        gradient = gradient[:, 0].contiguous()
    elif name.endswith("norm"):
        operands += [torch.rand_like(x[0]) + 0.5 for _ in range(2 if name == "layer_norm" else 1)]
    peers = {"eager": IN_PYTORCH[name]}
    if compiles:
        torch.compiler.reset()
        peers["compiled"] = torch.compile(IN_PYTORCH[name], dynamic=False)

    passes, passes_of_both = (1, 3) if name == "cross_entropy" else (2, 5)
    is_right = partial(_is_right, name, operands, gradient)
    leaves = _leaves(operands)
    return {
        "forward": Step(
            passes * x.nbytes,
            partial(_forward, name, operands),
            {peer: partial(function, *operands) for peer, function in peers.items()},
            is_right,
        ),
        "both": Step(
            passes_of_both * x.nbytes,
            partial(_both, name, operands, gradient),
            {peer: partial(_both_in_pytorch, function, leaves, gradient) for peer, function in peers.items()},
            is_right,
        ),
    }


def _recurrence_steps(case: RowCase, device: str, _compiles: bool) -> dict[str, Step]:
    """PyTorch has no such call. The start of the first sequence must have the CPU's bits."""
    axis = RECURRENCES[case.function]
    b, noise = values_of(case, device)
    a = torch.sigmoid(noise)

    def start(array: torch.Tensor) -> torch.Tensor:
        return array.select(1 - axis, 0)[:20_000].cpu()

    def is_right(result: torch.Tensor) -> bool:
        return bool(torch.equal(start(result), warpfold.linear_recurrence(start(a), start(b))))

    return {"forward": Step(3 * b.nbytes, partial(warpfold.linear_recurrence, a, b, axis=axis), {}, is_right)}


STEPS_OF: dict[str, Callable[[RowCase, str, bool], dict[str, Step]]] = {
    **dict.fromkeys(IN_PYTORCH, _steps_with_backward),
    **dict.fromkeys(RECURRENCES, _recurrence_steps),
}
"""By function: from a case, a device and whether to compile, to the step "forward" and perhaps "both"."""
