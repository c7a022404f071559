"""What is accepted as an array, as a type and as `out`."""

import array
import ctypes
import tracemalloc

import numpy as np
import pytest
import warpfold
from kinds import kind_named, require
from reference import FLOATS, assert_same_bits, random_values, tree_scan, tree_sum

VALUES = random_values(1, (6, 50), np.float32)


class Exporter:
    """An array of some other library."""

    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


class Convertible:
    def __array__(self, dtype=None, copy=None):
        return VALUES


def as_field(values):
    records = np.zeros(values.shape, [("tag", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


@pytest.mark.parametrize(
    "x",
    [
        pytest.param(np.frombuffer(VALUES.tobytes(), np.float32).reshape(6, 50), id="read-only"),
        pytest.param(VALUES.astype(VALUES.dtype.newbyteorder()), id="byte-swapped"),
        pytest.param(VALUES.view(VALUES.dtype.newbyteorder().newbyteorder()), id="explicit byte order"),
        pytest.param(as_field(VALUES), id="misaligned"),
        pytest.param(np.asfortranarray(VALUES), id="column-major"),
        pytest.param(VALUES[::-1, ::-1].copy()[::-1, ::-1], id="negative strides"),
        pytest.param(memoryview(VALUES), id="memoryview"),
        pytest.param(np.ctypeslib.as_ctypes(VALUES), id="ctypes"),
        pytest.param(Exporter(VALUES), id="DLPack"),
        pytest.param(Convertible(), id="__array__"),
        pytest.param([list(row) for row in VALUES], id="NumPy's scalars"),
    ],
)
def test_every_form_of_an_array_gives_the_same_bits(x):
    assert_same_bits(warpfold.sum(x, axis=1), tree_sum(VALUES, [1]))
    assert_same_bits(warpfold.cumulative_sum(x, axis=0), tree_scan(VALUES))


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([1, 2, 3], np.int64(6)),
        ((1.5, 2), np.float64(3.5)),
        (range(5), np.int64(10)),
        ([], np.float64(0)),
        (True, np.int64(1)),
        (np.float16(2), np.float16(2)),
        (b"\x01\xff", np.uint64(256)),
        (array.array("h", [-1, 7]), np.int64(6)),
        ((ctypes.c_double * 2)(1, 2), np.float64(3)),
        (np.broadcast_to(np.float32(1), (3, 2**20)), np.float32(3 * 2**20)),
    ],
)
def test_a_whole_reduction_gives_a_numpy_scalar(x, expected):
    result = warpfold.sum(x)
    assert (type(result), result) == (type(expected), expected)


def test_a_mapped_file_is_not_copied(tmp_path):
    values = random_values(1, 2**20, np.float32)
    np.save(tmp_path / "values.npy", values)
    mapped = np.load(tmp_path / "values.npy", mmap_mode="r")
    warpfold.sum(mapped)
    tracemalloc.start()
    total = warpfold.sum(mapped[::-1])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000
    assert_same_bits(total, tree_sum(values[::-1]))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_views_are_read_where_they_lie(kind, dtype):
    values = random_values(1, (40, 30, 50), dtype)
    x = kind.array(values)
    views = [np.s_[1::3, :, 1:], np.s_[:, 7, ::2], np.s_[3, 4, 5, ...]]
    if not kind.name.startswith("torch"):
        views.append(np.s_[::-1, :, ::-3])
    for view in views:
        assert_same_bits(kind.numpy(warpfold.sum(x[view])), tree_sum(values[view]))
    assert_same_bits(kind.numpy(warpfold.sum(x[0].T)), tree_sum(values[0].T))


def test_any_frameworks_name_for_a_type_will_do(kind):
    torch, jnp = require("torch"), require("jax.numpy")
    for dtype in ("float64", "f8", float, np.float64, np.dtype("float64"), torch.float64, jnp.float64):
        assert kind.numpy(warpfold.sum(kind.array(VALUES), dtype=dtype)).dtype == np.float64


def test_numpys_integers_and_bools_will_do():
    result = warpfold.var(VALUES, axis=[np.int8(1)], keepdims=np.True_, correction=np.float32(1))
    assert_same_bits(result, warpfold.var(VALUES, axis=1, keepdims=True, correction=1))


def test_lists_go_to_the_device_of_the_array(kind):
    x = kind.array([1.0, 2.0, 4.0])
    assert kind.numpy(warpfold.sum(x, where=[True, False, True], offsets=[0, 1, 3])).tolist() == [1, 4]
    assert kind.numpy(warpfold.dot(x, [1.0, 0.5, 0.25], where=True)) == 3


def test_frameworks_mix_on_one_device(kind):
    others = (
        ("torch-cuda", "cupy-cuda", "jax-cuda") if "cuda" in kind.name else ("numpy", "torch-cpu", "jax-cpu")
    )
    for other in others:
        result = warpfold.sum(kind.array(VALUES), where=kind_named(other).array(VALUES > 0))
        assert kind.owns(result)
        assert kind.numpy(result) == tree_sum(np.maximum(VALUES, 0))


def test_out_is_filled_and_returned(kind):
    if not kind.is_writable:
        pytest.skip("its arrays are read-only")
    x = kind.array(VALUES)
    wide = kind.array(np.zeros((6, 2)))
    out = wide[:, 1]
    assert warpfold.sum(x, axis=1, out=out) is out
    assert_same_bits(kind.numpy(wide)[:, 1], tree_sum(VALUES.astype(np.float64), [1]))
    assert not kind.numpy(wide)[:, 0].any()

    pair = kind.array(np.float32(0)), kind.array(np.float32(0))
    assert all(result is given for result, given in zip(warpfold.minmax(x, out=pair), pair, strict=True))
    assert [kind.numpy(part) for part in pair] == [VALUES.min(), VALUES.max()]

    assert warpfold.cumulative_sum(x, axis=0, out=x) is x
    assert_same_bits(kind.numpy(x), tree_scan(VALUES))


def test_compaction_into_out_also_gives_a_count(kind):
    if not kind.is_writable:
        pytest.skip("its arrays are read-only")
    x = kind.array([5, 5, 6, 7])
    for length, expected in ((4, [5, 6, 7, -1]), (2, [5, 6])):
        given = kind.array([-1] * length)
        out, count = warpfold.select(x, [False, True, True, True], out=given)
        assert out is given and kind.owns(count)
        assert (kind.numpy(out).tolist(), int(count)) == (expected, 3)
    out, count = warpfold.run_offsets(x, out=kind.array(np.zeros(5, np.int32)))
    assert (kind.numpy(out).tolist(), int(count)) == ([0, 2, 3, 4, 0], 3)


def test_a_buffer_can_be_out():
    out = array.array("d", [0, 0])
    warpfold.cumulative_sum([1.0, 2.0], out=out)
    assert out.tolist() == [1, 3]
