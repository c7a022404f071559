"""The arrays of random cases. Each is a view of one pool of values, which is filled once."""

import functools

import torch
from cases import ELEMENT_BYTES, FLOAT_BYTES
from random_cases import SIZES, RandomCase

PERIOD = 1_048_583
"""A pool repeats after this many values. It is prime, so no two rows of a common length are alike."""
ALIGNMENT = 512
"""In bytes, as of an allocation."""


def _values(dtype: str, fill: str) -> torch.Tensor:
    generator = torch.Generator().manual_seed(1)
    if fill in ("zeros", "ones"):
        return torch.full((PERIOD,), int(fill == "ones"))
    if dtype in FLOAT_BYTES:
        normal = torch.randn(PERIOD, dtype=torch.float64, generator=generator)
        return torch.ones(PERIOD).copysign(normal) if fill == "units" else normal
    if dtype == "bool":
        return torch.randint(2, (PERIOD,), generator=generator)
    limits = torch.iinfo(getattr(torch, dtype))
    values = torch.randint(max(limits.min, -30000), min(limits.max, 30000), (PERIOD,), generator=generator)
    return values | 1 if fill == "units" else values  # A product of odd numbers never wraps to 0.


@functools.lru_cache(maxsize=1)
def _pool(device: str, dtype: str, fill: str, size: int) -> torch.Tensor:
    """At least `size` bytes."""
    element = getattr(torch, dtype)
    period = _values(dtype, fill).to(element).view(torch.uint8).to(device)
    return period.repeat(size // len(period) + 1).view(element)


def pool_key(case: RandomCase) -> tuple[str, str]:
    """Cases that are sorted by this fill each pool only once."""
    return case.dtype, case.fill


def inputs_of(case: RandomCase, device: str, copies: int) -> list[list[torch.Tensor]]:
    """The case's operands, that many times over. No two share memory."""
    # A slice leaves out up to half of each row.
    pool = _pool(device, *pool_key(case), copies * 2 * (int(SIZES[case.group][1]) + ALIGNMENT))
    unit = ALIGNMENT // ELEMENT_BYTES[case.dtype]
    pitch = -(-case.stored_size // unit) * unit
    return [
        [
            pool.as_strided(case.shape, case.strides, (copy * case.inputs + i) * pitch + case.margins[0])
            for i in range(case.inputs)
        ]
        for copy in range(copies)
    ]
