"""Bad labels, counts, windows, edges and weights are refused under Python's names, with `out` untouched."""

import numpy as np
import pytest
import warpfold
from numpy.exceptions import AxisError

X = np.arange(6, dtype=np.float32).reshape(3, 2)
LABELS = np.array([1, 0, 1])
UNTOUCHED = np.full((2, 2), 7, np.float32)

# Each gives the options of a sum of X, from a function that makes an array.
BAD_OPTIONS = [
    (lambda a: {"by": a(LABELS * 1.0)}, TypeError, "by is float64, but labels are integers"),
    (lambda a: {"by": ["a", "b", "a"]}, TypeError, r"number them with numpy\.unique\(by"),
    (lambda a: {"by": a(LABELS[:2])}, ValueError, r"by has shape \(2.*reduced axes have shape \(3"),
    (lambda a: {"by": a(LABELS[:, None, None])}, ValueError, "by has 3 axes"),
    (lambda a: {"by": 1}, ValueError, "by has 0 axes"),
    (lambda a: {"by": a(LABELS), "axis": ()}, AxisError, "groups need an axis"),
    (lambda a: {"by": a(LABELS), "group_count": -1}, ValueError, "group_count is -1; use 0 or more"),
    (lambda a: {"by": a(LABELS), "group_count": 2.0}, TypeError, r"group_count is 2\.0; use an integer"),
    (lambda a: {"by": a(LABELS), "group_count": 2**64}, ValueError, "group_count is 18446744073709551616"),
    (lambda a: {"group_count": 0}, ValueError, "group_count is given without by"),
    (lambda a: {"by": a(LABELS), "offsets": [0, 1, 3]}, ValueError, "by and offsets"),
    (lambda a: {"by": warpfold.group(a(LABELS)), "offsets": ([0], [1])}, ValueError, "by and offsets"),
    (lambda a: {"by": warpfold.group(a(LABELS[:2]))}, ValueError, r"by was made from labels of shape \(2,\)"),
    (lambda a: {"by": warpfold.group(a(X.T > 2))}, ValueError, r"\(2, 3\), but the reduced axes .* \(3, 2\)"),
    (lambda a: {"by": warpfold.group(a(X[..., None] > 2))}, ValueError, r"labels of shape \(3, 2, 1\)"),
    (lambda a: {"by": warpfold.group(a(1))}, ValueError, "by was made from one label with no axes"),
    (lambda a: {"by": warpfold.group(a(LABELS)), "group_count": 3}, ValueError, "is 3 but by has 2 groups"),
    (lambda a: {"offsets": ([0, 2], [3, 1])}, ValueError, "window 1 is from 2 to 1"),
    (lambda a: {"offsets": (LABELS[:2], np.array([3, 4]))}, ValueError, "window 1 is from 0 to 4"),
    (lambda a: {"offsets": (a([0, 1]), a([3]))}, ValueError, "begins have shape .* and ends"),
    (lambda a: {"offsets": (a([0, 1]), a([3.0, 3.0]))}, TypeError, "ends are float64"),
    (lambda a: {"offsets": np.array([0, 1, 2])}, ValueError, r"offsets\[2\] is 2"),
    (lambda a: {"offsets": [0, 1, 3], "axis": (0, 1)}, AxisError, "offsets cut one axis"),
    (lambda a: {"by": a(LABELS), "weights": a(X[:, 0])}, ValueError, "weights has shape .* not broadcast"),
    (lambda a: {"by": a(LABELS), "empty": "0"}, TypeError, "empty is '0'; use a real number"),
]


@pytest.mark.parametrize(("options", "error", "message"), BAD_OPTIONS, ids=[row[2] for row in BAD_OPTIONS])
def test_bad_options_are_refused(kind, options, error, message):
    x, out = kind.array(X), kind.array(UNTOUCHED)
    for given in (None, out) if kind.is_writable else (None,):
        with pytest.raises(error, match=message):
            warpfold.sum(x, out=given, **options(kind.array))
    assert (kind.numpy(out) == UNTOUCHED).all()


BAD_CALLS = [
    (lambda a: warpfold.group(a(X)), TypeError, "labels is float32"),
    (lambda a: warpfold.group(a(LABELS), -2), ValueError, "group_count is -2"),
    (lambda a: warpfold.bincount(a(X), 2), TypeError, "labels is float32"),
    (lambda a: warpfold.bincount(a(LABELS), dtype="float32"), TypeError, "dtype is float32, but counts are"),
    (lambda a: warpfold.bincount(a(LABELS), weights=a(X[0])), ValueError, "weights has shape"),
    (lambda a: warpfold.bincount(a(np.uint64([2**63]))), ValueError, "greatest label .* give group_count"),
    (lambda a: warpfold.histogram(a(X), 10), ValueError, "edges has shape .* not the number of bins"),
    (lambda a: warpfold.histogram(a(X), [[0, 1]]), ValueError, "edges has shape .* give it one axis"),
    (lambda a: warpfold.histogram(a(X), []), ValueError, "edges number 0"),
    (lambda a: warpfold.argmax(a(X), empty=np.nan), ValueError, "empty is nan, which a result of int64"),
    (lambda a: warpfold.sum(a(np.uint8([1])), weights=[-1]), TypeError, "weights is int64 but x is uint8"),
    (lambda a: warpfold.dot(a(LABELS), a(np.int32([1]))), TypeError, "y is int32 but x is int64"),
    (lambda a: warpfold.sum(a(X), axis=1, offsets=([0], [3])), ValueError, "end <= 2"),
    (lambda a: warpfold.check_windows(a([0, -1]), a([3, 1]), 3), ValueError, "window 1 is from -1 to 1"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS, ids=[row[2] for row in BAD_CALLS])
def test_a_bad_call_is_refused(kind, call, error, message):
    with pytest.raises(error, match=message):
        call(kind.array)


@pytest.mark.parametrize(("edges", "message"), [([0, 2, 1], "is less than"), ([0, 1, np.nan], "is NaN")])
def test_bad_edges_are_found_wherever_they_are(kind, edges, message):
    out = kind.array([7, 7])
    for given in (edges, np.array(edges), kind.array(edges)):
        with pytest.raises(ValueError, match=rf"edges\[2\] {message}"):
            warpfold.histogram(kind.array(X), given, out=out if kind.is_writable else None)
    assert kind.numpy(out).tolist() == [7, 7]


@pytest.mark.parametrize("count", [2**48, 2**62])
def test_a_count_that_cannot_be_allocated_is_a_memory_error(kind, count):
    x, labels = kind.array(X), kind.array(LABELS)
    for call in (
        lambda: warpfold.sum(x, by=labels, group_count=count),
        lambda: warpfold.group(labels, count),
        lambda: warpfold.bincount(kind.array([count - 1])),
    ):
        with pytest.raises(MemoryError, match=f"{count} groups.* give a smaller group_count"):
            call()
    assert kind.numpy(warpfold.bincount(labels)).tolist() == [1, 2]


def test_out_must_have_an_axis_for_the_groups():
    with pytest.raises(ValueError, match=r"out has shape \(\); give it an axis 0"):
        warpfold.bincount(LABELS, out=np.zeros((), int))


def test_labels_on_another_device_are_refused(gpu_kind):
    for by in (LABELS, warpfold.group(LABELS)):
        with pytest.raises(ValueError, match=r"^by\S* is on cpu but x is on cuda:0"):
            warpfold.sum(gpu_kind.array(X), by=by)
    with pytest.raises(ValueError, match="by is on cuda:0 but x is on cpu"):
        warpfold.sum(X, by=gpu_kind.array(LABELS))
