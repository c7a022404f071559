// Copies rows of results from a buffer to an array, whatever its type and strides.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/copy/subarrays.hpp"
#include "cpu/kernels.hpp"

namespace warpfold::detail::cpu {

class scatterer {
 public:
  scatterer(const target& simd, dtype from, dtype to)
      : from_bytes_(size_of(from)),
        to_bytes_(size_of(to)),
        move_(simd.mover(to_bytes_, array_side::destination)),
        convert_(has_same_bits(from, to) ? nullptr : simd.storer(from, to)) {}

  [[nodiscard]] bool converts() const { return convert_ != nullptr; }

  // Results in a buffer, whose rows start `pitch` apart. It and `staging` hold at least a conversion's step.
  struct source {
    const void* results;
    std::int64_t pitch;
    std::byte* staging;  // As large as the results.
  };

  // `rows` and `columns` are the results' indices in the output.
  void store(source from, const offset_set& origin, const index_range& rows, const index_range& columns,
             void* output, array_choice array) const;

 private:
  int from_bytes_;
  int to_bytes_;
  copy_function* move_;
  copy_function* convert_;
};

}  // namespace warpfold::detail::cpu
