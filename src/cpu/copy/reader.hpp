// Hands the kernels their tiles. A tile that already lies in memory as they want it is used in place. Any
// other, whatever its type and strides, is copied into a small buffer.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/copy/subarrays.hpp"
#include "cpu/kernels.hpp"
#include "plan/scan_plan.hpp"

namespace warpfold::detail::cpu {

// The indices of the input that make a tile's rows and columns.
struct window {
  offset_set origin;
  index_range rows;
  index_range columns;
  direction orientation;
};

class reader {
 public:
  reader(const reduction_plan& plan, const target& simd, dtype value_type);
  reader(const scan_plan& plan, const target& simd, dtype value_type);

  // The buffer that `read` needs for a tile of up to `values` values, in whole cache lines.
  [[nodiscard]] std::int64_t buffer_bytes(std::int64_t values) const;

  [[nodiscard]] int planes() const {
    return 1 + (partner_.data != nullptr ? 1 : 0) + (mask_.data != nullptr ? 1 : 0);
  }

  [[nodiscard]] bool always_copies() const { return values_.converts || mask_.data != nullptr; }

  [[nodiscard]] tile read(const window& wanted, std::byte* buffer) const;

 private:
  struct source {
    const std::byte* data = nullptr;
    array_choice array = nullptr;
    int element_bytes = 0;
    bool converts = false;
    std::int64_t safe_end = 0;  // A kernel may read past a row's end as far as this offset.
    copy_function* load = nullptr;
  };

  [[nodiscard]] source make_source(const void* data, dtype type, array_choice array, const layout& shape,
                                   const target& simd) const;
  [[nodiscard]] plane read_plane(const source& from, const window& wanted, std::byte* buffer) const;
  void copy(const source& from, const subarray& slab, std::byte* buffer) const;
  void copy_across(const source& from, const std::byte* start, std::byte* to, const copy_plan& plan) const;

  dtype value_type_;
  bool segmented_;
  int value_bytes_;
  copy_function* transpose_;
  source values_;
  source partner_;
  source mask_;
};

}  // namespace warpfold::detail::cpu
