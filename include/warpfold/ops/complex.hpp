// The operators that need both parts of a complex value at once. Their arithmetic is float64.
#pragma once

#include <cstdint>

#include "warpfold/ops/norm.hpp"

namespace warpfold::detail {

// (a + bi)(c + di) is (ac - bd) + (ad + bc)i, with each step rounded. Multiplying by 1 could change the sign
// of a zero, or make NaN of an infinity, so the product of no values has a state of its own.
struct complex_prod {
  struct state {
    double real;
    double imaginary;
    double is_empty;
  };

  [[nodiscard]] WARPFOLD_INLINE state identity() const { return {1, 0, 1}; }
  [[nodiscard]] WARPFOLD_INLINE state neutral() const { return identity(); }
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE state lift(value_pair<T> parts, std::int64_t /*index*/) const {
    return {convert<double>(parts.first), convert<double>(parts.second), 0};
  }
  [[nodiscard]] WARPFOLD_INLINE state combine(state left, state right) const {
    const double real = subtract(multiply(left.real, right.real), multiply(left.imaginary, right.imaginary));
    const double imaginary = add(multiply(left.real, right.imaginary), multiply(left.imaginary, right.real));
    const auto choose = [&](double of_left, double of_right, double of_both) {
      return right.is_empty != 0 ? of_left : left.is_empty != 0 ? of_right : of_both;
    };
    return {choose(left.real, right.real, real), choose(left.imaginary, right.imaginary, imaginary),
            multiply(left.is_empty, right.is_empty)};
  }
  [[nodiscard]] WARPFOLD_INLINE value_pair<double> finish(state product, std::int64_t /*count*/) const {
    return {canonical(product.real), canonical(product.imaginary)};
  }
};

// What `magnitudes` makes of a value.
enum class magnitude_kind : std::uint8_t {
  none,
  of_real,     // The second of the pair is ignored.
  of_complex,  // Their 2-norm.
  is_nonzero,  // 1 or 0.
};

// The sum and the greatest of the values' magnitudes. The sum is NaN if any is, and the greatest may not be.
struct magnitudes {
  struct state {
    double sum;
    double greatest;
  };

  magnitude_kind measure;

  [[nodiscard]] WARPFOLD_INLINE state identity() const { return {0, 0}; }
  [[nodiscard]] WARPFOLD_INLINE state neutral() const { return identity(); }
  template <class T>
  [[nodiscard]] WARPFOLD_INLINE state lift(value_pair<T> parts, std::int64_t /*index*/) const {
    const auto first = convert<double>(parts.first);
    const auto second = convert<double>(parts.second);
    double size = bit_cast<double>(bit_cast<std::uint64_t>(first) & ~sign_bit<double>);
    if (measure == magnitude_kind::is_nonzero) size = first != 0 || second != 0 ? 1 : 0;
    if (measure == magnitude_kind::of_complex) {
      const ops::norm<double> norm;
      size = norm.finish(norm.combine(norm.lift(first, 0), norm.lift(second, 1)), 2);
    }
    return {size, size};
  }
  [[nodiscard]] WARPFOLD_INLINE state combine(state left, state right) const {
    return {add(left.sum, right.sum), left.greatest > right.greatest ? left.greatest : right.greatest};
  }
  [[nodiscard]] WARPFOLD_INLINE value_pair<double> finish(state totals, std::int64_t /*count*/) const {
    return {totals.sum, is_nan(totals.sum) ? totals.sum : totals.greatest};
  }
};

}  // namespace warpfold::detail
