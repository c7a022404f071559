"""exact=True and ExactSum, against rational arithmetic."""

import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
import warpfold
from hypothesis import given
from hypothesis import strategies as st
from kinds import interrupted, kind_named
from reference import FLOATS, assert_same_bits, cancelling_values, random_values
from warpfold import ExactSum

OPERATIONS = {
    "sums": ["sum", "mean"],
    "products": ["sum_of_squares", "norm"],
    "moments": ["sum", "mean", "var", "std", "sum_of_squares", "norm"],
}
VALUES = cancelling_values(1, 3000)


def filled(x, kind="sums"):
    accumulator = ExactSum(x.dtype, kind)
    accumulator.add(x)
    return accumulator


@given(st.lists(st.floats(-1e100, 1e100), min_size=2, max_size=40))
def test_exact_results_are_the_true_ones_rounded_once(kind, values):
    x, y = kind.array(values), kind.array(values[::-1])
    true = list(map(Fraction, values))
    mean = sum(true) / len(true)
    assert float(warpfold.sum(x, exact=True)) == math.fsum(values)
    assert float(warpfold.mean(x, exact=True)) == float(mean)
    assert float(warpfold.dot(x, y, exact=True)) == float(sum(map(Fraction.__mul__, true, true[::-1])))
    variance = sum((value - mean) ** 2 for value in true) / (len(true) - 1)
    assert float(warpfold.var(x, correction=1, exact=True)) == float(variance)


def test_exact_sums_run_along_axes_and_segments(kind):
    x = kind.array([[1e30, 1, -1e30], [2, 1e-30, -2]])
    assert kind.numpy(warpfold.sum(x, axis=1, exact=True)).tolist() == [1, 1e-30]
    assert kind.numpy(warpfold.sum(x.reshape(-1), offsets=[0, 3, 6], exact=True)).tolist() == [1, 1e-30]


@pytest.mark.parametrize("summed", OPERATIONS)
@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype(np.int32)], ids=str)
def test_any_split_gives_the_result_of_the_whole(kind, summed, dtype):
    x = random_values(1, 1000, dtype)
    total = ExactSum(dtype, summed)
    for part in (x[600:], x[:0]):
        total.add(kind.array(part))
    total.merge(filled(kind.array(x[:7]), summed))
    total.merge(filled(x[7:600], summed))
    assert (total.dtype, total.kind, total.count) == (dtype.name, summed, 1000)
    assert total.to_bytes() == filled(x, summed).to_bytes()
    for operation in OPERATIONS[summed]:
        result = total.result(operation)
        assert kind.owns(result)
        assert_same_bits(kind.numpy(result), getattr(warpfold, operation)(x, exact=True))


def test_options_reach_the_library(kind):
    moments = ExactSum("float32", "moments")
    moments.add(kind.array(np.float32([1, 2, np.nan, 9])), where=[True, True, True, False], skip_nan=True)
    assert_same_bits(kind.numpy(moments.result("var", correction=1, dtype="float64")), np.float64(0.5))
    products = ExactSum(float, "products")
    products.add(kind.array([1e20, 3.0, -1e20]), [1e20, 2.0, 1e20])
    assert float(products.result()) == 6
    products.reset()
    assert (float(products.result()), products.count) == (0, 0)


def test_words_taken_before_the_first_add_stay_the_state():
    first, second = ExactSum("float64"), ExactSum("float64")
    words = first.words
    first.add([1.0])
    second.add([2.0])
    words += second.words
    assert first.result() == 3


def test_a_pickle_names_only_the_public_class():
    assert b"_exact" not in pickle.dumps(ExactSum("float64"))


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_pickle_protocol_works(protocol):
    original = filled(VALUES, "moments")
    assert pickle.loads(pickle.dumps(original, protocol)).to_bytes() == original.to_bytes()


def test_a_pickle_that_calls_from_bytes_still_opens():
    written_by_0_1 = bytes.fromhex(
        "80049574000000000000008c086275696c74696e73948c07676574617474729493948c0877617270666f6c64948c084578"
        "61637453756d9493948c0a66726f6d5f62797465739486945294432c5746455801000102020000000000000008000000"
        "0700000000000000000000000000000000000000ea77d24394859452942e"
    )
    loaded = pickle.loads(written_by_0_1)
    assert (loaded.dtype, loaded.count, loaded.result()) == ("int8", 2, 7)


def test_an_interrupted_add_is_complete_whether_or_not_it_is_the_first():
    x = np.broadcast_to(np.ones(2**16, np.float32), (2**12, 2**16))
    filled(x[0])  # Imports all that a call needs.
    total = ExactSum("float32")
    for adds in (1, 2):
        with interrupted():
            total.add(x)
        assert total.result() == total.count == adds * x.size


def test_a_refused_add_does_not_settle_the_framework(kind):
    total = ExactSum("float32")
    with pytest.raises(TypeError, match="x is float64"):
        total.add(VALUES)
    total.add(kind.array(np.float32([1])))
    assert kind.owns(total.result())


def test_lists_are_never_rounded_or_mistyped_on_the_way_in():
    with pytest.raises(TypeError, match="x has integers that fit neither"):
        warpfold.sum([[2**63 + 1], [-(2**63)]], exact=True)
    assert warpfold.sum([1, 0.5], exact=True) == 1.5
    assert warpfold.sum([], where=[], exact=True) == 0
    assert warpfold.select([], []).shape == (0,)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int8"])
def test_an_empty_list_adds_nothing_to_any_type(dtype):
    total = ExactSum(dtype, "products")
    total.add([])
    total.add([[], []], [[], []], where=[])
    assert total.to_bytes() == ExactSum(dtype, "products").to_bytes()
    with pytest.raises(TypeError, match="x is float64 but"):
        total.add(np.empty(0))


def test_a_pickle_is_a_copy_that_moves_to_its_next_array(kind):
    original = filled(kind.array(VALUES[:100]))
    for duplicate in (pickle.loads(pickle.dumps(original)), copy.copy(original)):
        duplicate.add(kind.array(VALUES[100:]))
        assert kind.owns(duplicate.result())
        assert float(duplicate.result()) == math.fsum(VALUES)
    assert original.count == 100


def test_adding_words_is_a_merge():
    total = ExactSum(float)
    for part in np.array_split(VALUES, 3):
        total.words[:] += filled(part).words
    total.add(np.ones(1))
    assert total.result() == math.fsum([*VALUES, 1])


def test_merging_never_runs_out_of_headroom():
    total = filled(np.ones(1))
    for _ in range(40):
        total.merge(total)
    assert total.result() == total.count == 2**40


def test_threads_may_share_one():
    total = ExactSum(float)
    values = np.tile(VALUES, 10)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(total.add, [values] * 200))
    assert total.count == 200 * len(values)
    assert total.result() == float(2000 * sum(map(Fraction, VALUES)))


def test_it_can_be_captured_in_a_graph():
    kind = kind_named("torch-cuda")
    import torch

    x = kind.array(np.zeros_like(VALUES))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = filled(x).result()
    x.copy_(kind.array(VALUES))
    for _ in range(2):
        graph.replay()
        assert float(result) == math.fsum(VALUES)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ExactSum(complex), TypeError, "an accumulator holds real values"),
        (lambda: ExactSum(None), TypeError, "dtype is None"),
        (lambda: ExactSum(float, "sum"), ValueError, "kind is 'sum'; use 'sums'"),
        (
            lambda: ExactSum("float32").add(VALUES),
            TypeError,
            "x is float64 but the accumulator holds float32",
        ),
        (lambda: ExactSum(float).add(VALUES, VALUES), ValueError, "y is given to an accumulator of sums"),
        (lambda: ExactSum(float).merge(VALUES), TypeError, "other is a ndarray; pass an ExactSum"),
        (lambda: ExactSum(float).merge(ExactSum(float, "moments")), TypeError, "other holds moments"),
        (lambda: ExactSum(float).result("var"), ValueError, "cannot give var; ask for sum or mean"),
        (lambda: ExactSum(float).result("median"), ValueError, "operation is 'median'"),
        (lambda: ExactSum.from_bytes(ExactSum(float).to_bytes()[:-1]), ValueError, "truncated"),
        (lambda: ExactSum.from_bytes(b""), ValueError, "stored"),
        (lambda: warpfold.max(VALUES, exact=True), TypeError, "exact"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
