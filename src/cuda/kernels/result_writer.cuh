// How the GPU's kernels write the results of a family.
#pragma once

#include "cuda/kernels/family_types.hpp"
#include "warpfold/device/load/runs.cuh"

namespace warpfold::detail::gpu {

struct flip_bits {
  std::uint64_t bits;

  WARPFOLD_DEVICE std::int64_t operator()(std::int64_t value) const {
    return value ^ static_cast<std::int64_t>(bits);
  }
};

// Writes as the family does, but flips back the extremes of uint64 values.
template <class Family>
struct gpu_family : Family {};

template <>
struct gpu_family<minmax_family> {
  template <class V>
  WARPFOLD_DEVICE static void write(const ops::minmax<V>& op, typename ops::minmax<V>::state range,
                                    std::int64_t count, const destination& to, const offset_set& at) {
    if constexpr (std::integral<V>) {
      const flip_bits flip = {to.type == dtype::uint64 ? top_bit : 0};
      range = {flip(range.min), flip(range.max)};
    }
    minmax_family::write(op, range, count, to, at);
  }
};

// It also writes the sums of squares that borrow the dot product's kernels.
template <>
struct gpu_family<dot_family> {
  template <class A>
  WARPFOLD_DEVICE static void write(const ops::dot<A>& /*op*/, A total, std::int64_t count,
                                    const destination& to, const offset_set& at) {
    squares_family::write(ops::sum_of_squares<A>{}, total, count, to, at);
  }
};

// Stores the result of a final state over `count` values. Only the kernels of segments and masks can meet an
// output with no values, and the others are spared that check.
template <class Family, bool MayBeEmpty = false>
struct result_writer {
  destination to;

  template <class Op>
  WARPFOLD_DEVICE void operator()(const Op& op, const state_of<Op>& state, std::int64_t count,
                                  const offset_set& at) const {
    const auto kept = unmask(op, state, count);
    if constexpr (MayBeEmpty) {
      if (kept.count == 0 && to.has_empty) return store_empty(at.output, at.second_output);
      if (std::same_as<Op, masked<ops::dot<double>>> && to.writes_only_empty) return;
    }
    gpu_family<Family>::write(kept.op, kept.state, kept.count, to, at);
  }

  // Stores an aligned vector of sums or means, whose type is T.
  template <class T, int N>
  WARPFOLD_DEVICE void vector(const float (&sums)[N], int count, std::int64_t offset) const
    requires std::same_as<Family, sum_family>
  {
    raw_vector<T, N> results{};
    const auto fill = [&](const auto& result_of) {
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j) results.set(j, to_element<T>(result_of(sums[j])));
    };
    if (count == 0 && to.has_empty) {
      fill([&](float /*sum*/) { return to.empty; });
    } else if (to.op == reduction::mean) {
      fill([&](float sum) { return ops::mean<float>{}.finish(sum, count); });
    } else {
      fill([](float sum) { return sum; });
    }
    ptx::store_vector(reinterpret_cast<uint4*>(static_cast<T*>(to.output) + offset),
                      bit_cast<uint4>(results));
  }

  __device__ __noinline__ void store_empty(std::int64_t index, std::int64_t second_index) const {
    store_as(to.type, to.output, index, to.empty);
    if (to.second_output != nullptr) store_as(to.type, to.second_output, second_index, to.empty);
  }
};

}  // namespace warpfold::detail::gpu
