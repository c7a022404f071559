"""warpfold.plan describes a call and does not run it."""

import numpy as np
import pytest
import warpfold
from numpy.exceptions import AxisError

ONES = np.ones((7, 1234), np.float32)


def test_a_plan_shows_the_device_and_follows_the_arguments(kind):
    x = kind.array(ONES)
    rows, columns = (warpfold.plan(warpfold.sum, x, axis=axis) for axis in (1, 0))
    assert rows.startswith("cpu") == ("cuda" not in kind.name)
    assert "1234" in rows
    assert rows != columns
    assert float(warpfold.sum(x)) == ONES.size


@pytest.mark.parametrize(
    ("function", "arrays"),
    [
        (warpfold.minmax, 1),
        (warpfold.dot, 2),
        (warpfold.cumulative_max, 1),
        (warpfold.select, 2),
        (warpfold.run_offsets, 1),
    ],
)
def test_every_kind_of_call_has_a_plan(kind, function, arrays):
    assert warpfold.plan(function, *[kind.array(ONES[0] > 0)] * arrays).strip()


def test_calls_with_labels_windows_and_edges_have_plans(kind):
    x, labels = kind.array(ONES[0]), kind.array(np.arange(1234) % 5)
    for plan in (
        warpfold.plan(warpfold.sum, x, by=labels),
        warpfold.plan(warpfold.mean, x, by=warpfold.group(labels), weights=[2]),
        warpfold.plan(warpfold.max, x, offsets=([0, 1], [5, 9])),
        warpfold.plan(warpfold.group, labels),
        warpfold.plan(warpfold.bincount, labels, weights=x),
        warpfold.plan(warpfold.histogram, x, [0, 1, 2]),
    ):
        assert plan.strip()
        assert plan.startswith("cpu") == ("cuda" not in kind.name)


def test_nothing_is_written(kind):
    if not kind.is_writable:
        pytest.skip("its arrays are read-only")
    x, out = kind.array(ONES[0]), kind.array(ONES[0] * 0)
    warpfold.plan(warpfold.cumulative_sum, x, out=out)
    warpfold.plan(warpfold.select, x, x > 0, out=out)
    warpfold.plan(warpfold.sum, x[None], axis=0, exact=True, out=out)
    warpfold.plan(warpfold.bincount, x > 0, weights=x, out=out)
    assert not kind.numpy(out).any()


def test_bad_arguments_are_refused_as_in_the_call():
    with pytest.raises(AxisError, match="axis 2 is out of range"):
        warpfold.plan(warpfold.sum, ONES, axis=2)
    with pytest.raises(TypeError, match="y is int64 but x is int32"):
        warpfold.plan(warpfold.dot, ONES.astype(np.int32), ONES.astype(np.int64))
    with pytest.raises(TypeError, match="unexpected keyword argument 'dim'"):
        warpfold.plan(warpfold.sum, ONES, dim=1)
    assert warpfold.sum(ONES) == ONES.size


@pytest.mark.parametrize("function", [np.sum, "sum", warpfold.check_offsets, warpfold.ExactSum(float).reset])
def test_a_function_that_has_no_plan_is_not_called(function):
    with pytest.raises(TypeError, match=r"function is .*; pass a reduction"):
        warpfold.plan(function)
