"""The work that the benchmark times."""

import math
from dataclasses import dataclass, replace
from typing import TypeVar

FLOAT_BYTES = {"float16": 2, "bfloat16": 2, "float32": 4, "float64": 8}
INTEGER_BYTES = {f"{sign}int{8 * size}": size for sign in ("", "u") for size in (1, 2, 4, 8)}
ELEMENT_BYTES = {"bool": 1, **INTEGER_BYTES, **FLOAT_BYTES}

SWEPT_OPERATIONS = ("sum", "argmax", "var", "cumulative_sum")
SWEPT_LENGTHS = (2, 3, 4, 8, 16, 33, 64, 100, 256, 1000, 1025, 4096, 16384, 50257, 2**20, 2**24)

AnyCase = TypeVar("AnyCase", bound="Case")


@dataclass(frozen=True)
class Case:
    group: str
    operation: str
    shape: tuple[int, ...]
    axes: tuple[int, ...]
    dtype: str = "float32"

    def __str__(self) -> str:
        shape, axes = "x".join(map(str, self.shape)), ",".join(map(str, self.axes))
        return f"{self.operation} {self.dtype} {shape} axis {axes}"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def axis(self) -> int | tuple[int, ...]:
        return self.axes[0] if len(self.axes) == 1 else self.axes

    @property
    def is_scan(self) -> bool:
        return self.operation.startswith("cumulative_")

    @property
    def inputs(self) -> int:
        return 2 if self.operation == "dot" else 1

    @property
    def result_dtype(self) -> str:
        operation = self.operation.removeprefix("cumulative_")
        if operation in ("argmin", "argmax", "count_nonzero"):
            return "int64"
        if operation in ("all", "any"):
            return "bool"
        if operation in ("min", "max", "minmax") or self.dtype in FLOAT_BYTES:
            return self.dtype
        if operation in ("mean", "var", "std", "norm"):
            return "float64"
        return "uint64" if self.dtype.startswith("u") else "int64"

    @property
    def traffic(self) -> int:
        """The fewest bytes that must be read and written."""
        results = self.size if self.is_scan else self.size // math.prod(self.shape[i] for i in self.axes)
        written = results * ELEMENT_BYTES[self.result_dtype] * (2 if self.operation == "minmax" else 1)
        return self.inputs * self.size * ELEMENT_BYTES[self.dtype] + written

    def shrunk(self: AnyCase, factor: int) -> AnyCase:
        """The same, with the longest axis that many times shorter."""
        longest = self.shape.index(max(self.shape))
        return replace(
            self,
            shape=tuple(max(n // factor, 1) if axis == longest else n for axis, n in enumerate(self.shape)),
        )


def table(size: int) -> list[Case]:
    """Shapes from real programs: coordinates, images, logits over a vocabulary, and time series."""

    def case(operation: str, row: tuple[int, ...], *axes: int, dtype: str = "float32") -> Case:
        return Case("table", operation, (size // math.prod(row), *row), axes, dtype)

    side = 1 << (size.bit_length() // 2)
    return [
        case("sum", (side,), 1),
        case("sum", (side,), 0),
        case("sum", (3,), 1),
        case("sum", (3,), 0),
        case("sum", (33,), 1),
        case("sum", (64, 128, 128), 0, 2, 3),
        case("argmax", (16,), 1),
        case("argmax", (50257,), 1, dtype="bfloat16"),
        case("var", (64,), 0),
        case("logsumexp", (50257,), 1),
        case("cumulative_sum", (), 0),
        case("cumulative_sum", (side,), 1),
        case("cumulative_sum", (side,), 0),
        case("cumulative_sum", (16,), 1),
        case("cumulative_sum", (16,), 0).shrunk(4),
        case("cumulative_sum", (size // 8,), 1),
    ]


def sweep(size: int) -> list[Case]:
    return [
        Case("sweep", operation, (size // length, length), (axis,))
        for operation in SWEPT_OPERATIONS
        for axis in (1, 0)
        for length in SWEPT_LENGTHS
        if length < size
    ]


SMALL_CALL = Case("call", "sum", (1024,), (0,))
