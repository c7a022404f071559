// From final states to the output, whatever its type and strides.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/boxes.hpp"
#include "cpu/kernels.hpp"
#include "cpu/scatter.hpp"

namespace warpfold::detail::cpu {

// Outputs whose states lie in column packs. Each index of `lines` starts a new pack.
struct output_window {
  offset_set origin;
  index_range lines;
  index_range along;
  std::int64_t count;                    // Of the values behind each output,
  const std::int64_t* counts = nullptr;  // unless this gives one for each lane.
};

class writer {
 public:
  writer(const reduction_plan& plan, const target& simd, const reduction_kernels& kernels,
         const kernel_options& options);

  // For up to `packs` at once. A multiple of the cache line.
  [[nodiscard]] std::int64_t buffer_bytes(std::int64_t packs) const {
    return 2 * round_up(packs * kernels_.lanes * std::int64_t{sizeof(std::int64_t)}, widest_vector_bytes);
  }

  void write(const std::byte* columns, const output_window& outputs, std::byte* buffer) const;

 private:
  void store(std::int64_t* results, std::int64_t pitch, const output_window& outputs, void* output,
             array_choice array) const;

  const reduction_kernels& kernels_;
  kernel_options options_;
  destination to_;
  bool clamps_;
  scatterer output_;
};

}  // namespace warpfold::detail::cpu
