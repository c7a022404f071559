// The benchmark's own kernels: random data, and the ceiling.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <warpfold/warpfold.hpp>

namespace bench {

// How floats are drawn. By default they are uniform in [-1, 1).
struct distribution {
  bool normal = false;
  int exponents = 0;  // Unless 0, signs and significands are random, and exponents uniform within this of 0.
  double nan_share = 0;

  bool operator==(const distribution&) const = default;
};

// Integers and bools have random bits.
void fill_random(void* data, warpfold::dtype type, std::int64_t count, const distribution& floats,
                 cudaStream_t stream);

// `percent` of the bools are true.
void fill_mask(bool* mask, std::int64_t count, int percent, cudaStream_t stream);

// With `zipf`, the share of bin k is about proportional to 1 / (k + 1).
enum class bin_spread : std::uint8_t { even, zipf, all_equal };

struct random_bins {
  int count;
  bin_spread spread;
  const float* edges;  // count + 1 of them.
  int* drawn;          // Each bin's element is increased by the number of values that were drawn from it.
};

// Draws a bin for each of `count` values, which is a multiple of 256. An integer is the bin's index. A
// float32 lies in the middle half of the bin, so that any way of rounding finds that bin.
void fill_bins(void* data, warpfold::dtype type, int count, const random_bins& bins, cudaStream_t stream);

// Reads `bytes`, a multiple of 1 MiB, in no particular order. Each variant has another amount in flight.
inline constexpr int read_variants = 3;
void plain_read(int variant, const void* data, std::int64_t bytes, void* sink, cudaStream_t stream);

}  // namespace bench
