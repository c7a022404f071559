// The benchmark's own kernels: random data, and the ceiling.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <warpfold/warpfold.hpp>

namespace bench {

// Floats are uniform in [-1, 1), with a share of NaN; integers and bools have random bits.
void fill_random(void* data, warpfold::dtype type, std::int64_t count, double nan_share, cudaStream_t stream);

// `percent` of the bools are true.
void fill_mask(bool* mask, std::int64_t count, int percent, cudaStream_t stream);

// Reads `bytes`, a multiple of 1 MiB, in no particular order. Each variant has another amount in flight.
inline constexpr int read_variants = 3;
void plain_read(int variant, const void* data, std::int64_t bytes, void* sink, cudaStream_t stream);

}  // namespace bench
