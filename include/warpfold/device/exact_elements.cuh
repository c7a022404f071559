// The elements of an exact reduction. Their type is a run-time value, and they are widened as they are read
// to one of three: float, double, or 64 bits of an integer.
#pragma once

#include <concepts>
#include <cstdint>

#include "warpfold/core/dtype.hpp"
#include "warpfold/device/source.cuh"

namespace warpfold::detail {

// Stands for either 16-bit float. Its values are floats that take fewer pieces than others.
struct short_float {
  std::uint16_t bits;
};

// The widest of the types that share T's kernels.
template <class T>
using exact_widest = std::conditional_t<!is_float(dtype_of<T>), std::int64_t,
                                        std::conditional_t<sizeof(T) == 2, short_float, T>>;

template <class Widest>
class exact_elements {
  static constexpr bool is_short = std::same_as<Widest, short_float>;
  using Value = std::conditional_t<is_short, float, Widest>;

 public:
  using value = Value;
  using widest = Widest;

  explicit exact_elements(dtype type) : type_(type), bytes_(size_of(type)) {}

  [[nodiscard]] WARPFOLD_INLINE dtype type() const { return type_; }
  [[nodiscard]] int bytes() const { return bytes_; }

  template <int N, int Runs, class Run>
  WARPFOLD_DEVICE void read(Value* values, const Run& run) const {
    if (std::same_as<Value, double> || (!is_short && bytes_ == sizeof(Value)))
      return read_as<Value, N, Runs>(values, run);
    if constexpr (std::same_as<Value, float>) {
      if (type_ == dtype::bfloat16) return read_as<bfloat16, N, Runs>(values, run);
      read_as<float16, N, Runs>(values, run);
    } else if constexpr (std::integral<Value>) {
      if (bytes_ == 4) {
        read_as<std::uint32_t, N, Runs>(values, run);
      } else if (bytes_ == 2) {
        read_as<std::uint16_t, N, Runs>(values, run);
      } else {
        read_as<std::uint8_t, N, Runs>(values, run);
      }
      const std::uint32_t top = type_ == dtype::boolean ? 1 : highest<std::uint32_t>;
      const std::uint32_t sign = type_ >= dtype::int8 && type_ <= dtype::int32 ? 1U << (8 * bytes_ - 1) : 0;
      WARPFOLD_UNROLL
      for (int j = 0; j < Runs * N; ++j)
        values[j] = std::int64_t{lesser(static_cast<std::uint32_t>(values[j]), top) ^ sign} - sign;
    }
  }

  // The same elements, once they are known to be of the widest type.
  [[nodiscard]] WARPFOLD_DEVICE auto at_widest() const {
    if constexpr (is_short) {
      return *this;
    } else {
      return typed_elements<Value>{};
    }
  }

 private:
  template <class T, int N, int Runs, class Run>
  WARPFOLD_DEVICE static void read_as(Value* values, const Run& run) {
    read_runs<T, N, Runs>(run, [&](int j, T element) { values[j] = convert<Value>(element); });
  }

  dtype type_;
  int bytes_;
};

}  // namespace warpfold::detail
