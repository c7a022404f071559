"""The ATen operators that PyTorch may run, since their results are the same on every device.

Views are safe too. So are operators on integers alone, except random draws and those in PICK_AMONG_TIES.
"""

_MAKE_CONSTANTS_OR_ONLY_ASK = """
    empty empty_like empty_strided empty_permuted new_empty new_empty_strided zeros zeros_like new_zeros ones
    ones_like new_ones full full_like new_full scalar_tensor eye fill zero _efficientzerotensor
    _new_zeros_with_same_feature_meta _local_scalar_dense is_nonzero equal is_same_size is_set_to is_pinned
    record_stream _assert_async _assert_scalar _assert_tensor_metadata _has_same_storage_numel
    _fused_sdp_choice
"""
_MOVE_OR_CONVERT = """
    clone copy _to_copy _pin_memory set resize resize_as _unsafe_view lift_fresh_copy detach squeeze unsqueeze
    t transpose as_strided cat stack _chunk_cat block_diag repeat flip roll rot90 tril triu diag_embed
    constant_pad_nd reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d im2col pixel_shuffle
    pixel_unshuffle unsafe_split unsafe_split_with_sizes index _unsafe_index index_select gather take
    embedding masked_select masked_fill masked_scatter masked_scatter_backward index_fill index_copy where
    slice_backward select_backward diagonal_backward slice_scatter select_scatter diagonal_scatter
    as_strided_scatter complex
"""
_COMPARE_COUNT_OR_PICK = """
    eq ne lt le gt ge isnan isinf isposinf isneginf isin signbit all any count_nonzero nonzero logical_and
    logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor bitwise_not max min amax amin
    aminmax argmax argmin cummax cummin _cummax_helper _cummin_helper maximum minimum fmax fmin clamp
    clamp_min clamp_max relu hardtanh hardtanh_backward nan_to_num searchsorted bucketize
    max_pool2d_with_indices
"""
_NEVER_ROUND = " neg sign copysign floor ceil trunc frac"

SAFE = frozenset(
    (_MAKE_CONSTANTS_OR_ONLY_ASK + _MOVE_OR_CONVERT + _COMPARE_COUNT_OR_PICK + _NEVER_ROUND).split()
)

PICK_AMONG_TIES = frozenset(("sort", "topk", "kthvalue", "median", "nanmedian", "mode"))
"""Which of several equal values they index is up to the device."""

CPU_DRAWS = frozenset(("random", "randint", "randint_like", "randperm", "rand", "rand_like", "bernoulli"))
"""On the CPU these take their values straight from the generator's integers."""
