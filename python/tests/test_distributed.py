"""warpfold.distributed in real processes on this machine: each sharding must give the bits of the whole."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import warpfold
from kinds import kind_named, require
from reference import assert_same_bits, cancelling_values

RANK = Path(__file__).with_name("rank.py")
LOOPBACK = {
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
}


def expect_agreement(commands, size):
    ranks = [
        subprocess.Popen(each, stdout=subprocess.PIPE, text=True, env=os.environ | LOOPBACK)
        for each in commands
    ]
    try:
        lines = [line for rank in ranks for line in rank.communicate(timeout=300)[0].splitlines()]
    finally:
        for rank in ranks:
            rank.terminate()
    assert [rank.returncode for rank in ranks] == [0] * len(ranks)
    assert {f"rank {rank} of {size} agrees" for rank in range(size)} <= set(lines)


@pytest.mark.parametrize(("kind", "size"), [("numpy", 1), ("numpy", 2), ("numpy", 5), ("cupy-cuda", 2)])
def test_mpi(kind, size):
    kind_named(kind), require("mpi4py")
    if not shutil.which("mpirun") and not os.environ.get("WARPFOLD_REQUIRE_FRAMEWORKS"):
        pytest.skip("there is no mpirun")
    command = [
        "mpirun",
        "--oversubscribe",
        "-n",
        str(size),
        sys.executable,
        "-m",
        "mpi4py",
        RANK,
        "mpi",
        kind,
    ]
    expect_agreement([command], size)


# NCCL takes one rank for each GPU.
@pytest.mark.parametrize(
    ("backend", "kind", "size"),
    [
        ("gloo", "torch-cpu", 3),
        ("gloo", "torch-cuda", 2),
        ("nccl", "torch-cuda", 1),
        ("nccl", "cupy-cuda", 1),
        ("default", "numpy", 1),
        ("default", "torch-cuda", 1),
        ("cuda:nccl", "numpy", 1),
        ("cpu:gloo,cuda:nccl", "numpy", 1),
    ],
)
def test_torch(backend, kind, size, tmp_path):
    kind_named(kind), require("torch")
    if "nccl" in backend:
        kind_named("torch-cuda")
    meeting = tmp_path / "meeting"
    expect_agreement(
        [[sys.executable, RANK, backend, kind, str(rank), str(size), meeting] for rank in range(size)], size
    )


@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_dask(scheduler):
    da = require("dask.array")
    x, y = (cancelling_values(seed, 3000).reshape(60, 50) for seed in (1, 2))
    lazy, expected = [], []
    for chunks in (-1, (7, 9), ((0, 59, 1), 25)):
        spread = da.from_array(x, chunks)
        for name in ("sum", "mean", "var", "std", "sum_of_squares", "norm"):
            lazy.append(getattr(warpfold.distributed, name)(spread))
            expected.append(getattr(warpfold, name)(x, exact=True))
        lazy.append(warpfold.distributed.dot(spread, da.from_array(y, 11), where=y[0] > 0))
        expected.append(warpfold.dot(x, y, where=y[0] > 0, exact=True))
    assert_same_bits(da.compute(*lazy, scheduler=scheduler, num_workers=2), expected)


def test_dask_arrays_may_have_chunks_of_unknown_size():
    da = require("dask.array")
    x, y = (cancelling_values(seed, 3000).reshape(60, 50) for seed in (1, 2))
    rows = x[:, 0] > 0
    lazy_rows = da.from_array(rows, 7)
    lazy_x, lazy_y = da.from_array(x, (7, 9))[lazy_rows], da.from_array(y, (7, 20))[lazy_rows]
    assert np.isnan(lazy_x.shape[0])
    for lazy_where, where in (
        (None, None),
        (lazy_y > 0, y[rows] > 0),
        (lazy_y[:, :1] > 0, y[rows, :1] > 0),
        (y[0] > 0, y[0] > 0),
        (True, True),
    ):
        assert_same_bits(
            warpfold.distributed.dot(lazy_x, lazy_y, where=lazy_where).compute(),
            warpfold.dot(x[rows], y[rows], where=where, exact=True),
        )


def test_dask_chunks_of_unknown_size_must_match():
    da = require("dask.array")
    values = da.arange(4, chunks=2)
    x, shorter = values[values >= 0], values[values % 2 == 0]
    for lazy in (
        lambda: warpfold.distributed.dot(x, np.arange(4)),
        lambda: warpfold.distributed.dot(x, shorter),
        lambda: warpfold.distributed.sum(x, where=shorter >= 0),
    ):
        with pytest.raises(ValueError, match=r"is chunked differently from x.*compute_chunk_sizes"):
            lazy().compute()


def test_bad_input_is_refused_before_any_rank_waits():
    x = require("dask.array").ones(4)
    with pytest.raises(TypeError, match="group is None; pass an mpi4py communicator"):
        warpfold.distributed.sum(np.ones(4))
    with pytest.raises(ValueError, match="group is given but x is a Dask array"):
        warpfold.distributed.sum(x, group=object())
    with pytest.raises(ValueError, match="y has shape"):
        warpfold.distributed.dot(x, x[1:])
    with pytest.raises(TypeError, match="dtype is float32, but sum of float64"):
        warpfold.distributed.sum(x, dtype="float32")
