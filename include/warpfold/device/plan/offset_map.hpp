// From a 32-bit index over a few axes to an offset in one array. It does less than an indexer, and costs a
// few instructions an axis, so a kernel can afford it for every value.
#pragma once

#include <cstdint>

#include "warpfold/core/divider.hpp"
#include "warpfold/core/layout.hpp"

namespace warpfold::detail {

// The offset is the index times the innermost stride, plus a correction for each time that an axis wraps
// round.
class offset_map {
 public:
  static constexpr int max_axes = 4;

  static bool takes(const per_axis<axis>& axes) {
    return axes.size() <= max_axes && index_count(axes) <= INT32_MAX;
  }

  offset_map() = default;

  template <class StrideOf>
  offset_map(const per_axis<axis>& axes, const StrideOf& stride_of)
      : wraps_(greater(axes.size() - 1, 0)), step_(axes.empty() ? 0 : stride_of(axes.back())) {
    std::int64_t period = 1;
    for (int i = 0; i < wraps_; ++i) {
      const axis& inner = axes[wraps_ - i];
      period *= inner.extent;
      periods_[i] = divider<int>(static_cast<int>(period));
      jumps_[i] = stride_of(axes[wraps_ - i - 1]) - inner.extent * stride_of(inner);
    }
  }

  // Locates N indices at once, so that they share the loop over the axes.
  template <int N>
  WARPFOLD_INLINE void locate(const int (&indices)[N], std::int64_t origin,
                              std::int64_t (&offsets)[N]) const {
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) offsets[j] = origin + static_cast<std::uint32_t>(indices[j]) * step_;
    WARPFOLD_ROLLED
    for (int i = 0; i < wraps_; ++i) {
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j)
        offsets[j] += static_cast<std::uint32_t>(periods_[i].divide(indices[j]).quotient) * jumps_[i];
    }
  }

  [[nodiscard]] WARPFOLD_INLINE std::int64_t operator()(int index) const {
    const int indices[1] = {index};
    std::int64_t offsets[1];
    locate(indices, 0, offsets);
    return offsets[0];
  }

 private:
  int wraps_;
  std::int64_t step_;
  divider<int> periods_[max_axes - 1];
  std::int64_t jumps_[max_axes - 1];
};

}  // namespace warpfold::detail
