#pragma once

#include "warpfold/core/layout.hpp"
#include "warpfold/core/reduction.hpp"
#include "warpfold/core/storage.hpp"
#include "warpfold/ops/complex.hpp"

namespace warpfold::detail {

// Which result a call wants, of which type, and where.
struct destination {
  reduction op;
  dtype type;
  void* output;
  void* second_output;
  bool adds_integers = false;  // No sum can round, so integers are added and converted at the end.
  bool rounds_once = false;    // The result is the exact variance of small integers.
  bool is_weighted = false;    // The result is a mean, and the partner has its weights.
  bool is_complex = false;     // The partner and the second output have the imaginary parts of a product.
  magnitude_kind measure =
      magnitude_kind::none;     // For a norm other than the 2-norm, and a count of complex values.
  bool takes_greatest = false;  // That norm's order is infinity.

  // The caller's result for an output with no values, in the result's type.
  bool has_empty = false;
  element_bits empty = {};
  bool writes_only_empty = false;  // An earlier pass has written the other results.

  template <class Value>
  WARPFOLD_INLINE void store(const offset_set& at, Value value) const {
    store_as(type, output, at.output, value);
  }
};

}  // namespace warpfold::detail
