"""The sums by label that the benchmark of groups times."""

import math
import random
from dataclasses import dataclass, replace

import torch

VALUE_BYTES, LABEL_BYTES = 4, 8
RANDOM_TRAFFIC = (100e6, 1e9)
RANDOM_GROUPS = (12, 2**23)
WIDER_ROWS = (100, 128, 256, 768, 1024, 4096)


@dataclass(frozen=True)
class GroupCase:
    """float32 rows, each with an int64 label. Rows of width 1 are single values."""

    source: str
    rows: int
    width: int
    groups: int
    labels: str
    """One of "even"; "zipf", where label k has a share in proportion to 1 / (k + 1); "zipf shuffled"."""

    def __str__(self) -> str:
        return f"{self.source} {self.rows}x{self.width} into {self.groups} {self.labels}"

    @property
    def is_zipf(self) -> bool:
        return self.labels != "even"

    @property
    def output_bytes(self) -> int:
        return self.groups * self.width * VALUE_BYTES

    @property
    def traffic(self) -> int:
        """The fewest bytes that must be read and written."""
        return self.rows * (self.width * VALUE_BYTES + LABEL_BYTES) + self.output_bytes

    @property
    def is_mostly_output(self) -> bool:
        return 2 * self.output_bytes > self.traffic

    def shrunk(self, factor: int) -> "GroupCase":
        """That many times fewer rows, and fewer groups too if their output is of any size."""
        groups = self.groups // factor if 100 * self.output_bytes > self.traffic else self.groups
        return replace(self, rows=max(self.rows // factor, 1), groups=max(groups, 1))


def named_cases() -> list[GroupCase]:
    shapes = [
        *(("table", 2**26, 1, groups) for groups in (12, 256, 4096, 2**22)),
        ("table", 2**23, 16, 2**18),
        ("table", 2**22, 64, 2**17),
        ("embedding", 2**15, 1024, 128256),  # The gradient of a vocabulary's table, from a batch of tokens.
    ]
    return [GroupCase(*shape, labels) for shape in shapes for labels in ("even", "zipf")]


def draw_cases(seed: int, count: int) -> list[GroupCase]:
    generator = random.Random(seed)

    def log_uniform(least: float, most: float) -> int:
        return round(math.exp(generator.uniform(math.log(least), math.log(most))))

    def draw() -> GroupCase:
        traffic = log_uniform(*RANDOM_TRAFFIC)
        width = generator.choice((1, 16, 64, generator.choice(WIDER_ROWS)))
        row_bytes = width * VALUE_BYTES
        groups = log_uniform(RANDOM_GROUPS[0], min(RANDOM_GROUPS[1], 0.8 * traffic / row_bytes))
        rows = (traffic - groups * row_bytes) // (row_bytes + LABEL_BYTES)
        labels = generator.choice(("even", "even", "zipf", "zipf shuffled"))
        return GroupCase("random", rows, width, groups, labels)

    return [draw() for _ in range(count)]


def inputs_of(case: GroupCase, device: str) -> tuple[torch.Tensor, torch.Tensor]:
    """The values and their labels."""
    torch.manual_seed(case.rows)
    x = torch.randn((case.rows, case.width), device=device).squeeze(1)
    if not case.is_zipf:
        return x, torch.randint(case.groups, (case.rows,), device=device)
    bounds = torch.arange(1, case.groups + 1, dtype=torch.float64, device=device).reciprocal().cumsum(0)
    draws = torch.rand(case.rows, dtype=torch.float64, device=device) * bounds[-1]
    labels = torch.searchsorted(bounds[:-1], draws)
    return x, labels if case.labels == "zipf" else torch.randperm(case.groups, device=device)[labels]
