#include "cpu/rows/tiles.hpp"

#include "cpu/copy/scatter.hpp"

namespace warpfold::detail::cpu {
namespace {

constexpr std::int64_t most_lanes = widest_vector_bytes / sizeof(float);

bool has_one_value_a_row(row_operation operation, row_operand which) {
  return which == row_operand::target ||
         (which == row_operand::output && operation == row_operation::cross_entropy) ||
         (which == row_operand::gradient && operation == row_operation::cross_entropy_backward);
}

}  // namespace

tiled_array::tiled_array(const row_call& call, row_operand which, const row_tiling& tiling,
                         const target& simd)
    : data_(static_cast<std::byte*>(call.arrays[which].data)),
      stored_type_(call.arrays[which].type),
      tile_type_(is_float(stored_type_) ? tiling.real : stored_type_),
      stored_bytes_(size_of(stored_type_)),
      along_{call.shape.along().extent, {.input = component(call.shape.along().stride, which)}},
      tiling_(tiling),
      simd_(&simd),
      is_usable_in_place_(stored_type_ == tile_type_ && along_.stride.input == 1) {
  if (!exists()) return;
  for (const row_axis& each : call.shape.kept) {
    kept_.push_back({each.extent, {.input = component(each.stride, which)}});
    repeats_ = repeats_ && kept_.back().stride.input == 0;
  }
  if (kept_.empty()) kept_.push_back(unit_axis[0]);
  if (has_one_value_a_row(call.operation, which)) return;
  const std::int64_t values =
      (repeats_ ? 1 : tiling.tile_rows) * (is_usable_in_place_ ? most_lanes : tiling.chunk_length);
  buffer_bytes_ = padded_bytes(values, tile_type_);
  if (stored_type_ != tile_type_) staging_bytes_ = padded_bytes(values, stored_type_);
}

void tiled_array::begin(std::byte* buffer, std::byte* staging, std::int64_t end_row) {
  buffer_ = buffer;
  staging_ = staging;
  end_row_ = end_row;
  tile_end_ = 0;
}

void tiled_array::move_to(std::int64_t row, std::int64_t column) {
  const std::int64_t count = tiling_.chunk_at(column);
  const axis& innermost = kept_.back();
  first_row_ = row;
  column_ = column;
  is_buffered_ = !is_usable_in_place_ || count < most_lanes;
  tile_ = is_buffered_ ? buffer_ : element(row, column);
  if (repeats_) {
    pitch_bytes_ = 0;
    tile_end_ = end_row_;
  } else if (is_buffered_) {
    pitch_bytes_ = count * size_of(tile_type_);
    tile_end_ = lesser(row + tiling_.tile_rows, end_row_);
  } else {
    pitch_bytes_ = innermost.stride.input * stored_bytes_;
    tile_end_ = round_up(row + 1, innermost.extent);
  }
}

// Long contiguous rows are converted as they are read. Any others are gathered first.
void tiled_array::load(std::int64_t row, std::int64_t column) {
  move_to(row, column);
  if (!is_buffered_) return;
  const index_range rows = rows_from(row, repeats_ ? 1 : tile_end_ - row);
  const std::int64_t pitch = columns().count;
  copy_function* const convert =
      stored_type_ != tile_type_ ? simd_->loader(stored_type_, tile_type_) : nullptr;
  const bool is_staged =
      convert != nullptr && !has_convertible_rows(rows, columns(), &offset_set::input, pitch);
  copy_function* const copy =
      convert != nullptr && !is_staged ? convert : simd_->mover(stored_bytes_, array_side::source);
  std::byte* const to = is_staged ? staging_ : buffer_;
  const int to_bytes = is_staged ? stored_bytes_ : size_of(tile_type_);
  for_each_copy({}, rows, columns(), &offset_set::input, pitch,
                [&](std::int64_t at, std::int64_t place, const copy_axis& outer, const copy_axis& inner) {
                  copy(data_ + at * stored_bytes_, to + place * to_bytes, outer, inner);
                });
  if (is_staged)
    convert(staging_, buffer_, {1, 0, 0}, {greater<std::int64_t>(rows.count * pitch, conversion_step), 1, 1});
}

void tiled_array::store() const {
  scatterer(*simd_, tile_type_, stored_type_)
      .store({buffer_, columns().count, staging_}, {}, rows_from(first_row_, tile_end_ - first_row_),
             columns(), data_, &offset_set::input);
}

}  // namespace warpfold::detail::cpu
