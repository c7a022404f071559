"""Draws calls that nobody picked: any operation, type, shape, axes and layout."""

import math
import random
from dataclasses import dataclass

from cases import ELEMENT_BYTES, FLOAT_BYTES, Case

REDUCTIONS = (
    *("sum", "prod", "dot", "sum_of_squares", "mean", "var", "std", "norm", "logsumexp"),
    *("min", "max", "minmax", "argmin", "argmax", "count_nonzero", "all", "any"),
)
SCANS = ("cumulative_sum", "cumulative_prod", "cumulative_min", "cumulative_max")
EXACT = ("sum", "var")
EXTENTS = (
    *(2, 3, 4, 7, 8, 12, 16, 24, 32, 37, 49, 63, 64, 100, 128, 197, 224, 256, 365, 385, 512, 721, 768),
    *(1000, 1024, 1440, 2048, 4096, 14336, 32000, 50257, 151936),
)
SIZES = {"large": (200e6, 500e6), "medium": (8e6, 12e6), "small": (4e3, 256e3)}
"""The fewest and the most bytes of input."""


@dataclass(frozen=True)
class RandomCase(Case):
    """Its `group` is its size."""

    exact: bool = False
    order: tuple[int, ...] = ()
    """The axes as they lie in memory, slowest first."""
    margins: tuple[int, int] = (0, 0)
    """The elements of each stored row that come before and after the slice."""
    fill: str = "random"
    """The values: "random", "units" (whose products stay in range), "zeros" or "ones"."""

    def __str__(self) -> str:
        notes = [
            *(["exact"] if self.exact else []),
            *([f"stored as {','.join(map(str, self.order))}"] if self.layout == "permuted" else []),
            *([f"rows of {self.shape[-1] + sum(self.margins)}"] if self.layout == "sliced" else []),
            *([self.fill] if self.fill in ("zeros", "ones") else []),
        ]
        return "; ".join([super().__str__(), *notes])

    @property
    def layout(self) -> str:
        if any(self.margins):
            return "sliced"
        return "packed" if list(self.order) == sorted(self.order) else "permuted"

    @property
    def stored_size(self) -> int:
        return self.size // self.shape[-1] * (self.shape[-1] + sum(self.margins))

    @property
    def strides(self) -> tuple[int, ...]:
        """In elements."""
        stored = (*self.shape[:-1], self.shape[-1] + sum(self.margins))
        return tuple(
            math.prod(stored[faster] for faster in self.order[self.order.index(axis) + 1 :])
            for axis in range(len(stored))
        )


def _draw_shape(generator: random.Random, size: str, element_bytes: int) -> tuple[int, ...]:
    """Common extents, and one of any length that brings the array to its size."""
    least, most = SIZES[size]
    rank = generator.randint(2, 4)
    while True:
        shape = generator.choices(EXTENTS, k=rank - 1)
        step = math.prod(shape) * element_bytes
        extent = round(least * (most / least) ** generator.random() / step)
        if extent >= 2 and least <= extent * step <= most:
            shape.insert(generator.randrange(rank), extent)
            return tuple(shape)


def _draw_fill(generator: random.Random, operation: str) -> str:
    if operation in ("all", "any") and generator.random() < 0.5:
        return "ones" if operation == "all" else "zeros"  # No early exit can help with these.
    return "units" if operation.endswith("prod") else "random"


def _draw_case(generator: random.Random, size: str) -> RandomCase:
    operations = [(name, False) for name in REDUCTIONS + SCANS] + [(name, True) for name in EXACT]
    operation, exact = generator.choice(operations)
    dtype = generator.choice(list(FLOAT_BYTES if operation == "logsumexp" else ELEMENT_BYTES))
    shape = _draw_shape(generator, size, ELEMENT_BYTES[dtype] * (2 if operation == "dot" else 1))
    rank = len(shape)
    axis_count = 1 if operation in SCANS or generator.random() < 0.5 else generator.randint(2, rank)
    axes = tuple(sorted(generator.sample(range(rank), axis_count)))

    order, margins = list(range(rank)), (0, 0)
    layout = generator.random()
    if layout < 1 / 4:
        while order == sorted(order):
            generator.shuffle(order)
    elif layout < 1 / 4 + 1 / 8:
        margin = min(generator.choice((1, 3, 8, 64)), shape[-1])
        before = generator.choice((0, generator.randint(0, margin)))
        margins = (before, margin - before)
    fill = _draw_fill(generator, operation)
    return RandomCase(size, operation, shape, axes, dtype, exact, tuple(order), margins, fill)


def draw_cases(seed: int, size: str, count: int) -> list[RandomCase]:
    """A larger count extends the draw of a smaller one."""
    generator = random.Random(f"{seed} {size}")
    return [_draw_case(generator, size) for _ in range(count)]
