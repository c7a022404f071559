#include "cpu/copy/reader.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "cpu/copy/blocks.hpp"
#include "cpu/tuning.hpp"

namespace warpfold::detail::cpu {
namespace {

constexpr std::int64_t no_safe_end = lowest<std::int64_t>;

// The offset past an array's last element if every offset between its first and last is one of its elements.
std::int64_t end_if_gapless(const layout& shape, array_choice array) {
  per_axis<axis> axes;
  std::int64_t end = 1;
  for (const auto* list : {&shape.kept, &shape.reduced}) {
    for (const axis& each : *list) {
      axes.push_back(each);
      end += std::max<std::int64_t>(each.stride.*array, 0) * (each.extent - 1);
    }
  }
  const auto stride = [array](const axis& each) { return std::abs(each.stride.*array); };
  // No axis may step further than those with smaller strides reach.
  for (const axis& each : axes) {
    std::int64_t reach = 1;
    for (const axis& other : axes)
      reach += stride(other) < stride(each) ? stride(other) * (other.extent - 1) : 0;
    if (stride(each) > reach) return no_safe_end;
  }
  return end;
}

// Columns are not read in the order of memory, so they prefetch the same place in the next tile.
std::int64_t distance_to_prefetch(const window& wanted, std::int64_t pitch, int value_bytes) {
  if (wanted.orientation == direction::rows) return tuning::prefetch_bytes;
  const bool next_is_beside =
      pitch > wanted.columns.count && wanted.rows.count == wanted.rows.axes.back().extent;
  return (next_is_beside ? wanted.columns.count : wanted.rows.count * pitch) * value_bytes;
}

// Rows a multiple of 1 KiB apart would compete for a few sets of the first-level cache.
std::int64_t pitch_in_buffer(const window& wanted, int element_bytes) {
  const std::int64_t length = wanted.columns.count;
  const bool compete = wanted.rows.count > 4 && length * element_bytes % 1024 == 0;
  return compete ? length + cache_line_bytes / element_bytes : length;
}

// The most elements that a copy of `values` values takes up, with that padding and a conversion's last step.
std::int64_t with_padding(std::int64_t values) { return values + values / 16 + conversion_step; }

}  // namespace

reader::reader(const reduction_plan& plan, const target& simd, dtype value_type, bool lists_rows)
    : segmented_(plan.segments || plan.windows), can_stop_at_ends_(true), value_bytes_(size_of(value_type)) {
  values_ = make_source(plan.input, plan.input_type, value_type, &offset_set::input, plan.shape, simd);
  if (plan.partner != nullptr)
    partner_ =
        make_source(plan.partner, plan.partner_type, value_type, &offset_set::partner, plan.shape, simd);
  if (plan.mask != nullptr)
    mask_ = make_source(plan.mask, dtype::boolean, dtype::boolean, &offset_set::mask, plan.shape, simd);
  if (plan.order.exists() && plan.segments)
    order_ = {plan.order, (*plan.segments)[plan.segments->count], plan.shape.reduced};
  lists_rows_ = lists_rows && order_.positions.exists() && values_.convert == nullptr;
}

reader::reader(const void* data, dtype type, dtype value_type, array_choice array, const layout& shape,
               const target& simd)
    : segmented_(false),
      can_stop_at_ends_(true),
      value_bytes_(size_of(value_type)),
      values_(make_source(data, type, value_type, array, shape, simd)) {}

reader::reader(const scan_plan& plan, const target& simd, dtype value_type)
    : segmented_(plan.segments || plan.keys.exists()),
      can_stop_at_ends_(false),
      value_bytes_(size_of(value_type)) {
  values_ = make_source(plan.input, plan.input_type, value_type, &offset_set::input, plan.shape, simd);
  // In place, another thread may be writing what lies past a row's end.
  if (plan.input == plan.results.output) values_.safe_end = no_safe_end;
}

reader::source reader::make_source(const void* data, dtype type, dtype type_in_tile, array_choice array,
                                   const layout& shape, const target& simd) {
  return {.data = static_cast<const std::byte*>(data),
          .array = array,
          .element_bytes = size_of(type),
          .safe_end = end_if_gapless(shape, array),
          .move = simd.mover(size_of(type), array_side::source),
          .simd = &simd,
          .convert = has_same_bits(type, type_in_tile) ? nullptr : simd.loader(type, type_in_tile)};
}

std::int64_t reader::plane_bytes(std::int64_t values) const {
  return round_up(with_padding(values) * value_bytes_, widest_vector_bytes);
}

// The planes come first, and then the elements that wait to be converted.
std::int64_t reader::buffer_bytes(std::int64_t values) const {
  const int staged_bytes = std::max(values_.convert != nullptr ? values_.element_bytes : 0,
                                    partner_.convert != nullptr ? partner_.element_bytes : 0);
  return planes() * plane_bytes(values) + round_up(with_padding(values) * staged_bytes, widest_vector_bytes) +
         widest_vector_bytes + (lists_rows_ ? tuning::rows_to_prefetch * 8 : 0);
}

// The rows stay where they lie, and the buffer takes their offsets.
tile reader::list_rows(const window& wanted, std::byte* buffer) const {
  auto* offsets = reinterpret_cast<std::int64_t*>(buffer);
  const std::int64_t ahead =
      std::max(rows_ahead_for(wanted.columns.count * value_bytes_), tuning::min_column_tile_height);
  order_.list_offsets(wanted.first_entry + wanted.rows.first, wanted.rows.count + ahead, &offset_set::input,
                      1, offsets);
  const plane values{values_.data + (wanted.origin.input + wanted.columns.start().input) * value_bytes_, 0,
                     0};
  return {.values = values,
          .partner = values,
          .mask = values,
          .stops_at_ends = true,
          .row_offsets = offsets,
          .rows_ahead = ahead};
}

tile reader::read(const window& wanted, std::byte* buffer) const {
  if (lists_rows_ && wanted.orientation == direction::columns && wanted.rows.count > 0 &&
      wanted.columns.count * value_bytes_ >= widest_vector_bytes &&
      wanted.columns.is_contiguous(&offset_set::input))
    return list_rows(wanted, buffer);
  const std::int64_t bytes = plane_bytes(wanted.rows.count * wanted.columns.count);
  std::byte* staging = buffer + planes() * bytes;
  tile read{};
  const auto next = [&](const source& from) {
    if (from.data == nullptr && &from != &values_) return read.values;
    std::byte* own = std::exchange(buffer, buffer + bytes);
    if (wanted.rows.count == 0 || wanted.columns.count == 0) return plane{own, 0, 0};
    const std::optional<plane> found = in_place(from, wanted, read.stops_at_ends);
    return found ? *found : copy(from, wanted, own, staging);
  };
  read.values = next(values_);
  read.partner = next(partner_);
  read.mask = next(mask_);
  return read;
}

std::optional<plane> reader::in_place(const source& from, const window& wanted, bool& stops_at_ends) const {
  const auto& [origin, rows, columns, orientation, first_entry] = wanted;
  const array_choice array = from.array;
  if (from.convert != nullptr || order_.positions.exists() || !columns.is_contiguous(array) ||
      !rows.is_straight())
    return std::nullopt;
  const std::int64_t first = origin.*array + rows.start().*array + columns.start().*array;
  const std::int64_t pitch = rows.axes.back().stride.*array;
  const std::int64_t end = first + std::max<std::int64_t>(pitch, 0) * (rows.count - 1) + columns.count;
  // What a kernel reads past the end of a row must be the array's own elements.
  const bool whole_rows = !(segmented_ && orientation == direction::rows);
  const std::int64_t row_bytes = columns.count * value_bytes_;
  if ((!whole_rows || row_bytes % widest_vector_bytes != 0) &&
      end + (widest_vector_bytes >> log2_of(value_bytes_)) > from.safe_end) {
    if (!can_stop_at_ends_ || !whole_rows || row_bytes < widest_vector_bytes) return std::nullopt;
    stops_at_ends = true;
  }
  return plane{from.data + first * from.element_bytes, pitch,
               distance_to_prefetch(wanted, pitch, from.element_bytes)};
}

// Copies the elements as they are.
void reader::move(const source& from, const window& wanted, std::int64_t pitch, std::byte* to) {
  const int size = from.element_bytes;
  const auto copy = [&](std::int64_t at, std::int64_t place, const copy_axis& outer, const copy_axis& inner) {
    from.move(from.data + at * size, to + place * size, outer, inner);
  };
  if (wanted.rows.is_straight() && wanted.columns.is_straight())
    return for_each_copy(wanted.origin, wanted.rows, wanted.columns, from.array, pitch, copy);
  for_each_subarray(wanted.origin, wanted.rows, wanted.columns, from.array, pitch, [&](const subarray& part) {
    if (!copy_in_blocks(*from.simd, part, size, from.data, to)) for_each_copy(part, copy);
  });
}

// Long contiguous rows are converted as they are read. Any others are first gathered as they are.
plane reader::copy(const source& from, const window& wanted, std::byte* to, std::byte* staging) const {
  const std::int64_t pitch = pitch_in_buffer(wanted, from.element_bytes);
  const bool is_ordered = order_.positions.exists();
  const auto move_to = [&](std::byte* destination) {
    if (!is_ordered) return move(from, wanted, pitch, destination);
    const bool by_rows = wanted.orientation == direction::rows;
    const index_range& values = by_rows ? wanted.columns : wanted.rows;
    gather(order_,
           {.from = from.data + wanted.origin.*from.array * from.element_bytes,
            .array = from.array,
            .element_bytes = from.element_bytes,
            .first = wanted.first_entry + values.first,
            .count = values.count,
            .outputs = by_rows ? wanted.rows : wanted.columns,
            .entry_step = by_rows ? 1 : pitch,
            .output_step = by_rows ? pitch : 1},
           destination);
  };
  if (from.convert == nullptr) {
    move_to(to);
  } else if (!is_ordered && has_convertible_rows(wanted.rows, wanted.columns, from.array, pitch)) {
    for_each_copy(wanted.origin, wanted.rows, wanted.columns, from.array, pitch,
                  [&](std::int64_t at, std::int64_t place, const copy_axis& outer, const copy_axis& inner) {
                    from.convert(from.data + at * from.element_bytes, to + place * value_bytes_, outer,
                                 inner);
                  });
  } else {
    move_to(staging);
    from.convert(staging, to, {1, 0, 0},
                 {std::max<std::int64_t>(wanted.rows.count * pitch, conversion_step), 1, 1});
  }
  return {to, pitch, 0};
}

}  // namespace warpfold::detail::cpu
