// Hands the kernels of softmax, the norms and cross-entropy their rows, a chunk at a time. A chunk that
// already lies in memory as they want it is used in place. Any other, whatever its type and strides, goes
// through a buffer together with the same chunk of the next few rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/copy/subarrays.hpp"
#include "cpu/kernels.hpp"
#include "cpu/tuning.hpp"
#include "warpfold/ops/rows/call.hpp"

namespace warpfold::detail::cpu {

inline constexpr std::uintptr_t no_prefetch = 0;

struct row_tiling {
  dtype real;  // The type of the arithmetic.
  std::int64_t rows;
  std::int64_t length;
  std::int64_t chunk_length;  // Of every chunk but the last, and at most `length`.
  std::int64_t tile_rows;     // How many rows a buffer holds.

  [[nodiscard]] std::int64_t chunk_at(std::int64_t column) const {
    return lesser(chunk_length, length - column);
  }
};

// The bytes of a buffer of `values` values, with room for a vector or a conversion's step after them.
inline std::int64_t padded_bytes(std::int64_t values, dtype type) {
  return round_up<std::int64_t>((values + conversion_step) * size_of(type), cache_line_bytes);
}

// One array of a call, as one thread sees it. A chunk is named by its row and its first column. One that is
// shorter than the widest vector is always in a buffer, so a kernel may read or write a whole vector there.
class tiled_array {
 public:
  // A mask stays in bytes. An array with one value a row has no chunks, and is reached by `element`.
  tiled_array(const row_call& call, row_operand which, const row_tiling& tiling, const target& simd);

  [[nodiscard]] bool exists() const { return data_ != nullptr; }
  [[nodiscard]] std::int64_t buffer_bytes() const { return buffer_bytes_; }
  // Arrays may share their staging, which holds stored values only during a copy.
  [[nodiscard]] std::int64_t staging_bytes() const { return staging_bytes_; }

  // The thread will go through rows in rising order, and stop before `end_row`.
  void begin(std::byte* buffer, std::byte* staging, std::int64_t end_row);

  [[nodiscard]] const void* read(std::int64_t row, std::int64_t column) {
    if (!holds(row, column)) load(row, column);
    return place_in_tile(row);
  }

  // Where to put a chunk of results. A call of `finish` follows each.
  [[nodiscard]] void* place(std::int64_t row, std::int64_t column) {
    if (!holds(row, column)) move_to(row, column);
    return place_in_tile(row);
  }
  void finish(std::int64_t row) const {
    if (is_buffered_ && row + 1 == tile_end_) store();
  }

  // Where this row will probably be, or for short rows a little further on.
  [[nodiscard]] std::uintptr_t address_to_prefetch(std::int64_t row) const {
    if (is_buffered_ || tile_ == nullptr) return no_prefetch;
    const bool is_short = pitch_bytes_ < tuning::long_stream_bytes;
    return address_of(tile_) + (row - first_row_) * pitch_bytes_ + (is_short ? tuning::long_stream_bytes : 0);
  }

  // The address of one stored element.
  [[nodiscard]] std::byte* element(std::int64_t row, std::int64_t column) const {
    return data_ + (rows_from(row, 1).start().input + column * along_.stride.input) * stored_bytes_;
  }

 private:
  [[nodiscard]] bool holds(std::int64_t row, std::int64_t column) const {
    return row < tile_end_ && column == column_;
  }
  [[nodiscard]] std::byte* place_in_tile(std::int64_t row) const {
    return tile_ + (row - first_row_) * pitch_bytes_;
  }
  [[nodiscard]] index_range rows_from(std::int64_t row, std::int64_t count) const {
    return {{kept_.begin(), kept_.end()}, row, count};
  }
  [[nodiscard]] index_range columns() const { return {{&along_, 1}, column_, tiling_.chunk_at(column_)}; }

  void move_to(std::int64_t row, std::int64_t column);
  void load(std::int64_t row, std::int64_t column);
  void store() const;

  std::byte* data_;
  dtype stored_type_;
  dtype tile_type_;
  int stored_bytes_;
  per_axis<axis> kept_;  // These give the array's strides as those of an input. It is never empty.
  axis along_;
  row_tiling tiling_;
  const target* simd_;
  bool repeats_ = true;  // Whether all rows are the same memory.
  bool is_usable_in_place_;
  std::int64_t buffer_bytes_ = 0;
  std::int64_t staging_bytes_ = 0;

  std::byte* buffer_ = nullptr;
  std::byte* staging_ = nullptr;
  std::int64_t end_row_ = 0;

  // The current tile: one chunk of some consecutive rows.
  std::byte* tile_ = nullptr;
  std::int64_t pitch_bytes_ = 0;
  std::int64_t first_row_ = 0;
  std::int64_t tile_end_ = 0;
  std::int64_t column_ = 0;
  bool is_buffered_ = false;
};

}  // namespace warpfold::detail::cpu
