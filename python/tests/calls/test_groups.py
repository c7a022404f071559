"""Labels, windows, weights and `empty` on every kind of array, against NumPy and against the values alone."""

import dataclasses
import inspect
import pickle

import ml_dtypes
import numpy as np
import pytest
import warpfold
from kinds import require
from reference import INTEGERS, assert_same_bits, random_values, tree_sum

REDUCTIONS = [
    name
    for name in warpfold.__all__
    if inspect.isfunction(function := getattr(warpfold, name))
    and "keepdims" in inspect.signature(function).parameters
]
X = random_values(1, (300, 5), np.float32)
GROUPS = 6
LABELS = np.random.default_rng(2).choice([-1, 0, 1, 2, 4, 5, 6, 2**40], len(X))  # Group 3 is empty.
BEGINS, ENDS = np.array([0, 17, 40, 5, 299]), np.array([300, 99, 40, 64, 300])


def results(kind, name, x, **options):
    """Each result of a reduction, in NumPy. NumPy's arrays among the arguments become those of `kind`."""

    def moved(value):
        if isinstance(value, tuple):
            return tuple(map(moved, value))
        return kind.array(value) if isinstance(value, np.ndarray) else value

    inputs = (x, x[..., ::-1]) if name == "dot" else (x,)
    found = getattr(warpfold, name)(*moved(inputs), **{key: moved(value) for key, value in options.items()})
    found = found if name == "minmax" else (found,)
    assert all(map(kind.owns, found))
    return np.stack([kind.numpy(each) for each in found])


def result(kind, name, x, **options):
    return results(kind, name, x, **options)[0]


def test_the_tests_cover_every_reduction():
    assert len(REDUCTIONS) == 17


@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_group_has_the_bits_of_its_values_alone(kind, name):
    found = results(kind, name, X, by=LABELS, group_count=GROUPS, empty=1)
    for label in (0, 1, 2, 4, 5):
        (members,) = np.nonzero(label == LABELS)
        alone = results(kind, name, X[members], axis=0)
        assert_same_bits(found[:, label], members[alone] if name.startswith("arg") else alone)
    assert found.shape[1] == GROUPS
    assert (found[:, 3] == 1).all()
    assert_same_bits(results(kind, name, X, by=warpfold.group(kind.array(LABELS), GROUPS), empty=1), found)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_window_has_the_bits_of_its_slice_alone(kind, name):
    found = results(kind, name, X, offsets=(BEGINS, ENDS), empty=1)
    for index in (0, 1, 3, 4):
        assert_same_bits(found[:, index], results(kind, name, X[BEGINS[index] : ENDS[index]], axis=0))
    assert (found[:, 2] == 1).all()


def test_labels_may_cover_several_axes_anywhere(kind):
    x, labels = X.reshape(10, 6, 5, 5), LABELS[:30].reshape(6, 5)
    expected = np.stack([tree_sum(x[:, labels == label], [1]) for label in range(GROUPS)], 1)
    leading = np.moveaxis(x, 0, 2)
    for by in (labels, warpfold.group(kind.array(labels), GROUPS)):
        options = {"by": by, "group_count": GROUPS}
        assert_same_bits(result(kind, "sum", x, axis=(1, 2), **options), expected)
        assert_same_bits(result(kind, "sum", x, axis=(-2, 1), keepdims=True, **options), expected[:, :, None])
        assert_same_bits(result(kind, "sum", leading, **options), expected.swapaxes(0, 1))


def test_labels_combine_with_masks_weights_and_exact(kind):
    x, mask = np.array([1e30, 5, 1, np.nan, -1e30, 7, 9]), np.arange(7) < 6
    options = {"by": np.array([1, 0, 1, 1, 1, 0, 0]), "where": mask, "skip_nan": True, "exact": True}
    assert result(kind, "sum", x, **options).tolist() == [12, 1]
    assert result(kind, "mean", x, weights=np.array([2.0, 1, 4, 9, 2, 3, 9]), **options).tolist() == [
        6.5,
        0.5,
    ]


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_the_default_count_is_the_greatest_label_plus_one(kind, dtype):
    labels = np.array([3, 0, 3, 1], dtype)
    assert_same_bits(result(kind, "sum", np.ones(4, int), by=labels), np.bincount(labels))
    assert_same_bits(result(kind, "bincount", labels), np.bincount(labels))


def test_out_gives_the_count(kind):
    if not kind.is_writable:
        pytest.skip("its arrays are read-only")
    x, labels = kind.array([[1, 2, 4]]), kind.array([0, 9, 0])
    least, greatest, counts = (kind.array(np.full(shape, -1)) for shape in ((1, 2), (1, 2), 3))
    assert warpfold.minmax(x, axis=1, by=labels, empty=0, out=(least, greatest))[1] is greatest
    assert warpfold.bincount(labels, out=counts) is counts
    assert [kind.numpy(each).tolist() for each in (least, greatest, counts)] == [
        [[1, 0]],
        [[4, 0]],
        [2, 0, 0],
    ]
    assert warpfold.histogram(x, [0, 1, 3, 4], out=counts) is counts
    assert kind.numpy(counts).tolist() == [0, 2, 1]


def test_there_may_be_no_labels_windows_or_groups(kind):
    assert result(kind, "sum", X[:0], by=[]).shape == (0, 5)
    assert result(kind, "sum", X[:0, 0], by=[], group_count=2).tolist() == [0, 0]
    assert result(kind, "sum", X[:2], by=[-1, -5]).shape == (0, 5)
    assert result(kind, "sum", X, by=LABELS, group_count=0).shape == (0, 5)
    assert result(kind, "sum", X, offsets=([], [])).shape == (0, 5)
    assert warpfold.bincount([], 2).tolist() == warpfold.group([], 2).counts.tolist() == [0, 0]
    assert warpfold.check_windows([], [], 0) is None


def test_group_is_a_stable_sort(kind):
    groups = warpfold.group(kind.array(LABELS.reshape(20, 15)), GROUPS)
    kept = np.where((LABELS >= 0) & (LABELS < GROUPS), LABELS, GROUPS)
    counts = np.bincount(kept)[:GROUPS]
    assert all(map(kind.owns, (groups.order, groups.offsets, groups.counts)))
    assert_same_bits(kind.numpy(groups.order), np.argsort(kept, kind="stable"))
    assert_same_bits(kind.numpy(groups.offsets), np.cumsum([0, *counts]))
    assert_same_bits(kind.numpy(groups.counts), counts)
    assert groups.labels_shape == (20, 15)
    with pytest.raises(dataclasses.FrozenInstanceError):
        groups.order = groups.counts


def test_groups_can_be_pickled_under_their_public_name():
    stored = pickle.dumps(warpfold.group([1, 0, 1]))
    assert b"_groups" not in stored
    assert warpfold.sum([1, 2, 4], by=pickle.loads(stored)).tolist() == [2, 5]


def test_bincount_and_histogram_are_numpys(kind):
    labels, edges = LABELS.clip(0, 9), np.array([-3, -0.5, 0, 0, 1, 2.5], np.float32)
    x = np.concatenate([X[:-8, 0], edges, np.float32([np.nan, np.inf])])
    weights = random_values(3, len(x), np.int16)
    for options in ({}, {"weights": weights}):
        assert_same_bits(
            result(kind, "bincount", labels, **options), np.bincount(labels, **options).astype(int)
        )
        wide = {key: value.astype(int) for key, value in options.items()}
        for given in (edges, edges.tolist()):
            found = result(kind, "histogram", x, edges=given, **options)
            assert_same_bits(found, np.histogram(x, edges, **wide)[0])


def test_weights_in_a_bin_are_summed_as_a_group(kind):
    weights, edges = X[:, 0], np.arange(GROUPS + 1) - 0.5
    for options in ({}, {"exact": True}, {"dtype": "float64"}):
        expected = warpfold.sum(weights, by=LABELS, group_count=GROUPS, **options)
        assert_same_bits(
            result(kind, "bincount", LABELS, group_count=GROUPS, weights=weights, **options), expected
        )
        assert_same_bits(result(kind, "histogram", LABELS, edges=edges, weights=weights, **options), expected)


def test_offsets_cut_any_axis(kind):
    x, cuts = X.reshape(3, 100, 5), np.array([0, 33, 33, 100])
    expected = np.stack([tree_sum(part, [1]) for part in np.split(x, cuts[1:-1], 1)], 1)
    for offsets in (cuts, cuts.tolist(), (cuts[:-1], cuts[1:].astype(np.int32)), ([0, 33, 33], cuts[1:])):
        assert_same_bits(result(kind, "sum", x, axis=-2, offsets=offsets), expected)


def test_a_tuple_of_integers_is_offsets_and_not_a_window(kind):
    for offsets in ((0, 5), (np.int32(0), np.int32(5))):
        assert result(kind, "sum", np.arange(5), offsets=offsets).tolist() == [10]
    assert result(kind, "sum", np.arange(5), offsets=((0, 3), (2, 5))).tolist() == [1, 7]


def test_numpys_offsets_windows_and_edges_go_to_the_device_of_the_array(kind):
    x, cuts = kind.array([1.0, 2.0, 4.0]), np.array([3, 1, 0])[::-1]
    assert kind.numpy(warpfold.sum(x, offsets=cuts)).tolist() == [1, 6]
    assert kind.numpy(warpfold.cumulative_sum(x, offsets=cuts)).tolist() == [1, 2, 6]
    assert kind.numpy(warpfold.sum(x, offsets=(cuts[:2], cuts[1:]))).tolist() == [1, 6]
    assert kind.numpy(warpfold.histogram(x, cuts)).tolist() == [0, 2]


def test_empty_is_held_without_loss(kind):
    for dtype, empty in ((np.int64, -(2**63) + 1), (np.uint64, 2**64 - 1), (np.float32, np.float32(0.1))):
        assert_same_bits(result(kind, "max", np.ones(0, dtype), empty=empty), dtype(empty))
    found = result(kind, "sum", np.ones((2, 2)), axis=1, where=np.array([[True], [False]]), empty=np.nan)
    assert_same_bits(found, np.array([2, np.nan]))


def test_weights_broadcast_and_count_only_beside_kept_values(kind):
    weights, mask = np.abs(X[:, :1]), X > -1
    assert_same_bits(result(kind, "sum", X, axis=0, weights=weights), tree_sum(X * weights, [0]))
    found = result(kind, "mean", X, axis=0, weights=weights.astype(float), where=mask)
    np.testing.assert_allclose(found, np.average(X, 0, weights.astype(float) * mask), rtol=1e-13)


@pytest.mark.parametrize(
    ("first", "second", "wider"),
    [
        (np.float16, np.float32, np.float32),
        (ml_dtypes.bfloat16, np.float16, np.float32),
        (np.float64, np.float32, np.float64),
        (np.int8, np.float32, np.float64),
    ],
)
def test_dot_broadcasts_and_mixes_types(kind, first, second, wider):
    x, y = random_values(4, (3, 1, 50), first), random_values(5, (2, 50), second)
    found = warpfold.dot(kind.array(x), kind.array(y), axis=-1)
    assert_same_bits(kind.numpy(found), tree_sum(x.astype(wider) * y.astype(wider), [-1]))


@pytest.mark.parametrize(
    ("dtype", "factors", "expected"),
    [
        (np.int32, [3, -1], np.int64(1)),
        (np.uint8, [3, 1], np.uint64(5)),
        (np.int32, 2, np.int64(6)),
        (np.int32, [0.5, 1], np.float64(2.5)),
        (np.float32, [3, -1], np.float64(1)),
        (np.float16, [0.1, 1e5], np.float64(0.1 + 2e5)),
    ],
)
def test_a_list_of_factors_loses_nothing_and_suits_any_type(kind, dtype, factors, expected):
    x = kind.array(np.array([1, 2], dtype))
    for exact in (False, True):
        assert_same_bits(kind.numpy(warpfold.dot(x, factors, exact=exact)), expected)
        assert_same_bits(kind.numpy(warpfold.sum(x, weights=factors, exact=exact)), expected)
    assert float(warpfold.mean(x, weights=[1000, 3000])) == 1.75


def test_xarray_is_read_by_position():
    xarray = pytest.importorskip("xarray")
    x, labels, weights = map(xarray.DataArray, ([1.0, 2.0, 4.0], [1, 0, 1], [3.0, 1.0, 1.0]))
    assert warpfold.mean(x, by=labels, weights=weights).tolist() == [2, 1.75]


@pytest.mark.parametrize("keyword", ["by", "weights", "offsets"])
def test_a_dask_array_is_not_computed_for_a_keyword(keyword):
    with pytest.raises(TypeError, match=f"{keyword} is a Dask array"):
        warpfold.sum([1, 2], **{keyword: require("dask.array").arange(2)})


@pytest.mark.parametrize("keyword", ["offsets", "empty"])
def test_a_distributed_reduction_refuses_the_keywords_that_it_lacks(keyword):
    with pytest.raises(TypeError, match=f"unexpected keyword argument '{keyword}'"):
        warpfold.distributed.mean([1.0], **{keyword: [0]})
