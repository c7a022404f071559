"""The warp and block headers under NVRTC, which is what compiles CuPy's RawKernel."""

import ctypes
import shutil
from pathlib import Path

import numpy as np
import pytest
import warpfold

include = warpfold.get_include()

SOURCE = r"""
#include <warpfold/block/reduce.cuh>
#include <warpfold/block/scan.cuh>
#include <warpfold/ops/all.hpp>

namespace wf = warpfold;

extern "C" __global__ void row_means(const float* x, int length, double* means) {
  const int i = threadIdx.x;
  const float value = i < length ? x[blockIdx.x * length + i] : 0;
  const double mean = wf::block::reduce_values(value, wf::ops::mean<float>{}, length);
  if (i == 0) means[blockIdx.x] = mean;
}

extern "C" __global__ void built_ins(const float* x, float* out, float* prefixes) {
  const float value = x[threadIdx.x];
  const float results[] = {
      wf::block::reduce(value, wf::ops::sum<float>{}),
      wf::block::reduce(value, wf::ops::prod<float>{}),
      wf::block::reduce(value, wf::ops::max<float>{}),
      float(wf::block::reduce_values(value, wf::ops::var<float>{})),
      float(wf::block::reduce_values(value, wf::ops::norm<float>{})),
      float(wf::block::reduce_values(value, wf::ops::logsumexp<float>{})),
      float(wf::block::reduce_values(value, wf::ops::count_nonzero{})),
      float(wf::block::reduce_values(value, wf::ops::argmin_with_value<float>{}).index)};
  if (threadIdx.x == 0) memcpy(out, results, sizeof(results));
  prefixes[threadIdx.x] = wf::block::inclusive_scan(value, wf::ops::sum<float>{});
}

// It neither commutes nor associates, so any other tree shows.
extern "C" __global__ void own_operator(const unsigned* x, unsigned* out) {
  const wf::ops::with_identity op(7U, [](unsigned left, unsigned right) { return 3 * left + 5 * right; });
  const unsigned value = x[threadIdx.x];
  out[4 * threadIdx.x] = wf::warp::reduce(value, op);
  out[4 * threadIdx.x + 1] = wf::warp::inclusive_scan(value, op);
  out[4 * threadIdx.x + 2] = wf::block::reduce(value, op);
  out[4 * threadIdx.x + 3] = wf::block::exclusive_scan(value, op);
}
"""


@pytest.mark.parametrize("more", [["-arch=sm_75"], ["-arch=sm_90", "--device-int128"]])
def test_compiles_with_cupys_options(more):
    nvcc = shutil.which("nvcc")
    toolkit = Path(nvcc).resolve().parent.parent if nvcc else None
    if toolkit is None or not (toolkit / "lib64/libnvrtc.so").exists():
        pytest.skip("there is no CUDA toolkit with NVRTC")
    nvrtc = ctypes.CDLL(str(toolkit / "lib64/libnvrtc.so"))
    folders = include, toolkit / "include", toolkit / "include/cccl"
    options = ["-std=c++20", "-ftz=true", "--device-as-default-execution-space", *more]
    encoded = [option.encode() for option in (*options, *(f"-I{folder}" for folder in folders))]

    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), SOURCE.encode(), b"test.cu", 0, None, None) == 0
    status = nvrtc.nvrtcCompileProgram(program, len(encoded), (ctypes.c_char_p * len(encoded))(*encoded))
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    assert (status, log.value.decode()) == (0, "")


@pytest.fixture(scope="module")
def cupy():
    if len(warpfold.devices()) == 1:
        pytest.skip("there is no GPU")
    return pytest.importorskip("cupy")


def kernel(cupy, name):
    return cupy.RawKernel(SOURCE, name, options=("-std=c++20", f"-I{include}"))


@pytest.mark.parametrize("length", [1, 31, 32, 33, 255, 256])
@pytest.mark.parametrize("scale", [1, 1e-39])  # CuPy asks for subnormals to be flushed.
def test_means_have_the_librarys_bits(cupy, length, scale):
    x = (np.random.default_rng(length).normal(size=(5, length)) * scale).astype(np.float32)
    means = cupy.empty(5, np.float64)
    kernel(cupy, "row_means")((5,), (256,), (cupy.asarray(x), np.int32(length), means))
    assert means.get().astype(np.float32).tobytes() == warpfold.mean(x, axis=1).tobytes()


@pytest.mark.parametrize("threads", [1, 33, 200])
def test_built_in_operators_have_the_librarys_bits(cupy, threads):
    x = np.random.default_rng(threads).uniform(0.5, 1.6, threads).astype(np.float32)
    names = "sum", "prod", "max", "var", "norm", "logsumexp", "count_nonzero", "argmin"
    out, prefixes = cupy.empty(len(names), np.float32), cupy.empty(threads, np.float32)
    kernel(cupy, "built_ins")((1,), (threads,), (cupy.asarray(x), out, prefixes))
    assert out.get().tolist() == [float(getattr(warpfold, name)(x)) for name in names]
    assert prefixes.get().tobytes() == warpfold.cumulative_sum(x).tobytes()


def tree(level):
    while len(level) > 1:
        pairs = zip(level[::2], level[1::2], strict=False)
        level = [(3 * left + 5 * right) % 2**32 for left, right in pairs] + level[len(level) & -2 :]
    return level[0] if level else 7


@pytest.mark.parametrize("threads", [32, 96, 224])
def test_a_lambda_follows_the_tree(cupy, threads):
    x = np.random.default_rng(threads).integers(2**32, size=threads, dtype=np.uint32)
    out = cupy.empty((threads, 4), np.uint32)
    kernel(cupy, "own_operator")((1,), (threads,), (cupy.asarray(x), out))
    values = x.tolist()
    for i, row in enumerate(out.get().tolist()):
        warp = values[i & -32 :][:32]
        assert row == [tree(warp), tree(warp[: i % 32 + 1]), tree(values), tree(values[:i])]
