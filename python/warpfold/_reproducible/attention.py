"""Attention, as `matmul` and `softmax`.

A query's result has the bits that it would have if the keys that it sees were the only ones. Zeros at the end
of a sum change nothing, so it is enough that those keys come first. The queries are therefore cut into chunks
in which each sees a prefix of the keys that any of them sees, and those keys are moved to the front. Where
no such cut exists, as with a sliding window, each query gets a copy of its own keys.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.checkpoint import checkpoint

from .._matmul import matmul
from .._rows import softmax
from .rules import Tensor, require, work_dtype

# This bounds the memory of the scores. It sets the order of the sums in the gradients of the keys and values.
_MAX_QUERIES = 256


# A key gets a weight of 0 if a float mask puts it this far below another.
_HIDDEN_BELOW = 8192


class _Chunk(NamedTuple):
    queries: slice
    keys: slice | Tensor
    """A tensor has their indices, for each of the mask's matrices."""
    counts: Tensor | None = None
    """How many of those each query sees. None is all of them."""
    lengths: Tensor | None = None
    """For each matrix, how many of the keys are not padding. None is all of them."""
    is_by_query: bool = False
    """Whether each query counts as a matrix of one row."""


def attend(
    is_watched: bool,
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
    """`is_watched` says whether the mode sees the operators that this calls."""
    dtype, work = query.dtype, work_dtype(query.dtype)
    require(dtype.is_floating_point and key.dtype == value.dtype == dtype, "its types differ")
    require(
        min(query.ndim, key.ndim, value.ndim) >= 2 and key.shape[-2] == value.shape[-2], "its shapes differ"
    )
    require(mask is None or (mask.dtype in (torch.bool, dtype, work) and not is_causal), "its mask is bad")
    is_grouped = enable_gqa and not query.shape[-3] == key.shape[-3] == value.shape[-3]
    if is_grouped:
        query, key, value, mask = _group_heads(query, key, value, mask)
    query = query.to(work) * (1 / math.sqrt(max(query.shape[-1], 1)) if scale is None else scale)
    key, value = key.to(work), value.to(work)

    shape = query.shape[-2], key.shape[-2]
    visible = bias = None
    if mask is not None:
        batch = np.broadcast_shapes(query.shape[:-2], key.shape[:-2])
        mask.expand((*batch, *shape))  # It may not be larger than the scores.
        if mask.is_floating_point():
            bias = mask.expand((*mask.shape[:-2], *shape))
        visible = _visible(mask).expand((*mask.shape[:-2], *shape))
    chunks = list(_chunks(query, key, visible, is_causal))
    arguments = is_watched, query, key, value, bias, dropout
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


def _visible(mask: Tensor) -> Tensor:
    """For -inf, models write the lowest float or a number such as -10,000, and may add a bias to that."""
    if not mask.is_floating_point() or mask.numel() == 0:
        return mask.bool()
    mask = mask.detach()
    return ~(
        (mask <= torch.finfo(mask.dtype).min / 2) | (mask - mask.amax(-1, keepdim=True) < -_HIDDEN_BELOW)
    )


def _chunks(query: Tensor, key: Tensor, visible: Tensor | None, is_causal: bool) -> Iterator[_Chunk]:
    query_count, (key_count, width) = query.shape[-2], key.shape[-2:]
    for first in range(0, max(query_count, 1), _MAX_QUERIES):
        end = min(first + _MAX_QUERIES, query_count)
        if visible is not None and visible.numel() > 0:
            yield from _masked_chunks(visible, first, end, _MAX_QUERIES * key_count // max(width, 1))
        elif is_causal:
            counts = torch.arange(first + 1, end + 1, device=query.device).unsqueeze(-1)
            yield _Chunk(slice(first, end), slice(end), counts)
        else:
            yield _Chunk(slice(first, end), slice(key_count))


def _masked_chunks(visible: Tensor, first: int, end: int, most_copies: int) -> Iterator[_Chunk]:
    """Divides these queries until each chunk sees prefixes, or needs at most `most_copies` copies of keys."""
    rows = visible[..., first:end, :]
    is_used, counts = rows.any(-2, keepdim=True), rows.sum(-1, keepdim=True)
    sees_prefixes = (rows == (is_used & (is_used.cumsum(-1) <= counts))).all()
    is_in_place = (is_used[..., 1:] <= is_used[..., :-1]).all()
    lengths = counts.amax(-2, keepdim=True)
    facts = torch.stack([sees_prefixes, is_in_place, *lengths.aminmax()])
    sees_prefixes, is_in_place, least, most = facts.tolist()

    def first_of(is_wanted: Tensor) -> Tensor:
        return is_wanted.to(torch.uint8).argsort(stable=True, dim=-1, descending=True)[..., :most].clone()

    if sees_prefixes:
        keys = slice(most) if is_in_place else first_of(is_used.squeeze(-2))
        yield _Chunk(slice(first, end), keys, counts, lengths if least < most else None)
    elif (end - first) * most <= most_copies:
        counts = counts.unsqueeze(-1)
        yield _Chunk(slice(first, end), first_of(rows), counts, counts, is_by_query=True)
    else:
        middle = (first + end) // 2
        yield from _masked_chunks(visible, first, middle, most_copies)
        yield from _masked_chunks(visible, middle, end, most_copies)


def _rows_at(matrices: Tensor, rows: slice | Tensor) -> Tensor:
    if isinstance(rows, slice):
        is_whole = not rows.start and rows.stop >= matrices.shape[-2]
        return matrices if is_whole else matrices[..., rows, :]
    batch = matrices.shape[:-2]
    indices = (
        torch.arange(extent, device=rows.device).view(extent, *[1] * (len(batch) - axis))
        for axis, extent in enumerate(batch)
    )
    return matrices[(*indices, rows)]


def _attend_chunk(
    is_watched: bool, query: Tensor, key: Tensor, value: Tensor, bias: Tensor, dropout: float, chunk: _Chunk
) -> Tensor:
    query, bias = _rows_at(query, chunk.queries), bias if bias is None else _rows_at(bias, chunk.queries)
    if chunk.is_by_query:
        query, bias = query.unsqueeze(-2), bias if bias is None else bias.unsqueeze(-2)
        key, value = key.unsqueeze(-3), value.unsqueeze(-3)
    key, value = _rows_at(key, chunk.keys), _rows_at(value, chunk.keys)
    places = None if chunk.counts is None else torch.arange(key.shape[-2], device=key.device)
    # Padding may hold NaN, and 0 times NaN is NaN. Keys matter only for the gradient of the queries.
    if places is not None and chunk.lengths is not None:
        is_used = places.unsqueeze(-1) < chunk.lengths
        key, value = key.where(is_used, 0) if is_watched else key, value.where(is_used, 0)

    scores = matmul(query, key.mT)
    if bias is not None:
        scores = scores + _rows_at(bias.mT, chunk.keys).mT.to(scores.dtype)
    is_seen = None if places is None else places < chunk.counts
    if is_watched:  # The mode gives this the same bits, and PyTorch has every derivative of it.
        weights = torch._safe_softmax(scores if is_seen is None else scores.where(is_seen, -math.inf), -1)
    else:
        weights = softmax(scores, where=is_seen)
    if dropout != 0:
        weights = torch.nn.functional.dropout(weights, dropout)
    result = matmul(weights, value)
    return result.squeeze(-2) if chunk.is_by_query else result
