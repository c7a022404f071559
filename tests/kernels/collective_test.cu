// warp:: and block:: collectives.
#include <algorithm>

#include "support.cuh"

namespace kernel_test {
namespace {

namespace wf = warpfold;

using Collectives = OnGpu;

word tree_of(const std::vector<word>& values, int first, int count) {
  return tree(fingerprint{}, std::vector(values.begin() + first, values.begin() + first + count));
}

// Block b has b valid lanes in a group. Odd groups take another branch, to show that groups are independent.
template <int Width>
__global__ void reduce_warps(const word* in, word* out) {
  const auto valid = static_cast<int>(blockIdx.x);
  word* const own = out + blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x / Width % 2 == 0) {
    *own = wf::warp::reduce<Width>(in[threadIdx.x], fingerprint{}, valid);
  } else {
    *own = ~wf::warp::reduce<Width>(in[threadIdx.x], fingerprint{}, valid);
  }
}

template <int Width>
void check_warps() {
  constexpr int threads = 64;
  const auto values = random_bytes<word>(threads);
  const device_array<word> in(values);
  const device_array<word> out((Width + 1) * threads);
  reduce_warps<Width><<<Width + 1, threads>>>(in.data(), out.data());
  const std::vector<word> results = out.to_host();
  for (int valid = 0; valid <= Width; ++valid) {
    for (int thread = 0; thread < threads; ++thread) {
      const word expected = tree_of(values, thread / Width * Width, valid);
      ASSERT_EQ(results[valid * threads + thread], thread / Width % 2 == 0 ? expected : ~expected)
          << "width " << Width << ", valid " << valid << ", thread " << thread;
    }
  }
}

TEST_F(Collectives, WarpReduceGivesEveryLaneTheTreeAtEveryWidthAndCount) {
  check_warps<1>();
  check_warps<2>();
  check_warps<4>();
  check_warps<8>();
  check_warps<16>();
  check_warps<32>();
}

// Two calls in a row share their storage.
__global__ void reduce_block(const word* in, word* out, int valid) {
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[2 * thread] = wf::block::reduce(in[thread], fingerprint{});
  out[2 * thread + 1] = wf::block::reduce(in[thread + 1], fingerprint{}, valid);
}

TEST_F(Collectives, BlockReduceGivesEveryThreadTheTreeInAnyBlock) {
  const auto values = random_bytes<word>(1025);
  const device_array<word> in(values);
  const device_array<word> out(2048);
  for (const dim3 block :
       {dim3(1), dim3(7), dim3(32), dim3(33), dim3(96), dim3(255), dim3(1000), dim3(1024), dim3(5, 7, 3)}) {
    const auto threads = static_cast<int>(block.x * block.y * block.z);
    for (const int valid : {0, 1, threads / 3, threads / 2 + 1, threads - 1, threads}) {
      reduce_block<<<1, block>>>(in.data(), out.data(), valid);
      const std::vector<word> results = out.to_host();
      const word whole = tree_of(values, 0, threads);
      const word part = tree_of(values, 1, valid);
      for (std::size_t thread = 0; thread < static_cast<std::size_t>(threads); ++thread) {
        ASSERT_EQ(results[2 * thread], whole) << threads << " threads";
        ASSERT_EQ(results[2 * thread + 1], part) << valid << " of " << threads << " threads";
      }
    }
  }
}

__global__ void reduce_items(const word* in, word* out) {
  word items[4];
  for (int i = 0; i < 4; ++i) items[i] = in[4 * threadIdx.x + i];
  out[2 * threadIdx.x] = wf::warp::reduce<8>(items, fingerprint{});
  out[2 * threadIdx.x + 1] = wf::block::reduce(items, fingerprint{});
}

TEST_F(Collectives, ItemsOfOneThreadComeBeforeThoseOfTheNext) {
  constexpr std::size_t threads = 96;
  const auto values = random_bytes<word>(4 * threads);
  const device_array<word> in(values);
  const device_array<word> out(2 * threads);
  reduce_items<<<1, threads>>>(in.data(), out.data());
  const std::vector<word> results = out.to_host();
  for (std::size_t thread = 0; thread < threads; ++thread) {
    ASSERT_EQ(results[2 * thread], tree_of(values, static_cast<int>(thread / 8 * 32), 32));
    ASSERT_EQ(results[2 * thread + 1], tree_of(values, 0, 4 * threads));
  }
}

// Each thread writes four results: the block's and its group's, from one value and from four.
__global__ void reduce_values_kernel(const word* in, int count, word* out) {
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  const word values[] = {in[4 * thread], in[4 * thread + 1], in[4 * thread + 2], in[4 * thread + 3]};
  out[4 * thread] = wf::block::reduce_values(in[thread], indexed_fingerprint{}, count);
  out[4 * thread + 1] = wf::block::reduce_values(values, indexed_fingerprint{}, count);
  out[4 * thread + 2] = wf::warp::reduce_values<8>(in[thread], indexed_fingerprint{}, count);
  out[4 * thread + 3] = wf::warp::reduce_values<8>(values, indexed_fingerprint{}, count);
}

using ReduceValues = OnGpu;

TEST_F(ReduceValues, LiftsAndFinishesAsTheHostDoes) {
  constexpr int threads = 24 * 3;
  const auto values = random_bytes<word>(4 * threads);
  const device_array<word> in(values);
  const device_array<word> out(4 * threads);
  for (int count = -1; count <= 4 * threads + 1; ++count) {
    reduce_values_kernel<<<1, dim3(24, 3)>>>(in.data(), count, out.data());
    const auto of = [&](int first, int available) {
      return wf::host::reduce(&values[first], std::clamp(count, 0, available), indexed_fingerprint{});
    };
    std::vector<word> expected;
    for (int thread = 0; thread < threads; ++thread) {
      const int group = thread & -8;
      expected.insert(expected.end(), {of(0, threads), of(0, 4 * threads), of(group, 8), of(4 * group, 32)});
    }
    ASSERT_TRUE(out.to_host() == expected) << count << " values";
  }
}

}  // namespace
}  // namespace kernel_test
