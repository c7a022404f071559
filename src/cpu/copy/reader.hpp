// Hands the kernels their tiles. A tile that already lies in memory as they want it is used in place. Any
// other, whatever its type and strides, is copied into a small buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "cpu/copy/gather.hpp"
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
  // Where the plan has an order, the indices of the values count its entries from this one.
  std::int64_t first_entry = 0;
};

class reader {
 public:
  // With `lists_rows`, a tile of columns may have `row_offsets`.
  reader(const reduction_plan& plan, const target& simd, dtype value_type, bool lists_rows = false);
  reader(const scan_plan& plan, const target& simd, dtype value_type);
  // Of one array alone.
  reader(const void* data, dtype type, dtype value_type, array_choice array, const layout& shape,
         const target& simd);

  // The buffer that `read` needs for a tile of up to `values` values, in whole cache lines.
  [[nodiscard]] std::int64_t buffer_bytes(std::int64_t values) const;

  [[nodiscard]] int planes() const {
    return 1 + (partner_.data != nullptr ? 1 : 0) + (mask_.data != nullptr ? 1 : 0);
  }

  [[nodiscard]] bool always_copies() const {
    return values_.convert != nullptr || partner_.convert != nullptr || mask_.data != nullptr ||
           order_.positions.exists();
  }

  // Those of a value and of its partner. A value that has none is its own.
  [[nodiscard]] std::pair<const std::byte*, const std::byte*> addresses_at(const offset_set& at) const {
    const std::byte* value = values_.data + at.input * values_.element_bytes;
    return {value, partner_.data != nullptr ? partner_.data + at.partner * partner_.element_bytes : value};
  }

  [[nodiscard]] tile read(const window& wanted, std::byte* buffer) const;

 private:
  struct source {
    const std::byte* data = nullptr;
    array_choice array = nullptr;
    int element_bytes = 0;
    std::int64_t safe_end = 0;  // A kernel may read past a row's end as far as this offset.
    copy_function* move = nullptr;
    const target* simd = nullptr;
    copy_function* convert = nullptr;  // Null if the kernel reads the stored bits.
  };

  [[nodiscard]] static source make_source(const void* data, dtype type, dtype type_in_tile,
                                          array_choice array, const layout& shape, const target& simd);
  [[nodiscard]] std::int64_t plane_bytes(std::int64_t values) const;
  [[nodiscard]] std::optional<plane> in_place(const source& from, const window& wanted,
                                              bool& stops_at_ends) const;
  [[nodiscard]] tile list_rows(const window& wanted, std::byte* buffer) const;
  static void move(const source& from, const window& wanted, std::int64_t pitch, std::byte* to);
  [[nodiscard]] plane copy(const source& from, const window& wanted, std::byte* to, std::byte* staging) const;

  bool segmented_;
  bool can_stop_at_ends_;  // Whether the kernels heed a tile's `stops_at_ends`.
  int value_bytes_;
  source values_;
  source partner_;
  source mask_;
  position_list order_;
  bool lists_rows_ = false;
};

}  // namespace warpfold::detail::cpu
