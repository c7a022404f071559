"""Triton: one sum a row.

The values are read as a matrix with rows of 1000, and each program sums one row, as in a softmax or a norm. A
block's length must be a power of two, so the mask leaves out the 24 places after the row, and what the last
row lacks. No program needs another's result, so there is one launch and no atomic.
"""

# mypy: allow-untyped-decorators
from collections.abc import Callable

import torch
import triton
import triton.language as tl

ROW_LENGTH = 1000


@triton.jit
def sum_each_row(
    values: tl.tensor, count: tl.tensor, totals: tl.tensor, row_length: tl.constexpr, block: tl.constexpr
) -> None:
    row = tl.program_id(0).to(tl.int64)
    column = tl.arange(0, block)
    i = row * row_length + column
    padded = tl.load(values + i, mask=(column < row_length) & (i < count), other=0.0)
    tl.store(totals + row, tl.sum(padded))


def bind(array: object) -> Callable[[], object]:
    values = torch.as_tensor(array, device="cuda")
    totals = torch.empty(triton.cdiv(len(values), ROW_LENGTH), dtype=torch.float32, device="cuda")
    block = triton.next_power_of_2(ROW_LENGTH)

    def call() -> object:
        sum_each_row[(len(totals),)](values, len(values), totals, ROW_LENGTH, block)
        return totals

    return call
