"""Each refusal has the type that NumPy's users expect, names the argument, and gives the way forward."""

import contextlib
import functools
import inspect

import numpy as np
import pytest
import warpfold
from hypothesis import given, settings
from hypothesis import strategies as st
from kinds import require
from numpy.exceptions import AxisError

X = np.arange(6, dtype=np.float32).reshape(2, 3)
ROW = X[0]
READ_ONLY = np.broadcast_to(np.float32(0), ())
ENDLESS = []
ENDLESS.append(ENDLESS)


class OnGpu:
    def __dlpack_device__(self):
        return 2, 0


BAD_ARRAYS = [
    (X.astype(np.clongdouble), TypeError, r"x is complex\d+; convert it to complex128"),
    (X.astype(object), TypeError, "x holds Python objects; convert"),
    ([2**70], TypeError, "x holds Python objects"),
    (np.array(["1"]), TypeError, "x holds strings; parse"),
    ("123", TypeError, "x holds strings"),
    (np.datetime64("2026-01-01"), TypeError, "x holds dates"),
    (np.zeros(2, "f4,f4"), TypeError, "x is structured; pass one field"),
    (X.astype(np.longdouble), TypeError, "x is float128; convert"),
    ([ROW, ROW], TypeError, "x is a list of arrays; stack"),
    ([[1, 2], [3, np.ma.masked]], TypeError, "x is a list of arrays"),
    ([[1, 2], [3]], ValueError, "x is ragged; .*offsets="),
    (ENDLESS, ValueError, "x is nested too deeply"),
    (None, TypeError, "x is a NoneType; pass an array"),
    (iter([1]), TypeError, "x is a list_iterator"),
    (OnGpu(), TypeError, "x is a OnGpu on a GPU; wrap it"),
]

BAD_CALLS = [
    (lambda: warpfold.sum(X, axis=2), AxisError, "axis 2 is out of range.*use -2 to 1"),
    (lambda: warpfold.sum(X, axis=2**80), AxisError, "axis is out of range"),
    (lambda: warpfold.sum(X, axis=(0, -2)), AxisError, "axis -2 is repeated"),
    (lambda: warpfold.sum(X, axis=[0] * 40), AxisError, "axis is longer"),
    (lambda: warpfold.sum(X, axis=1.0), TypeError, r"axis is 1\.0; use an integer"),
    (lambda: warpfold.sum(X, axis=True), TypeError, "axis is True"),
    (lambda: warpfold.sum(X, keepdims="yes"), TypeError, "keepdims is 'yes'; use True or False"),
    (
        lambda: warpfold.sum(X, dtype=complex),
        TypeError,
        "dtype is complex128, but sum of .* gives a real type",
    ),
    (lambda: warpfold.sum(X, dtype="nonsense"), TypeError, "dtype is 'nonsense'"),
    (lambda: warpfold.sum(X, dtype=np.float16), TypeError, "dtype is float16, .* a wider float"),
    (lambda: warpfold.sum(X, dtype="bfloat16"), TypeError, "dtype is bfloat16"),
    (lambda: warpfold.sum(X, where=X), TypeError, "where is float32; use bool"),
    (lambda: warpfold.sum(X, where=[True] * 2), ValueError, "where has shape .* does not broadcast"),
    (lambda: warpfold.sum(ROW, offsets=[0, 2, 1, 3]), ValueError, r"offsets\[2\] is 1"),
    (lambda: warpfold.sum(ROW, offsets=[0.0, 3.0]), TypeError, "offsets are float64; use int32 or int64"),
    (lambda: warpfold.sum(X, offsets=[0, 2], axis=1), ValueError, r"offsets\[1\] is 2.* end at 3"),
    (lambda: warpfold.sum(X, out=READ_ONLY), ValueError, "out is read-only; pass a writable"),
    (lambda: warpfold.cumulative_max(b"a", out=b"b"), ValueError, "out is read-only"),
    (lambda: warpfold.sum(X, out=[0]), TypeError, "out is a list; pass an array"),
    (lambda: warpfold.sum(X, out=np.zeros((), ">f4")), ValueError, "out is byte-swapped"),
    (lambda: warpfold.sum(X, out=np.zeros((1, 1))), ValueError, r"out has shape \(1, 1\), .* shape \(\)"),
    (lambda: warpfold.sum(X, out=np.zeros((), int)), TypeError, "out is int64, but sum of float32"),
    (lambda: warpfold.sum(X, out=np.zeros(()), dtype="f4"), TypeError, "dtype is float32 but out is float64"),
    (lambda: warpfold.sum(X, axis=0, out=X[1]), ValueError, "out overlaps x"),
    (lambda: warpfold.sum(X, stream=12345), TypeError, "stream is 12345; pass a torch.cuda.Stream"),
    (lambda: warpfold.sum(X, stream=Stream()), ValueError, "stream is given but x is on the CPU"),
    (lambda: warpfold.min([]), ValueError, "x is empty along axis 0"),
    (lambda: warpfold.minmax(X, out=np.zeros(2)), TypeError, "make out a tuple of two arrays"),
    (
        lambda: warpfold.minmax(ROW, out=(X[1, 0, ...], np.zeros(()))),
        TypeError,
        r"out\[1\] is float64 but out\[0\] is",
    ),
    (lambda: warpfold.minmax(ROW, out=(X[1, 0, ...],) * 2), ValueError, r"out\[1\] overlaps out\[0\];"),
    (
        lambda: warpfold.cumulative_sum(ROW, out=ROW[::-1]),
        ValueError,
        "out overlaps x in part; .* in place the same pointer",
    ),
    (lambda: warpfold.select(ROW, ROW > 0, out=np.zeros(3)), TypeError, "out is float64 but x is float32"),
    (lambda: warpfold.var(X, correction="1"), TypeError, "correction is '1'; use a real number"),
    (lambda: warpfold.var(X, correction=np.inf), ValueError, "correction is not finite"),
    (lambda: warpfold.logsumexp([1, 2]), TypeError, "x is int64, but logsumexp takes floats"),
    (lambda: warpfold.dot(X, X.T), ValueError, r"y has shape \(3, 2\) but x has"),
    (lambda: warpfold.cumulative_sum(X), AxisError, "axis is missing"),
    (lambda: warpfold.cumulative_sum(ROW, keys=[1]), ValueError, "keys have shape"),
    (lambda: warpfold.cumulative_sum(ROW, keys=["a", "a", "b"]), TypeError, "number them with numpy.unique"),
    (lambda: warpfold.cumulative_sum(ROW, exclusive=True, include_initial=True), ValueError, "both set"),
    (lambda: warpfold.cumulative_sum(np.broadcast_to(1.0, 2**58)), MemoryError, "allocate"),
    (lambda: warpfold.select(X, X), TypeError, "mask is float32; use bool"),
    (lambda: warpfold.select(X, [True]), ValueError, "mask has shape .* but x has"),
    (lambda: warpfold.run_offsets(X), ValueError, "keys has shape .*; give it one axis"),
    (lambda: warpfold.check_offsets([0, 2], 3), ValueError, r"offsets\[1\] is 2"),
    (lambda: warpfold.set_thread_count(-1), ValueError, "count is -1"),
]


class Stream:
    def __cuda_stream__(self):
        return 0, 0


@pytest.mark.parametrize(("x", "error", "message"), BAD_ARRAYS, ids=[row[2] for row in BAD_ARRAYS])
def test_a_bad_array_is_refused_under_its_own_name(x, error, message):
    with pytest.raises(error, match=message):
        warpfold.sum(x)
    with pytest.raises(error, match=r"^y "):
        warpfold.dot(X, x)


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS, ids=[row[2] for row in BAD_CALLS])
def test_a_bad_call_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_every_framework_refuses_complex_values_and_too_many_dimensions(kind):
    with pytest.raises(TypeError, match="x is complex"):
        warpfold.min(kind.array(X.astype(np.complex64)))
    with pytest.raises(ValueError, match="x has 33 dimensions"):
        warpfold.sum(kind.array(np.ones([1] * 33)))


def test_a_list_of_device_arrays_is_refused(kind):
    with pytest.raises(TypeError, match="x is a list of arrays"):
        warpfold.sum([kind.array(ROW)] * 2)


def test_a_dask_array_is_not_computed_unasked():
    with pytest.raises(TypeError, match=r"x is a Dask array; use warpfold\.distributed"):
        warpfold.sum(require("dask.array").ones(3))


ODDITIES = st.sampled_from(
    [
        None,
        True,
        -1,
        2**64,
        0.5,
        "",
        (),
        (0, 1),
        [0, 2],
        [True] * 3,
        X,
        ROW,
        X > 1,
        X[:0],
        READ_ONLY,
        int,
        object(),
    ]
)


@settings(max_examples=1500)
@given(
    st.sampled_from([name for name in warpfold.__all__ if name not in ("set_thread_count", "distributed")]),
    st.data(),
)
def test_no_mix_of_arguments_gives_another_kind_of_failure(name, data):
    function = getattr(warpfold, name)
    if name == "plan":
        name = data.draw(st.sampled_from(["sum", "minmax", "cumulative_sum", "select"]))
        function = functools.partial(warpfold.plan, getattr(warpfold, name))
    parameters = inspect.signature(getattr(warpfold, name)).parameters.values()
    needed = [data.draw(st.just(X) | ODDITIES) for each in parameters if each.default is each.empty]
    names = [each.name for each in parameters if each.default is not each.empty]
    options = data.draw(st.dictionaries(st.sampled_from(names), ODDITIES, max_size=3)) if names else {}
    if isinstance(options.get("out"), np.ndarray):
        options["out"] = options["out"].copy()
    with contextlib.suppress(TypeError, ValueError):
        function(*needed, **options)
