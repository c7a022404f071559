#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "warpfold/core/view.hpp"

namespace warpfold {

// One number of any type, held without loss.
class scalar {
 public:
  template <std::signed_integral T>
  scalar(T value) : scalar(dtype::int64, std::int64_t{value}) {}  // NOLINT(google-explicit-constructor)
  template <std::unsigned_integral T>
  scalar(T value) : scalar(dtype::uint64, std::uint64_t{value}) {}  // NOLINT(google-explicit-constructor)
  scalar(double value) : scalar(dtype::float64, value) {}           // NOLINT(google-explicit-constructor)
  template <int ExponentBits>
  scalar(basic_float16<ExponentBits> value)  // NOLINT(google-explicit-constructor)
      : scalar(detail::convert<double>(value)) {}

  // An array with no axes, which points into this object.
  [[nodiscard]] input_view as_view() const { return {&bits_, type_, extents()}; }

 private:
  template <class T>
  scalar(dtype type, T value) : type_(type), bits_(detail::bit_cast<std::uint64_t>(value)) {}

  dtype type_;
  std::uint64_t bits_;
};

}  // namespace warpfold
