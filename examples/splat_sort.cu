// Scans as components: cull a cloud of splats with select, then sort the rest by depth with a radix sort
// whose positions come from one block scan and one device scan a pass. The host never waits for the number
// that is left.
#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>
#include <warpfold/warpfold.cuh>

#include "support.cuh"

struct splat {
  float x, y, depth;
  std::uint32_t id;
  bool operator==(const splat&) const = default;
};

struct in_view {
  __host__ __device__ bool operator()(const splat& s) const {
    return s.depth > 0.1F && fabsf(s.x) < s.depth && fabsf(s.y) < s.depth;
  }
};

constexpr int threads = 256;
constexpr int digit_bits = 2;
constexpr int digits = 1 << digit_bits;

// A splat's digit, and its rank among those of its block with that digit. The four counts share one 64-bit
// word.
struct ranking {
  bool exists;
  unsigned digit;
  std::uint64_t before;
  std::uint64_t own;

  __device__ ranking(const splat* splats, std::int64_t count, int shift) {
    const std::int64_t index = std::int64_t{blockIdx.x} * threads + threadIdx.x;
    exists = index < count;
    // Positive floats are in the order of their bits.
    digit = exists ? __float_as_uint(splats[index].depth) >> shift & (digits - 1) : 0;
    own = std::uint64_t{exists} << (16 * digit);
    before = warpfold::block::exclusive_scan(own, warpfold::ops::sum<std::uint64_t>{});
  }
  __device__ static unsigned field(std::uint64_t counts, unsigned digit) {
    return counts >> (16 * digit) & 0xffff;
  }
};

// Digit by digit and then block by block, so that an exclusive sum gives where each block's splats go.
__global__ void count_digits(const splat* splats, const std::int64_t* count, int shift, unsigned* counts) {
  const ranking rank(splats, *count, shift);
  if (threadIdx.x != threads - 1) return;
  for (unsigned digit = 0; digit < digits; ++digit)
    counts[digit * gridDim.x + blockIdx.x] = ranking::field(rank.before + rank.own, digit);
}

__global__ void scatter(const splat* splats, const std::int64_t* count, int shift, const unsigned* starts,
                        splat* sorted) {
  const ranking rank(splats, *count, shift);
  if (!rank.exists) return;
  sorted[starts[rank.digit * gridDim.x + blockIdx.x] + ranking::field(rank.before, rank.digit)] =
      splats[blockIdx.x * threads + threadIdx.x];
}

int main() {
  return example::run([] {
    constexpr std::int64_t total = 1'000'003;
    const std::vector<float> random = example::uniform(3 * total, -10, 10);
    std::vector<splat> cloud;
    cloud.reserve(total);
    for (std::size_t i = 0; i < total; ++i) {
      // Depths are rounded, so that there are ties for a stable sort to keep in order.
      cloud.push_back({random[3 * i], random[3 * i + 1], std::round(random[3 * i + 2] * 1000) / 1000,
                       static_cast<std::uint32_t>(i)});
    }
    constexpr unsigned blocks = (total + threads - 1) / threads;
    constexpr std::int64_t bins = std::int64_t{digits} * blocks;
    example::device_array<splat> spare(cloud);
    example::device_array<splat> visible(total);
    const example::device_array<std::int64_t> count(1);
    const example::device_array<unsigned> starts(bins);

    warpfold::device::select(spare.data(), total, visible.data(), total, count.data(), in_view{});
    for (int shift = 0; shift < 32; shift += digit_bits) {
      count_digits<<<blocks, threads>>>(visible.data(), count.data(), shift, starts.data());
      warpfold::device::scan(starts.data(), bins, starts.data(), warpfold::ops::sum<unsigned>{},
                             {.exclusive = true});
      scatter<<<blocks, threads>>>(visible.data(), count.data(), shift, starts.data(), spare.data());
      std::swap(visible, spare);
    }

    std::vector<splat> expected;
    std::copy_if(cloud.begin(), cloud.end(), std::back_inserter(expected), in_view{});
    std::stable_sort(expected.begin(), expected.end(),
                     [](const splat& a, const splat& b) { return a.depth < b.depth; });
    std::vector<splat> sorted = visible.to_host();
    sorted.resize(count.to_host()[0]);
    std::printf("%zu of %zu splats are in view\n", sorted.size(), cloud.size());
    return sorted == expected;
  });
}
