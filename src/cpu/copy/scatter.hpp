// Copies rows of results from a buffer to an array, whatever its type and strides.
#pragma once

#include <cstdint>

#include "cpu/copy/subarrays.hpp"
#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

class scatterer {
 public:
  scatterer(const target& simd, dtype from, dtype to)
      : from_bytes_(size_of(from)), to_bytes_(size_of(to)), store_(simd.storer(from, to)) {}

  // `rows` and `columns` are the results' indices in the output. In the buffer, rows start `pitch` results
  // apart.
  void store(const void* results, std::int64_t pitch, const offset_set& origin, const index_range& rows,
             const index_range& columns, void* output, array_choice array) const;

 private:
  int from_bytes_;
  int to_bytes_;
  copy_function* store_;
};

}  // namespace warpfold::detail::cpu
