// From lines of results in a buffer to an array, whatever its type and strides.
#pragma once

#include <cstdint>

#include "cpu/boxes.hpp"
#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

class scatterer {
 public:
  scatterer(const target& simd, dtype from, dtype to)
      : from_bytes_(size_of(from)), to_bytes_(size_of(to)), store_(simd.storer(from, to)) {}

  // Each index of `lines` starts a line, `pitch` results after the one before, and `along` runs through it.
  void store(const void* results, std::int64_t pitch, const offset_set& origin, const index_range& lines,
             const index_range& along, void* output, array_choice array) const;

 private:
  int from_bytes_;
  int to_bytes_;
  copy_function* store_;
};

}  // namespace warpfold::detail::cpu
