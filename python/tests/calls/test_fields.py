"""ExactSum with a shape, and total_norm."""

import math
import pickle
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
import warpfold
from kinds import require
from reference import assert_same_bits, cancelling_values
from warpfold import ExactSum

X = cancelling_values(1, 12 * 5 * 7).reshape(12, 5, 7)
LABELS = np.array([2, 0, 0, 1, 2, -1, 2, 0, 9, 1, 2, 0])


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
@pytest.mark.parametrize("axis", [0, -1, (0, 2)])
def test_parts_give_the_bits_of_the_whole(kind, dtype, axis):
    x = X.astype(dtype) if "float" in dtype else (X % 1000).astype(dtype)
    along = axis if isinstance(axis, int) else 0
    shape = x.sum(axis).shape
    total, other = (ExactSum(dtype, "moments", shape=shape) for _ in range(2))
    first, second, third = np.split(x, [1, 4], along)
    total.add(kind.array(third), axis=axis)
    total.add(kind.array(first), axis=axis)
    other.add(second, axis=axis)
    total.merge(pickle.loads(pickle.dumps(other)))
    for name in ("sum", "mean", "var", "std", "norm"):
        assert kind.owns(total.result(name))
        assert_same_bits(kind.numpy(total.result(name)), getattr(warpfold, name)(x, axis=axis, exact=True))
    assert total.shape == shape
    assert_same_bits(kind.numpy(total.count), np.full(shape, x.size // math.prod(shape)))


def test_gradients_accumulate_in_any_order(kind):
    steps = X.astype(np.float32)
    forward, backward = ExactSum("float32", shape=(5, 7)), ExactSum("float32", shape=[5, 7])
    for first, last in zip(steps, steps[::-1], strict=True):
        forward.add(kind.array(first))
        backward.add(kind.array(last))
    assert forward.to_bytes() == backward.to_bytes()
    wanted = [[math.fsum(steps[:, i, j].tolist()) for j in range(7)] for i in range(5)]
    assert_same_bits(kind.numpy(forward.result(dtype="float64")), wanted)


def test_labels_weights_and_masks_act_as_in_a_reduction(kind):
    x = np.where(X > 1e20, np.nan, X)
    arrays = {"by": LABELS, "weights": np.float32([1, 2, 0.1, 4, 5, 6, 7]), "where": X[0] > -1e25}
    given = {role: kind.array(array) for role, array in arrays.items()}
    for name, holds, operation in (("mean", "weighted", None), ("sum", "products", "dot")):
        total = ExactSum("float64", holds, shape=(4, 5, 7))
        total.add(kind.array(x), skip_nan=True, **given)
        wanted = getattr(warpfold, name)(x, group_count=4, skip_nan=True, exact=True, **arrays)
        assert_same_bits(kind.numpy(total.result(operation)), wanted)
        assert_same_bits(ExactSum.from_bytes(total.to_bytes()).result(operation), wanted)


def test_the_stored_form_is_as_documented():
    total = ExactSum("float32", shape=2)
    total.add(np.float32([1.5, -0.0]))
    described = b"WFEX\2\0\1\x0c" + b"\1\0\0\0" + bytes([4, 1, 0, 0]) + (2).to_bytes(8, "little")
    cells = np.array([(1, 8, 3 << 20), (1, 0, 0)], "<i8,<u4,<i4").tobytes()
    assert total.to_bytes()[:-4] == described + cells
    assert ExactSum("float32").to_bytes()[:6] == b"WFEX\1\0"


def test_a_field_with_no_cells_works(kind):
    total = ExactSum("float32", shape=(0, 3))
    total.add(kind.array(np.ones((2, 0, 3), np.float32)), axis=0)
    total.merge(ExactSum.from_bytes(total.to_bytes()))
    assert total.result().shape == total.count.shape == (0, 3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ExactSum("float64", shape=(2, -1)), ValueError, "an extent of shape is -1"),
        (lambda: ExactSum("float64", shape=2.5), TypeError, "shape is 2.5"),
        (lambda: ExactSum("float64", shape=(10**6, 10**7)), MemoryError, "needs 5920000000000592 bytes"),
        (lambda: ExactSum("float64", shape=(10**9, 10**9)), MemoryError, "cells of 592 bytes"),
        (
            lambda: ExactSum("float64", shape=(5, 7)).add(X),
            ValueError,
            r"x has shape \(12, 5, 7\) but the accumulator",
        ),
        (lambda: ExactSum("float64", shape=(5, 7)).add(X, axis=1), ValueError, r"leaves shape \(12, 7\)"),
        (lambda: ExactSum("float64").add(X, axis=0), ValueError, r"the accumulator has \(\)"),
        (lambda: ExactSum("float64", shape=3).merge(ExactSum("float64")), ValueError, "give both one shape"),
        (lambda: ExactSum("float64", "weighted").add(X), ValueError, "needs weights"),
        (
            lambda: ExactSum("float32", "products").add(np.float32(X), weights=X),
            TypeError,
            "make it one of float64",
        ),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_total_norm_is_correctly_rounded(kind):
    random = np.random.default_rng(0)
    types = np.float32, np.float16, np.float32, ml_dtypes.bfloat16 if "cupy" not in kind.name else np.float16
    arrays = [random.standard_normal((size % 5, size)).astype(types[size % 4]) for size in range(150)]
    result = warpfold.total_norm(kind.array(each) for each in arrays)
    assert kind.owns(result)
    whole = np.concatenate([each.astype(np.float32).ravel() for each in arrays])
    assert_same_bits(kind.numpy(result), warpfold.norm(whole, exact=True))

    wide = [np.float64([3e200]), np.complex128([4e200j]), np.float32([1])]
    root = kind.numpy(warpfold.total_norm(list(map(kind.array, wide))))
    square = Fraction(3e200) ** 2 + Fraction(4e200) ** 2 + 1
    assert root.dtype == np.float64
    assert Fraction(np.nextafter(root, 0)) ** 2 < square < Fraction(np.nextafter(root, np.inf)) ** 2


def test_total_norm_follows_special_values_and_refuses_others():
    assert_same_bits(warpfold.total_norm([]), np.float32(0))
    assert warpfold.total_norm(np.float32([[3], [4]])) == 5
    assert warpfold.total_norm([np.float16([-np.inf]), np.ones(2)]) == np.inf
    assert np.isnan(warpfold.total_norm([np.float16([np.inf]), np.float32([np.nan])]))
    with pytest.raises(TypeError, match=r"arrays is a dict; pass arrays\.values"):
        warpfold.total_norm({"weight": np.ones(2)})
    with pytest.raises(TypeError, match=r"arrays\[1\] is int64, but total_norm takes floats"):
        warpfold.total_norm([np.ones(2), np.arange(2)])
    with pytest.raises(TypeError, match=r"arrays\[1\] is a NoneType"):
        warpfold.total_norm([np.ones(2), None])


def test_total_norm_takes_parameters():
    torch = require("torch")
    parameters = list(torch.nn.Linear(30, 20).parameters())
    result = warpfold.total_norm(parameters)
    assert not result.requires_grad
    torch.testing.assert_close(result, torch.cat([each.detach().ravel() for each in parameters]).norm())


def test_weights_may_be_a_list_of_integers():
    total = warpfold.ExactSum("float32", "weighted")
    total.add(np.float32([1, 5]), weights=[3, 1])
    assert total.result() == 2
    with pytest.raises(TypeError, match="an exact weighted mean does not take int64"):
        warpfold.ExactSum("int64", "weighted")


def test_empty_weights_change_nothing(kind):
    total, nothing = warpfold.ExactSum("float64", "weighted"), kind.array(np.empty(0))
    total.add(kind.array([1.0, 5.0]), weights=kind.array([3.0, 1.0]))
    total.add(nothing, weights=nothing)
    total.merge(total)
    assert (float(kind.numpy(total.result())), total.count) == (2, 4)
