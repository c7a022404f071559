"""Random calls on every kind of array, against the tree bit for bit, and against NumPy."""

from itertools import pairwise

import numpy as np
import pytest
import warpfold
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, valid_tuple_axes
from kinds import kind_named, require
from reference import (
    FLOATS,
    INTEGERS,
    assert_same_bits,
    random_values,
    rows,
    tree,
    tree_scan,
    tree_sum,
    widened,
)

SEEDS = st.integers(0, 2**32)


@st.composite
def arrays(draw, dtypes, min_dims=0, min_side=0):
    shape = draw(array_shapes(min_dims=min_dims, max_dims=4, min_side=min_side, max_side=11))
    x = random_values(draw(SEEDS), shape, draw(st.sampled_from(dtypes)))
    return x.transpose(draw(st.permutations(range(x.ndim))))


@st.composite
def reductions(draw, dtypes, min_side=0):
    x = draw(arrays(dtypes, min_side=min_side))
    return x, draw(st.none() | valid_tuple_axes(x.ndim))


@st.composite
def segmented(draw, dtypes):
    x = draw(arrays(dtypes, min_dims=1))
    cuts = sorted(draw(st.lists(st.integers(0, len(x)), max_size=5)))
    return x, np.array([0, *cuts, len(x)], draw(st.sampled_from([np.int32, np.int64])))


def call(kind, name, *arguments, **options):
    """The call on arrays of this kind, from and to NumPy's."""
    options = {
        key: kind.array(value) if isinstance(value, np.ndarray) else value for key, value in options.items()
    }
    result = getattr(warpfold, name)(*map(kind.array, arguments), **options)
    assert all(map(kind.owns, result if isinstance(result, tuple) else [result]))
    return (
        np.stack([kind.numpy(part) for part in result]) if isinstance(result, tuple) else kind.numpy(result)
    )


@given(reductions(FLOATS), st.booleans())
def test_float_sums_and_products_are_the_tree(kind, work, keepdims):
    x, axes = work
    y = random_values(1, x.shape, x.dtype)
    near_one = np.asarray(1 + widened(x) / 512).astype(x.dtype)
    shape = np.zeros(x.shape).sum(axes, keepdims=keepdims).shape
    for name, arguments, expected in (
        ("sum", [x], tree_sum(x, axes)),
        ("prod", [near_one], tree(rows(widened(near_one), axes), np.multiply, 1)),
        ("dot", [x, y], tree_sum(np.asarray(widened(x) * widened(y)), axes)),
        ("sum_of_squares", [x], tree_sum(np.asarray(widened(x) ** 2), axes)),
    ):
        with np.errstate(over="ignore"):
            rounded = expected.astype(x.dtype).reshape(shape)
        assert_same_bits(call(kind, name, *arguments, axis=axes, keepdims=keepdims), rounded)


@given(reductions(INTEGERS), st.sampled_from(["sum", "prod"]), st.sampled_from([None, "int8", np.uint32]))
def test_integer_sums_and_products_wrap_as_numpys(kind, work, name, dtype):
    x, axes = work
    assert_same_bits(
        call(kind, name, x, axis=axes, dtype=dtype), getattr(np, name)(x, axis=axes, dtype=dtype)
    )


@given(reductions(FLOATS + INTEGERS, min_side=1))
def test_what_never_rounds_is_numpys(kind, work):
    x, axes = work
    lines = rows(x, axes)
    for name in ("min", "max", "argmin", "argmax", "all", "any", "count_nonzero"):
        assert_same_bits(call(kind, name, x, axis=axes), getattr(np, name)(lines, axis=-1))
    assert_same_bits(call(kind, "minmax", x, axis=axes), np.stack([lines.min(-1), lines.max(-1)]))


@given(reductions(FLOATS, min_side=2), st.sampled_from([0, 0.5]))
def test_statistics_are_near_numpys(kind, work, correction):
    x, axes = work
    lines = rows(x, axes).astype(np.float64)
    for name, options, expected in (
        ("mean", {}, lines.mean(-1)),
        ("var", {"correction": correction}, lines.var(-1, ddof=correction)),
        ("std", {"correction": correction}, lines.std(-1, ddof=correction)),
        ("norm", {}, np.linalg.norm(lines, axis=-1)),
        ("logsumexp", {}, np.logaddexp.reduce(lines, -1)),
    ):
        result = call(kind, name, x, axis=axes, dtype="float64", **options)
        np.testing.assert_allclose(result, expected, rtol=1e-12, atol=1e-13)


@given(reductions([np.dtype(np.float32)]), SEEDS, st.integers(0, 4))
def test_values_left_out_keep_their_place(kind, work, seed, dropped_axes):
    x, axes = work
    where = random_values(seed, x.shape[dropped_axes:], bool)
    holed = np.where(random_values(seed + 1, x.shape, bool), x, np.float32("nan"))
    kept = where & ~np.isnan(holed)
    expected = tree_sum(np.where(kept, x, np.float32(0)), axes)
    np.testing.assert_array_equal(call(kind, "sum", holed, axis=axes, where=where, skip_nan=True), expected)


@given(segmented(FLOATS))
def test_a_segment_gives_what_it_gives_alone(kind, work):
    x, offsets = work
    parts = [x[start:end] for start, end in pairwise(offsets)]
    assert_same_bits(call(kind, "sum", x, offsets=offsets), np.stack([tree_sum(part, [0]) for part in parts]))
    scans = np.concatenate([tree_scan(part) for part in parts])
    keys = np.repeat(np.arange(len(parts)), np.diff(offsets))
    assert_same_bits(call(kind, "cumulative_sum", x, offsets=offsets.tolist()), scans)
    assert_same_bits(call(kind, "cumulative_sum", x, keys=keys), scans)


@given(
    arrays(FLOATS, min_dims=1),
    st.data(),
    st.sampled_from([None, "exclusive", "include_initial"]),
    st.booleans(),
)
def test_prefix_sums_are_the_tree(kind, x, data, option, reverse):
    axis = data.draw(st.integers(-x.ndim, x.ndim - 1))
    step = -1 if reverse else 1
    sums = tree_scan(np.moveaxis(x, axis, 0)[::step])
    if option:
        sums = np.concatenate([np.zeros((1, *sums.shape[1:]), x.dtype), sums])[
            : len(sums) + (option != "exclusive")
        ]
    result = call(kind, "cumulative_sum", x, axis=axis, reverse=reverse, **({option: True} if option else {}))
    assert_same_bits(result, np.moveaxis(sums[::step], 0, axis))


@given(arrays(INTEGERS, min_dims=1))
def test_integer_scans_are_numpys(kind, x):
    for name, function in (("sum", np.add), ("prod", np.multiply), ("min", np.minimum), ("max", np.maximum)):
        assert_same_bits(call(kind, f"cumulative_{name}", x, axis=-1), function.accumulate(x, axis=-1))


@given(arrays(FLOATS + INTEGERS), SEEDS)
def test_compaction_is_numpys(kind, x, seed):
    mask = random_values(seed, x.shape, bool)
    assert_same_bits(call(kind, "select", x, mask), x[mask])
    keys = mask.reshape(-1).astype(x.dtype)
    starts = [i for i in range(len(keys)) if i == 0 or keys[i] != keys[i - 1]]
    assert_same_bits(call(kind, "run_offsets", keys), np.array([*starts, len(keys)]))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_large_array_is_the_tree(kind, dtype):
    x = random_values(1, 1_000_003, dtype)
    assert_same_bits(call(kind, "sum", x), tree_sum(x))
    assert_same_bits(call(kind, "cumulative_sum", x)[-1], tree_sum(x))


@pytest.mark.parametrize("width", [3, 100, 1025, 4096])
def test_the_columns_of_a_gibibyte_have_the_cpus_bits(width):
    kind = kind_named("torch-cuda")
    x = require("torch").randn(2**28 // width - 77, width, device="cuda")
    on_cpu = kind.numpy(x)
    for reduce in (warpfold.sum, warpfold.argmax, warpfold.var):
        assert_same_bits(kind.numpy(reduce(x, axis=0)), reduce(on_cpu, axis=0))
