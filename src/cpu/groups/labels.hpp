// Reads labels a block at a time, whatever their type and strides, or finds them as the bins of values.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/copy/reader.hpp"
#include "cpu/tuning.hpp"
#include "plan/group_plan.hpp"

namespace warpfold::detail::cpu {

// Room on the stack for a block of one array, as any type.
struct block_buffer {
  // A conversion reads whole steps, so these are initialised.
  alignas(cache_line_bytes) std::byte bytes[20 * tuning::label_block_length + 1024] = {};
};

// Reads consecutive positions of one array.
class block_reader {
 public:
  block_reader(const void* data, dtype type, dtype value_type, array_choice array, const layout& shape,
               const target& simd)
      : axes_(shape.reduced), input_(data, type, value_type, array, shape, simd) {}

  // At most a block.
  [[nodiscard]] const void* read(std::int64_t first, std::int64_t count, block_buffer& buffer) const {
    return input_.read({{}, {unit_axis, 0, 1}, {axes_, first, count}, direction::rows}, buffer.bytes)
        .values.data;
  }

 private:
  axis_span axes_;
  reader input_;
};

class label_reader {
 public:
  label_reader(const label_plan& plan, const target& simd);

  // Calls `visit(labels, first, count)` for each block of the positions from `first` to `end`. A label
  // outside the range of groups may be any such number.
  template <class Visit>
  void for_each_block(std::int64_t first, std::int64_t end, const Visit& visit) const {
    block_buffer buffer;
    std::int64_t bins[tuning::label_block_length];
    for (; first < end; first += tuning::label_block_length) {
      const std::int64_t count = lesser(tuning::label_block_length, end - first);
      const void* values = input_.read(first, count, buffer);
      if (find_bins_ != nullptr) find_bins_(plan_, values, count, bins);
      visit(find_bins_ != nullptr ? bins : static_cast<const std::int64_t*>(values), first, count);
    }
  }

 private:
  const label_plan& plan_;
  block_reader input_;
  void (*find_bins_)(const label_plan&, const void* values, std::int64_t count, std::int64_t* bins) = nullptr;
};

}  // namespace warpfold::detail::cpu
