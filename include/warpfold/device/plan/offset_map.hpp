// From a 32-bit index over a few axes to an offset in one array. It does less than an indexer, and costs a
// few instructions an axis, so a kernel can afford it for every value.
#pragma once

#include <cstdint>
#include <type_traits>

#include "warpfold/core/divider.hpp"
#include "warpfold/core/layout.hpp"

namespace warpfold::detail {

// The offset is the index times the innermost stride, plus a correction for each time that an axis wraps
// round. The terms may overflow an Offset, as long as their sum does not.
template <class Offset>
class basic_offset_map {
  using word = std::make_unsigned_t<Offset>;

 public:
  static constexpr int max_axes = 4;

  static bool takes(const per_axis<axis>& axes) {
    return axes.size() <= max_axes && index_count(axes) <= INT32_MAX;
  }

  basic_offset_map() = default;

  template <class StrideOf>
  basic_offset_map(const per_axis<axis>& axes, const StrideOf& stride_of)
      : wraps_(greater(axes.size() - 1, 0)),
        step_(static_cast<word>(axes.empty() ? 0 : stride_of(axes.back()))) {
    std::int64_t period = 1;
    for (int i = 0; i < wraps_; ++i) {
      const axis& inner = axes[wraps_ - i];
      period *= inner.extent;
      periods_[i] = divider<int>(static_cast<int>(period));
      jumps_[i] = static_cast<word>(stride_of(axes[wraps_ - i - 1]) - inner.extent * stride_of(inner));
    }
  }

  // Locates N indices at once, so that they share the loop over the axes.
  template <int N>
  WARPFOLD_INLINE void locate(const int (&indices)[N], Offset origin, Offset (&offsets)[N]) const {
    WARPFOLD_UNROLL
    for (int j = 0; j < N; ++j) offsets[j] = advanced(origin, indices[j], step_);
    WARPFOLD_ROLLED
    for (int i = 0; i < wraps_; ++i) {
      WARPFOLD_UNROLL
      for (int j = 0; j < N; ++j)
        offsets[j] = advanced(offsets[j], periods_[i].divide(indices[j]).quotient, jumps_[i]);
    }
  }

  [[nodiscard]] WARPFOLD_INLINE Offset operator()(int index) const {
    const int indices[1] = {index};
    Offset offsets[1];
    locate(indices, 0, offsets);
    return offsets[0];
  }

 private:
  WARPFOLD_INLINE static Offset advanced(Offset offset, int count, word step) {
    return static_cast<Offset>(static_cast<word>(offset) + static_cast<std::uint32_t>(count) * step);
  }

  int wraps_;
  word step_;
  divider<int> periods_[max_axes - 1];
  word jumps_[max_axes - 1];
};

using offset_map = basic_offset_map<std::int64_t>;

}  // namespace warpfold::detail
