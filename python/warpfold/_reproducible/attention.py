"""Attention, as `matmul` and `softmax`.

A query's result has the bits that it would have if the keys that it sees were the only ones. Zeros at the end
of a sum change nothing, so it is enough that those keys come first. The queries are therefore cut into chunks
in which each sees a prefix of the keys that any of them sees, and those keys are moved to the front.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch.utils.checkpoint import checkpoint

from .._matmul import matmul
from .._rows import softmax
from .rules import Tensor, require, work_dtype

# This bounds the memory of the scores. It sets the order of the sums in the gradients of the keys and values.
_MAX_QUERIES = 256


class _Chunk(NamedTuple):
    queries: slice
    keys: slice | Tensor
    """Or else their indices, for each of the mask's matrices."""
    counts: Tensor | None
    """How many of those each query sees. None is all of them."""


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    dropout: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    dtype, work = query.dtype, work_dtype(query.dtype)
    require(dtype.is_floating_point and key.dtype == value.dtype == dtype, "its types differ")
    require(
        min(query.ndim, key.ndim, value.ndim) >= 2 and key.shape[-2] == value.shape[-2], "its shapes differ"
    )
    require(mask is None or (mask.dtype in (torch.bool, dtype, work) and not is_causal), "its mask is bad")
    query_count, key_count = query.shape[-2], key.shape[-2]
    if mask is not None:
        mask = mask.expand((*mask.shape[:-2], query_count, key_count))
    is_grouped = enable_gqa and not query.shape[-3] == key.shape[-3] == value.shape[-3]
    if is_grouped:
        query, key, value, mask = _group_heads(query, key, value, mask)
    query = query.to(work) * (1 / math.sqrt(max(query.shape[-1], 1)) if scale is None else scale)
    key, value = key.to(work), value.to(work)

    bias = mask if mask is not None and mask.is_floating_point() else None
    # Models write the lowest float for -inf, and may have added a bias to it.
    visible = mask if bias is None else ~(bias <= torch.finfo(bias.dtype).min / 2)
    chunks = list(_chunks(query_count, key_count, visible, is_causal, query.device))
    arguments = query, key, value, bias, dropout
    if len(chunks) == 1:
        result = _attend_chunk(*arguments, chunks[0])
    elif torch.is_grad_enabled() and not torch._C._are_functorch_transforms_active():
        # The backward pass computes each chunk's scores again.
        options = {"use_reentrant": False, "preserve_rng_state": dropout > 0}
        result = torch.cat([checkpoint(_attend_chunk, *arguments, each, **options) for each in chunks], -2)
    else:
        result = torch.cat([_attend_chunk(*arguments, each) for each in chunks], -2)
    return (result.flatten(-4, -3) if is_grouped else result).to(dtype)


def _group_heads(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> tuple[Tensor, ...]:
    """Gives the query heads that share their keys an axis of their own, along which the keys broadcast."""
    heads, groups = query.shape[-3], math.lcm(key.shape[-3], value.shape[-3])
    require(groups > 0 and heads % groups == 0, "its numbers of heads do not divide")
    key, value = (
        each if each.shape[-3] == groups else each.repeat_interleave(groups // each.shape[-3], -3)
        for each in (key, value)
    )
    if mask is not None and mask.ndim > 2:
        mask = mask.unflatten(-3, (1, 1) if mask.shape[-3] == 1 else (groups, heads // groups))
    return query.unflatten(-3, (groups, heads // groups)), key.unsqueeze(-3), value.unsqueeze(-3), mask


def _chunks(
    query_count: int, key_count: int, visible: Tensor | None, is_causal: bool, device: torch.device
) -> Iterator[_Chunk]:
    for first in range(0, max(query_count, 1), _MAX_QUERIES):
        end = min(first + _MAX_QUERIES, query_count)
        if visible is not None and visible.numel() > 0:
            yield from _masked_chunks(visible, first, end)
        elif is_causal:
            counts = torch.arange(first + 1, end + 1, device=device).unsqueeze(-1)
            yield _Chunk(slice(first, end), slice(end), counts)
        else:
            yield _Chunk(slice(first, end), slice(key_count), None)


def _masked_chunks(visible: Tensor, first: int, end: int) -> Iterator[_Chunk]:
    """Padding leaves these queries in one chunk. Packed documents or a sliding window divide them."""
    rows = visible[..., first:end, :]
    is_used, counts = rows.any(-2, keepdim=True), rows.sum(-1, keepdim=True)
    ranks = is_used.cumsum(-1)
    sees_prefixes = (rows == (is_used & (ranks <= counts))).all()
    is_in_place = (is_used[..., 1:] <= is_used[..., :-1]).all()
    sees_prefixes, is_in_place, most = torch.stack([sees_prefixes, is_in_place, counts.max()]).tolist()
    if not sees_prefixes:
        middle = (first + end) // 2
        yield from _masked_chunks(visible, first, middle)
        yield from _masked_chunks(visible, middle, end)
    elif is_in_place:
        yield _Chunk(slice(first, end), slice(most), counts)
    else:
        order = is_used.squeeze(-2).to(torch.uint8).argsort(stable=True, dim=-1, descending=True)
        yield _Chunk(slice(first, end), order[..., :most], counts)


def _rows_at(matrices: Tensor, rows: slice | Tensor) -> Tensor:
    if isinstance(rows, slice):
        return matrices[..., rows, :]
    batch = matrices.shape[:-2]
    indices = (
        torch.arange(extent, device=rows.device).view(extent, *[1] * (len(batch) - axis))
        for axis, extent in enumerate(batch)
    )
    return matrices[(*indices, rows)]


def _attend_chunk(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, dropout: float, chunk: _Chunk
) -> Tensor:
    scores = matmul(query[..., chunk.queries, :], _rows_at(key, chunk.keys).mT)
    if bias is not None:
        scores = scores + _rows_at(bias[..., chunk.queries, :].mT, chunk.keys).mT.to(scores.dtype)
    kept = (
        None if chunk.counts is None else torch.arange(scores.shape[-1], device=query.device) < chunk.counts
    )
    weights = softmax(scores, where=kept)
    if dropout != 0:
        weights = torch.nn.functional.dropout(weights, dropout)
    return matmul(weights, _rows_at(value, chunk.keys))
