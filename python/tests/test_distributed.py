"""warpfold.distributed in real processes on this machine: each sharding must give the bits of the whole."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import warpfold
from field_calls import field_calls
from kinds import kind_named, require
from reference import assert_same_bits, cancelling_values
from warpfold._distributed.request import Partial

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


def mpirun(size, *arguments):
    require("mpi4py")
    if not shutil.which("mpirun") and not os.environ.get("WARPFOLD_REQUIRE_FRAMEWORKS"):
        pytest.skip("there is no mpirun")
    return ["mpirun", "--oversubscribe", "-n", str(size), sys.executable, "-m", "mpi4py", *arguments]


@pytest.mark.parametrize(("kind", "size"), [("numpy", 1), ("numpy", 2), ("numpy", 5), ("cupy-cuda", 2)])
def test_mpi(kind, size):
    kind_named(kind)
    expect_agreement([mpirun(size, RANK, "mpi", kind)], size)


def test_the_time_mean_of_the_example_does_not_depend_on_the_ranks():
    example = RANK.parent.parent / "examples" / "mpi_time_mean.py"
    printed = {
        subprocess.check_output(mpirun(size, example), env=os.environ | LOOPBACK, timeout=300)
        for size in (1, 3)
    }
    assert len(printed) == 1
    assert printed.pop().startswith(b"checksum ")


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


@pytest.fixture(params=["threads", "cluster"])
def scheduler(request):
    if request.param == "threads":
        yield "threads"
        return
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with require("distributed").Client(**options, set_as_default=False) as client:
        yield client


def test_dask_fields(scheduler):
    da = require("dask.array")
    lazy, expected = [], []
    for chunks in ((7, 3, 2), ((0, 29, 1), -1, -1)):
        for name, options, wanted in field_calls():
            x, others = (
                options["x"],
                {role: value for role, value in options.items() if role not in ("x", "y")},
            )
            if "by" in others:
                others = {"group_count": len(wanted)} | others | {"by": da.from_array(others["by"], 11)}
            y = [options["y"]] if name == "dot" else []
            lazy.append(getattr(warpfold.distributed, name)(da.from_array(x, chunks[: x.ndim]), *y, **others))
            expected.append(wanted)
    for result, array, wanted in zip(da.compute(*lazy, scheduler=scheduler), lazy, expected, strict=True):
        assert (array.shape, array.dtype) == (wanted.shape, wanted.dtype)
        assert_same_bits(result, wanted)


def test_an_xarray_object_that_is_not_one_chunked_array_is_refused():
    field = require("xarray").DataArray(np.ones(4), dims="time")
    with pytest.raises(TypeError, match="x is an xarray Dataset; pass one of its variables"):
        warpfold.distributed.mean(field.to_dataset(name="heat"), axis="time")
    with pytest.raises(TypeError, match="call warpfold's own function with exact=True"):
        warpfold.distributed.mean(field, axis="time")


def test_dask_chunks_may_be_masked():
    da, x = require("dask.array"), cancelling_values(1, 60).reshape(12, 5)
    wanted = warpfold.mean(x, axis=0, where=x <= 0, exact=True)
    assert_same_bits(
        warpfold.distributed.mean(da.ma.masked_greater(da.from_array(x, 5), 0), axis=0).compute(), wanted
    )
    lazy = warpfold.distributed.mean(
        da.from_array(x, 5), axis=0, weights=np.ma.array(np.ones_like(x), mask=x > 0)
    )
    assert_same_bits(lazy.compute(), wanted)


def test_dask_holds_few_partial_results_at_once():
    da, callbacks = require("dask.array"), require("dask.callbacks")
    held = []
    with callbacks.Callback(pretask=lambda key, graph, state: held.append(len(state["cache"]))):
        lazy = warpfold.distributed.mean(da.random.default_rng(0).random((1000, 8), chunks=(1, 8)), axis=0)
        assert not held
        lazy.compute(scheduler="synchronous")
    assert max(held) < 30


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
    with pytest.raises(ValueError, match="give group_count"):
        warpfold.distributed.sum(x, by=[0, 1, 0, 1])
    with pytest.raises(ValueError, match=r"by has shape \(3,\)"):
        warpfold.distributed.sum(x, by=[0, 1, 0], group_count=2)
    with pytest.raises(TypeError, match="min takes no complex values"):
        warpfold.distributed.min(x * 1j)


def test_the_least_of_a_lazy_array_that_proves_empty_is_an_error():
    x = require("dask.array").arange(6.0, chunks=2)
    assert warpfold.distributed.min(x[x > 4]).compute() == 5
    with pytest.raises(ValueError, match="every shard is empty"):
        warpfold.distributed.min(x[x > 9]).compute()


def test_dask_sees_the_memory_of_a_partial_result():
    sizeof = require("dask.sizeof").sizeof
    total = warpfold.ExactSum("float64", shape=10_000)
    total.add(np.ones(10_000))
    assert 4 * 80_000 <= sizeof(Partial(total, None)) < 6 * 80_000


def test_bfloat16_tensors_do_not_need_that_type_in_numpy(tmp_path):
    require("torch")
    program = f"""if True:
        import sys, torch, warpfold
        sys.modules["ml_dtypes"] = None
        torch.distributed.init_process_group("gloo", "file://{tmp_path}/store", rank=0, world_size=1)
        print(warpfold.distributed.sum(torch.ones(3, dtype=torch.bfloat16)))
        torch.distributed.destroy_process_group()
    """
    printed = subprocess.check_output([sys.executable, "-c", program], env=os.environ | LOOPBACK, timeout=300)
    assert printed.endswith(b"tensor(3., dtype=torch.bfloat16)\n")
