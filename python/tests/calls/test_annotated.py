"""NumPy's masked arrays, and xarray's arrays."""

import numpy as np
import pytest
import warpfold
from kinds import require
from reference import assert_same_bits

X = np.arange(27.0).reshape(3, 3, 3) ** 2
KEPT = X[0] % 3 > 0.5
KEPT[0, 1] = False


@pytest.fixture
def field():
    return require("xarray").DataArray(X, dims=("time", "lat", "lon"), coords={"lat": [10, 20, 30]})


@pytest.mark.parametrize("name", ["sum", "mean", "var", "min", "argmax", "count_nonzero", "softmax"])
def test_a_mask_acts_as_where(name):
    function, hidden = getattr(warpfold, name), X % 5 == 0
    masked = np.ma.array(np.where(hidden, np.nan, X), mask=hidden)
    assert_same_bits(function(masked, axis=0), function(X, axis=0, where=~hidden))
    assert_same_bits(function(masked, axis=0, where=KEPT), function(X, axis=0, where=~hidden & KEPT))
    assert_same_bits(function(np.ma.array(X), axis=0), function(X, axis=0))


def test_other_arguments_may_be_masked_too():
    x, masked = np.array([1.0, 2, 4]), np.ma.array([1, 0, 1], mask=[False, False, True])
    assert warpfold.sum(x, weights=masked.astype(float)) == warpfold.dot(x, masked.astype(float)) == 1
    assert warpfold.sum(x, where=masked.astype(bool)) == 1
    for dtype in ("int64", "uint8", "uint64"):
        assert warpfold.sum(x, by=masked.astype(dtype)).tolist() == [2, 1]
    total = warpfold.ExactSum("int64", shape=3)
    total.add(masked)
    assert total.count.tolist() == [1, 1, 0]
    with pytest.raises(TypeError, match="where is float64; pass bools"):
        warpfold.sum(masked, where=x)
    with pytest.raises(TypeError, match="x is a masked array, and this call has no where"):
        warpfold.cumulative_sum(masked)


def test_masks_and_weights_align_by_name(field):
    kept = field[0].copy(data=KEPT)
    for where in (kept, kept.T, kept.T.variable):
        assert_same_bits(warpfold.sum(field, axis="time", where=where), warpfold.sum(X, axis=0, where=KEPT))
    wanted = warpfold.mean(X, axis=(1, 2), weights=[[10], [20], [30]])
    assert_same_bits(warpfold.mean(field, axis=("lon", 1), weights=field.lat.astype(float)), wanted)
    assert warpfold.dot(field, field.transpose("lon", "time", "lat")) == (X * X).sum()
    total = warpfold.ExactSum("float64", shape=(3, 3))
    total.add(field, axis="time", where=kept.T)
    assert_same_bits(total.result(), warpfold.sum(X, axis=0, where=KEPT))


def test_dot_pairs_shifted_or_renamed_series_by_position(field):
    series = field[0, :, 0]
    assert warpfold.dot(series[1:], series[:-1]) == X[0, 1:, 0] @ X[0, :-1, 0]
    assert warpfold.dot(series, series.rename(lat="y")) == X[0, :, 0] @ X[0, :, 0]


def test_labels_name_their_axes(field):
    basin = field[0].copy(data=KEPT.astype(int))
    assert_same_bits(warpfold.sum(field, by=basin.T), warpfold.sum(X, axis=(1, 2), by=KEPT.astype(int)))
    with pytest.raises(ValueError, match=r"by has the dimensions \('lat', 'lon'\), but axis is \(0, 1\)"):
        warpfold.sum(field, axis=(0, 1), by=basin)


def test_what_cannot_be_aligned_is_refused(field):
    with pytest.raises(ValueError, match=r"weights has the dimensions \('y',\), but x has"):
        warpfold.sum(field, weights=field.lat.rename(lat="y"))
    with pytest.raises(ValueError, match="where and x have different coordinates along 'lat'"):
        warpfold.sum(field, where=field[0, ::-1] > 0)


def test_a_chunked_array_is_never_computed_silently(field):
    dask = require("dask")
    chunked = field.chunk(time=1)

    def fail(*_, **__):
        raise AssertionError("it was computed")

    with dask.config.set(scheduler=fail):
        for call in (
            lambda: warpfold.sum(chunked),
            lambda: warpfold.sum(field, where=chunked > 0),
            lambda: warpfold.cumulative_sum(chunked.variable, axis=0),
            lambda: warpfold.total_norm([field, chunked]),
            lambda: warpfold.ExactSum("float64").add(chunked),
        ):
            with pytest.raises(TypeError, match="is a chunked xarray array"):
                call()
        lazy = warpfold.distributed.mean(
            chunked, axis="time", where=(chunked > 4).transpose("lon", "lat", "time")
        )
    assert_same_bits(lazy.compute(), warpfold.mean(X, axis=0, where=X > 4, exact=True))
