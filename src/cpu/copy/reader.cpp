#include "cpu/copy/reader.hpp"

#include <algorithm>
#include <cstdlib>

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

}  // namespace

reader::reader(const reduction_plan& plan, const target& simd, dtype value_type)
    : value_type_(value_type),
      segmented_(plan.segments.has_value()),
      value_bytes_(size_of(value_type)),
      transpose_(simd.transposer(value_type)) {
  values_ = make_source(plan.input, plan.input_type, &offset_set::input, plan.shape, simd);
  if (plan.partner != nullptr)
    partner_ = make_source(plan.partner, plan.input_type, &offset_set::partner, plan.shape, simd);
  if (plan.mask != nullptr)
    mask_ = make_source(plan.mask, dtype::boolean, &offset_set::mask, plan.shape, simd);
}

reader::reader(const scan_plan& plan, const target& simd, dtype value_type)
    : value_type_(value_type),
      segmented_(plan.segments || plan.keys.exists()),
      value_bytes_(size_of(value_type)),
      transpose_(simd.transposer(value_type)) {
  values_ = make_source(plan.input, plan.input_type, &offset_set::input, plan.shape, simd);
  // In place, another thread may be writing what lies past a row's end.
  if (plan.input == plan.results.output) values_.safe_end = no_safe_end;
}

reader::source reader::make_source(const void* data, dtype type, array_choice array, const layout& shape,
                                   const target& simd) const {
  const bool same_bits = type == value_type_ || (type == dtype::int64 && value_type_ == dtype::uint64);
  return {static_cast<const std::byte*>(data), array, size_of(type), !same_bits, end_if_gapless(shape, array),
          simd.loader(type, value_type_)};
}

std::int64_t reader::buffer_bytes(std::int64_t values) const {
  return planes() * round_up(values * value_bytes_, widest_vector_bytes) + widest_vector_bytes;
}

tile reader::read(const window& wanted, std::byte* buffer) const {
  const std::int64_t plane_bytes =
      round_up(wanted.rows.count * wanted.columns.count * value_bytes_, widest_vector_bytes);
  const plane values = read_plane(values_, wanted, buffer);
  const auto next = [&](const source& from) {
    return from.data == nullptr ? values : read_plane(from, wanted, buffer += plane_bytes);
  };
  return {values, next(partner_), next(mask_)};
}

plane reader::read_plane(const source& from, const window& wanted, std::byte* buffer) const {
  const auto& [origin, rows, columns, orientation] = wanted;
  const array_choice array = from.array;
  if (rows.count == 0 || columns.count == 0) return {buffer, 0, 0};
  if (!from.converts && columns.axes.back().stride.*array == 1 && columns.is_straight() &&
      rows.is_straight()) {
    const std::int64_t first = origin.*array + rows.start().*array + columns.start().*array;
    const std::int64_t pitch = rows.axes.back().stride.*array;
    const std::int64_t end = first + std::max<std::int64_t>(pitch, 0) * (rows.count - 1) + columns.count;
    // What a kernel reads past the end of a row must be the array's own elements.
    const bool whole_vectors = columns.count * value_bytes_ % widest_vector_bytes == 0 &&
                               !(segmented_ && orientation == direction::rows);
    if (whole_vectors || end + widest_vector_bytes / 4 <= from.safe_end) {
      return {from.data + first * value_bytes_, pitch, distance_to_prefetch(wanted, pitch, value_bytes_)};
    }
  }
  subarray slab;
  slab.from = origin.*array;
  for_each_subarray(rows, array, columns.count, slab, [&] {
    for_each_subarray(wanted.columns, array, 1, slab, [&] { copy(from, slab, buffer); });
  });
  return {buffer, columns.count, 0};
}

void reader::copy(const source& from, const subarray& slab, std::byte* buffer) const {
  const copy_plan plan(slab);
  for_each_offset({plan.rest.begin(), plan.rest.end()}, slab.from, slab.to,
                  [&](std::int64_t at, std::int64_t to) {
                    const std::byte* start = from.data + at * from.element_bytes;
                    if (plan.crosses()) {
                      copy_across(from, start, buffer + to * value_bytes_, plan);
                    } else {
                      from.load(start, buffer + to * value_bytes_, plan.outer, plan.inner);
                    }
                  });
}

// Blocks that fit the first-level cache are read in the array's order, then transposed.
void reader::copy_across(const source& from, const std::byte* start, std::byte* to,
                         const copy_plan& plan) const {
  const copy_axis outer = plan.outer;
  const copy_axis inner = plan.inner;
  if (!from.converts && outer.from == 1 && inner.from == outer.extent && outer.extent <= 4)
    return transpose_(start, to, outer, inner);

  alignas(widest_vector_bytes) std::byte block[tuning::transposed_block_bytes];
  const std::int64_t capacity = tuning::transposed_block_bytes / value_bytes_;
  const std::int64_t max_rows = std::min(outer.extent, std::max<std::int64_t>(32, capacity / inner.extent));
  const std::int64_t max_length = capacity / max_rows;
  for (std::int64_t row = 0; row < outer.extent; row += max_rows) {
    const std::int64_t rows = std::min(max_rows, outer.extent - row);
    for (std::int64_t i = 0; i < inner.extent; i += max_length) {
      const std::int64_t length = std::min(max_length, inner.extent - i);
      const std::byte* corner = start + (row * outer.from + i * inner.from) * from.element_bytes;
      if (inner.from == rows * outer.from) {
        from.load(corner, block, {1, 0, 0}, {length * rows, outer.from, 1});
      } else {
        from.load(corner, block, {length, inner.from, rows}, {rows, outer.from, 1});
      }
      transpose_(block, to + (row * outer.to + i) * value_bytes_, {rows, 1, outer.to}, {length, rows, 1});
    }
  }
}

}  // namespace warpfold::detail::cpu
