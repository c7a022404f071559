// The operator of a cumulative product, which reads and writes whole complex numbers.
#pragma once

#include <cstdint>

#include "warpfold/core/storage.hpp"
#include "warpfold/ops/complex.hpp"

namespace warpfold::detail {

template <class T>
struct stored_complex {
  T real;
  T imaginary;
};

template <class T>
struct complex_prod_of : complex_prod {
  [[nodiscard]] WARPFOLD_INLINE state lift(stored_complex<T> value, std::int64_t index) const {
    return complex_prod::lift(value_pair<T>{value.real, value.imaginary}, index);
  }
  [[nodiscard]] WARPFOLD_INLINE stored_complex<T> finish(state product, std::int64_t /*count*/) const {
    return {to_element<T>(product.real), to_element<T>(product.imaginary)};
  }
};

}  // namespace warpfold::detail
