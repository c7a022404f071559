"""linear_recurrence, on every kind of array."""

import ml_dtypes
import numpy as np
import pytest
import warpfold
from kinds import kind_named, require
from numpy.exceptions import AxisError
from reference import FLOATS, assert_same_bits, random_values


def in_a_loop(a, b, initial=0.0):
    """Along axis 0, in float64."""
    b = np.asarray(b, np.float64)
    a, h, results = np.broadcast_to(np.asarray(a, np.float64), b.shape), initial, np.empty_like(b)
    for i in range(len(b)):
        h = results[i] = a[i] * h + b[i]
    return results


def factors(seed, shape, dtype):
    return np.random.default_rng(seed).uniform(0.5, 1, shape).astype(dtype)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("axis", [0, 1])
def test_each_kind_has_the_same_bits_and_is_accurate(kind, dtype, axis):
    a, b = factors(1, (300, 520), dtype), random_values(2, (300, 520), dtype)
    result = warpfold.linear_recurrence(kind.array(a), kind.array(b), axis=axis)
    assert kind.owns(result)
    assert_same_bits(kind.numpy(result), warpfold.linear_recurrence(a, b, axis=axis))
    a, b, result = (np.moveaxis(x, axis, 0).astype(np.float64) for x in (a, b, kind.numpy(result)))
    bound = (8 if dtype.itemsize > 2 else 1) * float(ml_dtypes.finfo(dtype).eps) * in_a_loop(a, abs(b))
    assert np.all(abs(result - in_a_loop(a, b)) <= bound + 2**-24 * (dtype == np.float16))


def test_factors_of_one_give_the_cumulative_sum(kind):
    b = kind.array(random_values(3, (5000,), np.float32))
    assert_same_bits(kind.numpy(warpfold.linear_recurrence(1, b)), kind.numpy(warpfold.cumulative_sum(b)))


@pytest.mark.parametrize("number", [0.99, np.float64(0.99), np.float32(0.99)], ids=repr)
def test_a_number_is_rounded_to_float32_and_does_not_widen_the_result(kind, number):
    b = np.ones(1000, ml_dtypes.bfloat16)
    result = kind.numpy(warpfold.linear_recurrence(number, kind.array(b), initial=number))
    wide = warpfold.linear_recurrence(np.array([0.99], np.float32), b, initial=np.array(0.99))
    assert wide.dtype == np.float32
    assert_same_bits(result, wide.astype(b.dtype))
    assert result[-1] == 100


@pytest.mark.parametrize(
    ("a", "b", "result"),
    [
        ("float16", "bfloat16", "float32"),
        ("float16", "float32", "float32"),
        ("float64", "float16", "float64"),
    ],
)
def test_the_result_holds_both_types(a, b, result):
    assert warpfold.linear_recurrence(np.ones(2, a), np.ones(2, b)).dtype == result


def test_a_and_initial_broadcast(kind):
    a, b, initial = (
        factors(4, (5,), np.float64),
        random_values(5, (3, 40, 5), np.float64),
        [[1.0], [2.0], [3.0]],
    )
    result = warpfold.linear_recurrence(kind.array(a), kind.array(b), axis=-2, initial=initial)
    expected = in_a_loop(a, b.swapaxes(0, 1), np.array(initial)).swapaxes(0, 1)
    np.testing.assert_allclose(kind.numpy(result), expected, atol=1e-12)


def test_each_segment_has_its_own_initial(kind):
    rewards = kind.array([0.0, 0.0, 8.0, 1.0, 2.0])
    options = {"offsets": [0, 3, 3, 5], "initial": kind.array([16.0, np.nan, 4.0])}
    assert kind.numpy(warpfold.linear_recurrence(0.5, rewards, **options)).tolist() == [8, 4, 10, 3, 3.5]
    returns = warpfold.linear_recurrence(0.5, rewards, reverse=True, **options)
    assert kind.numpy(returns).tolist() == [4, 8, 16, 3, 4]


@pytest.mark.parametrize("which", [0, 1])
def test_out_may_be_either_input(kind, which):
    if not kind.is_writable:
        pytest.skip("the arrays are read-only")
    values = factors(6, (9000,), np.float32), random_values(7, (9000,), np.float32)
    arrays = [kind.array(x) for x in values]
    assert warpfold.linear_recurrence(*arrays, out=arrays[which]) is arrays[which]
    assert_same_bits(kind.numpy(arrays[which]), warpfold.linear_recurrence(*values))


def test_empty_arrays_and_plans(kind):
    assert warpfold.linear_recurrence(0.5, kind.array(np.ones((3, 0))), axis=1, initial=1).shape == (3, 0)
    text = warpfold.plan(warpfold.linear_recurrence, 0.5, kind.array(np.ones(4096, np.float32)), reverse=True)
    assert ("scan_rows" if "cuda" in kind.name else "cpu") in text.lower()


ONES = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("a", "b", "options", "exception", "words"),
    [
        (0.5, ONES, {}, AxisError, "axis is missing"),
        (0.5, 1.0, {}, AxisError, "has none"),
        (0.5, [1, 2], {}, TypeError, "b is int64"),
        ([1, 2], [1.0, 2.0], {}, TypeError, "a is int64"),
        (None, ONES, {"axis": 0}, TypeError, "^a "),
        (1j, ONES, {"axis": 0}, TypeError, "^a "),
        (ONES[:, 0], ONES, {"axis": 0}, ValueError, r"a has shape \(2\), which does not broadcast"),
        (0.5, ONES, {"axis": 1, "initial": ONES[0]}, ValueError, r"initial has shape \(3\)"),
        (0.5, ONES, {"offsets": [0, 1]}, ValueError, "offsets"),
        (0.5, ONES, {"axis": 0, "out": ONES[::-1]}, ValueError, "out overlaps b"),
        (0.5, ONES, {"axis": 0, "out": ONES.astype(np.float16)}, TypeError, "out is float16"),
    ],
)
def test_bad_input(a, b, options, exception, words):
    with pytest.raises(exception, match=words):
        warpfold.linear_recurrence(a, b, **options)


def test_a_graph_captures_numbers_and_replays_on_new_values():
    kind, torch = kind_named("torch-cuda"), require("torch")
    values = random_values(8, (100_000,), np.float32)
    b = kind.array(np.zeros_like(values))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = warpfold.linear_recurrence(0.99, b, initial=2.0, reverse=True)
    b.copy_(kind.array(values))
    graph.replay()
    assert_same_bits(kind.numpy(result), warpfold.linear_recurrence(0.99, values, initial=2.0, reverse=True))
